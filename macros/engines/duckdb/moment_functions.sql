{# A moment is a date and time as written, with its offset from UTC in minutes if it gave one. #}
{% macro duckdb_moment_functions() %}
    create or replace function weir_state.moment(written, minutes_east, reason) as
        {'written': written, 'minutes_east': minutes_east::integer, 'reason': reason::varchar};

    create or replace function weir_state.written_moment(text, date_order) as
        ([regexp_extract(
            lower(weir_state.as_typed(text))
            .regexp_replace('^([1-9][0-9]{3})([0-9]{2})([0-9]{2})[t ]?([0-9]{2})([0-9]{2})([0-9]{2})', '\1-\2-\3 \4:\5:\6')
            .regexp_replace('^([1-9][0-9]{3})([0-9]{2})([0-9]{2})($|[t ])', '\1-\2-\3\4')
            .regexp_replace('\bsept\b', 'sep'),
            '^{{ weir.moment_pattern() }}$',
            ['weekday', 'first', 'second', 'third', 'clock', 'utc', 'sign', 'hours', 'minutes']
        )])
        .apply(lambda part: {
            'weekday': part.weekday,
            'serial': case when regexp_full_match(text, '[2-5][0-9]{4}(?:[.,][0-9]+)?')
                then 'not a date: if it is a spreadsheet''s serial number, add date_format: spreadsheet_1900 to the column' end,
            'day': weir_state.read_day(concat_ws(' ', part.first, part.second, part.third), date_order),
            'clock': weir_state.read_time(if(part.clock = '', '0:00', part.clock)),
            'minutes_east': case
                when part.sign != '' then 60 * (part.sign || part.hours)::integer + (part.sign || '0' || part.minutes)::integer
                when part.utc != '' then 0
            end
        })
        .apply(lambda piece: weir_state.moment(
            piece.day.value::date + piece.clock.value,
            piece.minutes_east,
            coalesce(piece.serial, piece.day.reason, piece.clock.reason, case
                when not starts_with(lower(dayname(piece.day.value)), piece.weekday) then 'names the wrong day of the week'
            end)
        ))[1];

    create or replace function weir_state.formatted_moment(text, date_format, shape) as
        ([case when regexp_full_match(text, shape) then make_timestamp(epoch_us(try_strptime(text, date_format))) end])
        .apply(lambda parsed: weir_state.moment(
            parsed,
            if(contains(date_format, '%z'), 0, null),
            if(year(parsed) >= 1, null, 'does not fit the contract''s date_format')
        ))[1];

    -- `decimals` places of the unit make a microsecond. The range tells seconds from milliseconds.
    create or replace function weir_state.epoch_moment(text, decimals) as
        ([try_cast(replace(weir_state.read_decimal(text, '.', decimals).value, '.', '') as hugeint)])
        .apply(lambda microseconds: case
            when microseconds is null then weir_state.moment(null, 0, 'does not fit the contract''s date_format')
            when microseconds not between -62135596800000000 and 253402300799999999
                then weir_state.moment(null, 0, 'is outside the years 1 to 9999: check the unit in date_format')
            when decimals = 3 and microseconds between 100000000000 and 9999999999999
                then weir_state.moment(null, 0, 'looks like seconds, not milliseconds: check the unit in date_format')
            else weir_state.moment(make_timestamp(microseconds::bigint), 0, null)
        end)[1];

    -- A third of a day has no exact decimals, so the time is rounded: to the millisecond from eight decimals on, else to the second.
    create or replace function weir_state.serial_moment(text, origin, first_day) as
        ([regexp_extract(text, '^{{ weir.serial_pattern() }}$', ['days', 'fraction'])])
        .apply(lambda part: {
            'days': try_cast(part.days as integer),
            'fraction': try_cast(rpad(part.fraction, 10, '0') as bigint),
            'unit': if(length(part.fraction) >= 8, 1, 1000)
        })
        .apply(lambda serial: case when serial.days >= first_day then
            origin + serial.days + to_milliseconds((serial.fraction * 864 + 50000 * serial.unit) // (100000 * serial.unit) * serial.unit)
        end)
        .apply(lambda written: weir_state.moment(
            written, null, if(year(written) <= 9999, null, 'does not fit the contract''s date_format')
        ))[1];

    create or replace function weir_state.as_date(moment) as
        ([moment])
        .apply(lambda given: case
            when given.reason is not null then weir_state.unread(given.reason)
            when given.written != given.written::date then weir_state.unread('has a time of day, which a date would drop')
            else weir_state.read_as(given.written::date)
        end)[1];

    create or replace function weir_state.as_utc(moment) as
        ([moment])
        .apply(lambda given: case
            when given.reason is not null then weir_state.unread(given.reason)
            else weir_state.read_as(given.written - to_minutes(coalesce(given.minutes_east, 0)))
        end)[1];

    -- The instant, if the offset is the one that the zone has so many days later. Null for a moment that has a reason.
    create or replace function weir_state.as_utc_beside(moment, zone, days) as
        ([moment])
        .apply(lambda given: case
            when given.reason is null then timezone('UTC', timezone(zone, given.written + to_days(days))) - to_days(days)
        end)[1];

    -- When clocks change, a local time happens twice or never. The offsets of the days around it show which.
    create or replace function weir_state.as_utc_from(moment, zone) as
        ([moment])
        .apply(lambda given: struct_insert(
            given,
            if_early := timezone('UTC', timezone(zone, given.written - interval 1 day)) + interval 1 day,
            if_late := timezone('UTC', timezone(zone, given.written + interval 1 day)) - interval 1 day
        ))
        .apply(lambda given: case
            when given.reason is not null then weir_state.unread(given.reason)
            when given.minutes_east is not null then weir_state.read_as(given.written - to_minutes(given.minutes_east))
            when given.if_early = given.if_late then weir_state.read_as(given.if_early)
            when timezone(zone, timezone('UTC', given.if_early)) = given.written then case
                when timezone(zone, timezone('UTC', given.if_late)) = given.written
                    then weir_state.unread('happens twice as the clocks go back, and the order of the rows does not tell which: write its offset from UTC')
                else weir_state.read_as(given.if_early)
            end
            when timezone(zone, timezone('UTC', given.if_late)) = given.written then weir_state.read_as(given.if_late)
            else weir_state.unread('is skipped as the clocks go forward in ' || zone)
        end)[1];
{% endmacro %}
