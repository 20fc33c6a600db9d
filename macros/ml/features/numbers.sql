{#-
    A `fit_` macro continues a WITH clause, and selects (parameter, ordinal, value).
    An `apply_` macro gives the SQL of each column that it makes from `x`, by the suffix of its name.
-#}

{#- The mean over `counts`. Doubles add up differently in another order, so the order is fixed. -#}
{% macro weighted_mean(value) -%}
    sum({{ value }} * n order by x) / sum(n)
{%- endmacro %}


{#- With nothing to learn from, a number is filled with 0, and a text stays missing. -#}
{% macro fit_impute(step) %}
{%- if step.argument == 'mean' %}
chosen as (select {{ weir.weighted_mean('x') }} as value from counts)
{%- elif step.argument == 'median' %}
chosen as ({{ weir.count_quantiles(2) | indent }}
)
{%- else %}
chosen as (select x as value from counts order by n desc, x limit 1)
{%- endif %}

select 'fill', 1, {{ 'coalesce(max(value), 0)' if step.kind == 'number' else 'max(value)' }} from chosen
{% endmacro %}

{% macro apply_impute(step, x) %}
    {{ return({
        '': 'coalesce(' ~ x ~ ', ' ~ weir.fitted_value(step, 'fill') ~ ')',
        '_was_missing': weir.flag(x ~ ' is null'),
    }) }}
{% endmacro %}


{% macro fit_min_max(step) %}
extent as (select min(x) as low, max(x) as high from counts)

select 'min', 1, low from extent
union all
select 'range', 1, case when high > low then high - low else 1 end from extent
{% endmacro %}

{% macro apply_min_max(step, x) %}
    {{ return({'': '(' ~ x ~ ' - ' ~ weir.fitted_value(step, 'min') ~ ') / ' ~ weir.fitted_value(step, 'range')}) }}
{% endmacro %}


{#- The scale is the population's standard deviation, or 1 for a constant. -#}
{% macro fit_z_score(step) %}
centre as (select case when count(*) = 1 then min(x) else {{ weir.weighted_mean('x') }} end as mean from counts)

select 'mean', 1, mean from centre
union all
select 'scale', 1, coalesce(nullif(sqrt({{ weir.weighted_mean('(x - mean) * (x - mean)') }}), 0), 1)
from counts cross join centre
{% endmacro %}

{% macro apply_z_score(step, x) %}
    {{ return({'': '(' ~ x ~ ' - ' ~ weir.fitted_value(step, 'mean') ~ ') / ' ~ weir.fitted_value(step, 'scale')}) }}
{% endmacro %}


{% macro apply_log(step, x) %}
    {{ return({'': weir.log_or_null(x)}) }}
{% endmacro %}

{% macro apply_log1p(step, x) %}
    {{ return({'': weir.log_or_null('1 + ' ~ x)}) }}
{% endmacro %}

{% macro log_or_null(x) -%}
    ln(case when {{ x }} > 0 then {{ x }} end)
{%- endmacro %}


{#-
    Once values are divided by their geometric mean, the likeliest lambda is the one that leaves the least variance.
    That has one minimum, so each pass searches around the last one's best, ten times as finely: to 0.00005 in the end.
-#}
{% macro fit_box_cox(step) %}
logs as (select x, n, ln(x) as log_x from (select * from counts where x > 0) as positive),

centred as (
    select x, n, log_x - (select {{ weir.weighted_mean('log_x') }} from logs) as z from logs
),

pass_0 as (select 0 as best),
{% for stride in [10000, 1000, 100, 10, 1] %}
pass_{{ loop.index }} as (
    select trial as best
    from (
        select trial, x, n, case when trial = 0 then z else (exp(least(z * trial / 2e4, 300)) - 1) / (trial / 2e4) end as y
        from (
            select best + {{ stride }} * offsets.k as trial
            from pass_{{ loop.index0 }} cross join (values ({{ range(-10, 11) | join('), (') }})) as offsets (k)
        ) as trials
        cross join centred
    ) as transformed
    group by trial
    order by {{ weir.weighted_mean('y * y') }} - power({{ weir.weighted_mean('y') }}, 2), trial
    limit 1
){{ ',' if not loop.last }}
{% endfor %}
select 'lambda', 1, case when (select count(*) from logs) > 1 then max(best) / 2e4 else 1 end from pass_5
{% endmacro %}

{% macro apply_box_cox(step, x) %}
    {% set lambda = weir.fitted_value(step, 'lambda') %}
    {% set value -%}
        case when {{ lambda }} = 0 then {{ weir.log_or_null(x) }} when {{ x }} > 0 then (power({{ x }}, {{ lambda }}) - 1) / {{ lambda }} end
    {%- endset %}
    {{ return({'': value}) }}
{% endmacro %}


{% macro flag(condition) -%}
    case when {{ condition }} then 1 else 0 end
{%- endmacro %}
