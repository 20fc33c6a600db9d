{% macro history(feed) %}
    {% do ref('stg_' ~ feed) %}
    {{ weir.history_query(weir.contract(feed)) if execute }}
{% endmacro %}


{% macro history_query(contract) %}
{%- set key, is_dump = weir.key_columns(contract), weir.is_dump(contract) %}
{%- set columns = contract.columns.values() | map(attribute='sql') | join(', ') %}
{%- set added = ['valid_from', 'valid_to', 'is_current', 'is_deleted'] %}
{%- if not key or added | select('in', contract.columns | map('lower') | list) | list %}
    {{ exceptions.raise_compiler_error(
        "weir.history needs '" ~ contract.feed ~ "' to have a key, and no column named " ~ added | join(' or ') ~ '. Rename one with aliases.'
    ) }}
{%- endif %}
with events as (
    {%- if is_dump %}
    select {{ columns }}, _fate = 'deleted' as _is_deleted, _at as _delivered_at, _place as _order
    from {{ contract.fates }}
    where _fate in ('begins', 'deleted')
    {%- else %}
    select
        {{ columns }}, _is_deleted, _delivered_at,
        -row_number() over (partition by {{ key }} order by {{ weir.latest_first(weir.latest_by(contract)) }}) as _order
    from ({{ weir.valid_rows(contract) | indent(8) }}
    ) as valid
    {%- endif %}
),

{% if is_dump -%}
returned as (
    select *, max(case when _was_deleted then _delivered_at end) over (partition by {{ key }} order by _order) as _returned_at
    from (select *, lag(_is_deleted) over (partition by {{ key }} order by _order) as _was_deleted from events) as followed
),

{% endif -%}
started as (
    select
        *,
        {%- if is_dump %}
        -- A key that returns to a dump does so no earlier than the dump's date, however old its rows are.
        case when _returned_at > {{ weir.starts_at(contract) }} then _returned_at else {{ weir.starts_at(contract) }} end
        {%- else %}
        {{ weir.starts_at(contract) }}
        {%- endif %} as _dated,
        case when not _is_deleted then
            {{ weir.row_hash(contract.columns.values() | rejectattr('name', 'eq', contract.settings.latest_by) | list) }}
        end as _hash
    from {{ 'returned' if is_dump else 'events' }}
),

{% set before = 'over (partition by ' ~ key ~ ' order by _order)' -%}
{% set first = 'min(case when not _is_deleted then _dated end) ' ~ before -%}
-- A deletion that is dated no later than what it deletes waits for the end of the day, so every member has a version.
deferred as (
    select
        *,
        case
            when _is_deleted and _dated <= {{ 'lag(_dated) ' ~ before if is_dump else first }}
                then cast({{ weir.add_to_date('cast(greatest(_dated, ' ~ first ~ ') as date)', 1) }} as timestamp(6))
            else _dated
        end as _start
    from started
),

-- A row that is followed by one which starts no later never held.
held as (
    select *, lag(_hash) over (partition by {{ key }} order by _order) as _hash_before
    from (
        select *, min(_start) over (partition by {{ key }} order by _order desc rows between unbounded preceding and 1 preceding) as _next_start
        from deferred
    ) as followed
    where _next_start is null or _start < _next_start
),

versions as (
    select
        {{ columns }}, _is_deleted, _start,
        lead(_start) over (partition by {{ key }} order by _order) as _end,
        lead(_is_deleted) over (partition by {{ key }} order by _order) as _is_ended
    from held
    where _hash is distinct from _hash_before
)

select {{ columns }}, _start as valid_from, _end as valid_to, _end is null as is_current, coalesce(_is_ended, false) as is_deleted
from versions
where not _is_deleted
{% endmacro %}
