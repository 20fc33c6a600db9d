{#-
    In a build, a test about single rows reads only those built since the last green build. That mark moves
    only when every test passes, so a failure stays failed until it is fixed. `dbt test` reads every row.
-#}
{% macro verified_run() %}
    {% if not execute or flags.WHICH != 'build' %}
        {{ return(0) }}
    {% endif %}
    {% set query = "select coalesce(max(run_number), 0) from audit.runs where outcome in ('published', 'unchanged')" %}
    {{ return(weir.known_runs().verified if weir.known_runs() else run_query(query)[0][0] | int) }}
{% endmacro %}


{#- What a project's `default__get_where_subquery` calls, for the rows that a generic test reads. -#}
{% macro rows_to_test(relation) %}
    {% set conditions = [config.get('where'), weir.unverified_for(model) if execute] | select | list %}
    {% if conditions %}
        {{ return('(select * from ' ~ relation ~ ' where (' ~ conditions | join(') and (') ~ ')) dbt_subquery') }}
    {% endif %}
    {{ return(relation) }}
{% endmacro %}


{#- A condition that keeps the rows which this test has yet to see, or none if it must read them all. -#}
{% macro unverified_for(test) %}
    {% set tested = graph.nodes.get(test.attached_node) %}
    {% set kind = test.test_metadata.name %}
    {% set unverified = weir.unverified_rows(tested) if tested %}
    {% if not unverified %}
        {{ return(none) }}
    {% elif kind in ['not_null', 'accepted_values'] or test.config.meta.get('weir_row_rule') %}
        {{ return(unverified) }}
    {% elif kind == 'relationships' and weir.follows_parent(tested, test) %}
        {{ return(unverified) }}
    {% elif kind == 'unique' and test.column_name %}
        {{ return(weir.is_among(test.column_name, tested.relation_name ~ ' where ' ~ unverified)) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}


{#- The bounds let a scan skip most of a table whose ids rise over time; coalesce makes DuckDB apply them first. -#}
{% macro is_among(column, rows) -%}
    {{ column }} >= (select min({{ column }}) from {{ rows }})
    and {{ column }} <= (select max({{ column }}) from {{ rows }})
    and coalesce({{ column }} in (select {{ column }} from {{ rows }}), false)
{%- endmacro %}


{#- For a singular test: true of the rows of this model, or of its dates, that no green build has tested. -#}
{% macro is_unverified(name) %}
    {% set relation = ref(name) | string %}
    {% for node in (graph.nodes.values() if execute else []) | selectattr('relation_name', 'eq', relation) %}
        {{ return(weir.unverified_rows(node) or 'true') }}
    {% endfor %}
    {{ return('true') }}
{% endmacro %}


{% macro unverified_rows(node) %}
    {% set meta = node.config.meta %}
    {% set verified = weir.verified_run() if meta.weir_role == 'staging' or meta.weir_dates %}
    {% if verified and meta.weir_dates %}
        {% set dates = 'select part from ' ~ weir.parts_table(weir.relation_of(node)) ~ ' where built_in > ' ~ verified %}
        {{ return(weir.falls_on(meta.weir_dates.column, '(' ~ dates ~ ')')) }}
    {% endif %}
    {{ return('_built_in > ' ~ verified if verified else none) }}
{% endmacro %}


{#- True if the model's old rows are built again when the table that this test refers to loses a row. -#}
{% macro follows_parent(tested, test) %}
    {% for id in test.depends_on.nodes if id != test.attached_node %}
        {% set dates = tested.config.meta.weir_dates %}
        {{ return(not dates or id.rpartition('.dim_')[2] in dates.dimensions) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}
