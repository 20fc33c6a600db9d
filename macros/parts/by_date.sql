{% macro incremental_by_date(column, rows, dimensions=none) %}
    {% do ref(rows) %}
    {{ weir.in_parts('plan_dates', {'column': column, 'rows': rows}, {'publish_by': column}) }}
{% endmacro %}


{% macro plan_dates(work, column, rows) %}
    {% set rows, columns = weir.node_id(ref(rows)), weir.columns_of(work.parents) %}
    {% set shape = weir.shape(work, sql, rows, column, columns) %}
    {% set plan = {'column': column, 'follows': [], 'reopen': [], 'before': []} %}
    {% if not shape.is_followed %}
        {{ return(plan) }}
    {% endif %}

    {#- Where each row comes from one staged row, a new one raises its date's `_built_in` and one that leaves lowers the count. -#}
    {% set code = work.row_code(rows) if '_built_in' in columns[rows] | map(attribute='name') %}
    {% set wanted -%}
        select
            {{ column }} as part,
            {{ weir.literal(code or '') }} || ' ' || cast(count(*) as varchar) || ' '
                || cast({{ 'max(_built_in)' if code else weir.rows_hash(columns[rows]) }} as varchar) as fingerprint
        from {{ weir.relation_of(rows) }}
        group by {{ column }}
    {%- endset %}
    {% do plan.update(wanted=wanted, follows=[rows] + shape.lookups | map(attribute='parent') | list) %}

    {% for lookup in shape.lookups %}
        {% set copy = weir.side_table(this, 'lookup_' ~ loop.index) %}
        {% set members = weir.lookup_members(lookup, columns[lookup.parent]) %}
        {% if work.has_changed(lookup.parent) %}
            {% do plan.reopen.append(weir.dates_that_meet(lookup, members, copy, weir.relation_of(rows), column)) %}
            {% do plan.before.append('create or replace table ' ~ copy ~ ' as\n' ~ members) %}
        {% endif %}
    {% endfor %}
    {{ return(plan) }}
{% endmacro %}


{#-
    A hash of what the model reads of each member of a table that it joins. Where it joins by `valid_at`, a version counts
    at its start and at its end, so that a new version is no change to the times before it.
-#}
{% macro lookup_members(lookup, columns) %}
{%- set used = [] %}
{%- for column in columns if column.name | lower in lookup.columns %}{% do used.append(column) %}{% endfor %}
{%- set members %}{% for mine, theirs in lookup.on %}{{ weir.identifier(theirs) }} as _member_{{ loop.index }}, {% endfor %}{% endset %}
{%- for since in ([weir.covers_from('versions'), 'valid_to'] if lookup.time else [0]) %}
select {{ members }}{{ since }} as _since, {{ loop.index }} as _end, cast({{ weir.rows_hash(used) }} as varchar) as _hash
from {{ weir.relation_of(lookup.parent) }} as versions
where {{ since }} is not null
group by {{ range(1, lookup.on | length + 2) | join(', ') }}
{{ 'union all' if not loop.last }}
{%- endfor %}
{% endmacro %}


{% macro dates_that_meet(lookup, members, copy, rows, column) %}
with members as ({{ members }}),

changes as (
    (select * from members except select * from {{ copy }})
    union all
    (select * from {{ copy }} except select * from members)
)

select distinct facts.{{ column }} as part
from {{ rows }} as facts
inner join changes on {{ 'facts.' ~ weir.identifier(lookup.time) ~ ' >= changes._since' if lookup.time else 'true' }}
{%- for mine, theirs in lookup.on %}
    and facts.{{ weir.identifier(mine) }} = changes._member_{{ loop.index }}
{%- endfor %}
{% endmacro %}


{#- What a model's SQL shows of how it can be followed: see scripts/weir/build/following.py. -#}
{% macro shape(work, sql, rows, column, columns) %}
    {% set catalog = {} %}
    {% for id, described in columns.items() %}
        {% do catalog.update({id: described | map(attribute='name') | list}) %}
    {% endfor %}
    {{ return(work.shape(weir.for_parts(sql, {'pending': ['weir_pending'], 'stale': []}), rows, column, catalog)) }}
{% endmacro %}


{% macro columns_of(ids) %}
    {% set columns = {} %}
    {% for id in ids if not id.startswith('function.') %}
        {% do columns.update({id: adapter.get_columns_in_relation(weir.relation_of(id))}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}
