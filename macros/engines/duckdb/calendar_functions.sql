{% macro duckdb_calendar_functions() %}
    -- Reads three lowercase fields with one space between them, such as '5 jan 2024'. `date_order` may be ''.
    create or replace function weir_state.read_day(fields, date_order) as
        ([fields])
        .apply(lambda written: case
            when regexp_full_match(written, '[0-9]{4} (?:[0-9]{1,2}|[a-z]+) [0-9]{1,2}')
                then weir_state.read_as(try_strptime(written, ['%Y %m %d', '%Y %b %d', '%Y %B %d']))
            when regexp_full_match(written, '(?:[0-9]{1,2} [a-z]+|[a-z]+ [0-9]{1,2}) [0-9]{4}')
                then weir_state.read_as(try_strptime(written, ['%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y']))
            when regexp_full_match(written, '[0-9]{1,2} [0-9]{1,2} [0-9]{4}') then case
                when date_order = 'dmy' then weir_state.read_as(try_strptime(written, '%d %m %Y'))
                when date_order = 'mdy' then weir_state.read_as(try_strptime(written, '%m %d %Y'))
                when date_order = 'ymd' then weir_state.read_as(null)
                when try_strptime(written, '%d %m %Y') != try_strptime(written, '%m %d %Y')
                    then weir_state.unread('could be day-first or month-first: add date_order: dmy or mdy to the contract')
                else weir_state.read_as(try_strptime(written, ['%d %m %Y', '%m %d %Y']))
            end
            when date_order = 'ymd' and regexp_full_match(written, '[0-9]{2} (?:[0-9]{1,2}|[a-z]+) [0-9]{1,2}')
                then weir_state.read_as(try_strptime(written, ['%y %m %d', '%y %b %d', '%y %B %d']))
            when regexp_full_match(written, '(?:[0-9]{1,2} (?:[0-9]{1,2}|[a-z]+)|[a-z]+ [0-9]{1,2}) [0-9]{2}') then case
                when date_order = ''
                    then weir_state.unread('has a two-digit year: add date_order: dmy, mdy or ymd to the contract')
                when regexp_matches(written, '[a-z]')
                    then weir_state.read_as(try_strptime(written, ['%d %b %y', '%d %B %y', '%b %d %y', '%B %d %y']))
                when date_order = 'dmy' then weir_state.read_as(try_strptime(written, '%d %m %y'))
                when date_order = 'mdy' then weir_state.read_as(try_strptime(written, '%m %d %y'))
                else weir_state.read_as(null)
            end
            else weir_state.unread('not a date')
        end)
        .apply(lambda day: case
            when day.reason is not null or year(day.value) >= 1 then day
            when date_order = '' then weir_state.unread('no such date')
            else weir_state.unread('no such date with date_order: ' || date_order)
        end)[1];

    create or replace function weir_state.read_time(text) as
        ([regexp_extract(
            lower(weir_state.as_typed(text)),
            '^([0-9]{1,2})(?::([0-5][0-9])(?::([0-5][0-9])(?:[.,]([0-9]+))?)?)? ?(?:([ap])\.?m\.?)?$',
            ['hour', 'minute', 'second', 'fraction', 'half']
        )])
        .apply(lambda clock: case
            when not regexp_full_match(
                clock.hour || ':' || clock.minute || clock.half, '(?:[01]?[0-9]|2[0-3]):[0-9]+|(?:0?[1-9]|1[0-2]):[0-9]*[ap]'
            ) then weir_state.unread('not a time of day')
            when trim(clock.fraction[7:], '0') != '' then weir_state.unread('is finer than a microsecond: add nanoseconds: drop to the column')
            else weir_state.read_as(time '00:00:00' + to_microseconds(
                3600000000 * case clock.half
                    when '' then clock.hour::integer
                    when 'a' then clock.hour::integer % 12
                    else clock.hour::integer % 12 + 12
                end
                + 60000000 * ('0' || clock.minute)::bigint
                + 1000000 * ('0' || clock.second)::bigint
                + rpad(clock.fraction, 6, '0')::bigint
            ))
        end)[1];
{% endmacro %}
