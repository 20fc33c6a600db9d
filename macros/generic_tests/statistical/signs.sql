{#-
    Further scores of level_shift and segment_shift, for what a geometric mean cannot see: a number that has kept one sign
    and now has the other, or is zero throughout a segment. Neither is a matter of degree, so no limit silences them.
    A flipped sign keeps its size, so a number that has dipped past zero by less than its width does not count. The first
    time that it takes both signs, a third of its width is enough.
    A few rows may do so by chance, so they count only where no segment of that number ever has.
-#}
{% macro changed_signs(feed) %}
{%- set each = 'partition by check_name, column_name, subject order by period rows between' %}
select
    check_name, period, column_name, subject, 999e0, polarity, round(usual),
    column_name || case when segmented_by = '' then {{ weir.in_unit('subject') }} else ' for ' || segmented_by || ' ' || subject end || case
        when is_zero then ' is 0 in all ' || {{ weir.number_text('size') }} || ' row(s), and as a rule it is not'
        when usual > 0 then ' has changed its sign: it is negative, and as a rule positive'
        else ' has changed its sign: it is positive, and as a rule negative'
    end
from (
    select
        *,
        count(*) over past as earlier,
        case
            when count(*) over past >= 7 then avg(polarity) over past
            when count(*) over ahead >= 7 then (coalesce(sum(polarity) over past, 0) + sum(polarity) over ahead) / (count(*) over past + count(*) over ahead)
        end as usual
    from (
        select *, min(case when polarity <> 1 then period end) over (partition by check_name, column_name) as first_odd
        from (
            select
                check_name, period, column_name, unit as subject, sign(sign(q1) + sign(q3)) as polarity, false as is_zero,
                nonzero as size, '' as segmented_by, unit, log_mean
            from statistics
            {{ weir.for_checks('level_shift') }}
            where nonzero >= min_rows and {{ weir.is_not_ignored(feed) }}
            union all
            select check_name, period, column_name, label, try_cast(unit as double), value is null, number, tested, '', value
            from profile
            inner join checks on test = 'segment_shift' and measure = check_name
        ) as signed
    ) as marked
    where first_odd is not null{{ ' and period not in (' ~ feed.quiet_periods | join(', ') ~ ')' if feed.quiet_periods }}
    window past as ({{ each }} 56 preceding and 1 preceding), ahead as ({{ each }} 1 following and 21 following)
) as compared
left join widths using (period, column_name, unit)
where abs(usual) >= 0.95 and (is_zero or polarity * usual < 0) and (size >= 5 or period = first_odd and earlier >= 14)
    and coalesce(log_mean > usual_width - case when width is null then log10(3) else 0 end, true)
{% endmacro %}
