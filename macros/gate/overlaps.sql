{#-
    The live files that open with rows which an earlier one opens with, as dumps and running totals do.
    Without a key both would count, so the contract must say whether they should. Only the first rows are read.
-#}
{% macro overlaps(contract) %}
{%- set settings = contract.settings %}
{%- if contract.key or settings.extract or settings.when_repeated == 'count' %}
{{ weir.no_rows({'delivery_id': 'integer', 'question': 'varchar'}) }}
{%- else %}
select
    delivery_id,
    'its first rows are also in ' || max(earlier_path) || ', and would count twice. Set a key, or extract: full (each file is '
        || 'the whole table) or incremental (every row of every file counts), or discard the earlier file' as question
from (
    select delivery_id, earlier_path
    from (
        select
            delivery_id, opening_rows,
            lag(delivery_id) over alike as earlier_id, lag(path) over alike as earlier_path, lag(opening_rows) over alike as earlier_rows
        from (
            select _delivery_id, _hash, count(*) over (partition by _delivery_id) as opening_rows
            from (
                select distinct _delivery_id, {{ weir.row_hash(contract.columns.values() | list) }} as _hash
                from {{ contract.screened }}
                where _record_number <= 20 and _errors is null
            ) as hashed
        ) as openings
        inner join deliveries on _delivery_id = delivery_id and status is null
        window alike as (partition by _hash order by precedence)
    ) as compared
    where earlier_id is not null
    group by delivery_id, earlier_id, earlier_path
    having count(*) >= 3 and 2 * count(*) > least(max(opening_rows), max(earlier_rows))
) as pairs
group by delivery_id
{%- endif %}
{% endmacro %}
