{% macro stage(feed) %}
    {{ weir.in_parts('plan_fates', {'feed': feed}, {'weir_feed': feed, 'weir_role': 'staging'}) }}
    {% do ref('deliveries_' ~ feed) %}
    {{ weir.staging_query(weir.contract(feed)) if execute }}
{% endmacro %}


{#- Relations go without their database's name, so the view still works in a copy of the file. -#}
{% macro staging_query(contract) %}
{%- set fates = contract.fates.include(database=false) %}
select
    {%- for column in contract.columns.values() %}
    screened.{{ column.sql }},
    {%- endfor %}
    screened._delivery_id,
    screened._record_number,
    screened._batch_date,
    screened._event_date,
    {{ weir.is_late(contract) }} as _is_late,
    screened._warnings,
    staged._built_in
from {{ contract.screened.include(database=false) }} as screened
inner join {{ fates }} as staged on screened._delivery_id = staged._delivery_id and staged._fate = 'staged'
where screened._errors is null
{%- if contract.key %}
    and not exists (
        select 1 from {{ fates }} as fates
        where fates._delivery_id = screened._delivery_id and fates._record_number = screened._record_number
    )
{%- endif %}
{% endmacro %}
