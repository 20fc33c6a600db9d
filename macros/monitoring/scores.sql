{#-
    How far each period is from what each test allows, from the profile alone. It is a finding where score >= z.

    The query has one piece for each kind of test, however many columns use it. One that compares with the past names a `rule`.
    `x_series` selects (check_name, period, column_name, subject, value, noise, size, words): `noise` is the standard error of
    `value`, `size` the rows behind it, and `words` are for the message. `<rule>_rule` gives SQL on a row of `baselines`
    for what was observed and what is usual, and then for the score and the message.
    Any other test has `x_scores`, which selects (check_name, period, column_name, subject, score, observed, expected, message).
    A score is null where there is too little to judge by. No subject is null.
-#}
{% macro scores_query(feed) %}
{%- set compared = feed.monitors | selectattr('rule') | list %}
with periods as (
    {{ weir.periods(feed) | trim | indent }}
),

profile as {{ weir.not_materialized() }} (
    select * from {{ feed.profile }}
),

statistics as (
    {{ weir.statistics_of_columns() | trim | indent }}
),

widths as (
    {{ weir.widths() | trim | indent }}
),

checks as (
    {{ weir.checks_table(feed) | trim | indent }}
),

measured (check_name, period, column_name, subject, value, noise, size, words) as (
    select '', {{ weir.no_period() }}, '', '', 0e0, 0e0, 0e0, '' where false
    {%- for test, monitors in compared | groupby('test') %}
    union all
    -- {{ test }}
    {{ weir[test ~ '_series'](feed) | trim | indent }}
    {%- endfor %}
),

series as (
    select *
    from measured
    inner join checks using (check_name)
    where value is not null and size >= min_rows and {{ weir.is_not_ignored(feed) }}
        {%- if feed.quiet_periods %}
        and not (needs_whole_period and period in ({{ feed.quiet_periods | join(', ') }}))
        {%- endif %}
),

{{ weir.baselines(feed) | trim }},

-- In the units that a person reads.
readable as (
    select
        *,
        {{ weir.by_rule(compared, 'observed', 'double') | trim | indent(8) }} as observed,
        {{ weir.by_rule(compared, 'usual', 'double') | trim | indent(8) }} as usual
    from baselines
),

scored (check_name, period, column_name, subject, score, observed, expected, message) as (
    select
        check_name, period, column_name, subject, score, observed, usual,
        case when score > 0 then {{ weir.by_rule(compared, 'message', 'varchar') | trim | indent(8) }} end
    from (
        select *, case when expected is not null then {{ weir.by_rule(compared, 'score', 'double') | trim | indent(8) }} end as score
        from readable
    ) as judged
    {%- for test, monitors in feed.monitors | rejectattr('rule') | groupby('test') %}
    union all
    -- {{ test }}
    {{ weir[test ~ '_scores'](monitors, feed) | trim | indent }}
    {%- endfor %}
    {%- if compared | selectattr('test', 'in', ['level_shift', 'segment_shift']) | list %}
    union all
    {{ weir.changed_signs(feed) | trim | indent }}
    {%- endif %}
)

select
    check_name, test, dimension, is_lasting, is_summary, period, path,
    {%- for known in (feed.calibration or {}).known or [] %}
    {{ 'case' if loop.first else '    ' }} when test = 'scale_shift' and period = date {{ weir.literal(known.period) }} and column_name = {{ weir.literal(known.column) }}
            and observed / {{ known.level }} between 0.8 and 1.25 then 'warn'{{ ' else severity end as' if loop.last }}
    {%- endfor %}
    severity,
    coalesce(column_name, tested) as column_name,
    coalesce(subject, '') as subject,
    needs_whole_period and not is_closed as is_open,
    case when score > 999 then 999 else score end as score,
    {{ weir.calibrated_z(feed) | trim | indent }} as z,
    observed, expected, message
from checks
cross join periods
left join (
    select *, row_number() over (partition by check_name, period, column_name, subject order by score desc nulls last) as place
    from scored
) as ranked using (check_name, period)
where place = 1 or place is null
{% endmacro %}


{% macro by_rule(monitors, part, data_type) %}
{%- for rule in monitors | map(attribute='rule') | unique %}
{{ 'case rule\n' if loop.first }}    when '{{ rule }}' then {{ weir[rule ~ '_rule']()[part] | replace(" || ' ", "\n        || ' ") }}{{ '\nend' if loop.last }}
{%- else %}
cast(null as {{ data_type }})
{%- endfor %}
{% endmacro %}


{#- One row for each test, with its arguments. `tested` is its column, or empty on the model. -#}
{% macro checks_table(feed) %}
{%- set texts = ['test', 'rule', 'dimension', 'severity'] %}
{%- set flags = ['needs_whole_period', 'is_lasting', 'is_summary', 'has_own_z'] %}
{%- set numbers = {'z': 1, 'min_rows': 0} %}
{%- for name in ['factor', 'min_rise', 'max', 'max_share', 'min_share', 'max_psi', 'max_kl'] %}
    {%- for monitor in feed.monitors if name in monitor %}{% do numbers.update({name: 'null'}) %}{% endfor %}
{%- endfor %}
select * from (
    values
        ('', ''{{ ", ''" * texts | length }}{{ ', false' * flags | length }}{{ ', 0e0' * numbers | length }})
        {%- for monitor in feed.monitors %},
        ({{ weir.literal(monitor.name) }}, {{ weir.literal(monitor.column.name or '') }}
            {%- for name in texts %}, {{ weir.literal(monitor.get(name, '')) }}{% endfor %}
            {%- for name in flags %}, {{ monitor.get(name, false) | lower }}{% endfor %}
            {%- for name, usual in numbers.items() %}, {{ usual if monitor.get(name) is none else monitor[name] }}{% endfor %})
        {%- endfor %}
) as listed (check_name, tested, {{ (texts + flags + numbers | list) | join(', ') }})
where check_name <> ''
{% endmacro %}


{#- A join that gives a row of a column's statistics to each such test that covers the column. -#}
{% macro for_checks(test) -%}
    inner join checks on test = '{{ test }}' and tested in ('', column_name)
{%- endmacro %}


{% macro is_not_ignored(feed) -%}
    {%- for monitor in feed.monitors if monitor.ignore -%}
        not (check_name = {{ weir.literal(monitor.name) }} and column_name in (
            {%- for name in monitor.ignore %}{{ weir.literal(name) }}{{ ', ' if not loop.last }}{% endfor -%}
        )){{ ' and ' if not loop.last }}
    {%- else -%}
        true
    {%- endfor -%}
{%- endmacro %}


{#- A test's own z, or else the one that the feed's calibration has for COLUMN.TEST or for TEST, or else the default. -#}
{% macro calibrated_z(feed) %}
{%- set limits = (feed.calibration or {}).z or {} %}
case
    when has_own_z then z
    {%- for name, z in limits.items() if '.' in name %}
    when column_name || '.' || test = {{ weir.literal(name) }} then {{ z }}
    {%- endfor %}
    {%- for name, z in limits.items() if '.' not in name %}
    when test = {{ weir.literal(name) }} then {{ z }}
    {%- endfor %}
    else z
end
{% endmacro %}


{% macro statistics_of_columns() %}
select
    period, column_name, unit,
    {{ weir.pivoted(['row_count', 'nulls', 'distinct_values', 'entropy', 'gini', 'minimum', 'q1', 'q3', 'maximum', 'skewness', 'last_hour'] + weir.monitor_measures(), '\n    ') }},
    max(label) filter (where measure = 'frequent') as frequent
from profile
where column_name <> '' and measure not in ('bin', 'category', 'common', 'spelling')
group by period, column_name, unit
having count(*) filter (where measure = 'row_count') > 0
{% endmacro %}
