{#- Each statistical test's verdict on each period of a feed. The tests themselves only select from it. -#}
{% macro monitor(feed) %}
    {{ config(
        materialized='table',
        meta={'weir_feed': feed, 'weir_role': 'monitor'},
        pre_hook='{{ weir.store_drift_bins(weir.monitored(model.config.meta.weir_feed)) if execute }}'
    ) }}
    {% do ref('profile_' ~ feed) %}
    {{ weir.monitor_query(weir.monitored(feed)) if execute }}
{% endmacro %}


{#-
    A test `x` has a macro `x_verdicts`, a query that may read `periods` and `profile`, and gives
    (period, subject, is_judged, is_found, observed, expected, message). A subject is never null.
-#}
{% macro monitor_query(feed) %}
{%- set history = adapter.get_relation(this.database, 'audit', 'findings') %}
with periods as (
    {{ weir.periods(feed) | trim | indent }}
),

profile as (
    select * from {{ feed.profile }}
),

verdicts as (
    {{ weir.no_rows({
        'check_name': 'varchar', 'test': 'varchar', 'dimension': 'varchar', 'severity': 'varchar', 'column_name': 'varchar',
        'is_lasting': 'boolean', 'needs_whole_period': 'boolean', 'period': 'date', 'subject': 'varchar',
        'is_judged': 'boolean', 'is_found': 'boolean', 'observed': 'double', 'expected': 'double', 'message': 'varchar',
    }) }}
    {%- for monitor in feed.monitors %}
    union all
    select
        {% for text in [monitor.name, monitor.test, monitor.dimension, monitor.severity, monitor.column.name or ''] -%}
            {{ weir.literal(text) }},{{ ' ' }}
        {%- endfor %}
        {{ (monitor.is_lasting or false) | lower }}, {{ (monitor.needs_whole_period or false) | lower }},
        periods.period, coalesce(subject, ''), is_judged, is_judged and is_found, observed, expected, message
    from periods
    left join (
        {{ weir[monitor.test ~ '_verdicts'](monitor, feed) | trim | indent(8) }}
    ) as judged on periods.period = judged.period
    {%- endfor %}
),

-- What a period's data is, whichever files brought it. A column with no values has no say.
contents as (
    select period, {{ dbt.listagg('figure', "' '", 'order by figure') | trim }} as figures
    from (
        select
            period,
            concat_ws(' ', column_name, unit, measure, cast(cast(value as real) as varchar)) as figure
        from profile
        where period in (select period from verdicts where is_found and severity = 'error')
            and measure in ('distinct_rows', 'distinct_values', 'minimum', 'q1', 'median', 'q3', 'maximum', 'stddev')
            and abs(value) between 1e-30 and 1e30
    ) as figures
    group by period
),

compared as (
    select
        verdicts.*,
        periods.path,
        needs_whole_period and not periods.is_closed as is_open,
        is_lasting and lag(is_found) over (partition by check_name, subject order by verdicts.period) as is_continued,
        -- An acceptance is of this finding in this data, so it cannot cover other data.
        case when is_found then
            {{ dbt.hash("concat_ws(' ', " ~ weir.literal(feed.feed) ~ ', test, column_name, cast(verdicts.period as varchar), subject, figures)') }}
        end as fingerprint
    from verdicts
    inner join periods on verdicts.period = periods.period
    left join contents on verdicts.period = contents.period
)

select
    check_name, test, dimension, severity, column_name, period, subject,
    case
        when is_open then 'open'
        when not coalesce(is_judged, false) then 'too_little_data'
        when not coalesce(is_found, false) then 'pass'
        when severity = 'warn' then case when is_continued then 'ongoing' else 'warning' end
        when fingerprint in (select sha256 from raw._decisions where decision = 'accept') then 'accepted'
        else 'blocking'
    end as status,
    observed,
    expected,
    case when is_found and not is_open then message end as message,
    path,
    fingerprint,
    {%- if history %}
    coalesce(raised.raised_in, {{ weir.run_number() }}) as raised_in
from compared
left join (
    select test, coalesce(column_name, '') as column_name, coalesce(period, {{ weir.no_period() }}) as period,
        coalesce(subject, '') as subject, min(raised_in) as raised_in
    from {{ history }}
    where feed = {{ weir.literal(feed.feed) }} and status <> 'resolved'
    group by test, column_name, period, subject
) as raised using (test, column_name, period, subject)
    {%- else %}
    {{ weir.run_number() }} as raised_in
from compared
    {%- endif %}
{% endmacro %}


{#-
    A period is closed once the feed's watermark is in it, so its rows should all have come. A week or a month is
    also closed by a file of a later one, as a report on a month often comes some days after it.
-#}
{% macro periods(feed) %}
{%- set watermark = weir.watermark_of(feed, feed.deliveries) %}
{%- set latest_file = weir.add_to_date(watermark, feed.settings.late_after_days or 0) %}
select
    sources.*,
    counts.row_count,
    counts.late,
    sources.valid_rows - counts.distinct_rows as duplicates,
    {%- if not feed.has_event_date %}
    true as is_closed
    {%- else %}
    coalesce(
        sources.period <= {{ watermark }}
        {%- if feed.every != 'day' %}
        or sources.period < {{ weir.period_of(latest_file, feed.every) }}
        {%- endif %},
        true
    ) as is_closed
    {%- endif %}
from (
    select
        period,
        max(case when place = 1 then path end) as path,
        sum(valid_rows) as valid_rows
    from (
        select *, row_number() over (partition by period order by valid_rows desc, precedence desc) as place
        from {{ feed.sources }}
    ) as ranked
    group by period
) as sources
inner join (
    select period, {{ weir.pivoted(['row_count', 'late', 'distinct_rows']) }}
    from {{ feed.profile }}
    where column_name = ''
    group by period
) as counts on sources.period = counts.period
{% endmacro %}


{% macro pivoted(measures) -%}
    {%- for measure in measures -%}
        max(value) filter (where measure = '{{ measure }}') as {{ measure }}{{ ', ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}


{#-
    The whole body of a statistical test. It leaves its settings in the test's meta, where the feed's profile and
    monitor find them, and returns the findings that block or that this build is the first to see.
-#}
{% macro statistical_test(test, dimension) %}
    {% if not (model.file_key_name or '').startswith('models.stg_') %}
        {{ exceptions.raise_compiler_error('weir.' ~ test ~ " belongs on a feed's staging model, stg_<feed>.") }}
    {% endif %}
    {{ config(severity=weir.usual_severity('weir.' ~ test)) }}
    {% do weir.declare('weir_monitor', dict(kwargs, test=test), dimension) %}
    select period, subject, observed, expected, message, path
    from {{ ref('monitor_' ~ model.file_key_name.removeprefix('models.stg_')) }}
    where check_name = {{ weir.literal(model.name) }}
        and (status = 'blocking' or (status = 'warning' and raised_in = {{ weir.run_number() }}))
{% endmacro %}
