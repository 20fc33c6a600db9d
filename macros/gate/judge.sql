{% macro judge(feed) %}
    {{ config(materialized='table', meta={'weir_feed': feed, 'weir_role': 'deliveries'}) }}
    {% do [ref('screened_' ~ feed), source('raw', feed)] %}
    {{ weir.judging_query(weir.contract(feed)) if execute }}
{% endmacro %}


{% macro judging_query(contract) %}
{%- set rules = weir.delivery_rules(contract) %}
{%- set needs_overwrite_setting = not (contract.key or contract.settings.when_overwritten) %}
with deliveries as (
    {{ weir.life_cycle(contract) | trim | indent }}
),

measured as (
    select
        _delivery_id as delivery_id,
        {%- for rule in rules %}
        {{ rule.measure }} as {{ weir.identifier(rule.id) }},
        {%- endfor %}
        count(_errors) as rows_quarantined,
        max(_built_in) as screened_in,
        min(case when _errors is null then _event_date end) as first_event_date,
        max(case when _errors is null then _event_date end) as last_event_date
    from {{ contract.screened }}
    group by _delivery_id
),

headers as (
    {{ weir.header_findings(contract) | trim | indent }}
),

controls as (
    {{ weir.control_findings(contract) | trim | indent }}
),

checked as (
    select
        deliveries.*,
        coalesce(measured.rows_quarantined, 0) as rows_quarantined,
        measured.screened_in,
        measured.first_event_date,
        measured.last_event_date,
        {{ weir.joined(['headers.finding', 'controls.finding'] + weir.limit_findings(rules, 'error'), '; ') }} as errors,
        {{ weir.joined(weir.limit_findings(rules, 'warn'), '; ') }} as warnings
    from deliveries
    left join measured on deliveries.delivery_id = measured.delivery_id
    left join headers on deliveries.delivery_id = headers.delivery_id
    left join controls on deliveries.delivery_id = controls.delivery_id
),

-- Without a key, new bytes at an undated path could be new rows or the old ones again.
compared as (
    select
        *,
        case
            when {{ needs_overwrite_setting | lower }} and revision > min(
                case when status is null and (errors is null or decision = 'accept') then revision end
            ) over (partition by path)
            then 'the file was overwritten and the feed has no key. '
                || 'Set when_overwritten: append (these are new rows) or replace (they take the place of the old)'
        end as overwritten
    from checked
),

judged as (
    select
        *,
        case
            when status is not null then status
            when coalesce(errors, overwritten) is null or decision = 'accept' then 'accepted'
            when has_successor and errors is not null then 'superseded'
            else 'held'
        end as verdict
    from compared
)

select
    judged.delivery_id,
    judged.feed,
    judged.path,
    judged.revision,
    judged.sha256,
    judged.batch_date,
    judged.precedence,
    judged.verdict as status,
    case
        when judged.status is not null then judged.reason
        when judged.decision = 'accept' then judged.decision_reason
        else {{ weir.joined(['judged.errors', 'judged.overwritten'], '; ') }}
    end as reason,
    case when judged.status is null then judged.warnings end as warnings,
    judged.decision,
    judged.records as rows_received,
    judged.rows_quarantined,
    judged.first_event_date,
    judged.last_event_date,
    judged.screened_in
from judged
{% endmacro %}


{#- For each limit of that severity, SQL for a sentence that is null while the delivery keeps to it. -#}
{% macro limit_findings(rules, severity) %}
    {% set findings = [] %}
    {% for rule in rules if rule.severity == severity %}
        {% set measure = 'measured.' ~ weir.identifier(rule.id) %}
        {% set bounds = weir.delivery_bounds(rule, measure) %}
        {% set finding -%}
            case when not ({{ bounds.sql }})
                then {{ weir.literal('the ' ~ rule.what ~ ' is ') }} || {{ weir.number_text('coalesce(' ~ measure ~ ', 0)') }}
                || {{ weir.literal(', and ' ~ rule.name ~ ' allows ' ~ bounds.words) }} end
        {%- endset %}
        {% do findings.append(finding) %}
    {% endfor %}
    {{ return(findings) }}
{% endmacro %}
