{#- Trino compiles each routine as it stores it, so they are made only if one is missing or their text has changed.
    The comment on `stamp` is the digest of that text, and is blank while they are being made. -#}
{% macro trino__create_value_functions() %}
    {% set schema = weir.function_schema() %}
    {% set routines %}
        {{ weir.trino_text_routines(schema) }}
        {{ weir.trino_number_routines(schema) }}
        {{ weir.trino_calendar_routines(schema) }}
        {{ weir.trino_moment_routines(schema) }}
    {% endset %}
    {% do run_query('create schema if not exists ' ~ schema) %}
    {% set stored = run_query('show functions from ' ~ schema).columns %}
    {% set missing = modules.re.findall('replace function .*?[.](\\w+)[(]', routines) | reject('in', stored['Function'].values()) | list %}
    {% if missing or local_md5(routines) not in stored['Description'].values() %}
        {% set stamp = 'create or replace function ' ~ schema ~ '.stamp() returns boolean' %}
        {{ stamp }} return true;
        {{ routines }}
        {{ stamp }} comment '{{ local_md5(routines) }}' return true;
    {% endif %}
{% endmacro %}


{# Iceberg catalogs cannot store functions, and Hive ones can. #}
{% macro trino__function_schema() %}{{ weir.identifier(target.database ~ '_raw') }}.weir_state{% endmacro %}
