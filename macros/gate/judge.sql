{% macro judge(feed) %}
    {{ config(materialized='table', meta={'weir_feed': feed, 'weir_role': 'deliveries'}) }}
    {% do [ref('screened_' ~ feed), source('raw', feed)] %}
    {{ weir.judging_query(weir.contract(feed)) if execute }}
{% endmacro %}


{% macro judging_query(contract) %}
{%- set rules = weir.delivery_rules(contract) %}
{%- set needs_overwrite_setting = not (contract.key or contract.settings.when_overwritten or contract.settings.extract == 'full') %}
{%- set has_undated = (weir.as_list(contract.settings.files) | join).count('{date') < weir.as_list(contract.settings.files) | length %}
{%- set has_periods = not has_undated and contract.settings.extract != 'full' %}
{%- set other_part = 'another part of its extract is held' %}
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
        {{ 'count(case when not (%s) then 1 end)' % weir.has_key(contract) if weir.is_dump(contract) else 'cast(0 as bigint)' }} as rows_without_key,
        min(case when _errors is null then _event_date end) as first_event_date,
        max(case when _errors is null then _event_date end) as last_event_date,
        max(case when _errors is null then {{ contract.columns.get(contract.settings.event_time, {}).sql or '_event_date' }} end) as last_event_at
    from {{ contract.screened }}
    where not {{ weir.is_skipped() }}
    group by _delivery_id
),

-- A file may hold nothing else.
skipped as (
    select _delivery_id as delivery_id, max(_built_in) as screened_in
    from {{ contract.screened }}
    where {{ weir.is_skipped() if contract.settings.not_records else 'false' }}
    group by _delivery_id
),

totals as (
    {{ weir.total_findings(contract) | trim | indent }}
),

headers as (
    {{ weir.header_findings(contract) | trim | indent }}
),

controls as (
    {{ weir.control_findings(contract) | trim | indent }}
),

misread as (
    select delivery_id, min(finding) as finding
    from (
        {{ weir.spelling_findings(contract) | trim }}
        union all
        {{ weir.open_spelling_findings(contract) | trim }}
        union all
        {{ weir.sheet_findings(contract) | trim }}
    ) as findings
    {%- if contract.settings.extract == 'events' %}
    -- One event's spelling says nothing of another's.
    where false
    {%- endif %}
    group by delivery_id
),

overlapping as (
    {{ weir.overlaps(contract) | trim | indent }}
),

correcting as (
    {{ weir.needless_corrections(contract) | trim }}
),

checked as (
    select
        deliveries.*,
        case when deliveries.status is null then coalesce(measured.rows_quarantined, 0) else 0 end as rows_quarantined,
        coalesce(correcting.question, overlapping.question) as overlap,
        coalesce(measured.screened_in, skipped.screened_in) as screened_in,
        measured.rows_without_key,
        measured.first_event_date,
        measured.last_event_date,
        measured.last_event_at,
        {{ weir.joined(['headers.finding', 'controls.finding', 'totals.finding', 'misread.finding'] + weir.limit_findings(rules, 'error'), '; ') }} as errors,
        {{ weir.joined(weir.limit_findings(rules, 'warn') + ["case when measured.delivery_id is null then 'the extract has no rows' end"] * (contract.settings.extract == 'full'), '; ') }} as warnings
    from deliveries
    left join measured on deliveries.delivery_id = measured.delivery_id
    left join overlapping on deliveries.delivery_id = overlapping.delivery_id
    left join correcting on deliveries.delivery_id = correcting.delivery_id
    left join skipped on deliveries.delivery_id = skipped.delivery_id
    left join misread on deliveries.delivery_id = misread.delivery_id
    left join totals on deliveries.delivery_id = totals.delivery_id
    left join headers on deliveries.delivery_id = headers.delivery_id
    left join controls on deliveries.delivery_id = controls.delivery_id
),

compared as (
    select
        *,
        coalesce(doubt, case
            {%- if needs_overwrite_setting %}
            -- Without a key, new bytes at an undated path could be new rows or the old ones again.
            when delivery_id > min(case when status is null then delivery_id end) over (partition by name)
                then 'the file was overwritten and the feed has no key. '
                || 'Set when_overwritten: append (these are new rows) or replace (they take the place of the old)'
            {%- endif %}
            -- Without one of its parts, a dump would delete members.
            when {{ weir.is_dump(contract) | lower }} and errors is null and bool_or(status is null and errors is not null and decision is null) over (partition by extract_number)
                then '{{ other_part }}'
        end, overlap) as question
    from checked
),

