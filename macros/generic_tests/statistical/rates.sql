{#- The value, noise and size of a share. After the arcsine transform, its noise is the same whatever the share. -#}
{% macro share_series(hits, total) -%}
    asin(sqrt(cast({{ hits }} as double) / nullif({{ total }}, 0))), 0.5 / sqrt(nullif({{ total }}, 0)), {{ total }}
{%- endmacro %}

{#- Rare things come by chance however long they have stayed away, so sampling noise always counts. -#}
{% macro rise_rule() %}
    {{ return({
        'score': 'case when observed - usual >= min_rise - 1e-9 then change / greatest(spread, noise) else 0 end',
        'observed': 'power(sin(value), 2)',
        'usual': 'power(sin(least(greatest(expected, 0), pi() / 2)), 2)',
        'message': weir.percentage('observed') ~ " || ' of rows ' || words || ', against ' || " ~ weir.percentage('usual') ~ " || ' as a rule'",
    }) }}
{% endmacro %}


{% test duplicate_rise(model, min_rise=0.01, z=4, min_rows=20) %}
    {{ weir.statistical_test('duplicate_rise', 'uniqueness', rule='rise', min_rise=min_rise, z=z, min_rows=min_rows, unknown=kwargs) }}
{% endtest %}

{% macro duplicate_rise_series(feed) %}
select check_name, period, '', '', {{ weir.share_series('greatest(duplicates, 0)', 'valid_rows') }}, 'repeat {{ 'a key' if feed.key else 'another row' }}'
from periods
inner join checks on test = 'duplicate_rise'
{% endmacro %}


{% test late_rise(model, min_rise=0.01, z=4, min_rows=20) %}
    {{ weir.statistical_test('late_rise', 'timeliness', rule='rise', min_rise=min_rise, z=z, min_rows=min_rows, unknown=kwargs) }}
{% endtest %}

{#- With no event time no row can be known to be late, so there is nothing to judge. -#}
{% macro late_rise_series(feed) %}
select check_name, period, '', '', {{ weir.share_series('late', 'row_count') }}, 'came late'
from periods
inner join checks on test = 'late_rise'{{ ' and false' if not (feed.settings.event_time and feed.has_event_date) }}
{% endmacro %}


{% test null_rise(model, column_name=none, min_rise=0.25, z=6, min_rows=10, ignore=[]) %}
    {{ weir.statistical_test(
        'null_rise', 'completeness', rule='rise', is_lasting=true,
        min_rise=min_rise, z=z, min_rows=min_rows, ignore=weir.as_list(ignore), unknown=kwargs
    ) }}
{% endtest %}

{% macro null_rise_series(feed) %}
select check_name, period, column_name, unit, {{ weir.share_series('nulls', 'row_count') }}, 'have no ' || column_name || {{ weir.in_unit() }}
from statistics
{{ weir.for_checks('null_rise') }}
{% endmacro %}


{% test new_values(model, column_name=none, min_rise=0.1, z=5, min_rows=10, ignore=[]) %}
    {{ weir.statistical_test(
        'new_values', 'consistency', rule='rise', min_rise=min_rise, z=z, min_rows=min_rows, ignore=weir.as_list(ignore), unknown=kwargs
    ) }}
{% endtest %}

{#- A value is known if it is among this period's commonest and was among an earlier one's. -#}
{% macro new_values_series(feed) %}
select
    check_name, period, column_name, unit, {{ weir.share_series('row_count - nulls - known', 'row_count - nulls') }},
    'have a new value of ' || column_name || coalesce(', such as "' || substr(example, 1, 40) || '"', '')
from (
    select
        period, column_name, unit,
        sum(case when period > first_seen then value else 0 end) as known,
        min_by(label, number) filter (where period = first_seen) as example,
        period = min(period) over (partition by column_name, unit) as is_first
    from (
        select *, min(period) over (partition by column_name, unit, label) as first_seen from profile where measure = 'common'
    ) as common
    group by period, column_name, unit
) as recognised
inner join statistics using (period, column_name, unit)
{{ weir.for_checks('new_values') }}
where not is_first and (tested <> '' or (distinct_values > 1 and minimum is null))
{% endmacro %}


{% test spelling_change(model, column_name=none, min_rise=0.25, z=5, min_rows=20) %}
    {{ weir.statistical_test(
        'spelling_change', 'consistency', rule='rise', is_lasting=true, min_rise=min_rise, z=z, min_rows=min_rows, unknown=kwargs
    ) }}
{% endtest %}

{#- The share of each shape that is ever common, counting the periods that lack it. -#}
{% macro spelling_change_series(feed) %}
{%- set subject = "column_name || ' as \"' || label || '\"'" %}
{%- set texts = feed.monitors | selectattr('test', 'eq', 'spelling_change') | map(attribute='column') | select | list %}
select check_name, period, tested, {{ subject }}, {{ weir.share_series('coalesce(value, 0)', 'total') }}, 'write ' || {{ subject }}
from (select period, column_name, sum(value) as total from profile where measure = 'spelling' group by period, column_name) as totals
inner join (
    select column_name, label, max(share) as greatest_share
    from (
        select column_name, label, value / sum(value) over (partition by period, column_name) as share from profile where measure = 'spelling'
    ) as shares
    group by column_name, label
) as shapes using (column_name)
left join (select period, column_name, label, value from profile where measure = 'spelling') as counts using (period, column_name, label)
{{ weir.for_checks('spelling_change') }}
where greatest_share >= min_rise
    {%- for column in texts if weir.type_family(column.data_type) == 'text' %}
    and (tested <> '' or column_name <> {{ weir.literal(column.name) }})
    {%- endfor %}
{% endmacro %}


{% test clock_shift(model, column_name=none, min_rise=0.08, z=5, min_rows=10, ignore=[]) %}
    {{ weir.statistical_test(
        'clock_shift', 'timeliness', rule='clock', needs_whole_period=true, is_lasting=true, is_summary=true,
        min_rise=min_rise, z=z, min_rows=min_rows, ignore=weir.as_list(ignore), unknown=kwargs
    ) }}
{% endtest %}

{#-
    The share of each four hours of the day. A mean time would not do, as rows that come round the clock have none.
    The share of the day that is left after the last row shows a file that was cut short.
-#}
{% macro clock_shift_series(feed) %}
select
    check_name, period, column_name, label, {{ weir.share_series('value', 'total') }},
    'of rows have ' || column_name || ' in the hours ' || label
from (select *, sum(value) over (partition by period, column_name) as total from profile where measure = 'hours') as hours
{{ weir.for_checks('clock_shift') }}
union all
select
    check_name, period, column_name, 'end', asin(sqrt((23.5 - last_hour) / 24)), 0.5 / sqrt(nullif(row_count - nulls, 0)), row_count - nulls,
    'of the day is left after the last ' || column_name
from statistics
{{ weir.for_checks('clock_shift') }}
{% endmacro %}

{#- The last row may come a few hours early. Beyond that it counts for more, as it is one comparison and not six. -#}
{% macro clock_rule() %}
    {% set rise = weir.rise_rule() %}
    {{ return(dict(
        rise,
        score="case when subject <> 'end' and abs(observed - usual) >= min_rise then abs(change) / spread"
            ~ ' when observed - usual >= 2 * min_rise then 1.25 * change / spread else 0 end',
        message=rise.message | replace(' of rows ', ' ') ~ " || '. A clock may have moved, or a file been cut short'"
    )) }}
{% endmacro %}
