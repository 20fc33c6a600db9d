{#- The accepted deliveries of these feeds for which received is not accepted + quarantined + replaced. -#}
{% macro unaccounted_deliveries(feeds) %}
    {% for feed in feeds %}
        {% do ref('stg_' ~ feed) %}
        {{ weir.accounting_query(weir.contract(feed)) if execute }}
        {{ 'union all' if not loop.last }}
    {% endfor %}
{% endmacro %}


{#- Each term is counted in another place: the landing log, staging, and the screened rows. -#}
{% macro accounting_query(contract) %}
select deliveries.path, deliveries.rows_received, counts.accepted, counts.quarantined, counts.replaced
from {{ contract.deliveries }} as deliveries
full join (
    select _delivery_id, sum(accepted) as accepted, sum(quarantined) as quarantined, sum(replaced) as replaced
    from (
        select _delivery_id, count(*) as accepted, 0 as quarantined, 0 as replaced
        from {{ contract.staging }}
        group by _delivery_id
        union all
        select _delivery_id, 0, count(_errors), 0
        from {{ contract.screened }}
        group by _delivery_id
        {%- if contract.key %}
        union all
        -- A valid row is replaced only if staging holds another row for its key.
        select valid._delivery_id, 0, 0, count(*)
        from ({{ weir.valid_rows(contract) }}) as valid
        inner join {{ contract.staging }} as staged
            on {% for name in contract.key %}valid.{{ weir.identifier(name) }} = staged.{{ weir.identifier(name) }} and {% endfor -%}
            (valid._delivery_id, valid._record_number) <> (staged._delivery_id, staged._record_number)
        group by valid._delivery_id
        {%- endif %}
    ) as terms
    group by _delivery_id
) as counts on deliveries.delivery_id = counts._delivery_id
where case
    when deliveries.status = 'accepted'
        then deliveries.rows_received <> coalesce(counts.accepted + counts.quarantined + counts.replaced, 0)
    else counts.accepted > 0
end
{% endmacro %}
