{#- A moment is [date and time as written, minutes east of UTC, reason]. -#}
{% macro trino_moment_routines(f) %}
    {% set off_format = "'does not fit the contract''s date_format'" %}

    create or replace function {{ f }}.written_moment(text varchar, date_order varchar) returns array(varchar)
    begin
        declare typed varchar default regexp_replace(regexp_replace(regexp_replace(
            lower({{ f }}.as_typed(text)),
            '\A([1-9][0-9]{3})([0-9]{2})([0-9]{2})[t ]?([0-9]{2})([0-9]{2})([0-9]{2})', '$1-$2-$3 $4:$5:$6'),
            '\A([1-9][0-9]{3})([0-9]{2})([0-9]{2})(\z|[t ])', '$1-$2-$3$4'),
            '\bsept\b', 'sep'
        );
        declare part array(varchar) default split(if(
            {{ weir.fully_matches('typed', weir.moment_pattern()) }},
            regexp_replace(typed, '\A{{ weir.moment_pattern() }}\z', '$1|$2|$3|$4|$5|$6|$7|$8|$9'),
            '||||||||'
        ), '|');
        declare dated array(varchar) default {{ f }}.read_day(part[2], part[3], part[4], date_order);
        declare clock array(varchar) default {{ f }}.read_time(if(part[5] = '', '0:00', part[5]));
        declare weekday varchar default substr('montuewedthufrisatsun', 3 * day_of_week(cast(dated[1] as date)) - 2, 3);
        declare east integer default case
            when part[7] <> '' then 60 * cast(part[7] || part[8] as integer) + cast(part[7] || '0' || part[9] as integer)
            when part[6] <> '' then 0
        end;
        return array[dated[1] || ' ' || clock[1], cast(east as varchar), case
            when {{ weir.fully_matches('text', '[2-5][0-9]{4}(?:[.,][0-9]+)?') }}
                then 'not a date: if it is a spreadsheet''s serial number, add date_format: spreadsheet_1900 to the column'
            else coalesce(dated[2], clock[2], if(part[1] <> '' and part[1] <> weekday, 'names the wrong day of the week'))
        end];
    end;

    -- `fields` is year|month|day|clock|offset, as trino__parse_moment lays them out.
    create or replace function {{ f }}.formatted_moment(fields varchar) returns array(varchar)
    begin
        declare part array(varchar) default split(lower(fields), '|');
        declare east integer default
            if(part[5] <> '', cast(rpad(replace(replace(part[5], ':'), 'z', '+'), 5, '0') as integer));
        declare written varchar default
            cast({{ f }}.civil_day(part[1], part[2], part[3]) as varchar) || ' ' || {{ f }}.read_time(part[4])[1];
        return array[written, cast(east / 100 * 60 + east % 100 as varchar), if(written is null, {{ off_format }})];
    end;

    create or replace function {{ f }}.epoch_moment(text varchar, decimals integer) returns array(varchar)
    begin
        declare microseconds decimal(38, 0) default
            try_cast(replace({{ f }}.read_decimal(text, '.', decimals, 0)[1], '.') as decimal(38, 0));
        declare reason varchar default case
            when microseconds is null then {{ off_format }}
            when microseconds < -62135596800000000 or microseconds > 253402300799999999
                then 'is outside the years 1 to 9999: check the unit in date_format'
            when decimals = 3 and microseconds >= 100000000000 and microseconds <= 9999999999999
                then 'looks like seconds, not milliseconds: check the unit in date_format'
        end;
        declare since bigint default if(reason is null, cast(microseconds as bigint) + 62135596800000000);
        declare origin varchar default '0001-01-01 00:00:00.' || lpad(cast(since % 1000000 as varchar), 6, '0');
        declare midnight timestamp(6) default date_add('day', since / 86400000000, cast(origin as timestamp(6)));
        return array[cast(date_add('second', since / 1000000 % 86400, midnight) as varchar), '0', reason];
    end;

    create or replace function {{ f }}.serial_moment(text varchar, origin date, first_day integer) returns array(varchar)
    begin
        declare days bigint default try_cast({{ weir.trino_group('text', weir.serial_pattern(), 1) }} as bigint);
        declare fraction varchar default {{ weir.trino_group('text', weir.serial_pattern(), 2) }};
        declare unit integer default if(length(fraction) >= 8, 1, 1000);
        declare since bigint default (cast(rpad(fraction, 10, '0') as bigint) * 864 + 50000 * unit) / (100000 * unit) * unit;
        declare written timestamp(6) default date_add('millisecond', since, date_add('day', days, cast(origin as timestamp(6))));
        declare fits boolean default (days >= first_day and year(written) <= 9999);
        return array[if(fits, cast(written as varchar)), null, if(fits, null, {{ off_format }})];
    end;

    create or replace function {{ f }}.as_date(given array(varchar)) returns array(varchar)
    begin
        declare reason varchar default
            coalesce(given[3], if(regexp_like(given[1], ' .*[1-9]'), 'has a time of day, which a date would drop'));
        return array[if(reason is null, split_part(given[1], ' ', 1)), reason];
    end;

    create or replace function {{ f }}.as_utc(given array(varchar)) returns array(varchar)
    begin
        declare written timestamp(6) default if(given[3] is null, cast(given[1] as timestamp(6)));
        return array[cast(date_add('minute', -coalesce(cast(given[2] as bigint), 0), written) as varchar), given[3]];
    end;

    create or replace function {{ f }}.seconds_east(utc timestamp(6), place varchar) returns bigint
    return date_diff('second', utc, cast(at_timezone(with_timezone(utc, 'UTC'), place) as timestamp(6)));

    create or replace function {{ f }}.as_utc_beside(given array(varchar), place varchar, days integer) returns varchar
    begin
        declare written timestamp(6) default if(given[3] is null, cast(given[1] as timestamp(6)));
        return cast(date_add('second', -{{ f }}.seconds_east(date_add('day', days, written), place), written) as varchar);
    end;

    create or replace function {{ f }}.as_utc_from(given array(varchar), place varchar) returns array(varchar)
    begin
        declare written timestamp(6) default cast(given[1] as timestamp(6));
        declare early bigint default {{ f }}.seconds_east(date_add('day', -1, written), place);
        declare late bigint default {{ f }}.seconds_east(date_add('day', 1, written), place);
        declare is_early boolean default ({{ f }}.seconds_east(date_add('second', -early, written), place) = early);
        declare is_late boolean default ({{ f }}.seconds_east(date_add('second', -late, written), place) = late);
        return case
            when given[3] is not null or given[2] is not null then {{ f }}.as_utc(given)
            when is_early and is_late and early <> late
                then array[null, 'happens twice as the clocks go back, and the order of the rows does not tell which: write its offset from UTC']
            when is_early or is_late then array[cast(date_add('second', -if(is_early, early, late), written) as varchar), null]
            else array[null, 'is skipped as the clocks go forward in ' || place]
        end;
    end;
{% endmacro %}


{#- Trino's own parser stops at milliseconds, so a pattern with a group for each directive takes the text apart. -#}
{% macro trino__parse_moment(text, date_format) %}
    {% set pattern = weir.date_format_pattern(date_format, group='(%s)') %}
    {% set at = {} %}
    {% for directive in modules.re.findall('%.', date_format) if directive in weir.date_directives() %}
        {% do at.update({directive[1]: '$' ~ loop.index}) %}
    {% endfor %}
    {% set clock = [at.H or at.I or '0', at.M or '00', at.S or '00'] | join(':') ~ ('.' ~ at.f if at.f else '') ~ (at.p or '') %}
    {% set layout = [at.Y or at.y, at.m or at.b or at.B or '1', at.d or '1', clock, at.z or ''] | join('|') %}
    {% set fields = 'regexp_replace(%s, %s, %s)' % (text, weir.literal('\\A' ~ pattern ~ '\\z'), weir.literal(layout)) %}
    {{ return(weir.value_function('formatted_moment', 'if(%s, %s)' % (weir.fully_matches(text, pattern), fields))) }}
{% endmacro %}
