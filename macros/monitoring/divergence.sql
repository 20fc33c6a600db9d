{% macro divergence(reference, current, by=[]) %}
{%- set keys = (by + ['bin']) | join(', ') %}
{%- set bins %}(
    select {{ keys }}, sum(reference_rows) as reference_rows, sum(current_rows) as current_rows
    from (
        select {{ keys }}, row_count as reference_rows, 0 as current_rows from {{ reference }} as reference_bins
        union all
        select {{ keys }}, 0, row_count from {{ current }} as current_bins
    ) as both_sides
    group by {{ keys }}
){% endset %}
{{ weir.divergence_of_bins(bins, by) }}
{% endmacro %}


{#-
    `divergence`, from one row per bin with `reference_rows` and `current_rows`. KL is in nats, from the reference to the
    current. A bin that is empty on one side counts as a share of 0.0001 there; an empty side gives nulls.
-#}
{% macro divergence_of_bins(bins, by=[]) %}
{%- set keys = by | join(', ') %}
select
    *,
    case
        when psi is null then 'too_little_data'
        when psi <= 0.1 then 'stable'
        when psi <= 0.25 then 'moderate'
        else 'significant'
    end as level
from (
    select
        {{ keys ~ ',' if by }}
        sum(reference_rows) as reference_rows,
        sum(current_rows) as current_rows,
        sum((current_share - reference_share) * ln(current_share / reference_share)) as psi,
        sum(reference_share * ln(reference_share / current_share)) as kl
    from (
        select
            *
            {%- for side in ['reference', 'current'] %},
            case when sum({{ side }}_rows) over ({{ 'partition by ' ~ keys if by }}) > 0 then coalesce(
                cast(nullif({{ side }}_rows, 0) as double) / sum({{ side }}_rows) over ({{ 'partition by ' ~ keys if by }}), 1e-4
            ) end as {{ side }}_share
            {%- endfor %}
        from {{ bins }} as bins
    ) as shares
    {{ 'group by ' ~ keys if by }}
) as divergences
{% endmacro %}
