{% macro trino_number_routines(f) %}
    {% set patterns = weir.number_patterns() %}

    -- Gives [sign, digits, power of ten, exponent as written, reason].
    create or replace function {{ f }}.split_number(text varchar, declared varchar, decimals integer, shift integer) returns array(varchar)
    begin
        declare typed varchar default regexp_replace({{ f }}.as_typed(text), '\A(?:{{ patterns.accounting_zero }})\z', '0');
        declare figure varchar default {{ weir.trino_group('typed', patterns.parts, 2) }};
        declare exponent varchar default {{ weir.trino_group('typed', patterns.parts, 3) }};
        declare around varchar default
            {{ weir.trino_group('typed', patterns.parts, 1) }} || '#' || {{ weir.trino_group('typed', patterns.parts, 4) }};
        declare frame varchar default replace(regexp_replace(around, '(?s)(?:{{ patterns.currency }})(.*)', '$1'), ' ', '');
        declare fits_point boolean default {{ weir.fully_matches('figure', patterns.with_point) }};
        declare fits_comma boolean default {{ weir.fully_matches('figure', patterns.with_comma) }};
        declare mark varchar default case
            when declared <> '' then declared
            when not {{ weir.fully_matches('figure', '[1-9][0-9]{0,2}[.,][0-9]{3}') }} then if(fits_point, '.', ',')
            when exponent <> '' then substr(figure, -4, 1)
            when substr(figure, -4, 1) = ',' then if(decimals = 0 and substr(figure, -3) <> '000', '.')
            when decimals >= 3 and {{ weir.fully_matches('around', '[-+() #]*') }} then '.'
        end;
        return array[
            if(contains(array['-#', '-#.', '#-', '(#)'], frame), '-', ''),
            regexp_replace(figure, '[^0-9]'),
            cast(shift + coalesce(try_cast(exponent as bigint), 0) - coalesce(length(split_part(figure, mark, 2)), 0) as varchar),
            exponent,
            case
                when figure <> '' and {{ weir.fully_matches('frame', patterns.percent_frame) }}
                    then 'is a percentage: add percent: fraction or points to the column'
                when figure <> '' and {{ weir.fully_matches('frame', patterns.side_frame) }}
                    then 'is marked CR or DR: add negative: CR or DR to the contract'
                when not contains(array['#', '#.', '+#', '-#', '-#.', '#-', '(#)'], frame) or contains(array['', '.', ','], figure)
                    or not (fits_point or fits_comma)
                    then if(decimals = 0, 'not a whole number', 'not a number')
                when mark is null then 'could be 1234 or 1.234: add decimal: "." or "," to the contract'
                when not if(mark = '.', fits_point, fits_comma)
                    then 'does not fit the contract''s decimal: "' || declared || '"'
            end
        ];
    end;

    create or replace function {{ f }}.read_decimal(text varchar, mark varchar, decimals integer, shift integer) returns array(varchar)
    begin
        declare number array(varchar) default {{ f }}.split_number(text, mark, decimals, shift);
        declare whole_digits bigint default length(number[2]) + cast(number[3] as bigint);
        declare kept bigint default greatest(whole_digits + decimals, 0);
        declare units varchar default rpad(rpad('', decimals + 1, '0') || number[2], kept + decimals + 1, '0');
        declare reason varchar default case
            when number[5] is not null then number[5]
            when regexp_like(substr(number[2], kept + 1), '[1-9]') then case
                when decimals = 0 then 'not a whole number'
                when decimals = 1 then 'has more than 1 decimal'
                else 'has more than ' || cast(decimals as varchar) || ' decimals'
            end
            when number[4] <> '' and length(number[2]) >= 2 and length(number[2]) <= 6 and whole_digits > 11
                then 'looks shortened by a spreadsheet: write out all its digits'
        end;
        return array[
            if(reason is null, number[1] || substr(units, 1, kept + 1) || if(decimals = 0, '', '.' || substr(units, kept + 2))),
            reason
        ];
    end;

    create or replace function {{ f }}.read_double(text varchar, mark varchar, shift integer) returns array(varchar)
    begin
        declare number array(varchar) default {{ f }}.split_number(text, mark, 17, shift);
        declare plain varchar default number[1] || number[2] || 'e' || number[3];
        declare nearest double default try_cast(plain as double);
        -- A double is an integer below 2^53 times a power of two, and in those terms it can be cast exactly.
        declare twos double default power(2, greatest(floor(log2(abs(nearest))) - 53, 0));
        declare reason varchar default case
            when number[5] is not null then number[5]
            when not is_finite(nearest) or (nearest = 0 and regexp_like(number[2], '[1-9]')) then 'out of range for double'
            when number[3] = '0' and number[4] = '' and (
                twos > 1e18 or try_cast(number[2] as decimal(38, 0))
                    <> cast(cast(abs(nearest) / twos as bigint) as decimal(19, 0)) * cast(twos as bigint)
            ) then 'has more digits than a double keeps'
        end;
        return array[if(reason is null, plain), reason];
    end;
{% endmacro %}
