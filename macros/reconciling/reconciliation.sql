{#- The sides are stacked and grouped, never joined: so no row can multiply, and a null matches a null. -#}
{% macro reconciliation(model, to, total, by=none, ours=none, theirs=none, period=none, sum_ledger=false, decimals=none, tolerance=0, accepted=none, quarantine=none, quarantined=none) %}
{%- set by, ours, theirs, quarantined = weir.as_list(by), ours or {}, theirs or {}, quarantined or {} %}
{%- do weir.check_reconciled_names(total, by, period, [ours, theirs, quarantined]) %}
{%- set places = 9 if decimals is none else decimals | int %}
{%- set exact, shown = 'decimal(38, %d)' % ([places, 9] | max), 'decimal(38, %d)' % places %}
{%- set grain, texts = [], [] %}
{%- for name in by %}{% do grain.append('_by_' ~ loop.index) %}{% do texts.append('_text_' ~ loop.index) %}{% endfor %}
{%- set at = grain[by.index(period)] if period in by %}
{%- set is_open = '%s > max(case when their_rows > 0 then %s end) over ()' % (at, at) if period else 'false' %}
{%- set ledger_feed, rejecting_feed = weir.feed_staged_in(to), weir.feed_staged_in(quarantine) %}
{%- set sides = [('warehouse', model, ours), ('ledger', to, theirs)] %}
{%- set rejected = '(' ~ weir.quarantined_rows(rejecting_feed) ~ ') as quarantined' if rejecting_feed else quarantine %}
{%- do sides.append(('quarantine', rejected, dict(ours, **quarantined))) if quarantine %}
with _amounts as (
    {%- for side, rows, sql_of in sides %}
    {{ 'union all' if not loop.first }}
    select
        {%- for name in by %}
        {{ sql_of.get(name, weir.identifier(name)) }} as {{ grain[loop.index0] }},
        ({{ sql_of.get(name, weir.identifier(name)) }}) is not null and not {{ weir.is_text(sql_of.get(name, weir.identifier(name))) }} as _typed{{ grain[loop.index0] }},
        {%- endfor %}
        '{{ side }}' as _side,
        cast({{ sql_of.get(total, weir.identifier(total)) }} as {{ exact }}) as _amount
    from {{ rows }}
    {%- endfor %}
),

_totals as (
    select
        {%- for column in grain %}
        {{ column }},
        bool_or(_typed{{ column }}) as _typed{{ column }},
        {%- endfor %}
        count(case when _side = 'warehouse' then 1 end) as our_rows,
        count(case when _side = 'ledger' then 1 end) as their_rows,
        count(case when _side = 'ledger' and _amount is null then 1 end) as their_blanks,
        round(sum(case when _side = 'ledger' then _amount end), {{ places }}) as booked,
        round(coalesce(sum(case when _side = 'warehouse' then _amount end), 0), {{ places }}) as held,
        round(coalesce(sum(case when _side <> 'ledger' then _amount end), 0), {{ places }}) as received
    from _amounts
    {{ 'group by ' ~ grain | join(', ') if grain }}
),

_compared as (
    select
        *,
        held - coalesce(booked, 0) as difference,
        coalesce({{ is_open }}, false) as is_open,
        case
            when sum(their_rows) over () = 0 then 'the ledger is empty'
            {%- for column in grain %}
            when {{ weir.is_text(column) }} and bool_or(_typed{{ column }}) over ()
                then {{ weir.literal(by[loop.index0] ~ ' is text on one side only (cast it in ours or theirs)') }}
            {%- endfor %}
            {%- if period %}
            {%- set width = 'length(cast(' ~ at ~ ' as varchar))' %}
            when {{ is_open }} and {{ weir.is_text(at) }} and (
                min({{ width }}) over () < max({{ width }}) over ()
                or not {{ weir.fully_matches('cast(' ~ at ~ ' as varchar)', '[A-Za-z]{0,2}([0-9]{4}.*|[0-9]+)') }}
            ) then {{ weir.literal(period ~ ' is text that may not sort by time (cast it to a date or a number in ours and theirs)') }}
            when {{ is_open }} and lower(typeof({{ at }})) like 'timestamp%' and {{ weir.has_time_of_day(at) }}
                and not bool_or(their_rows > 0 and {{ weir.has_time_of_day(at) }}) over ()
                then {{ weir.literal(period ~ ' has a time of day, and the ledger has days (cast it to a date in ours)') }}
            {%- endif %}
            when their_blanks > 0 then 'the ledger gives no amount'
            {%- if not sum_ledger %}
            when their_rows > 1 then 'the ledger has ' || cast(their_rows as varchar) || ' rows (set sum_ledger if they add up)'
            {%- endif %}
        end as flaw
    from _totals
    where our_rows + their_rows > 0
),

-- Each grain, then each accepted variance, then the ledger's own rows in quarantine.
_judged as (
    select
        {%- for column in grain %}
        {{ column }},
        {{ weir.grain_text(column) }} as {{ texts[loop.index0] }},
        {%- endfor %}
        booked,
        held,
        case when not is_open then difference end as variance,
        case when is_open then null when difference = 0 then 0 else held - received end as in_quarantine,
        case
            when flaw is not null then 'flawed'
            when is_open then 'open'
            when abs(difference) <= {{ tolerance }} then 'reconciled'
            else 'differs'
        end as verdict,
        coalesce(flaw, case when their_rows = 0 then 'not in the ledger' when our_rows = 0 then 'not in the warehouse' end) as note
    from _compared
    {%- if accepted %}
    union all
    select
        {%- for name in by %}
        null, {{ weir.grain_text(weir.identifier(name)) }},
        {%- endfor %}
        null, null, try_cast(cast(variance as varchar) as {{ exact }}), null, 'listed', nullif(trim(cast(reason as varchar)), '')
    from {{ accepted }}
    {%- endif %}
    {%- if ledger_feed %}
    union all
    select {{ 'null, null, ' * (by | length) }}null, null, null, null, 'flawed', cast(count(*) as varchar) || ' row(s) of the ledger are in quarantine'
    from (
        select _delivery_id from ({{ weir.quarantined_rows(ledger_feed) }}) as quarantined
        union all
        select _delivery_id from {{ to }} where _is_stale
    ) as unread
    having count(*) > 0
    {%- endif %}
),

_matched as (
    {%- set same_variance = 'partition by ' ~ (texts + ['variance']) | join(', ') %}
    select
        *,
        min(case when verdict = 'listed' then note end) over ({{ same_variance }}) as reason,
        count(case when verdict = 'differs' then 1 end) over ({{ same_variance }}) > 0 as is_due,
        max(case when verdict <> 'listed' then variance end) over ({{ 'partition by ' ~ texts | join(', ') if texts }}) as variance_now
    from _judged
)

select
    {%- for name in by %}
    {{ grain[loop.index0] }} as {{ weir.identifier(name) }},
    {%- endfor %}
    cast(booked as {{ shown }}) as ledger_amount,
    cast(held as {{ shown }}) as warehouse_amount,
    cast(variance as {{ shown }}) as variance,
    cast({{ 'in_quarantine' if quarantine else 'null' }} as {{ shown }}) as variance_in_quarantine,
    case
        when verdict = 'listed' then 'unused'
        when verdict = 'differs' and reason is not null then 'accepted'
        when verdict in ('differs', 'flawed') then 'unreconciled'
        else verdict
    end as status,
    case when verdict = 'differs' then reason end as accepted_reason,
    case
        when verdict = 'listed' then concat_ws(' ', 'the line'{% for text in texts %}, {{ text }}{% endfor %}, 'accepts nothing: ') || case
            when is_due then 'it gives no reason'
            when variance_now is null then 'no closed total has these values'
            else 'the variance is ' || {{ weir.plain_text('variance_now') }}
        end
        when verdict in ('differs', 'flawed') then note
    end as problem
from _matched
where not (verdict = 'listed' and is_due and note is not null)
{% endmacro %}
