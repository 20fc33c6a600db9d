{% macro duckdb_number_functions() %}
    {% set patterns = weir.number_patterns() %}

    create or replace function weir_state.undeclared_mark(figure, frame) as
        case
            when figure = '' then null
            when {{ weir.fully_matches('frame', patterns.percent_frame) }} then 'is a percentage: add percent: fraction or points to the column'
            when {{ weir.fully_matches('frame', patterns.side_frame) }} then 'is marked CR or DR: add negative: CR or DR to the contract'
        end;

    -- Reads a number as sign, digits and a power of ten: (1,234.50) is '-', '123450' and -2.
    -- `mark` is the declared decimal mark or '', and `decimals` is how many the column holds. `shift` is added to the power.
    create or replace function weir_state.split_number(text, mark, decimals, shift := 0) as
        ([regexp_extract(
            regexp_replace(weir_state.as_typed(text), {{ weir.literal('^(?:' ~ patterns.accounting_zero ~ ')$') }}, '0'),
            {{ weir.literal('^' ~ patterns.parts ~ '$') }},
            ['before', 'figure', 'exponent', 'after']
        )])
        .apply(lambda part: {
            'figure': part.figure,
            'exponent': part.exponent,
            -- What surrounds the figure, less one currency: -$5 and -5 USD are both '-#'.
            'frame': replace(regexp_replace(part.before || '#' || part.after, {{ weir.literal(patterns.currency) }}, ''), ' ', ''),
            'fits_point': regexp_full_match(part.figure, {{ weir.literal(patterns.with_point) }}),
            'fits_comma': regexp_full_match(part.figure, {{ weir.literal(patterns.with_comma) }}),
            'mark': case
                when mark != '' then mark
                when not regexp_full_match(part.figure, '[1-9][0-9]{0,2}[.,][0-9]{3}') then
                    if(regexp_full_match(part.figure, {{ weir.literal(patterns.with_point) }}), '.', ',')
                -- What is left is like 1,234 or 1.234: a thousands separator or a decimal mark.
                when part.exponent != '' then part.figure[-4]
                when part.figure[-4] = ',' then if(decimals = 0 and part.figure not like '%,000', '.', null)
                when decimals >= 3 and regexp_full_match(part.before || part.after, '[-+() ]*') then '.'
            end
        })
        .apply(lambda number: {
            'sign': if(number.frame in ('-#', '-#.', '#-', '(#)'), '-', ''),
            'digits': regexp_replace(number.figure, '[^0-9]', '', 'g'),
            'power': shift + coalesce(try_cast(number.exponent as integer), 0) - length(split_part(number.figure, number.mark, 2)),
            'has_exponent': number.exponent != '',
            'reason': case
                when number.frame not in ('#', '#.', '+#', '-#', '-#.', '#-', '(#)') or number.figure in ('', '.', ',')
                    or not (number.fits_point or number.fits_comma)
                    then coalesce(weir_state.undeclared_mark(number.figure, number.frame), if(decimals = 0, 'not a whole number', 'not a number'))
                when number.mark is null
                    then 'could be 1234 or 1.234: add decimal: "." or "," to the contract'
                when not if(number.mark = '.', number.fits_point, number.fits_comma)
                    then 'does not fit the contract''s decimal: "' || mark || '"'
            end
        })[1];

    -- The value is plain digits with exactly `decimals` decimals, so casting it cannot round.
    create or replace function weir_state.read_decimal(text, mark, decimals, shift := 0) as
        ([weir_state.split_number(text, mark, decimals, shift)])
        .apply(lambda number: struct_insert(
            number,
            -- The number in units of its last decimal: its digits, with zeros added or cut.
            units := left(
                repeat('0', decimals + 1) || number.digits || repeat('0', greatest(number.power + decimals, 0)),
                greatest(length(number.digits) + number.power + decimals, 0) + decimals + 1
            ),
            cut := right(number.digits, greatest(-number.power - decimals, 0))
        ))
        .apply(lambda number: case
            when number.reason is not null then weir_state.unread(number.reason)
            when trim(number.cut, '0') != '' then weir_state.unread(case decimals
                when 0 then 'not a whole number'
                when 1 then 'has more than 1 decimal'
                else 'has more than ' || decimals || ' decimals'
            end)
            -- A spreadsheet shows 123456789012 as 1.23457E+11, and saves what it shows.
            when number.has_exponent and length(number.digits) between 2 and 6 and length(number.digits) + number.power > 11
                then weir_state.unread('looks shortened by a spreadsheet: write out all its digits')
            when decimals = 0 then weir_state.read_as(number.sign || number.units)
            else weir_state.read_as(number.sign || left(number.units, -decimals) || '.' || right(number.units, decimals))
        end)[1];

    -- A fraction becomes the nearest double, as the type says. A whole number must keep every digit.
    create or replace function weir_state.read_double(text, mark, shift := 0) as
        ([weir_state.split_number(text, mark, 17, shift)])
        .apply(lambda number: struct_insert(
            number, nearest := try_cast(number.sign || number.digits || 'e' || number.power as double)
        ))
        .apply(lambda number: case
            when number.reason is not null then weir_state.unread(number.reason)
            when not isfinite(number.nearest) or (number.nearest = 0 and trim(number.digits, '0') != '')
                then weir_state.unread('out of range for double')
            when number.power = 0 and not number.has_exponent
                and ltrim(printf('%.0f', abs(number.nearest)), '0') != ltrim(number.digits, '0')
                then weir_state.unread('has more digits than a double keeps')
            else weir_state.read_as(number.nearest)
        end)[1];
{% endmacro %}
