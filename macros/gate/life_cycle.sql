{#-
    A feed's deliveries, with the status that follows from the log and the decisions alone.
    It is null for a live delivery, which is screened and then accepted or held.
-#}
{% macro life_cycle(contract) %}
{%- set is_full = contract.settings.extract == 'full' %}
{%- set replaces = is_full or contract.settings.when_overwritten == 'replace' %}
with decisions as (
    select
        path,
        sha256,
        max_by(decision, decision_number) as decision,
        max_by(reason, decision_number) as decision_reason
    from raw._decisions
    group by path, sha256
),

logged as (
    select
        deliveries.*,
        decisions.decision,
        decisions.decision_reason,
        coalesce(decisions.decision = 'discard', false) as is_discarded,
        -- Where rows tie, the higher precedence wins. Only versions of one path are ordered by arrival.
        row_number() over (
            order by deliveries.batch_date nulls first, deliveries.path, deliveries.revision
        ) as precedence
    from raw._deliveries as deliveries
    left join decisions on deliveries.path = decisions.path and deliveries.sha256 = decisions.sha256
    where deliveries.feed = {{ weir.literal(contract.feed) }}
),

succeeded as (
    select
        *,
        precedence < max(case when not is_discarded and refusal is null then precedence end)
            over ({{ '' if is_full else 'partition by path' }}) as has_successor
    from logged
),

standing as (
    select
        *,
        case
            when is_discarded then 'discarded'
            when has_successor and {{ 'true' if replaces else '(batch_date is not null or refusal is not null)' }}
                then 'superseded'
            when refusal is not null then 'refused'
        end as fate
    from succeeded
),

compared as (
    select
        *,
        first_value(delivery_id) over (partition by sha256, fate order by batch_date nulls first, path, revision desc)
            as original_id,
        first_value(path) over (partition by sha256, fate order by batch_date nulls first, path) as original_path
    from standing
)

select
    delivery_id, feed, path, revision, sha256, batch_date, records, landed_in, landed_at,
    precedence, has_successor, decision, decision_reason,
    coalesce(fate, case when delivery_id <> original_id and records > 0 then 'duplicate' end) as status,
    case
        when fate = 'discarded' then decision_reason
        when fate = 'superseded' then 'a later delivery takes its place'
        when fate = 'refused' then refusal
        when delivery_id <> original_id and records > 0 then 'the same bytes as ' || original_path
    end as reason
from compared
{% endmacro %}
