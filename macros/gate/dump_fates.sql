{#-
    The fates of a dump, found by setting each extract against the one before. Only changes have a row each:
      begins     a key's first row, or one with other values; it and `stale` hold the row itself
      repeated   counted by delivery, in `_rows`
    `_part` is the last delivery of the extract that did it, and `_place` of a staged delivery is its extract's number.
-#}
{% macro dump_fates_query(contract) %}
{%- set key = weir.key_columns(contract) %}
{%- set values = contract.columns.values() | map(attribute='sql') | list + ['_batch_date', '_event_date', '_warnings'] %}
{%- set hash = weir.row_hash(contract.columns.values() | list) %}
{%- set others = values | reject('in', key.split(', ')) | list %}
{%- set is_unsteady = weir.may_be_among(key, 'unsteady') %}
with files as (
    select
        delivery_id, delivered_at, last_arrival,
        dense_rank() over (order by extract_number) as _n,
        max(delivery_id) over (partition by extract_number) as _part
    from {{ contract.deliveries }}
    where status = 'accepted'
),

span as (
    select min(_n) as _first, max(_n) as _last from files where {{ weir.is_pending('delivery_id') }}
),

-- The pending extracts and the one before. Each has a bit of a double to itself, if there are enough.
compared as {{ weir.not_materialized() }} (
    select {{ values | join(', ') }}, _delivery_id, _record_number, _precedence, _turn, _name, _errors is null as _is_valid, _n, _bit
    from ({{ weir.keyed_rows(contract) | indent(8) }}
    ) as keyed
    inner join (
        select delivery_id as _id, _n, case when _last - _first < 50 then power(2, _last - _n) end as _bit
        from files, span where _n between _first - 1 and _last
    ) as recent on _delivery_id = _id
),

-- Most keys have the same one valid row in each extract. Those are only counted, which spares them every sort.
unsteady as (
    select {{ key }} from compared
    group by {{ key }}
    having min({{ hash }}) <> max({{ hash }})
        or count(*) <> (select _last - _first + 2 from span)
        or coalesce(sum(case when _is_valid then _bit end) + 1 <> power(2, least(count(*), 52)), true)
),

-- With the rows that the first of those extracts had to take from earlier ones.
mentions as {{ weir.not_materialized() }} (
    select {{ values | join(', ') }}, _delivery_id, _record_number, _precedence, _turn, _name, _is_valid, _n
    from compared where {{ is_unsteady }}
    /* in parts: union all
    select {{ values | join(', ') }}, _delivery_id, _record_number, 0, 0, '', true, _first - 1
    from {{ contract.fates }}, span
    where _fate = 'stale' and _part in (select _part from files, span where _n = _first - 1)
        and _delivery_id not in (select delivery_id from files, span where _n = _first - 1) :in parts */
),

ranked as (
    select
        {{ key }}, _delivery_id, _record_number, _is_valid, _hash, _n,
        not first_value(_is_valid) over (partition by {{ key }}, _n order by {{ weir.latest_first('coalesce(_latest, _latest_valid)') }}) as _is_stale,
        {{ weir.fate_among_equals() | indent(8) }} as _fate,
        first_value(_delivery_id) over latest_first as _by_delivery_id,
        first_value(_record_number) over latest_first as _by_record_number
    from (
        select
            *, {{ weir.latest_by(contract) }} as _latest, {{ hash }} as _hash,
            max(case when _is_valid then {{ weir.latest_by(contract) }} end) over (partition by {{ key }}, _n) as _latest_valid
        from mentions
    ) as hashed
    window latest_first as (partition by {{ key }}, _n order by _is_valid desc, {{ weir.latest_first('_latest') }})
),

-- A stay is a run of extracts that all have the key, in a valid row or not.
stays as (
    select *, _n - row_number() over (partition by {{ key }} order by _n) as _stay from ranked where _fate is null
),

spans as (
    select
        *,
        max(_n) over (partition by {{ key }}, _stay) as _until,
        max(case when _is_valid then _n end) over (partition by {{ key }}, _stay order by _n) as _good
    from stays
),

versions as (
    select
        {{ key }}, _delivery_id, _record_number, _n, _until,
        _hash is distinct from lag(_hash) over stay as _begins,
        _hash = lead(_hash) over stay as _is_repeated,
        lead(_n) over stay as _next,
        lead(_delivery_id) over stay as _by_delivery_id,
        lead(_record_number) over stay as _by_record_number
    from spans
    where _is_valid
    window stay as (partition by {{ key }}, _stay order by _n)
),

kept (_delivery_id, _record_number, _fate, _n) as (
    select _delivery_id, _record_number, cast('begins' as varchar), _n from versions where _begins
    union all
    select versions._delivery_id, versions._record_number, 'stale', bad._n
    from versions
    inner join (select {{ key }}, _n, _good from spans where _is_stale) as bad using ({{ key }})
    where versions._n = bad._good
),

fates as (
    select {{ key }}, {{ others | join(', ') }}, _delivery_id, _record_number, _fate, kept._n,
        cast(null as integer) as _by_delivery_id, cast(null as bigint) as _by_record_number, cast(1 as bigint) as _rows
    from mentions inner join kept using (_delivery_id, _record_number)
    union all
    select {{ key }}, {{ 'null, ' * others | length }}_delivery_id, _record_number, _fate, _n, _by_delivery_id, _by_record_number, 1
    from ranked where _is_valid and _fate is not null
    union all
    select {{ key }}, {{ 'null, ' * others | length }}_delivery_id, _record_number,
        case when _next is null then 'deleted' else 'replaced' end, coalesce(_next, _until + 1), _by_delivery_id, _by_record_number, 1
    from versions where not coalesce(_is_repeated, false)
    union all
    select {{ 'null, ' * values | length }}_delivery_id, null, 'repeated', _next, null, null, count(*)
    from (
        select _delivery_id, _next from versions where _is_repeated
        union all
        select _delivery_id, _n + 1 from compared where _bit > 1 and not {{ is_unsteady }}
    ) as repeated
    group by _delivery_id, _next
    union all
    select {{ 'null, ' * values | length }}delivery_id, null, 'staged', _n, null, null, 1 from files
)

select
    {{ values | join(', ') }}, _delivery_id, _record_number, fates._n as _place, _fate,
    coalesce(_by_delivery_id, _part) as _by_delivery_id, _by_record_number,
    delivered_at as _at, last_arrival as _last_arrival, _rows, _part, {{ weir.run_number() }} as _built_in
from fates
inner join (select files.* from files, span where delivery_id = _part and _n between _first and _last) as pending on fates._n = pending._n
{% endmacro %}


{#- A change to an extract reaches all later ones. The latest is also built again when those after it are withdrawn. -#}
{% macro dump_plan(contract) %}
    {% set accepted = contract.deliveries ~ " where status = 'accepted'" %}
    {% set hash = weir.stable_hash(['delivery_id', 'coalesce(screened_in, 0)', 'place', 'delivered_at']) %}
    {% set wanted -%}
        select
            delivery_id as part,
            sum({{ hash }} % 1000000000000) over (order by extract_number) as fingerprint,
            sum(rows_received) over (order by extract_number) as rows_so_far
        from (select *, dense_rank() over (order by extract_number) as place from {{ accepted }}) as files
    {%- endset %}
    {% set latest -%}
        select delivery_id as part from {{ accepted }} and is_current
            and exists (select 1 from {{ contract.fates }} where _part in <stale parts>)
    {%- endset %}
    {{ return({'column': '_part', 'query': weir.dump_fates_query(contract), 'wanted': wanted, 'reopen': [latest], 'is_batched': true}) }}
{% endmacro %}
