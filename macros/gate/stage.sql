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
    -- Choose again for each key that a delivery brings, and for each whose row is being withdrawn.
    where ({{ key }}) in (
        select {{ key }} from {{ contract.screened }}
        where _delivery_id in {{ weir.pending_parts() }} and _errors is null
        union all
        select {{ key }} from {{ this }}
        where _delivery_id not in {{ weir.built_parts() }}{{ weir.or_unsettled() }}
    )
    {%- endif %}
),

-- Few keys come twice. Ranking only those spares the rest a sort, and keeps them in file order.
contested as (
    select
        _delivery_id,
        _record_number,
        row_number() over (partition by {{ key }} order by {{ weir.latest_first(contract) }}) as _rank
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


{% macro plan_staging(feed) %}
    {% set wanted %}
        select delivery_id as part, screened_in as fingerprint
        from {{ weir.contract(feed).deliveries }}
        where status = 'accepted'
    {% endset %}
    {% do weir.plan_parts(wanted) %}
{% endmacro %}


{#- Old rows go only after the new are in: until then, they say which keys need choosing again. -#}
{% macro retire_staged_rows(feed) %}
    {% set key = weir.key_columns(weir.contract(feed)) %}
    delete from {{ this }}
    where _built_in < {{ weir.run_number() }} and (
        _delivery_id not in {{ weir.built_parts() }}
        {% if key %}
        or ({{ key }}) in (select {{ key }} from {{ this }} where _built_in = {{ weir.run_number() }})
        {% endif %}
    )
{% endmacro %}


{#- Without transactions, a failed build may have put in a key's new row and not retired its old one. -#}
{% macro or_unsettled() %}
    {{ return(adapter.dispatch('or_unsettled', 'weir')()) }}
{% endmacro %}

{% macro duckdb__or_unsettled() %}{% endmacro %}

{% macro trino__or_unsettled() %} or _built_in > {{ weir.verified_run() }}{% endmacro %}
