{% macro duckdb__with_backslash(quoted) %}{{ quoted }}{% endmacro %}

{% macro duckdb__fully_matches(expression, pattern) -%}
    regexp_full_match({{ expression }}, {{ weir.literal(pattern) }})
{%- endmacro %}

{% macro duckdb__edit_distance(left, right) %}levenshtein({{ left }}, {{ right }}){% endmacro %}

{% macro duckdb__replace_all(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ weir.literal(pattern) }}, {{ weir.literal(replacement | replace('$', '\\')) }}, 'g')
{%- endmacro %}

{% macro duckdb__without_accents(text) %}strip_accents({{ text }}){% endmacro %}

{% macro duckdb__days(first, last) -%}
    unnest(cast(generate_series({{ first }}, {{ last }}, interval 1 day) as date[])) as days (calendar_day)
{%- endmacro %}

{% macro duckdb__timestamp_text(time) %}strftime({{ time }}, '%Y-%m-%d %H:%M:%S.%f'){% endmacro %}

{% macro duckdb__not_materialized() %}not materialized{% endmacro %}

{% macro duckdb__from_hex(text) %}cast('0x' || {{ text }} as bigint){% endmacro %}

{% macro duckdb__count_items(items, condition) -%}
    len(list_filter({{ items }}, lambda _item: {{ condition }}))
{%- endmacro %}

{% macro duckdb__item_at(items, position) %}{{ items }}[{{ position }}]{% endmacro %}

{% macro duckdb__moving_median(value, window) %}median({{ value }}) over {{ window }}{% endmacro %}

{% macro duckdb__moving_quantile(value, share, window) %}quantile_disc({{ value }}, {{ share }}) over {{ window }}{% endmacro %}

{% macro duckdb__parse_moment(text, date_format) %}
    {% set shape = weir.date_format_pattern(date_format) %}
    {{ return(weir.value_function('formatted_moment', text, weir.literal(date_format), weir.literal(shape))) }}
{% endmacro %}

{% macro duckdb__field(name) %}.{{ name }}{% endmacro %}

{% macro duckdb__cast_canonical(text, data_type) %}try_cast({{ text }} as {{ data_type }}){% endmacro %}

{% macro duckdb__cast_or_null(value, data_type) %}try_cast({{ value }} as {{ data_type }}){% endmacro %}

{% macro duckdb__how_to_build() %}Add the plugin to this target in profiles.yml: plugins: [{module: weir.plugin}]{% endmacro %}

{% macro duckdb__stop_with(problem) %}select error({{ weir.literal(problem) }}){% endmacro %}

{% macro duckdb__row_hash(columns) -%}
    hash(hash({{ weir.literal(columns | join(' ', 'name') ~ ' ' ~ columns | join(' ', 'dtype')) }}{% for column in columns %}, {{ weir.identifier(column.name) }}{% endfor %}))
{%- endmacro %}

{% macro duckdb__add_hashes(hash) %}sum({{ hash }}){% endmacro %}

{#- Few keys come twice, and ranking only those spares the rest a sort. -#}
{% macro duckdb__may_repeat(key, rows) %}({{ key }}) in (select {{ key }} from {{ rows }} group by {{ key }} having count(*) > 1){% endmacro %}

{% macro duckdb__may_be_among(key, rows) %}(({{ key }}) in (select {{ key }} from {{ rows }})){% endmacro %}
