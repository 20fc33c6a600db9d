{% test missing_segment(model, column_name, retired=[], z=4) %}
    {{ weir.statistical_test(
        'missing_segment', 'completeness', rule='absence', needs_whole_period=true, is_lasting=true,
        retired=retired | map('string') | list if retired is iterable else [], z=z, unknown=kwargs
    ) }}
{% endtest %}


{#-
    Each segment's share of the rows, from its first period on. The size is the number of random rows that could have
    missed it. In a roll call, where nine in ten segments bring the same number of rows time after time, nothing is random,
    and a count that varies less than a random one is in between: it is taken for a binomial.
    A segment that is often absent may have no spread, so it must also have attended. Nor is it judged where others of
    about its size drop out in one period of ten.
-#}
{% macro missing_segment_series(feed) %}
{%- set each = 'partition by check_name, label' %}
{%- set peers = each ~ (', ' ~ weir.weekday('period') if feed.every == 'day' else '') ~ ' order by period' %}
select
    check_name, period, column_name, label, sqrt(share), 0,
    case
        when usual_share < 2 * usual_dropout then 0
        when is_roll_call then 1e9
        when attendance < 0.6 then 0
        -- Without its main segment, a period may have too few rows left to go by.
        when share_before > 0.5 then greatest(row_count, rows_before)
        when dispersion < 0.5 then row_count * ln(dispersion) / (dispersion - 1)
        else row_count
    end,
    column_name || ' ' || label
from (
    select
        *,
        avg(sign(share)) over past as attendance,
        coalesce(avg(share) over past, share) as usual_share,
        var_samp(segment_rows) over past / nullif(avg(segment_rows) over past, 0) + 3e0 / nullif(count(*) over past, 0) as dispersion,
        case
            when count(*) over past < {{ 7 if feed.every == 'day' else 3 }} then max(dropout) over ahead
            when sum(sign(dropout)) over past >= 2 then {{ weir.moving_quantile('dropout', 0.9, 'past') }}
        end as usual_dropout,
        {{ weir.moving_median('unchanged', 'past') }} >= 0.9 and sum(segments) over past >= 10 as is_roll_call
    from (
        select
            *,
            sum(segment_rows) over together as filled,
            count(nullif(rows_before, 0)) over together as segments,
            avg(case when rows_before > 0 then 1 - abs(sign(segment_rows - rows_before)) end) over together as unchanged,
            max(case when share = 0 and coalesce(share_before, 1) > 0 then last_share else 0 end) over together as dropout
        from (
            select
                *, lag(segment_rows) over peers as rows_before, lag(share) over peers as share_before,
                lag(share) over ({{ each }} order by period) as last_share
            from (
                select
                    check_name, period, column_name, label, row_count, severity,
                    coalesce(value, 0) as segment_rows, coalesce(value / nullif(row_count, 0), 0) as share
                from periods
                inner join (
                    select column_name, label, min(period) as first_period from profile where measure = 'category' group by column_name, label
                ) as segments on period >= first_period and label is not null
                left join (select period, column_name, label, value from profile where measure = 'category') as counts
                    using (period, column_name, label)
                {{ weir.for_checks('missing_segment') }}
                {%- for monitor in feed.monitors %}{% for value in monitor.retired or [] %}
                    and (check_name, label) <> ({{ weir.literal(monitor.name) }}, {{ weir.literal(value) }})
                {%- endfor %}{% endfor %}
            ) as shares
            window peers as ({{ peers }})
        ) as paired
        window together as (partition by check_name, period)
    ) as called
    window
        past as ({{ each }} order by period rows between 56 preceding and 1 preceding),
        ahead as ({{ each }} order by period rows between 1 following and 21 following)
) as attended
{%- if feed.monitors | selectattr('test', 'eq', 'null_rise') | rejectattr('column') | rejectattr('ignore') | list %}
-- A column with no values at all is one warning, that of null_rise.
where severity = 'error' or row_count < 10 or filled > 0
{%- endif %}
{% endmacro %}


{#- A segment is judged only if random rows would miss it less than once in e^20 periods, or e^10 for a warning. -#}
{% macro absence_rule() %}
    {% set surprise = '-size * ln(greatest(1 - usual, 1e-9))' %}
    {{ return({
        'score': "case when expected > 0 and " ~ surprise ~ " >= case severity when 'error' then 20 else 10 end"
            ~ ' then case when value = 0 then expected / spread else 0 end end',
        'observed': 'value * value',
        'usual': 'expected * expected',
        'message': "'no rows for ' || words || ', which has ' || " ~ weir.percentage('usual') ~ " || ' of them as a rule'",
    }) }}
{% endmacro %}
