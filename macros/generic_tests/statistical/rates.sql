{% test duplicate_rise(model, min_rise=0.01, z=4, min_rows=20) %}
    {{ weir.statistical_test('duplicate_rise', 'uniqueness', min_rise=min_rise, z=z, min_rows=min_rows, unknown=kwargs) }}
{% endtest %}

{% macro duplicate_rise_verdicts(monitor, feed) %}
    {% set series = "select period, '' as subject, duplicates as hits, valid_rows as total from periods" %}
    {{ weir.rise_verdicts(series, weir.literal('rows repeat ' ~ ('a key' if feed.key else 'another row')), monitor, feed) }}
{% endmacro %}


{% test late_rise(model, min_rise=0.01, z=4, min_rows=20) %}
    {{ weir.statistical_test('late_rise', 'timeliness', min_rise=min_rise, z=z, min_rows=min_rows, unknown=kwargs) }}
{% endtest %}

{#- With no event time no row can be known to be late, so there is nothing to judge. -#}
{% macro late_rise_verdicts(monitor, feed) %}
    {% set series = "select period, '' as subject, late as hits, " ~ ('row_count' if feed.settings.event_time and feed.has_event_date else 0) ~ ' as total from periods' %}
    {{ weir.rise_verdicts(series, "'rows came late'", monitor, feed) }}
{% endmacro %}


{% test spelling_change(model, column_name=none, min_rise=0.25, z=5, min_rows=20) %}
    {{ weir.statistical_test(
        'spelling_change', 'consistency', is_lasting=true, min_rise=min_rise, z=z, min_rows=min_rows, unknown=kwargs
    ) }}
{% endtest %}

{#- The share of each shape that is ever common, counting the periods that lack it. -#}
{% macro spelling_change_verdicts(monitor, feed) %}
{%- set series %}
with shapes as (
    select period, column_name, label, value, sum(value) over (partition by period, column_name) as total
    from profile
    where measure = 'spelling'
        and column_name in (''{% for name in weir.spelled_columns(monitor, feed) %}, {{ weir.literal(name) }}{% endfor %})
)

select totals.period, totals.column_name || ' as "' || common.label || '"' as subject, coalesce(shapes.value, 0) as hits, totals.total
from (select distinct period, column_name, total from shapes) as totals
inner join (select distinct column_name, label from shapes where value >= {{ monitor.min_rise }} * total) as common
    on totals.column_name = common.column_name
left join shapes
    on totals.period = shapes.period and totals.column_name = shapes.column_name and common.label = shapes.label
{%- endset %}
{{ weir.rise_verdicts(series, "'rows write ' || subject", monitor, feed) }}
{% endmacro %}
