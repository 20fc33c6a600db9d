{#- Step 3 of 3: the valid rows of a feed's accepted deliveries; with a key, the latest row for each. -#}
{% macro stage(feed) %}
    {{ config(
        materialized='incremental',
        incremental_strategy='append',
        meta={'weir_feed': feed, 'weir_role': 'staging'},
        pre_hook='{{ weir.plan_staging(model.config.meta.weir_feed) if execute }}',
        post_hook=['{{ weir.retire_staged_rows(model.config.meta.weir_feed) if execute }}', '{{ weir.finish_parts() }}']
    ) }}
    {% do ref('deliveries_' ~ feed) %}
    {{ weir.staging_query(weir.contract(feed)) if execute }}
{% endmacro %}


{% macro staging_query(contract) %}
{%- set key = weir.key_columns(contract) %}
with valid as {{ weir.not_materialized() }} (
    {{ weir.valid_rows(contract) | trim | indent }}
),

{% if not contract.key -%}
chosen as (
    select * from valid where _delivery_id in {{ weir.pending_parts() }}
)
{%- else -%}
candidates as {{ weir.not_materialized() if not is_incremental() }} (
    select * from valid
    {%- if is_incremental() %}
    -- The keys alone show which old deliveries need reading in full.
    where _delivery_id in (select _delivery_id from {{ contract.screened }} where {{ weir.is_touched(key) }})
        and {{ weir.is_touched(key) }}
    {%- endif %}
),

{{ adapter.dispatch('choose_latest', 'weir')(key, weir.latest_first(contract)) | trim }}
{%- endif %}

select
    {%- for column in contract.columns.values() %}
    {{ column.sql }},
    {%- endfor %}
    _delivery_id,
    _record_number,
    _batch_date,
    _event_date,
    {{ weir.is_late(contract) }} as _is_late,
    _warnings,
    {{ weir.run_number() }} as _built_in
from chosen
{% endmacro %}


{#- CTEs that end in `chosen`: the first of the `candidates` for each key, in this order. -#}
{% macro duckdb__choose_latest(key, order) %}
-- Few keys come twice. Ranking only those spares the rest a sort, and keeps them in file order.
contested as (
    select
        _delivery_id,
        _record_number,
        row_number() over (partition by {{ key }} order by {{ order }}) as _rank
    from candidates
    where ({{ key }}) in (select {{ key }} from candidates group by {{ key }} having count(*) > 1)
),

chosen as (
    select * from candidates
    where not exists (
        select 1 from contested
        where contested._rank > 1
            and contested._delivery_id = candidates._delivery_id
            and contested._record_number = candidates._record_number
    )
)
{% endmacro %}

{#- Trino works a CTE out again at each use, so one ranking costs less than three readings. -#}
{% macro trino__choose_latest(key, order) %}
chosen as (
    select * from (
        select *, row_number() over (partition by {{ key }} order by {{ order }}) as _rank from candidates
    ) as ranked
    where _rank = 1
)
{% endmacro %}


{% macro plan_staging(feed) %}
    {% set contract = weir.contract(feed) %}
    {% set key = weir.key_columns(contract) %}
    {% set wanted %}
        select delivery_id as part, screened_in as fingerprint from {{ contract.deliveries }} where status = 'accepted'
    {% endset %}
    {% do weir.plan_parts(wanted) %}

    {% if key %}
        {#-
            A winner is chosen again for each key that a delivery brings, each whose row is being withdrawn,
            and each that an interrupted build left unsettled.
        -#}
        {% call statement('find_touched_keys') %}
            create or replace table {{ weir.parts_table(suffix='__touched') }} as
            select {{ key }} from {{ contract.screened }}
            {%- if is_incremental() %}
            where _delivery_id in {{ weir.pending_parts() }} and _errors is null
            union all
            select {{ key }} from {{ this }}
            where _delivery_id in (select _delivery_id from {{ this }} except {{ weir.built_parts() }})
            union all
            select {{ key }} from {{ weir.parts_table(suffix='__touched') }}
            {%- else %}
            where false
            {%- endif %}
        {% endcall %}
    {% else %}
        {% do weir.clear_parts('_delivery_id') %}
    {% endif %}
{% endmacro %}


{% macro is_touched(key) -%}
    ({{ key }}) in (select {{ key }} from {{ weir.parts_table(suffix='__touched') }})
{%- endmacro %}


{% macro retire_staged_rows(feed) %}
    {% set key = weir.key_columns(weir.contract(feed)) %}
    {% if key and is_incremental() %}
        {% call statement('retire_rows') %}
            delete from {{ this }} where _built_in < {{ weir.run_number() }} and {{ weir.is_touched(key) }}
        {% endcall %}
        delete from {{ weir.parts_table(suffix='__touched') }}
    {% endif %}
{% endmacro %}
