{% macro trino_calendar_routines(f) %}
    {% set months = 'january february march april may june july august september october november december'.split() %}
    {% set clock = '([0-9]{1,2})(?::([0-5][0-9])(?::([0-5][0-9])(?:[.,]([0-9]+))?)?)? ?(?:([ap])\\.?m\\.?)?' %}

    -- Null if there is no such day. The year has two digits or four, and the month may be a lowercase name.
    create or replace function {{ f }}.civil_day(yy varchar, mm varchar, dd varchar) returns date
    return try_cast(
        case when length(yy) = 4 then if(yy <> '0000', yy) when yy < '69' then '20' || yy else '19' || yy end
        || '-' || case
            {%- for month in months %}
            when mm = '{{ month[:3] }}' or mm = '{{ month }}' then '{{ loop.index }}'
            {%- endfor %}
            else mm
        end || '-' || dd
        as date
    );

    create or replace function {{ f }}.read_day(a varchar, b varchar, c varchar, date_order varchar) returns array(varchar)
    begin
        declare written varchar default a || ' ' || b || ' ' || c;
        declare is_named boolean default regexp_like(written, '[a-z]');
        declare is_year_first boolean default (
            {{ weir.fully_matches('written', '[0-9]{4} (?:[0-9]{1,2}|[a-z]+) [0-9]{1,2}') }}
            or (date_order = 'ymd' and {{ weir.fully_matches('written', '[0-9]{2} (?:[0-9]{1,2}|[a-z]+) [0-9]{1,2}') }})
        );
        declare is_year_last boolean default
            {{ weir.fully_matches('written', '(?:[0-9]{1,2} (?:[0-9]{1,2}|[a-z]+)|[a-z]+ [0-9]{1,2}) (?:[0-9]{2}){1,2}') }};
        declare dmy date default {{ f }}.civil_day(c, b, a);
        declare mdy date default {{ f }}.civil_day(c, a, b);
        declare found date default case
            when is_year_first then {{ f }}.civil_day(a, b, c)
            when is_named or date_order = '' then coalesce(dmy, mdy)
            when date_order = 'dmy' then dmy
            when date_order = 'mdy' then mdy
        end;
        declare reason varchar default case
            when not (is_year_first or is_year_last) then 'not a date'
            when date_order = '' and not is_year_first and length(c) = 2
                then 'has a two-digit year: add date_order: dmy, mdy or ymd to the contract'
            when date_order = '' and not is_year_first and dmy <> mdy
                then 'could be day-first or month-first: add date_order: dmy or mdy to the contract'
            when found is null then 'no such date' || if(date_order = '', '', ' with date_order: ' || date_order)
        end;
        return array[if(reason is null, cast(found as varchar)), reason];
    end;

    create or replace function {{ f }}.read_time(text varchar) returns array(varchar)
    begin
        declare typed varchar default lower({{ f }}.as_typed(text));
        {%- for name in ['hh', 'mm', 'ss', 'fraction', 'half'] %}
        declare {{ name }} varchar default {{ weir.trino_group('typed', clock, loop.index) }};
        {%- endfor %}
        declare reason varchar default case
            when not {{ weir.fully_matches("hh || ':' || mm || half", '(?:[01]?[0-9]|2[0-3]):[0-9]+|(?:0?[1-9]|1[0-2]):[0-9]*[ap]') }}
                then 'not a time of day'
            when regexp_like(substr(fraction, 7), '[1-9]') then 'is finer than a microsecond: add nanoseconds: drop to the column'
        end;
        declare hours integer default try_cast(hh as integer);
        return array[
            if(
                reason is null,
                cast(if(half = '', hours, hours % 12 + if(half = 'p', 12, 0)) as varchar)
                    || ':' || lpad(mm, 2, '0') || ':' || lpad(ss, 2, '0') || '.' || rpad(fraction, 6, '0')
            ),
            reason
        ];
    end;
{% endmacro %}
