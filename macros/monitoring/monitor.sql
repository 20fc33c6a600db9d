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


{% macro monitor_query(feed) %}
with scores as (
    {{ weir.scores_query(feed) | trim | indent }}
),

-- What a period's data is, whichever files brought it. A column with no values has no say.
contents as (
    select
        period,
        {{ dbt.listagg('figure', "' '", 'order by figure') | trim }} as figures,
        {{ dbt.listagg('rounded', "' '", 'order by rounded') | trim }} as rounded_figures
    from (
        select
            period,
            concat_ws(' ', column_name, unit, measure, cast(cast(value as real) as varchar)) as figure,
            -- Each engine spells a real in its own way, and this alike.
            concat_ws(' ', column_name, unit, measure, {{ weir.figure('value') }}) as rounded
        from {{ feed.profile }}
        where measure in ('distinct_rows', 'distinct_values', 'minimum', 'q1', 'median', 'q3', 'maximum', 'stddev')
            and abs(value) between 1e-30 and 1e30
    ) as figures
    group by period
),

-- A finding lasts until its score has halved, so one that hovers at the limit is raised once.
-- One on the other side, or at under half or over twice the last, is another finding. Drift grows as its window fills.
followed as (
    select
        *,
        is_found and is_lasting and coalesce(
            lag(period) over alike
                > coalesce(max(case when coalesce(score, 0) <= z / 2 then period end) over earlier, {{ weir.no_period() }})
            and sign(observed - expected) = lag(sign(observed - expected)) over alike
            and (test = 'drift' or abs(observed - lag(observed) over alike) <= least(abs(observed), abs(lag(observed) over alike))),
            false
        ) as is_continued
    from (select *, score >= z and score > 0 as is_found from scores) as judged
    window
        earlier as (partition by check_name, column_name, subject order by period rows between unbounded preceding and 1 preceding),
        alike as (partition by check_name, column_name, subject, is_found order by period)
),

-- A test that sums up its subjects reports the worst of the new findings, or else the worst.
compared as (
    select
        *,
        -- A warning or an acceptance is of this finding in this data, so it cannot cover other data.
        case when is_found then
            {{ dbt.hash("concat_ws(' ', " ~ weir.literal(feed.feed) ~ ", test, column_name, cast(period as varchar), reported, case severity when 'warn' then concat_ws(' ', rounded_figures, " ~ weir.figure('observed') ~ ') else figures end)') }}
        end as fingerprint
    from (
        select
            *,
            row_number() over (
                partition by check_name, period, column_name, reported
                order by case when is_found and not is_continued then 0 else 1 end, score desc nulls last, subject
            ) as place
        from (select *, case when is_summary then '' else subject end as reported from followed) as named
    ) as ranked
    left join contents using (period)
    where place = 1
)

select
    check_name, test, dimension, severity, column_name, period, reported as subject,
    case
        when is_open then 'open'
        when score is null then 'too_little_data'
        when not is_found then 'pass'
        when severity = 'warn' then case when is_continued then 'ongoing' else 'warning' end
        when fingerprint in (select sha256 from raw._decisions where decision = 'accept') then 'accepted'
        else 'blocking'
    end as status,
    observed,
    expected,
    case when is_found and not is_open then message end as message,
    path,
    fingerprint,
    score,
    z
from compared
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


{% macro pivoted(measures, gap=' ') -%}
    {%- for measure in measures -%}
        max(value) filter (where measure = '{{ measure }}') as {{ measure }}{{ ',' ~ gap if not loop.last }}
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
    {% set feed = model.file_key_name.removeprefix('models.stg_') %}
    select column_name, period, subject, observed, expected, message, path
    from {{ ref('monitor_' ~ feed) }} as verdicts
    where check_name = {{ weir.literal(model.name) }} and (
        status = 'blocking'
        {#- A test that blocks must not return the findings that its feed's calibration has made warnings. #}
        or status = 'warning' and {{ (execute and model.config.severity | lower == 'warn') | lower }}
        {%- if execute and adapter.get_relation(target.database, 'audit', 'findings') %} and not exists (
            select 1 from audit.findings as earlier
            where earlier.status <> 'resolved' and earlier.raised_in < {{ weir.run_number() }}
                and earlier.fingerprint = verdicts.fingerprint
        )
        {%- endif %}
    )
{% endmacro %}
