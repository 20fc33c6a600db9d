{% macro profile(feed, every=none, by=none) %}
    {{ weir.in_parts('plan_profile', {'feed_name': feed}, {'weir_feed': feed, 'weir_role': 'profile', 'weir_periods': {'every': every, 'by': by}}) }}
    {% do ref('stg_' ~ feed) %}
    {% if execute %}
        {% set monitored = weir.monitored(feed) %}
        {% set periods = '(select distinct period as part from ' ~ monitored.sources ~ ' where ' ~ weir.is_pending('period') ~ ')' %}
        {{ weir.profile_query(monitored, weir.profiled_rows(monitored), periods) }}
    {% endif %}
{% endmacro %}


{#- `rows` selects the rows to profile, with their `_period`. `periods` selects each period, as `part`. -#}
{% macro profile_query(feed, rows, periods) %}
with pending as {{ periods }},

profiled as {{ weir.not_materialized() }} (
    {{ rows | trim | indent }}
),

counted as (
    {{ weir.value_counts(feed) | trim | indent }}
),

{{ weir.column_statistics(feed) | trim }},

tallied as (
    {#- Not indented: that would change a delivered column's name that has a line break in it. #}
    {{ weir.tallies(feed) | trim }}
)

select period, column_name, unit, measure, cast(null as varchar) as label, cast(null as double) as number, value
from ({{ weir.unpivoted('described', weir.profile_measures()) }}) as measured
where value is not null
union all
select period, column_name, unit, 'bin', null, bin_from, cast(row_count as double) from binned
union all
select period, column_name, unit, 'frequent', label, number, cast(row_count as double) from ranked where place <= 5 and row_count > 1
{%- set novel = feed.monitors | selectattr('test', 'eq', 'new_values') | list %}
{%- if novel %}
union all
select period, column_name, unit, 'common', coalesce(label, {{ weir.figure('number') }}), place, cast(row_count as double)
from ranked
where place <= 100 and column_name in (''
    {%- for column in feed.columns.values() if column.name in novel | map(attribute='column.name')
        or (weir.type_family(column.data_type) == 'text' and novel | rejectattr('column') | list) %}, {{ weir.literal(column.name) }}{% endfor %})
{%- endif %}
union all
select period, column_name, unit, measure, label, null, cast(value as double) from tallied
{%- for monitor in feed.monitors | selectattr('test', 'eq', 'segment_shift') %}
{{ weir.segment_levels(monitor, feed) | trim }}
{%- endfor %}
{% endmacro %}


{% macro profile_measures() %}
    {{ return([
        'row_count', 'nulls', 'distinct_values', 'entropy', 'gini', 'minimum', 'q1', 'median', 'q3', 'maximum', 'mean',
        'stddev', 'skewness', 'low_fence', 'high_fence', 'outliers',
    ] + weir.monitor_measures()) }}
{% endmacro %}


{#- Those that only tests read. -#}
{% macro monitor_measures() %}
    {{ return(['nonzero', 'log_mean', 'log_variance', 'mean_length']) }}
{% endmacro %}


{% macro unpivoted(table, measures) %}
    select
        period, column_name, unit, measure,
        case measure
            {%- for measure in measures %}
            when '{{ measure }}' then cast({{ measure }} as double)
            {%- endfor %}
        end as value
    from {{ table }}
    cross join unnest(array['{{ measures | join("', '") }}']) as measures (measure)
{% endmacro %}


{#-
    The rows of the pending periods. Rows that are dated by their file are profiled as each file had them,
    for a later file with the same keys would otherwise empty the earlier period.
-#}
{% macro profiled_rows(feed) %}
select *, {{ feed.period }} as _period
from {{ feed.staging if feed.has_event_date else feed.screened }}
where _delivery_id in (select delivery_id from {{ feed.sources }} where {{ weir.is_pending('period') }})
    and {{ weir.is_pending(feed.period) }}{{ ' and _errors is null and not _is_deleted' if not feed.has_event_date }}
{% endmacro %}


{#-
    `sources` says which deliveries brought each period's valid rows. A file with none still makes a period.
    Where dumps are dated by their files, each period has its last one.
-#}
{% macro plan_profile(work, feed_name) %}
    {% set feed = weir.monitored(feed_name) %}
    {% set standing -%}
        (
            select * from (
                select *, max(extract_number) over (partition by {{ weir.period_of('batch_date', feed.every) }}) as last_extract
                from {{ feed.deliveries }}
                where status = 'accepted'
            ) as accepted
            where {{ 'coalesce(extract_number = last_extract, is_current)' if weir.is_dump(feed) and not feed.has_event_date else 'is_current' }}
        )
    {%- endset %}
    {% set sources -%}
        create or replace table {{ feed.sources }} as
        select
            coalesce(valid.period, {{ weir.period_of('deliveries.batch_date', feed.every) }}) as period,
            deliveries.delivery_id,
            deliveries.path,
            deliveries.precedence,
            deliveries.screened_in,
            coalesce(valid.row_count, 0) as valid_rows
        from {{ standing }} as deliveries
        left join (
            select {{ feed.period }} as period, _delivery_id, count(*) as row_count
            from {{ feed.screened }}
            where _errors is null and _delivery_id in (select delivery_id from {{ standing }} as standing)
            group by {{ feed.period }}, _delivery_id
        ) as valid on deliveries.delivery_id = valid._delivery_id
        where coalesce(valid.period, deliveries.batch_date) is not null
    {%- endset %}

    {% set wanted %}
        select
            period as part,
            {{ dbt.listagg('state', "', '", 'order by state') | trim }} as fingerprint,
            sum(sum(valid_rows)) over (order by period) as rows_so_far
        from (
            select period, cast(delivery_id as varchar) || ' screened in ' || cast(coalesce(screened_in, 0) as varchar) as state, valid_rows
            from {{ feed.sources }}
            {%- if feed.key and feed.has_event_date %}
            -- A correction can take a row from a period that its own file has no part in.
            union all
            select {{ feed.period }}, cast(count(*) as varchar) || ' rows, run ' || cast(max(_built_in) as varchar), 0
            from {{ feed.staging }}
            group by {{ feed.period }}
            {%- endif %}
        ) as states
        group by period
    {% endset %}
    {{ return({'column': 'period', 'prepare': [sources], 'wanted': wanted, 'follows': work.parents, 'is_batched': not feed.has_event_date}) }}
{% endmacro %}
