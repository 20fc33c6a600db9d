{#-
    An incremental model is built in parts: deliveries, or dates. Its table in weir_state has one row
    for each part that should exist, with a fingerprint of that part's inputs and the run that built it.
    A part whose fingerprint changes becomes pending; its rows are deleted and selected again.

    A part is marked pending before its rows are touched, and built only after, so an interrupted
    build heals on the next even without transactions.
-#}

{% macro parts_table(relation=this, suffix='') %}
    {{ return(api.Relation.create(relation.database, 'weir_state', relation.identifier ~ suffix, 'table')) }}
{% endmacro %}


{% macro pending_parts() -%}
    (select part from {{ weir.parts_table() }} where built_in is null)
{%- endmacro %}


{% macro built_parts() -%}
    (select part from {{ weir.parts_table() }} where built_in is not null)
{%- endmacro %}


{% macro run_number() -%}
    {{ weir.known_runs().current or '(select max(run_number) from audit.runs)' }}
{%- endmacro %}


{#- The `current` and `verified` run numbers, where Python has them and a query would be dear. Otherwise empty. -#}
{% macro known_runs() %}
    {{ return(adapter.dispatch('known_runs', 'weir')() if execute else {}) }}
{% endmacro %}

{% macro duckdb__known_runs() %}{{ return({}) }}{% endmacro %}

{% macro trino__known_runs() %}{{ return(weir.call_plugin('weir_runs', {})) }}{% endmacro %}


{#- `wanted` is a query of (part, fingerprint). -#}
{% macro plan_parts(wanted) %}
    {% call statement('plan_parts') %}
        create or replace table {{ weir.parts_table() }} as
        {% if is_incremental() %}
            select wanted.part, wanted.fingerprint, built.built_in
            from ({{ wanted }}) as wanted
            left join {{ weir.parts_table() }} as built
                on wanted.part = built.part and wanted.fingerprint = built.fingerprint
        {% else %}
            select part, fingerprint, cast(null as integer) as built_in from ({{ wanted }}) as wanted
        {% endif %}
    {% endcall %}
{% endmacro %}


{#-
    For a small table that the model looks rows up in. A copy of `lookup` is kept from build to build;
    `affected` selects the parts touched by `changes`, the rows that it has gained or lost since.
-#}
{% macro plan_lookup(name, lookup, affected) %}
    {% set copy = weir.parts_table(suffix='__' ~ name) %}
    {% if is_incremental() %}
        {% call statement('reopen_parts') %}
            update {{ weir.parts_table() }} set built_in = null
            where part in (
                with changes as (
                    ({{ lookup }} except select * from {{ copy }})
                    union all
                    (select * from {{ copy }} except {{ lookup }})
                )
                {{ affected }}
            )
        {% endcall %}
    {% endif %}
    {% call statement('copy_lookup') %}
        create or replace table {{ copy }} as select distinct * from ({{ lookup }}) as lookup
    {% endcall %}
{% endmacro %}


{% macro clear_parts(column) %}
    {% if is_incremental() %}
        {% call statement('clear_parts') %}
            delete from {{ this }} where {{ column }} is null or {{ column }} not in {{ weir.built_parts() }}
        {% endcall %}
    {% endif %}
{% endmacro %}


{% macro finish_parts() %}
    update {{ weir.parts_table() }} set built_in = {{ weir.run_number() }} where built_in is null
{% endmacro %}
