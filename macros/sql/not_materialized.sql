{#- Goes after a CTE's `as`: compute it at each use, rather than hold all its rows. -#}
{% macro not_materialized() %}
    {{ return(adapter.dispatch('not_materialized', 'weir')()) }}
{% endmacro %}

{% macro default__not_materialized() %}{% endmacro %}

{% macro duckdb__not_materialized() %}not materialized{% endmacro %}
