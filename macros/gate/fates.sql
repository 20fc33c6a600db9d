{#-
    A feed's fates: a row for each valid row that is not in staging, and the one that took its place. `_place` is its rank
    among the rows of its key, so 2 for the runner-up. A row with no record says that the rest of a delivery is staged.
-#}
{% macro fates_query(contract) %}
{%- set key = weir.key_columns(contract) %}
{%- if key %}
with valid as {{ weir.not_materialized() }} (
    {{ weir.valid_rows(contract) | trim | indent }} and {{ weir.if_in_parts(weir.is_touched(contract)) }}
),

ranked as (
    select
        {{ key }}, _delivery_id, _record_number,
        row_number() over latest_first as _place,
        lag(_delivery_id) over latest_first as _by_delivery_id,
        lag(_record_number) over latest_first as _by_record_number
    from valid
    where {{ weir.may_repeat(key, 'valid') }}
    window latest_first as (partition by {{ key }} order by {{ weir.latest_first(contract) }})
)

select *, cast('replaced' as varchar) as _fate, {{ weir.run_number() }} as _built_in from ranked where _place > 1
union all
{%- endif %}
select
    {{ 'null, ' * contract.key | length }}delivery_id as _delivery_id, cast(null as bigint) as _record_number, cast(null as bigint) as _place,
    cast(null as integer) as _by_delivery_id, cast(null as bigint) as _by_record_number,
    cast('staged' as varchar) as _fate, {{ weir.run_number() }} as _built_in
from {{ contract.deliveries }}
where status = 'accepted' and {{ weir.is_pending('delivery_id') }}
{% endmacro %}


{#- The one place that says which of the rows with a key wins. -#}
{% macro latest_first(contract) -%}
    {{ weir.identifier(contract.settings.latest_by) ~ ' desc nulls last, ' if contract.settings.latest_by }}_precedence desc, _record_number desc
{%- endmacro %}


{#- Each key of a pending delivery is ranked again. So is that of a row next in rank to one whose delivery is withdrawn. -#}
{% macro plan_fates(work, feed) %}
    {% set contract = weir.contract(feed) %}
    {% set plan = {
        'column': '_delivery_id', 'follows': work.parents, 'table': contract.fates, 'query': weir.fates_query(contract),
        'wanted': 'select delivery_id as part, screened_in as fingerprint from ' ~ contract.deliveries ~ " where status = 'accepted'",
    } %}
    {% set neighbours -%}
        select _delivery_id as part from {{ contract.fates }} where _by_delivery_id in <stale parts>
        union
        select _by_delivery_id from {{ contract.fates }} where _delivery_id in <stale parts>
    {%- endset %}
    {% set stale = '_delivery_id in <stale parts> or _by_delivery_id in <stale parts> or ' ~ weir.is_touched(contract) %}
    {{ return(dict(plan, reopen=[neighbours], stale=stale) if contract.key else plan) }}
{% endmacro %}


{% macro is_touched(contract) -%}
    {%- set key = weir.key_columns(contract) -%}
    ({{ key }}) in (select {{ key }} from {{ contract.screened }} where _delivery_id in <pending parts> and _errors is null)
{%- endmacro %}
