{% macro history(feed) %}
    {% do ref('stg_' ~ feed) %}
    {{ weir.history_query(weir.contract(feed)) if execute }}
{% endmacro %}


{% macro history_query(contract) %}
{%- set key, is_dump = weir.key_columns(contract), weir.is_dump(contract) %}
{%- set columns = contract.columns.values() | map(attribute='sql') | join(', ') %}
{%- set before, is_irregular = 'over (partition by ' ~ key ~ ' order by _order)', weir.may_be_among(key, 'irregular') %}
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

paired as (
    select *, lead(_stated) {{ before }} as _next_stated, lead(_hash) {{ before }} as _next_hash
    from (
        select
            *, {{ weir.starts_at(contract) }} as _stated,
            case when not _is_deleted then
                {{ weir.row_hash(contract.columns.values() | rejectattr('name', 'eq', contract.settings.latest_by) | list) }}
            end as _hash
        from events
    ) as hashed
),

-- Each row of any other key is a version that lasts until the next. Only these need the steps below, each of which sorts.
irregular as (
    select {{ key }} from paired where _is_deleted or _next_stated <= _stated or _next_hash = _hash
),

started as (
    {%- if is_dump %}
    -- A key that returns to a dump does so no earlier than the dump's date, however old its rows are.
    select *, greatest(_stated, coalesce(max(case when _was_deleted then _delivered_at end) {{ before }}, _stated)) as _dated
    from (select *, lag(_is_deleted) {{ before }} as _was_deleted from paired where {{ is_irregular }}) as followed
    {%- else %}
    select *, _stated as _dated from paired where {{ is_irregular }}
    {%- endif %}
),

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
    select *, lag(_hash) {{ before }} as _hash_before
    from (
        select *, min(_start) over (partition by {{ key }} order by _order desc rows between unbounded preceding and 1 preceding) as _next_start
        from deferred
    ) as followed
    where _next_start is null or _start < _next_start
),

versions as (
    select {{ columns }}, _is_deleted, _start, lead(_start) {{ before }} as _end, lead(_is_deleted) {{ before }} as _is_ended
    from held
    where _hash is distinct from _hash_before
    union all
    select {{ columns }}, false, _stated, _next_stated, false from paired where not {{ is_irregular }}
)

select {{ columns }}, _start as valid_from, _end as valid_to, _end is null as is_current, coalesce(_is_ended, false) as is_deleted
from versions
where not _is_deleted
{% endmacro %}
