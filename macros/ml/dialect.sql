{% macro from_hex(text) %}
    {{ return(adapter.dispatch('from_hex', 'weir')(text)) }}
{% endmacro %}

{% macro duckdb__from_hex(text) -%}
    cast('0x' || {{ text }} as bigint)
{%- endmacro %}

{% macro trino__from_hex(text) -%}
    from_base({{ text }}, 16)
{%- endmacro %}


{#- How many items of an array meet a condition on `_item`. Null for a null array. -#}
{% macro count_items(items, condition) %}
    {{ return(adapter.dispatch('count_items', 'weir')(items, condition)) }}
{% endmacro %}

{% macro duckdb__count_items(items, condition) -%}
    len(list_filter({{ items }}, lambda _item: {{ condition }}))
{%- endmacro %}

{% macro trino__count_items(items, condition) -%}
    cardinality(filter({{ items }}, _item -> {{ condition }}))
{%- endmacro %}


{#- Counted from 1. Null past the end. -#}
{% macro item_at(items, position) %}
    {{ return(adapter.dispatch('item_at', 'weir')(items, position)) }}
{% endmacro %}

{% macro duckdb__item_at(items, position) -%}
    {{ items }}[{{ position }}]
{%- endmacro %}

{% macro trino__item_at(items, position) -%}
    element_at({{ items }}, {{ position }})
{%- endmacro %}
