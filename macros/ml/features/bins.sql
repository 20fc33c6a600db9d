{#- Bins are numbered from 0. A value beyond the training range falls in the first or the last. -#}

{% macro fit_equal_width_bins(step) %}
extent as (select min(x) as low, max(x) as high from counts)

select 'edge', k, low + k * ((high - low) / {{ step.argument }})
from extent cross join {{ weir.inner_edges(step.argument) }}
where high > low
{% endmacro %}

{% macro apply_equal_width_bins(step, x) %}
    {{ return(weir.bin_number(step, x, '<=')) }}
{% endmacro %}


{#- Where many rows share a value, edges coincide and there are fewer bins. -#}
{% macro fit_equal_frequency_bins(step) %}
edges as ({{ weir.count_quantiles(step.argument) | indent }}
)

select 'edge', row_number() over (order by value), value
from edges
where value > (select min(x) from counts) and value < (select max(x) from counts)
group by value
{% endmacro %}

{% macro apply_equal_frequency_bins(step, x) %}
    {{ return(weir.bin_number(step, x, '<=')) }}
{% endmacro %}


{#-
    Each pass adds the edge that tells most about the label, if any tells something. With f(n) = n ln n,
    the entropy of a bin, times its size, is f(its rows) less the sum of f(its rows of each class).
-#}
{% macro fit_entropy_bins(step) %}
grid as (
    select points.x, points.edge, classes.label, coalesce(counts.n, 0) as n
    from (
        select x, (x + lead(x) over (order by x)) / 2 as edge from counts where label is not null group by x
    ) as points
    cross join (select distinct label from counts where label is not null) as classes
    left join counts on points.x = counts.x and classes.label = counts.label
),

edges_0 as (select cast(null as double) as edge where false),
{% for pass in range(1, step.argument) %}
edges_{{ pass }} as (
    select edge from edges_{{ pass - 1 }}
    union all
    select edge from (
        select edge, {{ weir.entropy_gain('sum(below)', 'sum(total)') }} - sum({{ weir.entropy_gain('below', 'total') }}) as gain
        from (
            select
                edge,
                sum(n) over (partition by bin, label order by x) as below,
                sum(n) over (partition by bin, label) as total
            from (
                select grid.*, coalesce({{ weir.count_items('chosen.edges', '_item < grid.x') }}, 0) as bin
                from grid cross join (select array_agg(edge) as edges from edges_{{ pass - 1 }}) as chosen
            ) as binned
        ) as sides
        group by edge
        order by gain desc, edge
        limit 1
    ) as best
    where gain > 0.000001
){{ ',' if not loop.last }}
{% endfor %}
select 'edge', row_number() over (order by edge), edge from edges_{{ step.argument - 1 }}
{% endmacro %}

{% macro apply_entropy_bins(step, x) %}
    {{ return(weir.bin_number(step, x, '<')) }}
{% endmacro %}

{#- In decimals, whose sum does not depend on its order. -#}
{% macro entropy_gain(below, total) -%}
    cast(
        {{ weir.n_log_n(total) }} - ({{ weir.n_log_n(below) }} + {{ weir.n_log_n(total ~ ' - ' ~ below) }})
        as decimal(30, 8)
    )
{%- endmacro %}

{% macro n_log_n(n) -%}
    ({{ n }}) * ln(greatest({{ n }}, 1))
{%- endmacro %}


{% macro bin_number(step, x, operator) %}
    {% set edges_passed = weir.count_items(weir.fitted_value(step, 'edge'), '_item ' ~ operator ~ ' ' ~ x) %}
    {{ return({'': 'cast(case when ' ~ x ~ ' is not null then coalesce(' ~ edges_passed ~ ', 0) end as double)'}) }}
{% endmacro %}


{#- The values that cut `counts` into equal parts. A cut that falls between two rows takes their mean. -#}
{% macro count_quantiles(parts) %}
select (min(x) + min(x) filter (where upto * {{ parts }} > k * total)) / 2 as value
from (select x, sum(n) over (order by x) as upto, sum(n) over () as total from counts) as ranked
inner join {{ weir.inner_edges(parts) }} on upto * {{ parts }} >= k * total
group by k
{%- endmacro %}


{% macro inner_edges(parts) -%}
    (values ({{ range(1, parts) | join('), (') }})) as inner_edges (k)
{%- endmacro %}
