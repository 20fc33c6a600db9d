{% test missing_segment(model, column_name, retired=[], z=5) %}
    {{ weir.statistical_test(
        'missing_segment', 'completeness', needs_whole_period=true,
        retired=retired | map('string') | list if retired is iterable else [], z=z, unknown=kwargs
    ) }}
{% endtest %}


{#-
    A segment is judged only where its absence could not be chance. Either the feed is a roll call, in which nine
    in ten segments bring the same number of rows time after time. Or the segment's share of the rows is steady, and
    so large that random rows would miss it less than once in e^20 periods. A segment that is often absent may have
    no spread, so it must also have attended.
-#}
{% macro missing_segment_verdicts(monitor, feed) %}
{%- set series %}
select
    periods.period,
    segments.label as subject,
    periods.row_count,
    coalesce(counts.value, 0) as segment_rows,
    coalesce(sqrt(counts.value / nullif(periods.row_count, 0)), 0) as value
from periods
inner join (select label, min(period) as first_period from counts group by label) as segments
    on periods.period >= segments.first_period
left join counts on periods.period = counts.period and segments.label = counts.label
{%- endset %}
{%- set earlier = 'order by period rows between 56 preceding and 1 preceding' %}
with counts as (
    select period, label, value
    from profile
    where measure = 'category' and column_name = {{ weir.literal(monitor.column.name) }} and label is not null
    {%- for value in monitor.retired %} and label <> {{ weir.literal(value) }}{% endfor %}
),

compared as (
    select
        *,
        avg(sign(value)) over (partition by subject {{ earlier }}) as attendance,
        lag(segment_rows) over (partition by subject{{ ', ' ~ weir.weekday('period') if feed.every == 'day' }} order by period) as rows_before
    from (
        {{ weir.against_baseline(series, feed) | trim | indent(8) }}
    ) as baselines
),

roll_calls as (
    select
        period,
        {{ weir.moving_median('unchanged', earlier) }} >= 0.9 and sum(segments) over ({{ earlier }}) >= 10 as is_roll_call
    from (
        select period, count(*) as segments, avg(case when segment_rows = rows_before then 1e0 else 0e0 end) as unchanged
        from compared
        where rows_before > 0
        group by period
    ) as agreement
)

select
    period,
    subject,
    has_baseline and (
        is_roll_call
        or (attendance >= 0.6 and expected >= {{ monitor.z }} * spread and (
            -row_count * ln(greatest(1 - expected * expected, 1e-9)) >= 20
            -- Without its main segment, a period may have too few rows left to go by.
            or (expected * expected > 0.5 and rows_before >= 30)
        ))
    ) as is_judged,
    segment_rows = 0 as is_found,
    value * value as observed,
    expected * expected as expected,
    {{ weir.literal('no rows for ' ~ monitor.column.name ~ ' ') }} || subject || ', which has '
        || {{ weir.percentage('expected * expected') }} || ' of them as a rule' as message
from compared
left join roll_calls using (period)
where expected > 0
{% endmacro %}
