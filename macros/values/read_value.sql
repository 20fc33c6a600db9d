{% macro clean_text(expression, data_type, spelling) -%}
    nullif(trim({{ expression }}), '')
{%- endmacro %}

{% macro read_value(text, data_type, spelling) -%}
    try_cast({{ text }} as {{ data_type }})
{%- endmacro %}

{% macro unread_reason(text, data_type, spelling) -%}
    'not a {{ weir.type_family(data_type) }}'
{%- endmacro %}

{% macro create_value_functions() -%}
    create schema if not exists weir_state;
{%- endmacro %}
