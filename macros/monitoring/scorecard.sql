{#-
    One row for each feed, day and quality dimension in which something was checked. A file counts on its batch
    date or, if it has none, on its last event date. The score is the share of rows that passed, times the share
    of statistical checks that did.
-#}
{% macro audit_scorecard(contracts, profiled) %}
with files as (
    {{ weir.no_rows({'delivery_id': 'integer', 'day': 'date'}) }}
    {%- for contract in contracts %}
    union all
    select delivery_id, coalesce(batch_date, last_event_date) from {{ contract.deliveries }} where is_current
    {%- endfor %}
),

delivered as (
    select deliveries.*, files.day
    from audit.deliveries as deliveries
    inner join files on deliveries.delivery_id = files.delivery_id
    where deliveries.status in ('accepted', 'held') and deliveries.rows_received > 0
),

days as (
    select path, max(day) as day from delivered group by path
),

-- A row fails a dimension once, however many of that dimension's rules it breaks.
rules as (
    select feed, rule_id, dimension from audit.rules
    {%- for contract in contracts if contract.settings.event_time %}
    union all
    select {{ weir.literal(contract.feed) }}, 'late', 'timeliness'
    {%- endfor %}
),

flagged as (
    {{ weir.no_rows({'feed': 'varchar', 'delivery_id': 'integer', 'rule_ids': 'varchar', 'row_count': 'bigint'}) }}
    {%- for contract in contracts %}
    union all
    select {{ weir.literal(contract.feed) }}, _delivery_id, concat_ws(',', _errors, _warnings, late), count(*)
    from (
        select _delivery_id, _errors, _warnings, case when {{ weir.is_late(contract) }} then 'late' end as late
        from {{ contract.screened }}
        where _errors is not null or _warnings is not null or {{ weir.is_late(contract) }}
    ) as screened
    group by _delivery_id, _errors, _warnings, late
    {%- endfor %}
),

failed as (
    select delivery_id, dimension, sum(row_count) as row_count
    from (
        select distinct flagged.delivery_id, flagged.rule_ids, flagged.row_count, rules.dimension
        from flagged
        cross join unnest(split(flagged.rule_ids, ',')) as broken (rule_id)
        inner join rules on flagged.feed = rules.feed and broken.rule_id = rules.rule_id
    ) as dimensions
    group by delivery_id, dimension
),

counts (feed, day, dimension, rows_checked, rows_failed, checks_made, checks_failed) as (
    select delivered.feed, delivered.day, ruled.dimension, delivered.rows_received, coalesce(failed.row_count, 0), 0, 0
    from delivered
    inner join (select distinct feed, dimension from rules) as ruled on delivered.feed = ruled.feed
    left join failed on delivered.delivery_id = failed.delivery_id and ruled.dimension = failed.dimension
    {%- for contract in contracts %}
    {%- set feed = profiled | selectattr('feed', 'eq', contract.feed) | first %}
    {%- if feed and not (feed.key and feed.has_event_date) %}
    union all
    select {{ weir.literal(feed.feed) }}, days.day, 'uniqueness', periods.valid_rows, periods.duplicates, 0, 0
    from ({{ weir.periods(feed) }}) as periods
    inner join days on periods.path = days.path
    {%- elif contract.key %}
    union all
    select feed, day, 'uniqueness', rows_accepted + rows_replaced, rows_replaced, 0, 0
    from delivered
    where feed = {{ weir.literal(contract.feed) }}
    {%- endif %}
    {%- endfor %}
    union all
    select verdicts.feed, days.day, verdicts.dimension, 0, 0, 1, case when verdicts.is_failed then 1 else 0 end
    from (
        select feed, path, dimension, bool_or(status <> 'pass') as is_failed
        from audit.verdicts
        where status not in ('too_little_data', 'open')
        group by feed, path, dimension, check_name, period
    ) as verdicts
    inner join days on verdicts.path = days.path
)

select
    feed, day, dimension,
    {%- for count in ['rows_checked', 'rows_failed', 'checks_made', 'checks_failed'] %}
    cast(sum({{ count }}) as bigint) as {{ count }},
    {%- endfor %}
    round(
        (1 - cast(sum(rows_failed) as double) / greatest(sum(rows_checked), 1))
        * (1 - cast(sum(checks_failed) as double) / greatest(sum(checks_made), 1)),
        6
    ) as score
from counts
group by feed, day, dimension
having sum(rows_checked) + sum(checks_made) > 0
{% endmacro %}
