{% macro clean_text(expression, data_type, spelling) -%}
    {%- set is_text = weir.type_family(data_type) == 'text' -%}
    {%- set is_number = weir.type_family(data_type) in ['integer', 'decimal', 'float'] -%}
    {%- set is_cut = weir.full_spelling(spelling).nanoseconds and weir.type_family(data_type) in ['date', 'time', 'timestamp'] -%}
    {%- set expression = weir.to_the_microsecond(expression) if is_cut else expression -%}
    {%- set nulls = weir.full_spelling(spelling).nulls -%}
    {%- set markers = weir.default_nulls(is_text) if nulls is none else nulls | map('string') | map('trim') | list -%}
    {%- set unpadded = weir.value_function('unpadded', expression) -%}
    {%- set is_stored = expression ~ ' like ' ~ weir.literal('%' ~ weir.stored_number_ending()) -%}
    {%- set stored = weir.as_shown(expression) -%}
    {%- if is_number and weir.full_spelling(spelling).decimal == ',' -%}
        {%- set stored = "replace(" ~ stored ~ ", '.', ',')" -%}
    {%- endif -%}
    {%- if is_number and nulls is not none -%}
        {%- set unpadded = 'case when ' ~ is_stored ~ ' then ' ~ stored ~ ' else ' ~ unpadded ~ ' end' -%}
    {%- endif -%}
    case
        {%- if is_number and weir.full_spelling(spelling).missing %}
        when {{ weir.is_missing_code(expression, weir.full_spelling(spelling)) }} then null
        {%- endif %}
        {%- if nulls is none and not is_text %}
        when {{ weir.value_function('has_digits_at_ends', expression) }} then {{ expression }}
        {%- endif %}
        {%- if nulls is none and is_number %}
        when {{ is_stored }} then {{ stored }}
        {%- endif %}
        when {{ unpadded if is_text else 'lower(' ~ unpadded ~ ')' }} not in (
            {% for marker in markers or [''] %}{{ weir.literal(marker if is_text else marker | lower) }}{{ ', ' if not loop.last }}{% endfor %}
        ) then {{ weir.value_function('composed', unpadded) if is_text else unpadded }}
    end
{%- endmacro %}


{% macro to_the_microsecond(text) %}{{ return(weir.replace_all(text, '(:[0-9]{2}[.,][0-9]{6})[0-9]+', '$1')) }}{% endmacro %}


{#- A code goes by its value, so -9999 is also -9,999.00 and (9999). That takes a cast, and none of the checks of a reading. -#}
{% macro is_missing_code(expression, spelling) -%}
    {%- set thousands = '\\.' if spelling.decimal == ',' else ',' -%}
    {%- set stored = '(\\.[0-9]+)' ~ weir.stored_number_ending() -%}
    {%- set bare = weir.replace_all(expression, stored ~ '|' ~ thousands ~ '([0-9]{3})\\b|[^\\p{L}\\p{N}.,(−–+-]', '$1$2') -%}
    {%- set signed = weir.replace_all(bare, '\\A[(−–](.*)|\\A(.+)-\\z', '-$1$2') -%}
    {#- DuckDB's cast would take two signs. -#}
    {%- set cast = "try_cast(replace(%s, '+-', '?') as double)" -%}
    {%- set quick = [] if spelling.decimal == ',' else [cast % expression] -%}
    {{ weir.first_of(quick + [cast % ("replace(%s, ',', '.')" % signed)]) }} in ({{ spelling.missing | map('float') | join(', ') }})
{%- endmacro %}


{#-
    A fraction that a file stores as a number lands with a point and this ending, which is invisible padding.
    A number column respells it with its own decimal mark, so raw does not depend on that setting.
-#}
{% macro stored_number_ending() %}{{ return('\u200b\ufeff') }}{% endmacro %}


{% macro as_shown(text) -%}
    replace({{ text }}, {{ weir.literal(weir.stored_number_ending()) }}, '')
{%- endmacro %}


{# Text gets few markers, since NA is Namibia and Null is a surname. #}
{% macro default_nulls(is_text) %}
    {% set unmistakable = ['NULL', '\\N', '#N/A', 'N/A'] %}
    {% set usual = ['NA', 'n.a.', '<NA>', 'NaN', 'NaT', 'none', 'nil', '(null)', '-', '--', '–', '—'] %}
    {{ return(unmistakable if is_text else unmistakable + usual) }}
{% endmacro %}
