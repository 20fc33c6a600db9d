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


{% macro duckdb__function_schema() %}weir_state{% endmacro %}
