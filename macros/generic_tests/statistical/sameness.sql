{% test stuck_value(model, column_name=none, z=5, min_rows=10, ignore=[]) %}
    {{ weir.statistical_test(
        'stuck_value', 'accuracy', rule='stuck', needs_whole_period=true, is_lasting=true,
        z=z, min_rows=min_rows, ignore=weir.as_list(ignore), unknown=kwargs
    ) }}
{% endtest %}

{#- By the Gini impurity: the chance that two rows differ. -#}
{% macro stuck_value_series(feed) %}
select
    check_name, period, column_name, unit,
    case when distinct_values = 1 then 0 else sqrt(gini) end, 0.5 / sqrt(nullif(row_count - nulls, 0)), row_count - nulls,
    column_name || {{ weir.in_unit() }} || ' is ' || coalesce('"' || substr(frequent, 1, 40) || '"', {{ weir.figure('minimum') }}, 'the same')
from statistics
{{ weir.for_checks('stuck_value') }}
{% endmacro %}

{#- Rows agree by chance more often where they are few, and where one value is common. -#}
{% macro stuck_rule() %}
    {{ return({
        'score': 'case when value = 0 then greatest(expected, 0) / greatest(spread, noise * sqrt(greatest(1 - usual, 0))) else 0 end',
        'observed': 'value * value',
        'usual': 'expected * expected',
        'message': "words || ' in all ' || " ~ weir.number_text('size') ~ " || ' rows that have it, and as a rule it varies'",
    }) }}
{% endmacro %}


{% test repeated_period(model, z=4, min_rows=10) %}
    {{ weir.statistical_test(
        'repeated_period', 'uniqueness', rule='repeat', needs_whole_period=true, is_lasting=true, z=z, min_rows=min_rows, unknown=kwargs
    ) }}
{% endtest %}

{#-
    How many columns have other values than in the period before, going by their entropy and their mean size.
    Rows that are sent again get new dates and perhaps new keys, so a column that has one value in both periods has no say.
-#}
{% macro repeated_period_series(feed) %}
select
    check_name, period, '', '',
    sum(case when abs(signature - signature_before) < 1e-9 or not is_varied then 0 else 1 end), 0, max(row_count),
    cast(max(period_before) as varchar)
from (
    select
        period, row_count, signature,
        lag(signature) over earlier as signature_before,
        lag(period) over earlier as period_before,
        coalesce(entropy, 0) + coalesce(lag(entropy) over earlier, 0) > 1e-9 as is_varied
    from (select *, entropy + coalesce(log_mean, mean_length, 0) as signature from statistics) as signed
    {%- if feed.key %}
    where column_name not in ({% for name in feed.key %}{{ weir.literal(name) }}{{ ', ' if not loop.last }}{% endfor %})
    {%- endif %}
    window earlier as (partition by column_name, unit order by period)
) as paired
inner join checks on test = 'repeated_period'
where period_before is not null
group by check_name, period
{% endmacro %}

{#- Three columns do not all repeat by chance, so that is a finding however often it has happened. -#}
{% macro repeat_rule() %}
    {{ return({
        'score': 'case when value = 0 and expected >= 3 then 10 when value < expected / 3 then -change / greatest(spread, expected / 10) else 0 end',
        'observed': 'value',
        'usual': 'expected',
        'message': "'the rows repeat those of ' || words || ': ' || " ~ weir.number_text('value') ~ " || ' columns have other values, against '"
            ~ ' || ' ~ weir.number_text('round(expected)') ~ " || ' as a rule'",
    }) }}
{% endmacro %}
