{#- A row is late if its file is dated more than late_after_days after its event. It is marked, never dropped. -#}
{% macro is_late(contract) -%}
    {%- if contract.settings.event_time -%}
    coalesce(date_diff('day', _event_date, _batch_date) > {{ contract.settings.late_after_days or 0 }}, false)
    {%- else %}false{% endif %}
{%- endmacro %}


{% macro watermark(feed) -%}
    {%- set deliveries = ref('deliveries_' ~ feed) -%}
    {{ weir.watermark_of(weir.contract(feed), deliveries) if execute else 'null' }}
{%- endmacro %}


{% macro watermark_of(contract, deliveries) -%}
    (
        select {{ weir.add_to_date('max(coalesce(batch_date, last_event_date))', 0 - (contract.settings.late_after_days or 0)) }}
        from {{ deliveries }}
        where status = 'accepted'
    )
{%- endmacro %}
