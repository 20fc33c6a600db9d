{#- Every valid row of a feed's accepted deliveries, replaced ones included, with what places its file. -#}
{% macro valid_rows(contract, condition='_errors is null') %}
select screened.*, files.*
from {{ contract.screened }} as screened
inner join (
    select
        delivery_id as _file, precedence as _precedence, turn as _turn, name as _name,
        delivered_at as _delivered_at, last_arrival as _last_arrival, is_current as _is_current
    from {{ contract.deliveries }}
    where status = 'accepted'
) as files on _delivery_id = _file
where {{ condition }}
{% endmacro %}


{#- The same, with the invalid rows whose key can be read. -#}
{% macro keyed_rows(contract) %}{{ weir.valid_rows(contract, weir.has_key(contract)) }}{% endmacro %}


{#- A subquery: the deliveries whose rows readers last had. -#}
{% macro published_deliveries() %}(select delivery_id from raw._published where status = 'accepted'){% endmacro %}


{% macro has_key(contract) -%}
    {% for name in contract.key %}{{ weir.identifier(name) }} is not null{{ ' and ' if not loop.last }}{% endfor %}
{%- endmacro %}


{% macro key_columns(contract) -%}
    {% for name in contract.key %}{{ weir.identifier(name) }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}


{% macro quarantined_rows(feed, where='true') %}
    {% do ref('stg_' ~ feed) %}
    {% if execute %}
        {% set contract = weir.contract(feed) %}
        {% set key = weir.key_columns(contract) %}
        with rejected as (
            {{ weir.valid_rows(contract, '_errors is not null and not ' ~ weir.is_skipped() ~ ' and _is_current and (' ~ where ~ ')') | indent(12) }}
        )

        {% if key %}
            select * from (
                select *, row_number() over (partition by {{ key }} order by {{ weir.latest_first(weir.latest_by(contract)) }}) as _rank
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
