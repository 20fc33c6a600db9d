{#- The accepted deliveries of these feeds for which received is not accepted + quarantined + replaced. -#}
{% macro unaccounted_deliveries(feeds) %}
    {% set verified = weir.verified_run() %}
    {% for feed in feeds %}
        {% do ref('stg_' ~ feed) %}
        {{ weir.accounting_query(weir.contract(feed), verified) if execute }}
        {{ 'union all' if not loop.last }}
    {% endfor %}
{% endmacro %}


{#-
    Each term is counted in another place: the landing log, staging, and the screened rows.
    A delivery that added up in a green build, and has not been staged again since, is not counted again.
-#}
{% macro accounting_query(contract, verified) %}
{%- set unverified = '(select part from ' ~ weir.parts_table(contract.staging) ~ ' where built_in > ' ~ verified ~ ')' %}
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
        where _delivery_id in {{ unverified }}
        group by _delivery_id
        {%- if contract.key %}
        union all
        -- A valid row is replaced only if staging holds another row for its key.
        select valid._delivery_id, 0, 0, count(*)
        from {{ contract.screened }} as valid
        inner join {{ contract.staging }} as staged
            on {% for name in contract.key %}valid.{{ weir.identifier(name) }} = staged.{{ weir.identifier(name) }} and {% endfor -%}
            (valid._delivery_id <> staged._delivery_id or valid._record_number <> staged._record_number)
        where valid._errors is null and valid._delivery_id in {{ unverified }} and staged._built_in > {{ verified }}
        group by valid._delivery_id
        {%- endif %}
    ) as terms
    group by _delivery_id
) as counts on deliveries.delivery_id = counts._delivery_id
where case
    when deliveries.status is distinct from 'accepted' then counts.accepted > 0
    when deliveries.delivery_id not in (select part from {{ weir.parts_table(contract.staging) }} where built_in <= {{ verified }})
        then deliveries.rows_received <> coalesce(counts.accepted + counts.quarantined + counts.replaced, 0)
end
{% endmacro %}
