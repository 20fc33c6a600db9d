{#- A misspelt or doubled name would compare something else than was meant. -#}
{% macro check_reconciled_names(total, by, period, mappings) %}
    {% set taken = ['ledger_amount', 'warehouse_amount', 'variance', 'variance_in_quarantine', 'status', 'accepted_reason', 'problem', 'reason'] %}
    {% set mistakes = [] if total else ['total is missing. Name the column to add up.'] %}
    {% for name in by if name | lower in taken + [total | lower] %}
        {% do mistakes.append('by cannot have the name ' ~ name ~ '. Use another, and give its SQL under ours and theirs.') %}
    {% endfor %}
    {% for name in mappings | map('list') | sum(start=[]) if name not in by + [total] %}
        {% do mistakes.append('SQL is given for ' ~ name ~ ', which is neither total nor in by. Correct the name.') %}
    {% endfor %}
    {% do mistakes.append('period is ' ~ period ~ ', which is not in by. Add it there.') if period and period not in by %}
    {% do exceptions.raise_compiler_error('In this reconciliation, ' ~ mistakes[0]) if mistakes and execute %}
{% endmacro %}


{#- None unless the relation is a feed's staging model. A unit test has no graph. -#}
{% macro feed_staged_in(relation) %}
    {% set id = weir.node_id(relation) if execute and graph.nodes and relation and relation is not string %}
    {% set meta = graph.nodes[id].config.meta if id and id in graph.nodes else {} %}
    {{ return(meta.weir_feed if meta.weir_role == 'staging' else none) }}
{% endmacro %}


{#- A seed's columns have whatever types dbt guessed, so they are compared as text. Midnight is the same as its date. -#}
{% macro grain_text(value) -%}
    regexp_replace(cast({{ value }} as varchar), ' 00:00:00(\.0+)?$', '')
{%- endmacro %}


{#- DuckDB stacks text and any other type as text, in which 9 comes after 10. -#}
{% macro is_text(value) -%}
    substr(lower(typeof({{ value }})), 1, 4) in ('varc', 'char', 'enum')
{%- endmacro %}


{#- By way of text, so that it is valid SQL for a period of any type. -#}
{% macro has_time_of_day(value) -%}
    substr(cast({{ value }} as varchar), 12, 8) <> '00:00:00'
{%- endmacro %}


{#- A decimal with all its digits, and no trailing zeros. -#}
{% macro plain_text(number) -%}
    regexp_replace(regexp_replace(cast({{ number }} as varchar), '0+$', ''), '\.$', '')
{%- endmacro %}
