{#- Of a delivery's replaced rows, those `changed` gave way to other values. Of its accepted rows, some are `stale`. -#}
{% macro row_counts() %}{{ return(['accepted', 'quarantined', 'replaced', 'deleted', 'held', 'skipped', 'changed', 'stale']) }}{% endmacro %}


{#- A feed's deliveries, with the rows that have each fate. Each is counted where it is kept, and none is a remainder. -#}
{% macro counted_deliveries(contract) %}
{%- set fates = {'replaced': "'replaced', 'repeated', 'tied'", 'deleted': "'deleted'", 'changed': "'replaced', 'tied'"} %}
select
    delivery_id, path, status, reason, warnings, decision, landed_in, rows_received,
    coalesce(staged.row_count, 0) as rows_accepted,
    case when status in ('accepted', 'held') then rows_quarantined else 0 end as rows_quarantined,
    case when status in ('accepted', 'held') then coalesce(skipped.row_count, 0) else 0 end as rows_skipped,
    coalesce(held.row_count, 0) as rows_held,
    coalesce(staged.stale, 0) as rows_stale
    {%- for name in fates %},
    coalesce(fates.{{ name }}, 0) as rows_{{ name }}
    {%- endfor %}
from {{ contract.deliveries }}
left join (
    select _delivery_id, count(*) as row_count, count(*) filter (where _is_stale) as stale from {{ contract.staging }} group by _delivery_id
) as staged on delivery_id = staged._delivery_id
left join (
    select _delivery_id
    {%- for name, kinds in fates.items() %},
        cast(sum(_rows) filter (where _fate in ({{ kinds }})) as bigint) as {{ name }}
    {%- endfor %}
    from {{ contract.fates }} group by _delivery_id
) as fates on delivery_id = fates._delivery_id
left join (
    select _delivery_id, count(*) as row_count from {{ contract.screened }}
    where _errors is null and _delivery_id in (select delivery_id from {{ contract.deliveries }} where status = 'held')
    group by _delivery_id
) as held on delivery_id = held._delivery_id
left join (
    select _delivery_id, count(*) as row_count from {{ contract.screened }} where _errors like 'skipped:%' group by _delivery_id
) as skipped on delivery_id = skipped._delivery_id
{% endmacro %}


{#- `deliveries` has those counts. -#}
{% macro unaccounted(deliveries) %}
select path, rows_received, rows_accepted, rows_quarantined, rows_replaced, rows_deleted, rows_held, rows_skipped
from {{ deliveries }}
where rows_accepted + rows_quarantined + rows_replaced + rows_deleted + rows_held + rows_skipped
    <> case when status in ('accepted', 'held') then rows_received else 0 end
{% endmacro %}


{% macro unaccounted_deliveries(feeds) %}
    {% for feed in feeds %}
        {% do ref('stg_' ~ feed) %}
        {{ weir.unaccounted('(' ~ weir.counted_deliveries(weir.contract(feed)) ~ ') as counted') if execute }}
        {{ 'union all' if not loop.last }}
    {% endfor %}
{% endmacro %}
