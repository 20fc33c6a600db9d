{% test matches_training(model, training, features=none, max_psi=0.25, min_rows=30) %}
    {% do weir.refuse_others(kwargs) %}
    {{ config(meta={'show_rows': true}) }}
    {% if execute %}
        {% set pin = weir.metas_behind() | map(attribute='weir_pin') | select | first %}
        {% set training = weir.pinned(pin, training.identifier) if pin else training %}
        {% set trained, scored = weir.feature_types(training, features), weir.feature_types(model, features) %}
        {% set differences = [] %}
        {% for name in dict(trained, **scored) if trained.get(name) != scored.get(name) %}
            {% set problem = trained.get(name, 'absent') ~ ' in training, ' ~ scored.get(name, 'absent') ~ ' in scoring' %}
            {% do differences.append('select ' ~ weir.literal(name) ~ ' as feature, ' ~ weir.literal(problem) ~ ' as problem') %}
        {% endfor %}
        {{ differences | join('\nunion all\n') or weir.skewed_features(model, training, trained, max_psi, min_rows) }}
    {% endif %}
{% endtest %}


{% macro skewed_features(scoring, training, types, max_psi, min_rows) %}
{%- set columns = [] %}
{%- for name in types %}{% do columns.append(weir.identifier(name)) %}{% endfor %}
with both_sets as (
    select {{ columns | join(', ') }}, true as _is_training from {{ training }} where split = 'train'
    union all
    select {{ columns | join(', ') }}, false from {{ scoring }}
),

counts as (
    {{ weir.feature_counts('both_sets', types, '_is_training') | indent }}
),

paired as (
    select
        feature, number, category,
        sum(case when _is_training then n else 0 end) as reference_rows,
        sum(case when _is_training then 0 else n end) as current_rows
    from counts
    group by feature, number, category
),

-- Numbers go by the training rows' deciles. Categories with under 1% of them share a bin, and nulls have their own.
placed as (
    select
        *,
        case
            when number is not null then cast(least(9, floor(
                10 * (sum(reference_rows) over (partition by feature, number is null order by number) - reference_rows / 2)
                / greatest(sum(reference_rows) over (partition by feature, number is null), 1)
            )) as varchar)
            when 100 * reference_rows >= sum(reference_rows) over (partition by feature) then 'is ' || category
            when category is not null then 'rare'
        end as bin
    from paired
),

bins as (
    select feature, sum(reference_rows) as reference_rows, sum(current_rows) as current_rows
    from placed
    group by feature, bin
)

-- Chance alone gives small sets a PSI, though hardly ever 40 times the sum of their sizes' reciprocals.
select
    feature,
    case when least(reference_rows, current_rows) < {{ min_rows }} then 'too few rows to compare' else 'PSI ' || {{ weir.number_text('psi') }} end as problem
from (
    {{ weir.divergence_of_bins('bins', ['feature']) | trim | indent }}
) as divergences
where current_rows > 0 and (
    least(reference_rows, current_rows) < {{ min_rows }}
    or psi > greatest({{ max_psi }}, 40e0 / greatest(reference_rows, 1) + 40e0 / greatest(current_rows, 1))
)
{% endmacro %}
