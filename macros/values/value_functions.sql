{#
    The lenient readers are SQL functions kept in the warehouse, so a screening query stays a few lines a column.
    Each engine defines them in a folder of its own.
#}
{% macro create_value_functions() %}
    {{ return(adapter.dispatch('create_value_functions', 'weir')()) }}
{% endmacro %}

{#
    DuckDB pastes a function's arguments into its body. To work a step out once, the functions put their
    input in a list of one and pass it down a chain of `apply`. A lambda is set up anew for each vector
    of rows, regular expressions included, so the first step stands outside the chain.
#}
{% macro duckdb__create_value_functions() %}
    create schema if not exists weir_state;

    create or replace function weir_state.read_as(value) as {'value': value, 'reason': null::varchar};
    create or replace function weir_state.unread(reason) as {'value': null, 'reason': reason};

    {{ weir.duckdb_text_functions() }}
    {{ weir.duckdb_number_functions() }}
    {{ weir.duckdb_calendar_functions() }}
    {{ weir.duckdb_moment_functions() }}
{% endmacro %}

{% macro trino__create_value_functions() %}
    {% set schema = weir.function_schema() %}
    create schema if not exists {{ schema }};

    {{ weir.trino_text_routines(schema) }}
    {{ weir.trino_number_routines(schema) }}
    {{ weir.trino_calendar_routines(schema) }}
    {{ weir.trino_moment_routines(schema) }}
{% endmacro %}


{# SQL that calls one of those functions; the further arguments are SQL. #}
{% macro value_function(name) -%}
    {{ weir.function_schema() }}.{{ name }}({{ varargs | join(', ') }})
{%- endmacro %}


{% macro function_schema() %}
    {{ return(adapter.dispatch('function_schema', 'weir')()) }}
{% endmacro %}

{% macro duckdb__function_schema() %}weir_state{% endmacro %}

{# Iceberg catalogs cannot store functions, and Hive ones can. #}
{% macro trino__function_schema() %}{{ weir.identifier(target.database ~ '_raw') }}.weir_state{% endmacro %}
