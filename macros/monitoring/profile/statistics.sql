{#- How often each value occurs. This is the only pass over a column: every statistic follows from the counts. -#}
{% macro value_counts(feed) %}
{{ weir.no_rows({
    'period': 'date', 'column_name': 'varchar', 'unit': 'varchar', 'label': 'varchar', 'number': 'double', 'row_count': 'bigint',
}) }}
{%- set by_unit = {} %}
{%- for column in feed.columns.values() if not weir.is_only_tallied(column, feed) %}
    {%- do by_unit.setdefault(feed.columns.get(column.settings.unit_column, {}).get('sql'), []).append(column) %}
{%- endfor %}
{#- Each pass is planned with all of the feed's columns, so in a wide feed several share one. #}
{%- for unit, alike in by_unit.items() %}
{%- for columns in alike | batch(1 + feed.columns | length // 40) %}
{%- set keys, labels, numbers = '_period' ~ (', ' ~ unit if unit else ''), [], [] %}
{%- for column in columns %}
    {%- do numbers.append('cast(_value_%d as double)' % loop.index) if weir.is_number(column) else labels.append('cast(_value_%d as varchar)' % loop.index) %}
{%- endfor %}
union all
select
    _period,
    {% for column in columns[:-1] %}{{ 'case ' if loop.first }}when grouping(_value_{{ loop.index }}) = 0 then {{ weir.literal(column.name) }} {{ 'else ' if loop.last }}{% endfor -%}
    {{ weir.literal(columns[-1].name) }}{{ ' end' if columns[1:] }},
    {{ weir.unit_of(columns[0], feed) }}, {{ weir.first_of(labels) }}, {{ weir.first_of(numbers) if numbers else 'null' }}, count(*)
from (
    select {{ keys }}{% for column in columns %}, {{ weir.category_of(column, feed) }} as _value_{{ loop.index }}{% endfor %}
    from profiled
) as listed
group by grouping sets ({% for column in columns %}({{ keys }}, _value_{{ loop.index }}){{ ', ' if not loop.last }}{% endfor %})
{%- endfor %}
{%- endfor %}
{% endmacro %}


{#- SQL for the value to count. A text that draws a warning may be a personal one in the wrong cell. -#}
{% macro category_of(column, feed) -%}
    {%- if feed.get('tests') and weir.type_family(column.data_type) == 'text' and weir.has_personal_columns(feed) -%}
        case when strpos(replace(_warnings, ',', ':') || ':', {{ weir.literal(':' ~ column.name ~ ':') }}) > 0 then {{ weir.shape_of(column.sql) }} else {{ column.sql }} end
    {%- else -%}
        {{ column.sql }}
    {%- endif -%}
{%- endmacro %}


{#- Personal values must not be kept. Those of a key or a time hardly repeat, so counting each would tell nothing. -#}
{% macro is_only_tallied(column, feed) %}
    {{ return(
        weir.is_personal(column, feed)
        or weir.type_family(column.data_type) in ['timestamp', 'time']
        or (feed.key == [column.name] and feed.has_event_date and not weir.is_number(column))
    ) }}
{% endmacro %}


{% macro unit_of(column, feed) -%}
    {%- set unit = feed.columns.get(column.settings.unit_column) -%}
    {{ "coalesce(cast(" ~ unit.sql ~ " as varchar), '')" if unit else "''" }}
{%- endmacro %}


{#- CTEs that turn `counted` into `described`, `binned` and `ranked`. -#}
{% macro column_statistics(feed) %}
{%- set each = 'period, column_name, unit' %}
{%- set is_present = '(label is not null or number is not null)' %}
totals as (
    select
        {{ each }},
        sum(row_count) as row_count,
        cast(sum(row_count) filter (where {{ is_present }}) as double) as present,
        count(*) filter (where {{ is_present }}) as distinct_values,
        sum(row_count * log2(row_count)) filter (where {{ is_present }} and row_count > 1) as weighted_bits,
        sum(cast(row_count as double) * row_count) filter (where {{ is_present }}) as pairs,
        cast(sum(row_count * length(label)) as double) as characters
    from counted
    group by {{ each }}
),

numbers as (
    select
        {{ each }}, number, row_count,
        sum(row_count) over (partition by {{ each }} order by number rows unbounded preceding) as rows_up_to,
        cast(sum(row_count) over (partition by {{ each }}) as double) as present,
        sum(row_count * number) over (partition by {{ each }}) / sum(row_count) over (partition by {{ each }}) as mean,
        log10(nullif(abs(number), 0)) as magnitude
    from counted
    where number is not null
),

summarised as (
    select
        {{ each }},
        min(number) as minimum,
        {{ weir.quantile_of_counts(0.25) }} as q1,
        {{ weir.quantile_of_counts(0.5) }} as median,
        {{ weir.quantile_of_counts(0.75) }} as q3,
        max(number) as maximum,
        max(mean) as mean,
        case
            when min(number) < max(number) then sqrt(sum(row_count * power(number - mean, 2)) / (max(present) - 1))
            when max(present) > 1 then 0
        end as stddev,
        sum(row_count * power(number - mean, 3)) / max(present) as third_moment,
        sum(row_count) filter (where number <> 0) as nonzero,
        sum(row_count * magnitude) as magnitudes,
        sum(row_count * magnitude * magnitude) as squared_magnitudes
    from numbers
    group by {{ each }}
),

fenced as (
    select *, q1 - 1.5 * (q3 - q1) as low_fence, q3 + 1.5 * (q3 - q1) as high_fence from summarised
),

outlying as (
    select {{ each }}, sum(case when number between low_fence and high_fence then 0 else row_count end) as outliers
    from numbers
    inner join fenced using ({{ each }})
    group by {{ each }}
),

described as (
    select
        {{ each }}, row_count, distinct_values, minimum, q1, median, q3, maximum, mean, stddev,
        low_fence, high_fence, outliers, nonzero,
        row_count - coalesce(present, 0) as nulls,
        abs(log2(present) - coalesce(weighted_bits, 0) / present) as entropy,
        1 - pairs / (present * present) as gini,
        characters / present as mean_length,
        third_moment / nullif(power(stddev, 3), 0) as skewness,
        magnitudes / nonzero as log_mean,
        abs(squared_magnitudes / nonzero - power(magnitudes / nonzero, 2)) as log_variance
    from totals
    left join fenced using ({{ each }})
    left join outlying using ({{ each }})
),

binned as (
    select {{ each }}, bin_from, sum(row_count) as row_count
    from (select {{ each }}, row_count, {{ weir.bin_from(feed) }} as bin_from from numbers) as placed
    group by {{ each }}, bin_from
),

ranked as (
    select *, row_number() over (partition by {{ each }} order by row_count desc, label, number) as place
    from counted
    where {{ 'row_count > 1 and ' if not feed.monitors | selectattr('test', 'eq', 'new_values') | list }}{{ is_present }}
)
{% endmacro %}


{#- The quantile that interpolates between the two nearest rows, as NumPy's does. -#}
{% macro quantile_of_counts(share) -%}
    {%- set below = 'min(number) filter (where rows_up_to > floor((present - 1) * ' ~ share ~ '))' -%}
    {%- set above = 'min(number) filter (where rows_up_to > ceil((present - 1) * ' ~ share ~ '))' -%}
    {{ below }} + mod((max(present) - 1) * {{ share }}, 1)
            * ({{ above }} - {{ below }})
{%- endmacro %}


{#-
    A bin holds the numbers that round down to the same two digits, so the bins of any periods can be added up.
    A drift test's own cuts start further bins.
-#}
{% macro bin_from(feed) -%}
    {%- set step = 'power(10, floor(magnitude) - 1)' -%}
    {%- set rounded = 'coalesce(round(floor(number / %s + 1e-9) * %s, cast(1 - floor(magnitude) as integer)), 0)' | format(step, step) -%}
    {%- if feed.monitors | selectattr('cuts') | list -%}
        case
            {%- for cut, names in weir.cuts_by_value(feed) | dictsort | reverse %}
            when column_name in ({{ names | join(', ') }}) and number >= {{ cut }} then greatest({{ rounded }}, {{ cut }})
            {%- endfor %}
            else {{ rounded }}
        end
    {%- else -%}
        {{ rounded }}
    {%- endif -%}
{%- endmacro %}


{% macro cuts_by_value(feed) %}
    {% set names = {} %}
    {% for monitor in feed.monitors | selectattr('cuts') %}
        {% for cut in monitor.cuts %}
            {% do names.setdefault(cut, []).append(weir.literal(monitor.column.name)) %}
        {% endfor %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}
