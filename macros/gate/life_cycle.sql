{#-
    A feed's deliveries, with the status that follows from the log and the decisions alone.
    It is null for a live delivery, which is screened and then accepted or held. `doubt` is a reason to hold it.
-#}
{% macro life_cycle(contract) %}
{%- set settings, is_full = contract.settings, contract.settings.extract == 'full' %}
{%- set is_ordered = contract.key or is_full %}
{%- set is_resent = not is_ordered and settings.get('when_repeated', 'ignore' if settings.event_time) == 'ignore' %}
{%- set is_appended = not is_ordered and settings.when_overwritten != 'replace' %}
{#- A source that is pulled again after a discard may give the same bytes, and they are judged afresh. #}
{%- set is_mirror = contract.pulls_rows and settings.extract != 'events' %}
with logged as (
    select
        *,
        coalesce(batch_date > {{ weir.add_to_date('cast(landed_at as date)', 1) }}, false) as is_early
    from raw._deliveries
    where feed = {{ weir.literal(contract.feed) }}
),

-- Files with one identity are copies of each other, and a decision about one is about all.
identified as (
    select
        *,
        concat_ws(
            ' ', content, path_values, {{ 'name' if is_mirror else 'case when records = 0 then name end' }},
            case when {{ 'is_early' if is_resent else 'true' }} then cast(batch_date as varchar) end
        ) as identity,
        path <> first_value(path) over (partition by name, content order by delivery_id) as is_repacked,
        -- Where rows tie, the higher precedence wins. Only versions of one name are ordered by arrival.
        row_number() over (order by batch_date nulls first, {{ 'edition, ' if is_full }}sequence, name, delivery_id) as precedence,
        dense_rank() over (order by batch_date nulls first, sequence) as turn,
        dense_rank() over (partition by name order by grown_from) as version
    from logged
),

decisions as (
    select identity, max_by(decision, decision_number) as decision, max_by(reason, decision_number) as decision_reason
    from raw._decisions
    inner join identified using (path, sha256)
    group by identity
),

decided as (
    select
        identified.*, decision, decision_reason,
        refusal is null and not is_repacked and coalesce(decision = 'accept', not is_early) as stands
    from identified
    left join decisions on identified.identity = decisions.identity
),

succeeded as (
    select
        *,
        coalesce(delivery_id < max(case when stands then delivery_id end) over (partition by name), false) as is_overwritten,
        coalesce(size < max(case when stands then size end) over (partition by grown_from), false) as has_grown,
        {{ 'true' if settings.when_overwritten == 'replace' else "batch_date is not null or content = ''" }} as is_replaceable,
        -- An undated name is a new extract each time that it is overwritten.
        dense_rank() over (
            order by batch_date nulls first, edition{{ ', case when batch_date is null then version end' if settings.when_overwritten != 'replace' }}
        ) as extract_number
    from decided
),

{% if is_full -%}
-- An overwrite is news, so it does not give way to a file that was there before it without a word.
ranked as (
    select
        *,
        coalesce(
            stands and batch_date is null and revision > 1 and not is_overwritten and decision is null
            and extract_number < max(case when stands then extract_number end) over ()
            and delivery_id > max_by(delivery_id, case when stands then precedence end) over (),
            false
        ) as is_outranked
    from succeeded
),

{% endif -%}
standing as (
    select
        *,
        case
            when decision = 'discard' then 'discarded'
            when is_repacked then 'duplicate'
            when has_grown or is_overwritten and is_replaceable then 'superseded'
            {%- if is_full %}
            when {{ 'refusal is not null and ' if contract.key }}not is_outranked and extract_number < max(case when stands then extract_number end) over ()
                then 'superseded'
            {%- endif %}
            {%- if is_appended %}
            -- The rows of a version that has grown are in the longer one, however often that version comes.
            when batch_date is null and bool_or(has_grown) over (partition by content, path_values) then 'superseded'
            {%- endif %}
            when refusal is not null then 'refused'
        end as ending
    from {{ 'ranked' if is_full else 'succeeded' }}
),

compared as (
    select
        *,
        {%- if is_full %}
        lag(path) over (partition by ending, identity, extract_number order by precedence) as original,
        {%- elif contract.key %}
        -- A copy that follows another file says again what that one changed, so it counts.
        case when identity = lag(identity) over (partition by ending order by precedence)
            then lag(path) over (partition by ending order by precedence) end as original,
        {%- else %}
        case when row_number() over copies > 1 then first_value(path) over copies end as original,
        case when first_value(ending) over alike = 'superseded' and first_value(name) over alike <> name
            then first_value(path) over alike end as corrected_original,
        {%- endif %}
        first_value(identity) over namesakes <> identity and records > 0 as is_repeated,
        first_value(path) over namesakes as repeats
    from standing
    window
        copies as (partition by ending, identity order by turn, name, delivery_id desc),
        alike as (partition by identity order by is_repacked, turn, name, delivery_id desc),
        namesakes as (partition by ending, content, path_values order by precedence)
){{ ',\n\n' ~ weir.extracts(contract) | trim if is_full }}

select
    delivery_id, feed, path, name, revision, sha256, batch_date, path_values, records, landed_in, landed_at, erasures,
    {{ weir.time_in_name() }} as named_at,
    -- A copy that takes an earlier file's place brings nothing new, so it came when that file did.
    least(landed_at, coalesce(min(case when original is not null then landed_at end) over (
        partition by ending, identity order by precedence rows between current row and unbounded following
    ), landed_at)) as came_at,
    precedence, turn, compared.extract_number, is_overwritten, decision, decision_reason,
    coalesce(ending, case when original is not null and records > 0 then 'duplicate' end) as status,
    case
        when ending = 'discarded' then decision_reason
        when ending = 'duplicate' then 'the same content as a file of its name, packed or unpacked'
        when ending = 'superseded' then 'a later delivery takes its place'
        when ending = 'refused' then refusal
        when original is not null and records > 0 then 'the same content as ' || original
    end as reason,
    case
        when is_early then 'it is dated ' || cast(batch_date as varchar) || ', after the day that it landed'
        {%- if is_full %}
        else {{ weir.extract_doubt(contract) | trim | indent(8) }}
        {%- elif not contract.key %}
        when corrected_original is not null then 'it is a copy of ' || corrected_original || ' as that was before it was overwritten. '
            || 'Discard it, or accept it if these are rows of its own'
        {%- endif %}
        {%- if not (is_ordered or settings.when_repeated or settings.event_time) %}
        when is_repeated then 'it has the same content as ' || repeats || ', and another date. '
            || 'Set when_repeated: count (these are new rows) or ignore (the old file was sent again)'
        {%- endif %}
    end as doubt
from compared
{{ 'left join extracts on compared.extract_number = extracts.extract_number' if is_full }}
{% endmacro %}


{#- The batch date, at the time of day with which `sequence` opens. Null for an undated file. -#}
{% macro time_in_name() -%}
    try_cast(cast(batch_date as varchar) || ' ' || substr(sequence, 1, 2) || ':' || substr(sequence, 3, 2) || ':' || substr(sequence, 5, 2) as timestamp(6))
{%- endmacro %}
