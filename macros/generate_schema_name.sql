{#- Schemas go by their plain names (staging, marts), not dbt's main_staging and main_marts. -#}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name or target.schema }}
{%- endmacro %}
