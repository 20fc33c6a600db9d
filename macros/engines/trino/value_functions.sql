{% macro trino__create_value_functions() %}
    {% set schema = weir.function_schema() %}
    create schema if not exists {{ schema }};

    {{ weir.trino_text_routines(schema) }}
    {{ weir.trino_number_routines(schema) }}
    {{ weir.trino_calendar_routines(schema) }}
    {{ weir.trino_moment_routines(schema) }}
{% endmacro %}


{# Iceberg catalogs cannot store functions, and Hive ones can. #}
{% macro trino__function_schema() %}{{ weir.identifier(target.database ~ '_raw') }}.weir_state{% endmacro %}
