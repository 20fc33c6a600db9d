{% test max_skew(model, column_name, max=2, min_rows=30) %}
    {{ weir.statistical_test(
        'max_skew', 'accuracy', needs_whole_period=true, is_lasting=true, max=max, min_rows=min_rows, unknown=kwargs
    ) }}
{% endtest %}

{% macro max_skew_verdicts(monitor, feed) %}
select
    period,
    subject,
    row_count - nulls >= {{ monitor.min_rows }} as is_judged,
    abs(skewness) > {{ monitor.max }} as is_found,
    skewness as observed,
    {{ monitor.max }} as expected,
    {{ weir.literal(monitor.column.name) }} || {{ weir.in_unit() }} || ' has a skewness of ' || {{ weir.figure('round(skewness, 2)') }}
        || ', and the limit is {{ monitor.max }} either way' as message
from (
    select period, unit as subject, {{ weir.pivoted(['row_count', 'nulls', 'skewness']) }}
    from profile
    where column_name = {{ weir.literal(monitor.column.name) }}
    group by period, unit
) as shapes
{% endmacro %}


{% test class_balance(model, column_name, max_share=0.9, min_share=0, min_rows=30) %}
    {{ weir.statistical_test(
        'class_balance', 'accuracy', needs_whole_period=true, is_lasting=true,
        max_share=max_share, min_share=min_share, min_rows=min_rows, unknown=kwargs
    ) }}
{% endtest %}

{#- A class counts from its first period on, also where it is absent. Nulls are no class. -#}
{% macro class_balance_verdicts(monitor, feed) %}
with counts as (
    select period, label, value
    from profile
    where measure = 'category' and column_name = {{ weir.literal(monitor.column.name) }} and label is not null
),

shares as (
    select totals.period, classes.label, totals.total, coalesce(counts.value, 0) / totals.total as share
    from (select period, sum(value) as total from counts group by period) as totals
    inner join (select label, min(period) as first_period from counts group by label) as classes
        on totals.period >= classes.first_period
    left join counts on totals.period = counts.period and classes.label = counts.label
)

select
    period,
    label as subject,
    total >= {{ monitor.min_rows }} as is_judged,
    share not between {{ monitor.min_share }} and {{ monitor.max_share }} as is_found,
    share as observed,
    case when share < {{ monitor.min_share }} then {{ monitor.min_share }} else {{ monitor.max_share }} end as expected,
    {{ weir.literal(monitor.column.name ~ ' is ') }} || label || ' in ' || {{ weir.percentage('share') }}
        || ' of rows, and a class should have {{ '%g%% to %g%%' | format(monitor.min_share * 100, monitor.max_share * 100) }}' as message
from shares
{% endmacro %}
