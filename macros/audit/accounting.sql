{#- A feed's deliveries, with the rows that have each fate. Each is counted where it is kept, and none is a remainder. -#}
{% macro counted_deliveries(contract) %}
{%- set places = {
    'accepted': contract.staging,
    'replaced': contract.fates ~ " where _fate = 'replaced'",
    'held': contract.screened ~ ' where _errors is null and _delivery_id in (select delivery_id from ' ~ contract.deliveries ~ " where status = 'held')",
} %}
select
    delivery_id, path, status, reason, warnings, rows_received,
    {%- for fate in places %}
    coalesce({{ fate }}.row_count, 0) as rows_{{ fate }},
    {%- endfor %}
    case when status in ('accepted', 'held') then rows_quarantined else 0 end as rows_quarantined
from {{ contract.deliveries }}
{%- for fate, place in places.items() %}
left join (select _delivery_id, count(*) as row_count from {{ place }} group by _delivery_id) as {{ fate }}
    on delivery_id = {{ fate }}._delivery_id
{%- endfor %}
{% endmacro %}


{#- `deliveries` has those counts. -#}
{% macro unaccounted(deliveries) %}
select path, rows_received, rows_accepted, rows_quarantined, rows_replaced, rows_held
from {{ deliveries }}
where rows_accepted + rows_quarantined + rows_replaced + rows_held <> case when status in ('accepted', 'held') then rows_received else 0 end
{% endmacro %}


{% macro unaccounted_deliveries(feeds) %}
    {% for feed in feeds %}
        {% do ref('stg_' ~ feed) %}
        {{ weir.unaccounted('(' ~ weir.counted_deliveries(weir.contract(feed)) ~ ') as counted') if execute }}
        {{ 'union all' if not loop.last }}
    {% endfor %}
{% endmacro %}
