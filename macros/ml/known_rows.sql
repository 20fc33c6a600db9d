{#-
    Every version of a feed's rows that staging would have held on some day, and for which of the feed's own days: from
    the start of `_known_from` until the start of `_known_until`, which is null while the version stands.
-#}
{% macro known_rows(feed) %}
    {% do weir.read_history(feed) %}
    {{ weir.versions_query(weir.contract(feed)) if execute }}
{% endmacro %}


{#- The meta lets the joins of this model, and of those made from it, find the feed. -#}
{% macro read_history(feed) %}
    {% do [ref('stg_' ~ feed), config(meta={'weir_history_of_' ~ feed: feed})] %}
{% endmacro %}


{% macro versions_query(contract, where='true', with_deletions=false) %}
{%- set key, never = weir.key_columns(contract), "date '9999-12-31'" %}
{%- set event_time, zone = contract.columns.get(contract.settings.event_time), weir.zone_of(contract) %}
with dated as {{ weir.not_materialized() }} ({{ weir.dated_rows(contract, where) | indent }}
)
{%- if key %},

-- The few keys that have had several rows. A row gives way for good once one that outranks it, and still stands, is known.
contested as (
    select
        {{ key }}, _delivery_id, _record_number, _known_from as _from, _withdrawn_on,
        row_number() over latest_first as _place,
        least(coalesce(_withdrawn_on, {{ never }}), coalesce(min(case when _withdrawn_on is null then _known_from end) over (
            latest_first rows between unbounded preceding and 1 preceding
        ), {{ never }})) as _until
    from dated
    where ({{ key }}) in (
        select {{ key }} from {{ contract.fates }} where _fate <> 'staged'
        union all
        select {{ key }} from {{ contract.screened }}
        where _delivery_id in (select delivery_id from {{ contract.deliveries }} where status = 'superseded')
            {{- ' or _errors is not null' if weir.required_references(contract) }}
    )
    window latest_first as (partition by {{ key }} order by {{ weir.latest_first(weir.latest_by(contract)) }})
),

-- It gives way for a while to a row that a corrected file then withdrew. So it holds before the first of those, and after each.
spans as (
    select distinct
        own._delivery_id,
        own._record_number,
        case when is_first then own._from else coalesce(max(other._until) over in_turn, {{ never }}) end as _from,
        least(own._until, coalesce(
            case when is_first then min(other._from) over in_turn else lead(other._from) over in_turn end, {{ never }}
        )) as _until
    from contested as own
    left join contested as other
        on {% for name in contract.key %}own.{{ weir.identifier(name) }} = other.{{ weir.identifier(name) }} and {% endfor -%}
            other._withdrawn_on is not null and other._place < own._place and other._from < other._until and own._from < other._until
    cross join (values (true), (false)) as sides (is_first)
    window in_turn as (partition by own._delivery_id, own._record_number, is_first order by other._from, other._place)
)
{%- endif %}

select
    {{ contract.columns.values() | map(attribute='sql') | join(', ') }},
    {{ '_is_deleted, ' if with_deletions }}{{ 'cast(%s as date) as ' % weir.local_time(event_time.sql, zone) if event_time and zone }}_event_date,
{%- if key %}
    coalesce(_from, _known_from) as _known_from,
    nullif(_until, {{ never }}) as _known_until
from dated
left join spans using (_delivery_id, _record_number)
where coalesce(_from < _until, true){{ ' and not _is_deleted' if not with_deletions }}
{%- else %}
    _known_from,
    _withdrawn_on as _known_until
from dated
{%- endif %}
{% endmacro %}


{#-
    A row is known once its file is, and once each row that it must refer to is: until then it was in quarantine.
    It stays known if that row is taken away, so today's verdict on the reference does not keep it out.
-#}
{% macro dated_rows(contract, where='true') %}
{%- do weir.require_history(contract) %}
{%- set references, days = weir.required_references(contract), ['_file_known_from'] %}
{%- for reference in references %}{% do days.append('coalesce(reference_%d._member_known_from, _file_known_from)' % loop.index) %}{% endfor %}
{%- set known_from = 'greatest(%s)' % days | join(', ') if references else days[0] %}
{%- set row_day = 'least(coalesce(_event_date, _batch_date), _batch_date)' %}
select valid.*, {{ known_from }} as _known_from
from (
    select *
    from {{ contract.screened }}
    inner join (
        select delivery_id as _file, precedence as _precedence, known_from as _file_known_from, known_until as _withdrawn_on
        from {{ contract.deliveries }}
        where known_from is not null
    ) as files on _delivery_id = _file
    where _errors is null
    {%- if references %} or {{ weir.fully_matches("_errors || ','", '((%s),)+' % references | map(attribute='pattern') | join('|')) }}{% endif %}
) as valid
{%- for reference in references %}
left join ({{ weir.known_members(reference) | indent }}
) as reference_{{ loop.index }}
    on valid.{{ reference.column }} = reference_{{ loop.index }}._member and ({{ reference.where }})
    and {{ row_day }} >= reference_{{ loop.index }}._rows_from and {{ row_day }} < reference_{{ loop.index }}._rows_until
{%- endfor %}
where (_withdrawn_on is null or {{ known_from }} < _withdrawn_on) and ({{ where }})
{%- for reference in references %}
    and (reference_{{ loop.index }}._member is not null or coalesce(strpos(',' || _errors || ',', {{ weir.literal(',' ~ reference.id ~ ',') }}), 0) = 0)
{%- endfor %}
{%- endmacro %}


{#- A member's version lets in the rows that are dated before it ended, or before it was deleted, if no earlier version did. -#}
{% macro known_members(reference) %}
select
    *,
    coalesce(max(_rows_until) over (
        partition by _member order by _member_known_from, _rows_until rows between unbounded preceding and 1 preceding
    ), date '0001-01-01') as _rows_from
from (
    select
        {{ reference.field }} as _member,
        _known_from as _member_known_from,
        case when _is_deleted then _known_from else coalesce(_known_until, date '9999-12-31') end as _rows_until
    from ({{ weir.versions_query(reference.contract, with_deletions=true) | indent(8) }}
    ) as versions
) as members
{%- endmacro %}


{#- A contract's references to other feeds that keep a row in quarantine while they are broken. -#}
{% macro required_references(contract) %}
    {% set references = [] %}
    {% for rule in weir.row_rules(contract) if rule.severity == 'error' and rule.parent in graph.nodes %}
        {% set meta = graph.nodes[rule.parent].config.meta %}
        {% if meta.weir_role == 'staging' %}
            {% do references.append({
                'id': rule.id,
                'pattern': modules.re.escape(rule.id),
                'column': contract.columns[rule.column].sql,
                'where': rule.test.config.where or 'true',
                'contract': weir.contract(meta.weir_feed),
                'field': rule.test.test_metadata.kwargs.field,
            }) %}
        {% endif %}
    {% endfor %}
    {{ return(references) }}
{% endmacro %}


{#- Any guess at when these rows became known could leak, or would depend on the clock. -#}
{% macro require_history(contract) %}
    {% set start = "Feed '" ~ contract.feed ~ "' cannot say what was known on an earlier day: " %}
    {% if contract.settings.extract == 'full' %}
        {{ exceptions.raise_compiler_error(
            start ~ 'it is a full extract, so only its latest file counts. '
            ~ 'Give it a key and extract: incremental, and each file will count from its date.'
        ) }}
    {% endif %}
    {% for pattern in weir.as_list(contract.settings.files) if '{date' not in pattern %}
        {{ exceptions.raise_compiler_error(
            start ~ "its files '" ~ pattern ~ "' carry no batch date. "
            ~ "Put the date in their names, and {date} in the contract's pattern."
        ) }}
    {% endfor %}
{% endmacro %}
