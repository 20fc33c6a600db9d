{% macro clean_text(expression, data_type, spelling) -%}
    {%- set is_text = weir.type_family(data_type) == 'text' -%}
    {%- set nulls = weir.full_spelling(spelling).nulls -%}
    {%- set markers = weir.default_nulls(is_text) if nulls is none else nulls | map('string') | map('trim') | list -%}
    {%- set unpadded = weir.value_function('unpadded', expression) -%}
    case
        {%- if nulls is none and not is_text %}
        when {{ weir.value_function('has_digits_at_ends', expression) }} then {{ expression }}
        {%- endif %}
        when {{ unpadded if is_text else 'lower(' ~ unpadded ~ ')' }} not in (
            {% for marker in markers or [''] %}{{ weir.literal(marker if is_text else marker | lower) }}{{ ', ' if not loop.last }}{% endfor %}
        ) then {{ weir.value_function('composed', unpadded) if is_text else unpadded }}
    end
{%- endmacro %}


{# Text gets few markers, since NA is Namibia and Null is a surname. #}
{% macro default_nulls(is_text) %}
    {% set unmistakable = ['NULL', '\\N', '#N/A', 'N/A'] %}
    {% set usual = ['NA', 'n.a.', '<NA>', 'NaN', 'NaT', 'none', 'nil', '(null)', '-', '--', '–', '—'] %}
    {{ return(unmistakable if is_text else unmistakable + usual) }}
{% endmacro %}
