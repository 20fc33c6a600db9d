{#-
    The twins of the functions in ../duckdb, which describe them, as SQL routines. In a routine, Trino 434 cannot run
    `in`, `between`, `nullif`, `case x when` or a row's field. So a struct is an array of text: a reading is [value, reason].
-#}
{% macro trino_text_routines(f) %}
    {% set spaces = '\\0020\\00A0\\1680\\2000\\2001\\2002\\2003\\2004\\2005\\2006\\2007\\2008\\2009\\200A\\202F\\205F\\3000' %}

    create or replace function {{ f }}.has_digits_at_ends(text varchar) returns boolean
    return (text >= '0' and text < ':' and substr(text, -1) >= '0' and substr(text, -1) < ':');

    create or replace function {{ f }}.is_code(text varchar) returns boolean
    return {{ f }}.has_digits_at_ends(substr(text, 2));

    create or replace function {{ f }}.unread(reason varchar) returns array(varchar)
    return array[null, reason];

    create or replace function {{ f }}.trimmed(text varchar) returns varchar
    begin
        declare rest varchar default
            trim(both U&'{{ spaces }}\0000\0009\000A\000B\000C\000D\0085\200B\2028\2029\FEFF' from text);
        return if(rest <> '', rest);
    end;

    create or replace function {{ f }}.unpadded(text varchar) returns varchar
    begin
        declare rest varchar default {{ f }}.trimmed(text);
        return case
            when starts_with(rest, '="') and {{ weir.fully_matches('rest', weir.text_formula_pattern()) }}
                then {{ f }}.trimmed(replace(substr(rest, 3, length(rest) - 3), '""', '"'))
            else rest
        end;
    end;

    create or replace function {{ f }}.composed(text varchar) returns varchar
    return case when length(to_utf8(text)) = length(text) then text else normalize(text, NFC) end;

    create or replace function {{ f }}.as_typed(text varchar) returns varchar
    return case
        when length(to_utf8(text)) = length(text) then text
        else translate(regexp_replace(text, '\p{Zs}', ' '), '−–’０１２３４５６７８９．，－＋：／', '--''0123456789.,-+:/')
    end;
{% endmacro %}


{#- SQL for a group of a pattern that must fit the whole text. It is empty if it took no part in a match. -#}
{% macro trino_group(text, pattern, number) -%}
    coalesce(regexp_extract({{ text }}, {{ weir.literal('\\A' ~ pattern ~ '\\z') }}, {{ number }}), '')
{%- endmacro %}
