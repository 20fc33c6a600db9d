{#- The expressions that each engine writes in its own way, in its own folder. -#}

{% macro fully_matches(expression, pattern) %}{{ return(adapter.dispatch('fully_matches', 'weir')(expression, pattern)) }}{% endmacro %}

{% macro edit_distance(left, right) %}{{ return(adapter.dispatch('edit_distance', 'weir')(left, right)) }}{% endmacro %}

{#- Every match replaced. In the replacement, $1 is the first group. -#}
{% macro replace_all(text, pattern, replacement) %}{{ return(adapter.dispatch('replace_all', 'weir')(text, pattern, replacement)) }}{% endmacro %}

{% macro without_accents(text) %}{{ return(adapter.dispatch('without_accents', 'weir')(text)) }}{% endmacro %}

{% macro days(first, last) %}{{ return(adapter.dispatch('days', 'weir')(first, last)) }}{% endmacro %}

{% macro timestamp_text(time) %}{{ return(adapter.dispatch('timestamp_text', 'weir')(time)) }}{% endmacro %}

{#- Goes after a CTE's `as`: compute it at each use, rather than hold all its rows. -#}
{% macro not_materialized() %}{{ return(adapter.dispatch('not_materialized', 'weir')()) }}{% endmacro %}

{% macro from_hex(text) %}{{ return(adapter.dispatch('from_hex', 'weir')(text)) }}{% endmacro %}

{#- How many items of an array meet a condition on `_item`. Null for a null array. -#}
{% macro count_items(items, condition) %}{{ return(adapter.dispatch('count_items', 'weir')(items, condition)) }}{% endmacro %}

{#- Counted from 1. Null past the end. -#}
{% macro item_at(items, position) %}{{ return(adapter.dispatch('item_at', 'weir')(items, position)) }}{% endmacro %}

{% macro moving_median(value, window) %}{{ return(adapter.dispatch('moving_median', 'weir')(value, window)) }}{% endmacro %}

{#- The least value that is not below that share of the values. Both take the name of a window. -#}
{% macro moving_quantile(value, share, window) %}{{ return(adapter.dispatch('moving_quantile', 'weir')(value, share, window)) }}{% endmacro %}

{# What follows a reading to give its `value` or its `reason`. #}
{% macro field(name) %}{{ return(adapter.dispatch('field', 'weir')(name)) }}{% endmacro %}

{% macro cast_canonical(text, data_type) %}{{ return(adapter.dispatch('cast_canonical', 'weir')(text, data_type)) }}{% endmacro %}

{% macro cast_or_null(value, data_type) %}{{ return(adapter.dispatch('cast_or_null', 'weir')(value, data_type)) }}{% endmacro %}

{#- The lenient readers are SQL functions kept in the warehouse, so a screening query stays a few lines a column. -#}
{% macro create_value_functions() %}{{ return(adapter.dispatch('create_value_functions', 'weir')()) }}{% endmacro %}

{% macro function_schema() %}{{ return(adapter.dispatch('function_schema', 'weir')()) }}{% endmacro %}

{#- SQL that calls one of those functions; the further arguments are SQL. -#}
{% macro value_function(name) %}{{ weir.function_schema() }}.{{ name }}({{ varargs | join(', ') }}){% endmacro %}

{% macro stop_with(problem) %}{{ return(adapter.dispatch('stop_with', 'weir')(problem)) }}{% endmacro %}

{#- A value that changes with any value of these columns, or with their types. -#}
{% macro row_hash(columns) %}{{ return(adapter.dispatch('row_hash', 'weir')(columns)) }}{% endmacro %}

{#- The same of many rows, in any order. -#}
{% macro rows_hash(columns) %}{{ return(adapter.dispatch('add_hashes', 'weir')(weir.row_hash(columns))) }}{% endmacro %}

{#- May leave out those of `rows` whose key comes only once. -#}
{% macro may_repeat(key, rows) %}{{ return(adapter.dispatch('may_repeat', 'weir')(key, rows)) }}{% endmacro %}

{#- For a short cut that spares the other keys some work. May be true of every key, and then `rows` is never read. -#}
{% macro may_be_among(key, rows) %}{{ return(adapter.dispatch('may_be_among', 'weir')(key, rows)) }}{% endmacro %}
