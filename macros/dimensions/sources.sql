{#-
    What a dimension is made from, whether that is a feed's name or a `ref`:
      columns   the type of each, of which `hidden` are weir's and dbt's own, and `orders` only put rows in order
      key       the columns that identify a row, if it declares any
-#}
{% macro dimension_source(given) %}
    {% do exceptions.raise_compiler_error('weir.dimension cannot run in a unit test. Test the model that it reads.') if model.resource_type == 'unit_test' %}
    {% do exceptions.raise_compiler_error("weir.dimension takes a feed's name, or ref('a_model_or_snapshot').") if given is not string and given.identifier is not string %}
    {{ return(weir.feed_source(weir.contract(given)) if given is string else weir.table_source(given)) }}
{% endmacro %}


{#- Make `key` that of a member, and add `spans`: a query of the rows, each of which held from `_from` until `_to`. -#}
{% macro find_spans(source, key, changed_at, ended_at) %}
    {% set key, time = weir.columns_named(key, source, 'key'), weir.columns_named(changed_at, source, 'changed_at') %}

    {% set times = [] %}
    {% for name, type in source.columns.items() if weir.family_of(type) in ['date', 'timestamp'] %}
        {% do times.append(name) %}
    {% endfor %}
    {% set dated = source.key | select('in', times) | list %}
    {% set time = time or (dated if dated | length == 1 and source.key | length > 1 and dated[0] not in key else []) %}
    {% set key = key or source.key | reject('in', time) | list %}

    {% if time | length > 1 or (time and time[0] not in times) or time[0] in key %}
        {% do exceptions.raise_compiler_error('changed_at must be one date or timestamp column, and not part of key.') %}
    {% endif %}
    {% do weir.refuse_lost_history(source, key, time[0]) %}
    {% if source.key and (key + time) | sort != source.key | sort %}
        {% do exceptions.raise_compiler_error(source.name ~ ' has one row for each ' ~ source.key | join(', ') ~ ', so key and changed_at must together be those columns. Leave both out.') %}
    {% elif not (key and (time or source.snapshot or source.key)) %}
        {% do exceptions.raise_compiler_error('weir cannot tell the members of ' ~ source.name ~ " and their versions. Say which columns do, as in key='id'" ~ ('.' if source.snapshot else ", changed_at='updated_at'.")) %}
    {% endif %}

    {% set is_keyed_feed = source.contract and source.key %}
    {% set end = weir.end_column(source, ended_at, times | reject('in', key + time + source.orders + source.hidden) | list) %}
    {% do source.update(key=key, orders=source.orders + time + end) %}
    {% do source.update(spans=weir.spans_of(source, time[0], end[0])) %}
    {% do weir.refuse_unsound(source, end[0]) if end or not is_keyed_feed %}
    {% do weir.refuse_unordered(source.contract) if is_keyed_feed and not time %}
{% endmacro %}


{#- A list of the column that ends a row, if any. One that is named like it is never passed over without a word. -#}
{% macro end_column(source, ended_at, times) %}
    {% for name in times if ended_at is none and modules.re.fullmatch('(valid|effective)_?(to|until|till|through|thru|end)(_date)?', name | lower) %}
        {% do exceptions.raise_compiler_error(source.name ~ ' has the column ' ~ name ~ ". If a row no longer holds from then, give ended_at='" ~ name ~ "'. If it means something else, give ended_at=false.") %}
    {% endfor %}
    {% set end = weir.columns_named(ended_at or none, source, 'ended_at') %}
    {% do exceptions.raise_compiler_error('ended_at must be one date or timestamp column, and not that of the key or the start.') if end | length > 1 or (end and end[0] not in times) %}
    {{ return(end) }}
{% endmacro %}


{% macro feed_source(contract) %}
    {% set source = {'name': contract.feed, 'contract': contract, 'relation': contract.staging, 'columns': {}, 'hidden': []} %}
    {% for column in contract.columns.values() %}
        {% do source.columns.update({column.name: column.data_type}) %}
    {% endfor %}
    {{ return(dict(source, key=contract.key, orders=weir.as_list(contract.settings.get('latest_by')) | reject('in', contract.key) | list)) }}
{% endmacro %}


{% macro table_source(relation) %}
    {% set source = {'name': relation.identifier, 'relation': relation, 'columns': weir.built_columns(relation), 'key': [], 'orders': [], 'hidden': []} %}
    {% set node = graph.nodes.get(weir.node_id(relation)) %}
    {% if node and node.resource_type == 'snapshot' %}
        {% set own = {'dbt_valid_to_current': node.config.dbt_valid_to_current} %}
        {% for name in ['dbt_scd_id', 'dbt_updated_at', 'dbt_valid_from', 'dbt_valid_to', 'dbt_is_deleted'] %}
            {% do own.update({name: (node.config.snapshot_meta_column_names or {}).get(name) or name}) %}
        {% endfor %}
        {% do source.update(snapshot=own) %}
        {#- A unique key may be an expression, which says nothing of the columns. -#}
        {% set unique_key = weir.as_list(node.config.unique_key) | map('lower') | list %}
        {% if not unique_key | reject('in', source.columns | map('lower') | list) | list %}
            {% do source.update(key=weir.columns_named(unique_key, source, 'unique_key')) %}
        {% endif %}
    {% endif %}
    {% for name in source.columns if name.startswith('_') or name | lower in (source.snapshot or {}).values() | map('lower') %}
        {% do source.hidden.append(name) %}
    {% endfor %}
    {{ return(source) }}
{% endmacro %}


{% macro spans_of(source, time, end) %}
{%- set key %}{% for name in source.key %}{{ weir.identifier(name) }}{{ ', ' if not loop.last }}{% endfor %}{% endset %}
{%- set rows = weir.snapshot_rows(source) if source.snapshot else source.relation %}
{%- if time %}
{%- set start = 'cast(' ~ weir.identifier(time) ~ ' as timestamp(6))' %}
select *, {{ start }} as _from, {{ weir.no_later_than(end, 'lead(%s) over (partition by %s order by %s)' % (start, key, start)) }} as _to
from {{ rows }}
{{ 'where _until is null' if source.snapshot }}
{%- elif source.contract %}
select *, valid_from as _from, {{ weir.no_later_than(end, 'valid_to') }} as _to from ({{ weir.history_query(source.contract) | indent }}
) as history
{%- else %}
-- A member that returns with an old time starts where it left off.
select *, case when _until_before > _since then _until_before else _since end as _from, {{ weir.no_later_than(end, '_until') }} as _to
from (select *, lag(_until) over (partition by {{ key }} order by _until nulls last) as _until_before from {{ rows }}) as followed
where _until is null or _until > _since and _until is distinct from _until_before
{%- endif %}
{% endmacro %}


{#- Senders write a day of the year 9999 for no end. -#}
{% macro no_later_than(end, time) -%}
    {%- set own = 'case when year({0}) < 9999 then cast({0} as timestamp(6)) end'.format(weir.identifier(end)) if end -%}
    {{ 'coalesce(least({0}, {1}), {0}, {1})'.format(own, time) if end else time }}
{%- endmacro %}


{% macro snapshot_rows(source) -%}
{%- set own = source.snapshot -%}
(
    select
        *,
        cast({{ own.dbt_valid_from }} as timestamp(6)) as _since,
        cast(nullif({{ own.dbt_valid_to }}, {{ own.dbt_valid_to_current or 'null' }}) as timestamp(6)) as _until
    from {{ source.relation }}
    {%- if own.dbt_is_deleted | lower in source.columns | map('lower') %}
    where {{ own.dbt_is_deleted }} is distinct from 'True'
    {%- endif %}
) as snapshotted
{%- endmacro %}
