{#- Step 1 of 3: every record of a feed's live deliveries, typed, with the rules that it breaks. -#}
{% macro screen(feed) %}
    {{ config(
        materialized='incremental',
        incremental_strategy='append',
        meta={'weir_feed': feed, 'weir_role': 'screened'},
        pre_hook='{{ weir.plan_screening(model.config.meta.weir_feed) if execute }}',
        post_hook='{{ weir.finish_parts() }}'
    ) }}
    {% do source('raw', feed) %}
    {{ weir.screening_query(weir.contract(feed)) if execute }}
{% endmacro %}


{% macro screening_query(contract) %}
{%- set rules = weir.row_rules(contract) %}
{%- set columns = contract.columns.values() %}
{%- set delivered = weir.delivered_text(contract) %}
{%- set event_time = contract.columns[contract.settings.event_time].sql if contract.settings.event_time else 'null' %}
with cleaned as (
    select
        {%- for column in columns %}
        {{ weir.clean_text(delivered[column.name], column.data_type, column.spelling) }} as {{ column.text }},
        {%- endfor %}
        raw._delivery_id,
        raw._record_number,
        raw._malformed is not null as _is_malformed,
        deliveries.batch_date as _batch_date
    from {{ contract.raw }} as raw
    inner join raw._deliveries as deliveries on raw._delivery_id = deliveries.delivery_id
    where deliveries.delivery_id in {{ weir.pending_parts() }}
),

typed as (
    select
        {%- for column in columns %}
        {{ weir.read_value(column.text, column.data_type, column.spelling) }} as {{ column.sql }},
        {%- endfor %}
        cleaned.*
    from cleaned
),

checked as (
    select
        {%- for rule in rules %}
        {{ rule.is_broken }} as {{ weir.identifier(rule.id) }},
        {%- endfor %}
        typed.*
    from typed
)

select
    {%- for column in columns %}
    {{ column.sql }},
    {%- endfor %}
    _delivery_id,
    _record_number,
    _batch_date,
    cast({{ event_time }} as date) as _event_date,
    {{ weir.broken_rules(rules, 'error') }} as _errors,
    {{ weir.broken_rules(rules, 'warn') }} as _warnings
from checked
{% endmacro %}


{#- The ids of a row's broken rules, or null. A malformed record has no values, so it breaks that one rule alone. -#}
{% macro broken_rules(rules, severity) -%}
    {%- set flags, ids = [], [] -%}
    {%- for rule in rules if rule.severity == severity -%}
        {%- do flags.append(weir.identifier(rule.id)) -%}
        {%- do ids.append('case when ' ~ flags[-1] ~ ' then ' ~ weir.literal(rule.id) ~ ' end') -%}
    {%- endfor -%}
    case
        when _is_malformed then {{ weir.text_or_null('malformed:' if severity == 'error' else none) }}
        when {{ flags | join(' or ') or 'false' }}
        then {{ weir.joined(ids, ',') }}
    end
{%- endmacro %}


{#- A delivery is screened when it lands, and again when a row that it refers to comes or goes. -#}
{% macro plan_screening(feed) %}
    {% set contract = weir.contract(feed) %}
    {% set wanted %}
        select delivery_id as part, concat_ws(' ', cast(landed_in as varchar), cast(batch_date as varchar)) as fingerprint
        from ({{ weir.life_cycle(contract) }}) as deliveries
        where status is null
    {% endset %}
    {% do weir.plan_parts(wanted) %}

    {% for rule in weir.row_rules(contract) if rule.members %}
        {% set affected %}
            select _delivery_id from {{ this }} where {{ weir.identifier(rule.column) }} in (select member from changes)
        {% endset %}
        {% do weir.plan_lookup('reference_' ~ loop.index, rule.members, affected) %}
    {% endfor %}

    {% do weir.clear_parts('_delivery_id') %}
{% endmacro %}
