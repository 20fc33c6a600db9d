{% test volume_anomaly(model, factor=1.25, z=3.5) %}
    {{ weir.statistical_test('volume_anomaly', 'completeness', needs_whole_period=true, factor=factor, z=z, unknown=kwargs) }}
{% endtest %}

{#- On a log scale, where half and double are equally far. No count is expected to be steadier than a Poisson one. -#}
{% macro volume_anomaly_verdicts(monitor, feed) %}
select
    period,
    subject,
    has_baseline as is_judged,
    abs(value - expected) >= greatest(ln({{ monitor.factor }}), {{ monitor.z }} * greatest(spread, exp(-expected / 2))) as is_found,
    row_count as observed,
    round(exp(expected) - 1) as expected,
    {{ weir.figure('row_count') }} || ' rows, against about ' || {{ weir.figure('round(exp(expected) - 1)') }} || ' as a rule' as message
from (
    {{ weir.against_baseline("select period, '' as subject, row_count, ln(row_count + 1) as value from periods", feed) | trim | indent }}
) as compared
{% endmacro %}


{% test scale_shift(model, column_name, factor=5, z=5, min_rows=10) %}
    {{ weir.statistical_test('scale_shift', 'accuracy', factor=factor, z=z, min_rows=min_rows, unknown=kwargs) }}
{% endtest %}

{#-
    By the geometric mean of the values' sizes, zeros aside. A change of unit moves it exactly; an outlier hardly does.
    The factor must be passed with the sampling error to spare, so a few rows need a larger shift.
-#}
{% macro scale_shift_verdicts(monitor, feed) %}
{%- set series %}
select period, subject, log_mean as value, sqrt(log_variance / nonzero) as noise
from (
    select period, unit as subject, {{ weir.pivoted(['nonzero', 'log_mean', 'log_variance']) }}
    from profile
    where column_name = {{ weir.literal(monitor.column.name) }}
    group by period, unit
) as sizes
where nonzero >= {{ monitor.min_rows }}
{%- endset %}
select
    period,
    subject,
    has_baseline as is_judged,
    abs(value - expected) >= greatest(log10({{ monitor.factor }}) + {{ monitor.z }} * noise, {{ monitor.z }} * spread) as is_found,
    power(10, value) as observed,
    power(10, expected) as expected,
    {{ weir.literal(monitor.column.name) }} || {{ weir.in_unit() }} || ' is about '
        || {{ weir.figure('round(power(10, abs(value - expected)))') }}
        || case when value > expected then ' times larger' else ' times smaller' end || ' than usual' as message
from (
    {{ weir.against_baseline(series, feed) | trim | indent }}
) as compared
{% endmacro %}


{% test value_anomaly(model, column_name, entity=none, measure='total', factor=3, z=5) %}
    {{ weir.statistical_test(
        'value_anomaly', 'accuracy', needs_whole_period=true, entity=entity, measure=measure, factor=factor, z=z, unknown=kwargs
    ) }}
{% endtest %}

{% macro value_anomaly_verdicts(monitor, feed) %}
{%- set series %}
select period, label || {{ weir.in_unit('nullif(unit, label)') }} as subject, value
from profile
where measure = {{ weir.literal(monitor.name) }}
{%- endset %}
select
    period,
    subject,
    has_baseline as is_judged,
    abs(value - expected) > greatest(({{ monitor.factor }} - 1) * least(abs(value), abs(expected)), {{ monitor.z }} * spread) as is_found,
    value as observed,
    expected,
    {{ weir.literal('the ' ~ monitor.measure ~ ' of ' ~ monitor.column.name ~ ' for ' ~ monitor.entity ~ ' ') }} || subject
        || ' is ' || {{ weir.figure('value') }} || ', against ' || {{ weir.figure('expected') }} || ' as a rule' as message
from (
    {{ weir.against_baseline(series, feed) | trim | indent }}
) as compared
{% endmacro %}
