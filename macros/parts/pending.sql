{#-
    A model compiles to its whole query, with the filters for pending parts in comments. So its SQL is the same in every
    build, and is right wherever else it runs: in a unit test, in `dbt show`, or pasted into a client.
-#}
{% macro if_in_parts(condition) %}(true /* in parts: and {{ condition }} :in parts */){% endmacro %}


{% macro is_pending(column) %}{{ weir.if_in_parts(weir.is_among_parts(column, 'pending')) }}{% endmacro %}


{#- `which` is pending, or stale: pending or no longer wanted. Rows with no value are a part like any other. -#}
{% macro is_among_parts(column, which) -%}
    ({{ column }} in <{{ which }} parts> or {{ column }} is null and <{{ which }} nulls>)
{%- endmacro %}


{#- The SQL with its filters brought out of their comments. `work` has the literals of each list of parts. -#}
{% macro for_parts(sql, work) %}
    {% set text = namespace(sql=sql | replace('/* in parts: ', '') | replace(' :in parts */', '')) %}
    {% for which in ['pending', 'stale'] %}
        {% set text.sql = text.sql | replace('<' ~ which ~ ' parts>', '(' ~ (work[which] | join(', ') or 'null') ~ ')') %}
        {% set text.sql = text.sql | replace('<' ~ which ~ ' nulls>', ('null' in work[which]) | lower) %}
    {% endfor %}
    {{ return(text.sql) }}
{% endmacro %}
