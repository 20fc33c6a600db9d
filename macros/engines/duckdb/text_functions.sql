{% macro duckdb_text_functions() %}
    {% set padding = '[\\x00\\s\\v\\p{Z}\\x{85}\\x{200B}\\x{FEFF}]+' %}

    create or replace function weir_state.has_digits_at_ends(text) as
        text >= '0' and text < ':' and ascii(text[-1]) between 48 and 57;

    -- Such as T0042, 1250 or 2026-01-31.
    create or replace function weir_state.is_code(text) as ascii(text[2]) between 48 and 57 and ascii(text[-1]) between 48 and 57;

    create or replace function weir_state.trimmed(text) as nullif(regexp_replace(text, '^{{ padding }}|{{ padding }}$', '', 'g'), '');

    -- Null if nothing is left. Text that starts and ends in visible ASCII, and not in a quote, is spared the regular expressions.
    create or replace function weir_state.unpadded(text) as
        case
            when text >= '!' and text < '~' and ascii(text[-1]) between 35 and 126 then text
            when contains(text, '="') and regexp_full_match(text, '(?:{{ padding }})?{{ weir.text_formula_pattern() }}(?:{{ padding }})?')
                then weir_state.trimmed(replace(regexp_extract(text, '(?s)"(.*)"', 1), '""', '"'))
            else weir_state.trimmed(text)
        end;

    -- An é may be stored as one character or two. Both look the same, so they must be the same key.
    create or replace function weir_state.composed(text) as nfc_normalize(text);

    -- Typographic spaces, signs and full-width digits become the ones on a keyboard.
    create or replace function weir_state.as_typed(text) as
        case
            when strlen(text) = length(text) then text
            else translate(regexp_replace(text, '\p{Zs}', ' ', 'g'), '−–’０１２３４５６７８９．，－＋：／', '--''0123456789.,-+:/')
        end;
{% endmacro %}
