{#-
    A feed's fates: a row for each valid row that something has happened to, and the row or file that did it.
      replaced, repeated   a later row has its key, with other values or the same
      tied                 the same, but only the alphabet says which file is later
      deleted              its key is deleted; `_at` and `_last_arrival` say when
      stale                it stays, though a later row has its key, as that one is invalid
      staged               of no one row: the rest of this delivery is in staging
    `_place` is a row's rank among those of its key, so 2 for the runner-up.
-#}
{% macro fates_query(contract) %}
{%- set key, changed_at = weir.key_columns(contract), weir.latest_by(contract) %}
{%- if key %}
with delivered as {{ weir.not_materialized() }} (
    {{ weir.keyed_rows(contract) | trim | indent }}
        -- The keys alone show which old deliveries need reading in full.
        and {{ weir.if_in_parts('_delivery_id in (select _delivery_id from ' ~ contract.screened ~ ' where ' ~ weir.is_touched(contract) ~ ') and ' ~ weir.is_touched(contract)) }}
),

contested as (
    select
        {{ key }}, _delivery_id, _record_number, _precedence, _turn, _name, _last_arrival, _errors, _is_deleted,
        {{ changed_at }} as _latest, {{ weir.starts_at(contract) }} as _at, {{ weir.row_hash(contract.columns.values() | list) }} as _hash
    from delivered
    where {{ weir.may_repeat(key, 'delivered') }}{{ ' or _is_deleted' if contract.settings.deleted_when }}
),

ranked as (
    select
        {{ key }}, _delivery_id, _record_number, _precedence, _latest,
        row_number() over latest_first as _place,
        {{ weir.fate_among_equals('first_value(_is_deleted) over latest_first') | indent(8) }} as _fate,
        coalesce(lag(_delivery_id) over latest_first, _delivery_id) as _by_delivery_id,
        coalesce(lag(_record_number) over latest_first, _record_number) as _by_record_number,
        first_value(_at) over latest_first as _at,
        first_value(_last_arrival) over latest_first as _last_arrival
    from contested
    where _errors is null
    window latest_first as (partition by {{ key }} order by {{ weir.latest_first('_latest') }})
),

stale as (
    select
        {{ key }}, ranked._delivery_id, ranked._record_number,
        max_by(bad._delivery_id, bad._precedence) as _by_delivery_id
    from ranked
    inner join contested as bad using ({{ key }})
    where ranked._fate is null and bad._errors is not null and case
        when bad._latest <> ranked._latest then bad._latest > ranked._latest
        else bad._precedence > ranked._precedence or bad._precedence = ranked._precedence and bad._record_number > ranked._record_number
    end
    group by {{ key }}, ranked._delivery_id, ranked._record_number
),

fates as (
    select {{ key }}, _delivery_id, _record_number, _place, _fate, _by_delivery_id, _by_record_number, _at, _last_arrival
    from ranked
    where _fate is not null
    union all
    select {{ key }}, _delivery_id, _record_number, 1, 'stale', _by_delivery_id, null, null, null from stale
    union all
{%- else %}
with fates as (
{%- endif %}
    select
        {{ 'null, ' * contract.key | length }}delivery_id as _delivery_id, cast(null as bigint) as _record_number, cast(null as bigint) as _place,
        cast('staged' as varchar) as _fate{{ ', null, null, null, null' if key }}
    from {{ contract.deliveries }}
    where status = 'accepted' and {{ weir.is_pending('delivery_id') }}
)

select *, 1 as _rows, {{ weir.run_number() }} as _built_in from fates
{% endmacro %}


{#- The one place that says which of the rows with a key wins. -#}
{% macro latest_first(latest) %}{{ latest }} desc nulls last, _precedence desc, _record_number desc{% endmacro %}


{% macro latest_by(contract) %}{{ weir.identifier(contract.settings.latest_by) if contract.settings.latest_by else '0 + 0' }}{% endmacro %}


{#- SQL for the time at which a row's version starts. -#}
{% macro starts_at(contract) -%}
    {%- set is_time = weir.type_family(contract.columns.get(contract.settings.latest_by, {}).data_type) in ['date', 'timestamp'] -%}
    {{ 'coalesce(cast(' ~ weir.latest_by(contract) ~ ' as timestamp(6)), _delivered_at)' if is_time else '_delivered_at' }}
{%- endmacro %}


{#- SQL for a row's fate within the window `latest_first`. Null for the winner. -#}
{% macro fate_among_equals(is_deleted='false') -%}
case
    when _turn = first_value(_turn) over latest_first and _name <> first_value(_name) over latest_first
        and _latest is not distinct from first_value(_latest) over latest_first
        and _hash <> first_value(_hash) over latest_first
        and _name is distinct from lag(_name) over latest_first then 'tied'
    when {{ is_deleted }} then 'deleted'
    when row_number() over latest_first = 1 then null
    when _hash = first_value(_hash) over latest_first then 'repeated'
    else 'replaced'
end
{%- endmacro %}


{#- Each key of a pending delivery is ranked again. So is that of a row next in rank to one whose delivery is withdrawn. -#}
{% macro plan_fates(work, feed) %}
    {% set contract = weir.contract(feed) %}
    {% set plan = {'follows': work.parents, 'table': contract.fates} %}
    {% if weir.is_dump(contract) %}
        {{ return(dict(plan, **weir.dump_plan(contract))) }}
    {% endif %}
    {% set wanted -%}
        select delivery_id as part, screened_in as fingerprint from {{ contract.deliveries }} where status = 'accepted'
    {%- endset %}
    {% do plan.update(column='_delivery_id', query=weir.fates_query(contract), wanted=wanted) %}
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
    ({{ key }}) in (select {{ key }} from {{ contract.screened }} where _delivery_id in <pending parts> and {{ weir.has_key(contract) }})
{%- endmacro %}
