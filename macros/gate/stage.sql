{% macro stage(feed) %}
    {{ weir.in_parts('plan_fates', {'feed': feed}, {'weir_feed': feed, 'weir_role': 'staging'}) }}
    {% do ref('deliveries_' ~ feed) %}
    {{ weir.staging_query(weir.contract(feed)) if execute }}
{% endmacro %}


{#- Relations go without their database's name, so the view still works in a copy of the file. -#}
{% macro staging_query(contract) %}
{%- set fates, is_dump = contract.fates.include(database=false), weir.is_dump(contract) %}
{%- set columns = contract.columns.values() | map(attribute='sql') | join(', ') ~ ', _delivery_id, _record_number, _batch_date, _event_date' %}
{%- set is_current = " and _place = (select max(_place) from " ~ fates ~ " where _fate = 'staged')" if is_dump else '' %}
with staged as (
    select _delivery_id as _staged_id, _built_in as _staged_in from {{ fates }}
    where _fate = 'staged'{{ is_current }}
)

select
    {{ columns }},
    {{ weir.is_late(contract) }} as _is_late,
    _warnings,
    {{ 'coalesce(_stale_in, _staged_in)' if contract.key else '_staged_in' }} as _built_in,
    {{ '_stale_in is not null' if contract.key else 'false' }} as _is_stale
from {{ contract.screened.include(database=false) }}
inner join staged on _delivery_id = _staged_id
{%- if contract.key %}
left join (
    select _delivery_id as _id, _record_number as _number, case when _fate = 'stale' then _built_in end as _stale_in
    from {{ fates }}
    where _fate not in ('staged', 'begins'){{ is_current }}
) as fates on _delivery_id = _id and _record_number = _number
{%- endif %}
where _errors is null{{ ' and (_id is null or _stale_in is not null)' if contract.key }}
{%- if is_dump %}
union all
select {{ columns }}, {{ weir.is_late(contract) }}, _warnings, _built_in, true
from {{ fates }}
where _fate = 'stale' and _part in (select _staged_id from staged) and _delivery_id not in (select _staged_id from staged)
{%- endif %}
{% endmacro %}


{#- `_built_in` rises whenever a delivery is screened again, as after an erasure, though the row is the same. -#}
{% macro snapshot_columns(node, exists, listed) %}
    {% set is_wider, names = dbt.snapshot_check_all_get_existing_columns(node, exists, listed) %}
    {{ return((is_wider, names | reject('eq', adapter.quote('_built_in')) | list if exists and listed == 'all' else names)) }}
{% endmacro %}
