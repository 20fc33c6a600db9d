{#- SQL for a text's shape, as `(shape aaa@aaaaaaa.aaa)`. It stands in for what may be a personal value in the wrong place. -#}
{% macro shape_of(text) -%}
    {%- set letters = weir.replace_all('substr(' ~ text ~ ', 1, 30)', '\\pL', 'a') -%}
    '(shape ' || {{ weir.replace_all(weir.replace_all(letters, '\\pN', '9'), '[^ -~]', '?') }} || ')'
{%- endmacro %}


{% macro has_personal_columns(contract) %}
    {{ return(contract.columns.values() | selectattr('settings.personal') | list | length > 0) }}
{% endmacro %}
