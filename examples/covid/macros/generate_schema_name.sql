{#- Plain schema names (staging, marts). dbt takes this macro from the project alone, never from a package. -#}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ weir.generate_schema_name(custom_schema_name, node) if weir is defined else target.schema }}
{%- endmacro %}