passed as (
    select *, status is null and (coalesce(errors, question) is null or coalesce(decision = 'accept', false)) as passes from compared
),

-- A held file stays held unless a later one makes up for it. One that readers have seen waits for a person in any case.
judged as (
    select
        *,
        case
            when status is not null then status
            when passes then 'accepted'
            {%- if weir.is_dump(contract) or contract.key and has_undated %}
            when coalesce(question, '{{ other_part }}') = '{{ other_part }}'
                and delivery_id not in {{ weir.published_deliveries() }}
                and {{ weir.is_made_up_for(contract) | trim | indent(16) }}
                then 'superseded'
            {%- endif %}
            else 'held'
        end as verdict
    from passed
){{ ',' if has_periods }}
{%- if has_periods %}

-- A file that has been corrected still counts for the days on which it stood, if it would have passed.
counted as (
    select
        *,
        batch_date is not null and (verdict = 'accepted' or coalesce(
            status = 'superseded' and (coalesce(errors, doubt) is null or decision = 'accept')
            and delivery_id in ({{ weir.readable_originals(contract) | indent(16) }}
            ),
            false
        )) as counts
    from judged
),

dated as (
    {{ weir.file_periods(contract, 'counted') | trim | indent }}
)
{%- endif %}

select
    delivery_id,
    feed,
    path,
    revision,
    sha256,
    batch_date,
    precedence,
    verdict as status,
    case
        when status is not null then reason
        when decision = 'accept' then decision_reason
        else {{ weir.joined(['errors', 'question'], '; ') }}
    end as reason,
    case when status is null then warnings end as warnings,
    decision,
    records as rows_received,
    rows_quarantined,
    rows_without_key,
    first_event_date,
    last_event_date,
    screened_in,
    landed_in,
    name,
    turn,
    extract_number,
    {{ "coalesce(extract_number >= max(case when passes then extract_number end) over (), true)" if weir.is_dump(contract) else 'true' }} as is_current,
    coalesce(named_at, cast(batch_date as timestamp(6)), landed_at) as delivered_at,
    {%- if has_periods %}
    first_day, last_day, complete_through, due_on, known_from, known_until,
    {%- endif %}
    last_arrival
from {{ 'dated' if has_periods else 'judged' }}
inner join (select landed_in, max(delivery_id) as last_arrival from raw._deliveries group by landed_in) as runs using (landed_in)
{% endmacro %}


{#- SQL for whether one of `deliveries` has its rows screened: it is live, or is an earlier version of a dated file. -#}
{% macro is_screened(contract) -%}
    (deliveries.status is null{{ " or deliveries.status = 'superseded' and deliveries.batch_date is not null" if contract.settings.extract != 'full' }})
{%- endmacro %}


{#- The deliveries that could be read, less those that would only have doubled the rows of another name. -#}
{% macro readable_originals(contract) %}
select delivery_id
from (
    select
        delivery_id, name, records,
        first_value(name) over (
            partition by content, path_values{{ ', batch_date' if contract.key or contract.settings.when_repeated == 'count' }} order by batch_date, sequence, name
        ) as original
    from raw._deliveries
    where feed = {{ weir.literal(contract.feed) }} and refusal is null
) as logged
where name = original or records = 0
{%- endmacro %}


{#- A later extract makes up for a dump. An overwritten file is made up for by later versions that bring all its keys. -#}
{% macro is_made_up_for(contract) %}
{%- if weir.is_dump(contract) %}
extract_number < max(case when passes then extract_number end) over ()
{%- else %}
{%- set key = weir.key_columns(contract) %}
{%- set waiting = '(select delivery_id as _id, name as _name from passed where status is null and not passes and is_overwritten)' %}
is_overwritten and delivery_id not in (
    select _delivery_id
    from {{ contract.screened }}
    inner join {{ waiting }} as waiting on _delivery_id = _id
    left join (
        select {{ key }}, _name, max(_later) as _brought_by
        from {{ contract.screened }}
        inner join (select delivery_id as _later, name as _name from passed where passes and name in (select _name from {{ waiting }} as waiting)) as later
            on _delivery_id = _later
        where _errors is null
        group by {{ key }}, _name
    ) as brought using ({{ key }}, _name)
    where coalesce(_brought_by, 0) < _delivery_id
)
{%- endif %}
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
