{#- dbt-trino splits statements at semicolons, and takes a backslash before a quote for an escape. -#}
{% macro trino__with_backslash(quoted) %}U&{{ quoted | replace('\\', '\\005C') }}{% endmacro %}

{% macro trino__fully_matches(expression, pattern) -%}
    regexp_like({{ expression }}, {{ weir.trino_pattern('\\A(?:' ~ pattern ~ ')\\z') }})
{%- endmacro %}

{#- Trino reads \pL as two letters, without an error, and needs \p{L}. -#}
{% macro trino_pattern(pattern) -%}
    {{ weir.literal(modules.re.sub('(?<!\\\\)(\\\\[pP])([A-Z])', '\\1{\\2}', pattern)) }}
{%- endmacro %}

{% macro trino__edit_distance(left, right) %}levenshtein_distance({{ left }}, {{ right }}){% endmacro %}

{% macro trino__replace_all(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ weir.trino_pattern(pattern) }}, {{ weir.literal(replacement) }})
{%- endmacro %}

{% macro trino__without_accents(text) -%}
    normalize(regexp_replace(normalize({{ text }}, NFD), '\p{M}'), NFC)
{%- endmacro %}

{#- A sequence has at most 10,000 items, and runs backwards if it is let. -#}
{% macro trino__days(first, last) -%}
    {%- set span = "date_diff('day', " ~ first ~ ', ' ~ last ~ ')' -%}
    unnest(flatten(transform(
        if({{ span }} >= 0, sequence(0, {{ span }}, 10000)),
        skipped -> sequence({{ weir.add_to_date(first, 'skipped') }}, least({{ weir.add_to_date(first, 'skipped + 9999') }}, {{ last }}))
    ))) as days (calendar_day)
{%- endmacro %}

{% macro trino__timestamp_text(time) %}cast(cast({{ time }} as timestamp(6)) as varchar){% endmacro %}

{% macro trino__not_materialized() %}{% endmacro %}

{% macro trino__from_hex(text) %}from_base({{ text }}, 16){% endmacro %}

{% macro trino__count_items(items, condition) -%}
    cardinality(filter({{ items }}, _item -> {{ condition }}))
{%- endmacro %}

{% macro trino__item_at(items, position) %}element_at({{ items }}, {{ position }}){% endmacro %}

{% macro trino__moving_median(value, window) -%}
    transform(
        array[array_sort(filter(array_agg({{ value }}) over {{ window }}, item -> item is not null))],
        items -> if(cardinality(items) > 0, (items[(cardinality(items) + 1) / 2] + items[cardinality(items) / 2 + 1]) / 2)
    )[1]
{%- endmacro %}

{% macro trino__moving_quantile(value, share, window) -%}
    element_at(
        array_sort(filter(array_agg({{ value }}) over {{ window }}, item -> item is not null)),
        greatest(1, cast(ceil(count({{ value }}) over {{ window }} * {{ share }}) as integer))
    )
{%- endmacro %}

{% macro trino__field(name) %}[{{ 1 if name == 'value' else 2 }}]{% endmacro %}

{% macro trino__cast_canonical(text, data_type) -%}
    {%- set family = weir.type_family(data_type) -%}
    {%- set plain = {'integer': "split_part(%s, '.', 1)", 'timestamp': "replace(replace(%s, 'T', ' '), 'Z')"} -%}
    {{ weir.cast_or_null(plain.get(family, '%s') % text, data_type) }}
{%- endmacro %}

{# A plain time or timestamp would round to milliseconds, and Iceberg has no integer below 32 bits. #}
{% macro trino__cast_or_null(value, data_type) -%}
    {%- set name = data_type | trim | lower | replace('numeric', 'decimal') -%}
    {%- set typed = 'try_cast(' ~ value ~ ' as ' ~ name ~ ('(6))' if name in ['time', 'timestamp'] else ')') -%}
    {{ 'cast(' ~ typed ~ ' as integer)' if name in ['tinyint', 'smallint'] else typed }}
{%- endmacro %}

{% macro trino__how_to_build() %}On Trino, dbt alone cannot land files or publish. Run: weir run --target {{ target.name }}{% endmacro %}

{% macro trino__stop_with(problem) %}select cast(fail({{ weir.literal(problem) }}) as varchar){% endmacro %}

{#- `checksum` adds up its rows' hashes, and that of a plain row would not notice two rows swapping a value. -#}
{% macro trino__row_hash(columns) -%}
    md5(to_utf8(json_format(cast(array[{{ weir.literal(columns | join(' ', 'name') ~ ' ' ~ columns | join(' ', 'dtype')) }}
    {%- for column in columns -%}
        {%- set text = 'json_format(cast(%s as json))' if (column.dtype or '').startswith(('array', 'map', 'row')) else 'cast(%s as varchar)' -%}
        , {{ ('to_hex(%s)' if column.dtype == 'varbinary' else text) % weir.identifier(column.name) }}
    {%- endfor %}] as json))))
{%- endmacro %}

{% macro trino__add_hashes(hash) %}to_hex(checksum({{ hash }})){% endmacro %}

{#- Trino works a CTE out again at each use, so one ranking of all costs less than two readings. -#}
{% macro trino__may_repeat(key, rows) %}true{% endmacro %}

{% macro trino__may_be_among(key, rows) %}true{% endmacro %}
