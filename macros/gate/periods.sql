{#-
    Each of `files`, with the days that it holds and the day from which it is known. All are the feed's own days.
      first_day, last_day       the days that it answers for
      complete_through          the last of them that it can have finished
      due_on                    the first day that starts with its period over, or on which it landed in turn; null until a file has landed on or after it
      known_from, known_until   null unless it counts, or did until a file of its name corrected it
    What is read from the dates of other files is read from those that landed no later, so no later file changes when
    it is known. The days that it answers for bear only on labels, so they go by all files.
-#}
{% macro file_periods(contract, files) %}
{%- set zone, form = weir.zone_of(contract), weir.date_forms(contract) | join %}
{%- set is_timed = modules.re.search('%[HI]', form) %}
{%- set named_on = 'cast(' ~ weir.local_time('named_at', zone) ~ ' as date)' if is_timed else 'batch_date' %}
{#- A time in a name is in UTC. weir's own names surely are, but a sender's may not be, so the later day is taken. #}
{%- set own_day = 'case when %s then %s else batch_date end' % (weir.fully_matches('name', '[0-9-]{10}_[0-9]{6}_.*'), named_on) if contract.pulls_rows else 'batch_date' %}
{%- set ordinal = "date_diff('day', date '1970-01-01', batch_date)" %}
{%- set before = 'range between unbounded preceding and 1 preceding' %}
{%- set arrived_at = 'case when completes then came_at else first_came_at end' %}
{%- set on_time = "date_diff('day', ends_on, %s) <= 7 + date_diff('day', starts_on, ends_on)" %}
with named as (
    select
        *,
        {{ own_day }} as own_day,
        {{ 'greatest(%s, %s)' % (own_day, named_on) if is_timed else own_day }} as dated,
        cast({{ weir.local_time('came_at', zone) }} as date) as landed_on,
        cast({{ weir.local_time('last_event_at', zone) }} as timestamp(6)) as last_seen_at,
        min(came_at) over (partition by name) as first_came_at
    from {{ files }}
),

periods as (
    {{ weir.periods_of(contract, 'day' if contract.pulls_rows else none) | trim | indent }}
),

shown as (
    select
        *,
        -- The first whole file of a period that was sent while it ran is no correction.
        coalesce(
            min(landed_on) over (partition by name) < ends_on
            and delivery_id = min(case when counts and landed_on > ends_on then delivery_id end) over (partition by name),
            false
        ) as completes
    from ({{ weir.days_shown(contract) | indent(8) }}
    ) as files
),

placed as (
    select
        *,
        max(case when verdict = 'accepted' and not is_short then batch_date end) over earlier as previous_date,
        max(case when verdict = 'accepted' then last_day end) over earlier as previous_last_day,
        not completes and coalesce(delivery_id > min(case when counts then delivery_id end) over (partition by name), false) as corrects,
        -- Arrival says nothing of files from before the feed's first, or of history while no later period has come on time.
        case
            when not coalesce({{ arrived_at }} > min(case when counts then came_at end) over (order by {{ ordinal }}), false) then null
            when {{ arrived_at }} > min(case when counts and {{ on_time % 'landed_on' }} then came_at end)
                over (order by {{ ordinal }} desc {{ before }}) then 'overtaken'
            when {{ on_time % 'min(case when counts then landed_on end) over ()' }} then 'in turn'
        end as arrival,
        cast({{ weir.local_time(arrived_at, zone) }} as date) as arrived_on
    from shown
    window earlier as (order by {{ ordinal }} {{ before }})
),

known as (
    select
        *,
        case when counts then greatest({{ weir.add_to_date('ends_on', 1) }}, case
            when corrects or arrival = 'overtaken' then {{ weir.add_to_date('landed_on', 1) }}
            when arrival = 'in turn' then arrived_on
            else ends_on
        end) end as known_from,
        case
            when arrival = 'in turn' and arrived_on > ends_on then arrived_on
            {%- if is_timed %}
            when starts_on = own_day and ends_on = dated then least(own_day, {{ named_on }})
            {%- endif %}
            else {{ weir.add_to_date('ends_on', 1) }}
        end as over_on
    from placed
)

select
    *,
    {%- if contract.pulls_rows %}
    -- A pull brings all that is new since the one before.
    coalesce(previous_last_day, starts_on) as first_day,
    {%- else %}
    -- Files that follow each other leave no day between them, however their dates wander.
    case
        when last_day < opens_on then opens_on
        when 2 * date_diff('day', previous_date, batch_date) <= 3 * (date_diff('day', starts_on, ends_on) + 1)
            then least(opens_on, {{ weir.add_to_date('previous_last_day', 1) }})
        {%- if (contract.settings.schedule or {}).exceptions %}
        -- After days with no file due, a file that runs behind brings the rows that theirs would have.
        when days_behind > 0 and first_event_date < opens_on and previous_date is not null
            and (false{{ weir.or_excepted(weir.add_to_date('batch_date', -1), contract.settings.schedule) }})
            then least(opens_on, greatest(first_event_date, previous_date))
        {%- endif %}
        else opens_on
    end as first_day,
    {%- endif %}
    {%- if is_timed %}
    -- More may come on the day of a name that has a time.
    least(last_day, {{ weir.add_to_date('least(own_day, %s, landed_on)' % named_on, -1) }}) as complete_through,
    {%- else %}
    least(last_day, {{ weir.add_to_date('landed_on', -1) }}) as complete_through,
    {%- endif %}
    case when over_on <= max(case when counts then landed_on end) over () and not (is_short and landed_on < over_on) then over_on end as due_on,
    case when counts then lead(known_from) over (partition by name, counts order by delivery_id) end as known_until
from known
{% endmacro %}


{#-
    `periods`, with the days that each file's rows bear out, `opens_on` to `last_day`. Daily files may run some
    `days_behind` their names. A file `is_short` if it is empty, or its events stop well before those of most files do.
-#}
{% macro days_shown(contract) %}
{%- if contract.pulls_rows %}
select *, starts_on as opens_on, holds_to as last_day, false as is_short from periods
{%- else %}
{%- set own_lag = "date_diff('day', cast(last_seen_at as date), own_day)" %}
{%- set has_events = "verdict = 'accepted' and last_seen_at is not null" %}
with timed as (
    select
        *,
        date_diff('hour', last_seen_at, cast({{ weir.add_to_date('reaches', 1) }} as timestamp(6))) as idle_hours,
        case when {{ has_events }} then percent_rank() over (
            partition by {{ has_events }} order by date_diff('hour', last_seen_at, cast(reaches as timestamp(6)))
        ) end as idle_rank
    from periods
),

compared as (
    select
        *,
        case when date_diff('day', starts_on, holds_to) = 0 and date_diff('day', starts_on, ends_on) <= 1 then greatest(0, least(
            coalesce(max(case when idle_rank <= 0.5 then {{ own_lag }} end) over (), 0), coalesce({{ own_lag }}, 366)
        )) else 0 end as days_behind,
        greatest(0, max(case when idle_rank <= 0.75 then idle_hours end) over ()) as usual_hours
    from timed
),

doubted as (
    select
        *,
        {{ weir.add_to_date('starts_on', '-days_behind') }} as opens_on,
        verdict = 'accepted' and not (coalesce(decision = 'accept', false){{ weir.or_excepted('batch_date', contract.settings.schedule or {}) }}) and coalesce(
            idle_hours > usual_hours + 6 + (usual_hours - 24 * days_behind) / 4e0,
            {{ 'true' if contract.settings.event_time else 'records = 0 or landed_on < ends_on' }}
        ) as is_short
    from compared
)

select
    *,
    least({{ weir.add_to_date('holds_to', '-days_behind') }}, case
        when is_short then {{ weir.add_to_date(
            'coalesce(cast(last_seen_at as date), opens_on)' if contract.settings.event_time else 'case when records = 0 then opens_on else landed_on end', -1
        ) }}
        else holds_to
    end) as last_day
from doubted
{%- endif %}
{%- endmacro %}


{#-
    `named`, with each file's period, `starts_on` to `ends_on`. One that is named after its rows stops sooner, on
    `holds_to`. `reaches` is the day from whose end its last event is measured.
-#}
{% macro periods_of(contract, every) %}
{%- set forms = weir.date_forms(contract) %}
{%- set named = none if '%d' in forms | join else 'month' if modules.re.search('%[mbB]', forms | join) else 'year' %}
{%- set every = every or named or (contract.settings.schedule or {}).every %}
{%- if every == 'day' %}
select *, own_day as starts_on, dated as ends_on, own_day as holds_to, own_day as reaches from named
{%- elif named %}
{%- set ends_on = weir.end_of('batch_date', every) %}
select *, batch_date as starts_on, {{ ends_on }} as ends_on, {{ ends_on }} as holds_to, {{ ends_on }} as reaches from named
{%- else %}
{#- Event dates are in UTC, so up to a day off the feed's own. #}
{%- set slack = 1 if weir.zone_of(contract) else 0 %}
{%- set so_far = 'over (order by came_at)' %}
{%- set counted = 'case when counts then %s end' %}
{%- set span = "date_diff('day', min({0}) {1}, max({0}) {1})".format(counted % 'batch_date', so_far) %}
{%- set same = 'min({0}) {1} = max({0}) {1}'.format(counted, so_far) %}
{%- set mostly = 'avg(case when counts and last_event_date is not null then case when %s then 1e0 else 0e0 end end) ' ~ so_far ~ ' > 0.5' %}
{%- set day_of_month, weekday = 'extract(day from batch_date)', weir.weekday('batch_date') %}
with stepped as (
    select *, abs(date_diff('day', lag(batch_date) over (partition by counts order by came_at, batch_date), batch_date)) as step
    from named
),

spaced as (
    select
        *,
        {%- if every %}
        '{{ every }}' as unit
        {%- else %}
        case
            when {{ span }} >= 28 and (
                {{ same % (day_of_month, day_of_month) }}
                or bool_and({{ counted % ('extract(day from %s) = 1' % weir.add_to_date('batch_date', 1)) }}) {{ so_far }}
            ) then 'month'
            when {{ span }} >= 7 and {{ same % (weekday, weekday) }} then 'week'
            when min({{ counted % 'step' }}) {{ so_far }} between 25 and 35
                and {{ mostly % "date_diff('day', first_event_date, last_event_date) >= 20" }} then 'month'
            else 'day'
        end as unit
        {%- endif %}
    from stepped
),

bounded as (
    select
        *,
        {%- set month, week = "cast(date_trunc('month', batch_date) as date)", "cast(date_trunc('week', batch_date) as date)" %}
        case unit when 'month' then {{ month }} when 'week' then {{ week }} else own_day end as calendar_start,
        case unit when 'month' then {{ weir.end_of(month, 'month') }} when 'week' then {{ weir.end_of(week, 'week') }} else dated end as calendar_end,
        case unit when 'month' then {{ weir.end_of('batch_date', 'month') }} when 'week' then {{ weir.end_of('batch_date', 'week') }} else dated end as on_to,
        case unit when 'month' then {{ weir.add_to_date(weir.add_to_date('batch_date', 1), -1, 'month') }} else {{ weir.add_to_date('batch_date', -6) }} end as back_to,
        coalesce(bool_or(counts and step = 1) {{ so_far }}, false) as is_daily
    from spaced
),

-- A date may name the start of a file's period or its end. The rows of most files say which, or else the calendar does.
aimed as (
    select
        *,
        unit <> 'day' and {{ mostly % "date_diff('day', batch_date, last_event_date) <= {0} and date_diff('day', first_event_date, batch_date) > {0}".format(slack) }} as looks_back,
        not (unit = 'day' and is_daily)
            and {{ mostly % "date_diff('day', calendar_end, last_event_date) > {0} + case when unit = 'day' then 1 else 0 end".format(slack) }} as runs_on,
        -- No row is later than the landing, or a year after the name, but by mistake.
        least(coalesce(last_event_date, dated), {{ weir.add_to_date('landed_on', -1) }}, {{ weir.add_to_date('dated', 365) }}) as last_row_on
    from bounded
),

ended as (
    select
        *,
        case when looks_back then back_to when runs_on then batch_date else calendar_start end as starts_on,
        case
            when looks_back then dated
            when runs_on and date_diff('day', on_to, last_row_on) > {{ slack }} then last_row_on
            when runs_on then on_to
            else calendar_end
        end as ends_on
    from aimed
)

select
    *,
    case when looks_back and own_day < calendar_end then least(own_day, last_row_on) when ends_on = dated then own_day else ends_on end as holds_to,
    case
        when looks_back and unit = 'month' then least(ends_on, {{ weir.end_of("cast(date_trunc('month', coalesce(cast(last_seen_at as date), ends_on)) as date)", 'month') }})
        else ends_on
    end as reaches
from ended
{%- endif %}
{% endmacro %}


{% macro end_of(start, period) %}{{ weir.add_to_date(weir.add_to_date(start, 1, period), -1) }}{% endmacro %}


{#- The form of the date in each of a feed's patterns that has one. -#}
{% macro date_forms(contract) %}
    {% set forms = [] %}
    {% for form in modules.re.findall('\\{date(?::([^}]*))?\\}', weir.as_list(contract.settings.files) | join(' ')) %}
        {% do forms.append(form or '%Y-%m-%d') %}
    {% endfor %}
    {{ return(forms or ['%Y-%m-%d_%H%M%S'] * ('files' not in contract.settings)) }}
{% endmacro %}


{#- The zone of a feed's days: that of its event time, or else the feed's, or else any column's. None for UTC. -#}
{% macro zone_of(contract) %}
    {% set spellings = [contract.columns.get(contract.settings.event_time, {}).spelling or {}, contract.settings] %}
    {% set zones = (spellings + contract.columns.values() | map(attribute='spelling') | list) | map(attribute='time_zone') | select | list %}
    {{ return(zones[0] if zones and zones[0] != 'UTC' else none) }}
{% endmacro %}
