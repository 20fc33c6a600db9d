{% test volume_anomaly(model, factor=1.25, z=3.5) %}
    {{ weir.statistical_test('volume_anomaly', 'completeness', rule='volume', needs_whole_period=true, factor=factor, z=z, unknown=kwargs) }}
{% endtest %}

{#- On a log scale, where half and double are equally far. -#}
{% macro volume_anomaly_series(feed) %}
select check_name, period, '', '', ln(row_count + 1), 1 / sqrt(row_count + 1), row_count, ''
from periods
inner join checks on test = 'volume_anomaly'
{% endmacro %}

{#- In a feed of a few rows, a row or two more or less is no news. -#}
{% macro volume_rule() %}
    {{ return({
        'score': 'case when abs(change) >= ln(factor) and abs(size - usual) >= 5 then abs(change) / spread else 0 end',
        'observed': 'size',
        'usual': 'round(exp(expected) - 1)',
        'message': weir.number_text('size') ~ " || ' rows, against about ' || " ~ weir.number_text('usual') ~ " || ' as a rule'",
    }) }}
{% endmacro %}


{% test scale_shift(model, column_name=none, factor=5, z=5, min_rows=10, ignore=[]) %}
    {{ weir.statistical_test(
        'scale_shift', 'accuracy', rule='scale', factor=factor, z=z, min_rows=min_rows, ignore=weir.as_list(ignore), unknown=kwargs
    ) }}
{% endtest %}

{#-
    By the geometric mean of the values' sizes, zeros aside. A change of unit moves it exactly; an outlier hardly does.
    On the model, a column with one value is left alone, as it is most often a part of the date.
-#}
{% macro scale_shift_series(feed, test='scale_shift') %}
select
    check_name, period, column_name, unit, log_mean + least(greatest(coalesce(width - log_mean, 0), 0), log10(4)),
    sqrt(log_variance / nonzero), nonzero, column_name || {{ weir.in_unit() }}
from statistics
left join widths using (period, column_name, unit)
{{ weir.for_checks(test) }}
where tested <> '' or distinct_values > 1
{% endmacro %}

{#-
    A bell-shaped number that takes both signs, as a temperature does, passes through zero, where ratios mean nothing.
    So its level counts as no less than its width, 1.5 interquartile ranges, which a change of unit moves just as far.
    Both are logarithms. A segment goes by the usual width, as a fault in another segment widens the period's own.
-#}
{% macro widths() %}
select period, column_name, unit, case when crossings >= least(2, seen) then width end as width, usual_width
from (
    select
        *,
        count(*) over lately as seen,
        count(case when minimum < 0 and maximum > 0 then 1 end) over lately as crossings,
        {{ weir.moving_median('abs(skewness)', 'lately') }} as usual_skew,
        {{ weir.moving_median('width', 'lately') }} as usual_width
    from (select *, log10(1.5 * (q3 - q1)) as width from statistics where q3 > q1) as varied
    window lately as (partition by column_name, unit order by period rows 56 preceding)
) as shaped
where crossings > 0 and usual_skew < 1
{% endmacro %}

{#- The factor must be passed with the noise to spare, so a column that swings widely needs a larger shift. -#}
{% macro scale_rule() %}
    {% set score = 'greatest((abs(change) - log10(factor)) / greatest(spread, noise), ' ~ weir.beyond_history('5 * factor') ~ ')' %}
    {{ return(dict(weir.level_rule(), score=score)) }}
{% endmacro %}

{#- However noisy a column is, a level that many times its highest scores 10, which no calibrated limit is above. -#}
{% macro beyond_history(factor) -%}
    case when value - highest >= log10({{ factor }}) and misses >= 20 and size >= 10 then 10 else 0 end
{%- endmacro %}


{% test level_shift(model, column_name=none, factor=1.5, z=5, min_rows=10, ignore=[]) %}
    {{ weir.statistical_test(
        'level_shift', 'accuracy', rule='level', needs_whole_period=true, is_lasting=true,
        factor=factor, z=z, min_rows=min_rows, ignore=weir.as_list(ignore), unknown=kwargs
    ) }}
{% endtest %}

{% macro level_shift_series(feed) %}
{{ weir.scale_shift_series(feed, 'level_shift') | trim }}
union all
select check_name, period, column_name, unit, log10(nullif(mean_length, 0)), 0.2 / sqrt(distinct_values), row_count - nulls, 'the length of ' || column_name
from statistics
{{ weir.for_checks('level_shift') }}
where distinct_values >= 10
{% endmacro %}

{#- A change counts double once it has held for three periods, which makes up for few rows. -#}
{% macro level_rule() %}
    {{ return({
        'score': 'case when abs(change) >= log10(factor) then greatest(abs(change) / spread, 2 * lasting_change / spread, '
            ~ weir.beyond_history(2) ~ ') else 0 end',
        'observed': 'power(10, value)',
        'usual': 'power(10, expected)',
        'message': "words || ' is about ' || " ~ weir.number_text('round(power(10, least(abs(change), 30)), case when abs(change) < 1 then 1 else 0 end)')
            ~ " || case when change > 0 then ' times larger' else ' times smaller' end || ' than usual'",
    }) }}
{% endmacro %}


{% test segment_shift(model, column_name, factor=5, z=5, ignore=[]) %}
    {{ weir.statistical_test(
        'segment_shift', 'accuracy', rule='scale', needs_whole_period=true, is_lasting=true, is_summary=true,
        factor=factor, z=z, ignore=weir.as_list(ignore), unknown=kwargs
    ) }}
{% endtest %}

{#-
    A segment may have a single row, whose noise cannot be measured: it is taken to be large at first, and then a factor of 1.25.
    A few rows say nothing of a segment that has many as a rule.
-#}
{% macro segment_shift_series(feed) %}
select
    check_name, period, column_name, label, greatest(value, coalesce(usual_width, value)),
    (0.1 + 1e0 / seen) / sqrt(number), number, column_name || ' for ' || tested || ' ' || label
from (
    select *, count(*) over so_far as seen, avg(number) over so_far as usual_rows
    from profile
    inner join checks on test = 'segment_shift' and measure = check_name and value is not null
    window so_far as (partition by check_name, column_name, label order by period rows 56 preceding)
) as segments
left join (select period, column_name, usual_width from widths where unit = '') as floors using (period, column_name)
where number >= least(10, usual_rows / 2)
{% endmacro %}


{% test value_anomaly(model, column_name, entity=none, measure='total', factor=3, z=5) %}
    {{ weir.statistical_test(
        'value_anomaly', 'accuracy', rule='value', needs_whole_period=true, entity=entity, measure=measure, factor=factor, z=z, unknown=kwargs
    ) }}
{% endtest %}

{% macro value_anomaly_series(feed) %}
{%- set subject = 'label || ' ~ weir.in_unit('nullif(unit, label)') %}
select measure, period, column_name, {{ subject }}, value, 0, 1, what || {{ subject }}
from profile
inner join (
    values
    {%- for monitor in feed.monitors | selectattr('test', 'eq', 'value_anomaly') %}
        ({{ weir.literal(monitor.name) }}, {{ weir.literal('the %s of %s for %s ' % (monitor.measure, monitor.column.name, monitor.entity)) }}){{ ',' if not loop.last }}
    {%- endfor %}
) as named (measure, what) using (measure)
{% endmacro %}

{% macro value_rule() %}
    {{ return({
        'score': 'case when abs(change) > (factor - 1) * least(abs(value), abs(expected)) then abs(change) / spread else 0 end',
        'observed': 'value',
        'usual': 'expected',
        'message': "words || ' is ' || " ~ weir.figure('value') ~ " || ', against ' || " ~ weir.figure('expected') ~ " || ' as a rule'",
    }) }}
{% endmacro %}
