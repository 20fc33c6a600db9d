{% macro screen(feed) %}
    {{ weir.in_parts('plan_screening', {'feed': feed}, {'weir_feed': feed, 'weir_role': 'screened'}) }}
    {% do source('raw', feed) %}
    {{ weir.screening_query(weir.contract(feed)) if execute }}
{% endmacro %}


{% macro screening_query(contract) %}
{%- set rules = weir.row_rules(contract) %}
{%- set columns = contract.columns.values() | list %}
{%- set delivered, erasable = weir.delivered_text(contract), weir.erasable_columns(contract.models.staging) %}
{%- set event_time = contract.columns[contract.settings.event_time].sql if contract.settings.event_time else 'null' %}
with deliveries as (
    {{ weir.life_cycle(contract) | trim | indent }}
),

odd_lines as (
    {{ weir.odd_lines_of(contract, weir.as_filled(contract, delivered, erasable)) | trim }}
),

{# DuckDB compares every two expressions of a select list, so a wide feed is cleaned in several steps. -#}
{% set steps = columns | batch(40) | list -%}
cleaned_1 as (
    select
        {%- for column in steps[0] %}
        {{ weir.clean_text(delivered[column.name], column.data_type, column.spelling) }} as {{ column.text }},
        {%- endfor %}
        {%- for column in steps[1:] | sum(start=[]) %}
        {{ delivered[column.name] }} as {{ weir.identifier('_delivered_' ~ column.name) }},
        {%- endfor %}
        {{ weir.spelling_signs(contract, delivered) }} as _signs,
        {%- if erasable %}
        {{ weir.erasure_columns(delivered, erasable) }}
        {%- endif %}
        raw._delivery_id,
        raw._record_number,
        raw._malformed is not null as _is_malformed,
        odd_lines.declared as _skipped_as,
        odd_lines.suspected is not null as _is_suspect,
        odd_lines.finding as _finding,
        deliveries.batch_date as _batch_date
    from {{ contract.raw }} as raw
    inner join deliveries on raw._delivery_id = deliveries.delivery_id
    left join odd_lines on raw._delivery_id = odd_lines._delivery_id and raw._record_number = odd_lines._record_number
    where {{ weir.is_screened(contract) }} and {{ weir.is_pending('raw._delivery_id') }}
),
{% for step in steps[1:] %}
cleaned_{{ loop.index + 1 }} as (
    select
        {%- for column in step %}
        {{ weir.clean_text(weir.identifier('_delivered_' ~ column.name), column.data_type, column.spelling) }} as {{ column.text }},
        {%- endfor %}
        *
    from cleaned_{{ loop.index }}
),
{% endfor %}
typed as (
    select
        {%- for column in columns %}
        {{ weir.read_value(column.text, column.data_type, column.spelling) }} as {{ weir.name_as_read(column) }},
        {%- endfor %}
        cleaned.*
    from cleaned_{{ steps | length }} as cleaned
),

dated as (
    select
        coalesce({{ contract.settings.deleted_when or 'false' }}, false) as _is_deleted,
        cast({{ event_time }} as date) as _event_date,
        typed.*
    from {{ weir.with_settled_hours('typed', contract) }}
),

checked as (
    select
        {%- for rule in rules %}
        {{ rule.is_broken }} as {{ weir.identifier(rule.id) }},
        {%- endfor %}
        dated.*
    from dated
)

select
    {%- for column in columns %}
    {{ 'case when _skipped_as is null then %s end as ' % column.sql if column.name in contract.key }}{{ column.sql }},
    {%- endfor %}
    _delivery_id,
    _record_number,
    _batch_date,
    _event_date,
    _is_deleted and _skipped_as is null as _is_deleted,
    {{ weir.broken_rules(rules, 'error') }} as _errors,
    {{ weir.broken_rules(rules, 'warn') }} as _warnings,
    _signs,
    _finding,
    {%- if erasable %}
    _erased,
    {%- endif %}
    {{ weir.run_number() }} as _built_in
from checked
{% endmacro %}


{#- The ids of a row's broken rules, or null. A malformed record has no values, so it breaks that one rule alone.
    A line that is not a record breaks none, and has its kind in their place, which keeps it from staging. -#}
{% macro broken_rules(rules, severity) -%}
    {%- set flags, ids = [], [] -%}
    {%- for rule in rules if rule.severity == severity -%}
        {%- do flags.append(weir.identifier(rule.id)) -%}
        {%- do ids.append('case when ' ~ flags[-1] ~ ' then ' ~ weir.literal(rule.id) ~ ' end') -%}
    {%- endfor -%}
    case
        when _skipped_as is not null then {{ "'skipped:' || _skipped_as" if severity == 'error' else 'null' }}
        when _is_malformed then {{ weir.text_or_null('malformed:' if severity == 'error' else none) }}
        when {{ flags | join(' or ') or 'false' }}
        then {{ weir.joined(ids, ',') }}
        {%- if severity == 'error' %}
        when _is_suspect then {{ weir.literal(weir.line_rule().id) }}
        {%- endif %}
    end
{%- endmacro %}


{#- A delivery is screened when it lands, after an erasure, and when one of its references has come to hold, or ceased to. -#}
{% macro plan_screening(work, feed) %}
    {% set contract = weir.contract(feed) %}
    {% set wanted -%}
        select delivery_id as part, concat_ws(' ', cast(landed_in as varchar), cast(erasures as varchar), cast(batch_date as varchar), path_values) as fingerprint
        from ({{ weir.life_cycle(contract) }}) as deliveries
        where {{ weir.is_screened(contract) }}
    {%- endset %}
    {% set plan = {'column': '_delivery_id', 'wanted': wanted, 'follows': [weir.node_id(contract.raw)], 'reopen': []} %}
    {% for rule in weir.row_rules(contract) if rule.parent %}
        {% set verdicts = '_errors' if rule.severity == 'error' else '_warnings' %}
        {% set outdated -%}
            select distinct _delivery_id as part from {{ this }}
            where _errors is distinct from 'malformed:' and not {{ weir.is_skipped() }} and coalesce({{ rule.is_broken }}, false) <> case
                when {{ verdicts }} is null then false else strpos(',' || {{ verdicts }} || ',', {{ weir.literal(',' ~ rule.id ~ ',') }}) > 0
            end
        {%- endset %}
        {% do plan.follows.append(rule.parent) %}
        {% do plan.reopen.append(outdated) if work.has_changed(rule.parent) %}
    {% endfor %}
    {{ return(plan) }}
{% endmacro %}
