{#- Every valid row of a feed's accepted deliveries, replaced ones included. -#}
{% macro valid_rows(contract) %}
select screened.*, deliveries.precedence as _precedence
from {{ contract.screened }} as screened
inner join {{ contract.deliveries }} as deliveries on screened._delivery_id = deliveries.delivery_id
where deliveries.status = 'accepted' and screened._errors is null
{% endmacro %}


{% macro key_columns(contract) -%}
    {% for name in contract.key %}{{ weir.identifier(name) }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}


{% macro quarantined_rows(feed, where='true') %}
    {% do ref('stg_' ~ feed) %}
    {% if execute %}
        {% set contract = weir.contract(feed) %}
        {% set key = weir.key_columns(contract) %}
        with rejected as (
            select screened.*, deliveries.precedence as _precedence
            from {{ contract.screened }} as screened
            inner join {{ contract.deliveries }} as deliveries on screened._delivery_id = deliveries.delivery_id
            where deliveries.status = 'accepted' and screened._errors is not null and ({{ where }})
        )

        {% if key %}
            select * from (
                select *, row_number() over (partition by {{ key }} order by {{ weir.latest_first(contract) }}) as _rank
                from rejected
                where not exists (
                    select 1 from {{ contract.staging }} as staged
                    where {% for name in contract.key -%}
                        staged.{{ weir.identifier(name) }} = rejected.{{ weir.identifier(name) }}{{ ' and ' if not loop.last }}
                    {%- endfor %}
                )
            ) as ranked
            where _rank = 1{% for name in contract.key %} or {{ weir.identifier(name) }} is null{% endfor %}
        {% else %}
            select * from rejected
        {% endif %}
    {% endif %}
{% endmacro %}
