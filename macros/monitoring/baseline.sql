{#-
    Set each value of `series` (period, subject, value, ...) against the periods before it, and never its own.

    `expected` is the median of the last eight peers: periods on the same weekday, or any weeks or months. While
    there are fewer than three, the median of the last eight periods serves if it is nearer. `spread` is a robust
    standard deviation of how far earlier values were from what was expected of them, so it takes in trend and
    clumping. It is widened while it rests on few periods.
-#}
{% macro against_baseline(series, feed) %}
{%- set earlier = 'partition by subject order by period rows between %d preceding and 1 preceding' %}
{%- set peers = earlier | format(8) | replace('subject', 'subject, ' ~ weir.weekday('period') if feed.every == 'day' else 'subject') %}
select
    *,
    peers >= 1 and earlier_periods >= 3 as has_baseline,
    1.4826 * {{ weir.moving_median('abs(value - expected)', earlier | format(56)) }}
        * (1 + 2e0 / nullif(count(expected) over ({{ earlier | format(56) }}), 0)) as spread
from (
    select
        *,
        case when peers >= 3 or abs(value - of_peers) <= abs(value - of_any) then of_peers else of_any end as expected
    from (
        select
            *,
            {{ weir.moving_median('value', peers) }} as of_peers,
            count(*) over ({{ peers }}) as peers,
            {{ weir.moving_median('value', earlier | format(8)) }} as of_any,
            count(*) over ({{ earlier | format(8) }}) as earlier_periods
        from (
            {{ series | trim | indent(12) }}
        ) as series
        where period <> {{ weir.no_period() }}
    ) as medians
) as centred
{% endmacro %}


{#-
    Verdicts on a rise in a share. `series` has (period, subject, hits, total), and `what` is SQL that names the hits.
    After the arcsine transform, chance alone has the standard deviation 1 / (2 sqrt(total)) whatever the share.
-#}
{% macro rise_verdicts(series, what, monitor, feed) %}
{%- set shares %}
select *, cast(hits as double) / total as share, asin(sqrt(cast(hits as double) / total)) as value
from ({{ series }}) as counts
where total >= {{ monitor.min_rows or 1 }}
{%- endset %}
{%- set usual = 'power(sin(expected), 2)' %}
select
    period,
    subject,
    has_baseline as is_judged,
    share - {{ usual }} >= {{ monitor.min_rise }}
        and value - expected >= {{ monitor.z }} * greatest(spread, 0.5 / sqrt(total)) as is_found,
    share as observed,
    {{ usual }} as expected,
    {{ weir.percentage('share') }} || ' of ' || {{ what }} || ', against ' || {{ weir.percentage(usual) }} || ' as a rule' as message
from (
    {{ weir.against_baseline(shares, feed) | trim | indent }}
) as compared
{% endmacro %}


{% macro percentage(share) -%}
    {{ weir.figure('round(100 * ' ~ share ~ ', 1)') }} || '%'
{%- endmacro %}


{#- A number of any size, for a message. -#}
{% macro figure(number) -%}
    case when abs({{ number }}) < 1e30 then {{ weir.number_text(number) }} else cast({{ number }} as varchar) end
{%- endmacro %}


{#- Words that name a unit after a column, where there is one. -#}
{% macro in_unit(unit='subject') -%}
    coalesce(' (' || nullif({{ unit }}, '') || ')', '')
{%- endmacro %}
