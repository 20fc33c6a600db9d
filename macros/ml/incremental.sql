{% macro incremental_as_known(feeds) %}
    {{ weir.in_parts('plan_known_days', {'feeds': weir.as_list(feeds)}) }}
{% endmacro %}


{% macro known_changes(feed) %}
    {% do weir.read_history(feed) %}
    {{ weir.changes_query(weir.contract(feed)) if execute }}
{% endmacro %}


{% macro changes_query(contract) %}
{%- set key = weir.key_columns(contract) or '_delivery_id' %}
{%- set may_have_changed = '(' ~ key ~ ') in (select ' ~ key ~ ' from ' ~ weir.side_table(this, contract.feed) ~ ')' %}
select {{ contract.columns.values() | map(attribute='sql') | join(', ') }}, _event_date, _known_from, _sign
from (/* changes of {{ contract.feed }} */
    select
        {{ contract.columns.values() | map(attribute='sql') | join(', ') }},
        _event_date,
        case when _sign = 1 then _known_from else _known_until end as _known_from,
        _sign
    from ({{ weir.versions_query(contract, weir.if_in_parts(may_have_changed)) | indent(8) }}
    ) as versions
    cross join (values (1), (-1)) as signs (_sign)
/* end of changes */) as changes
where _known_from is not null and {{ weir.is_pending('_known_from') }}
{% endmacro %}


{#- What was known on a day follows from the files known by then, so those are the day's fingerprint. -#}
{% macro plan_known_days(work, feeds) %}
    {% set plan, contracts, columns = {'column': '_known_from', 'follows': [], 'narrow': []}, [], [] %}
    {% for feed in feeds %}
        {% set contract = weir.contract(feed) %}
        {% do contracts.extend(weir.with_referenced(contract)) %}
        {% do columns.extend(contract.columns.values()) %}
        {% do plan.follows.append(weir.node_id(contract.staging)) %}
        {% do plan.narrow.append(weir.store_changed_keys(contract)) if '/* changes of ' ~ feed ~ ' */' in sql %}
    {% endfor %}
    {% set changes = '(?s)/\\* changes of (' ~ feeds | join('|') ~ ') \\*/.*?/\\* end of changes \\*/' %}
    {% set catalog = weir.columns_of(work.parents | reject('in', plan.follows)) %}
    {% do catalog.update({'weir.changes': columns + [{'name': '_event_date'}, {'name': '_known_from'}, {'name': '_sign'}]}) %}
    {% if not weir.shape(work, modules.re.sub(changes, 'select * from weir.changes', sql), 'weir.changes', '_known_from', catalog).is_followed %}
        {{ return({'column': '_known_from', 'follows': []}) }}
    {% endif %}

    {% set wanted -%}
        select
            known_from as part,
            sum(sum({{ weir.stable_hash(['delivery_id', 'coalesce(screened_in, 0)']) }} % 1000000000000)) over (order by known_from) as fingerprint
        from (
            {%- for contract in contracts %}
            select delivery_id, known_from, screened_in from {{ contract.deliveries }} where known_from is not null
            {{ 'union' if not loop.last }}
            {%- endfor %}
        ) as deliveries
        group by known_from
    {%- endset %}
    {{ return(dict(plan, wanted=wanted)) }}
{% endmacro %}


{#-
    The keys that a pending day's files bring, withdraw, or let out of quarantine. They are stored because the planner
    then knows how few they are, and skips the rest of the history.
-#}
{% macro store_changed_keys(contract) %}
{%- set key = weir.key_columns(contract) or '_delivery_id' %}
create or replace table {{ weir.side_table(this, contract.feed) }} as
select distinct {{ key }} from {{ contract.screened }}
where _delivery_id in (
    select delivery_id from {{ contract.deliveries }} where known_from in <pending parts> or known_until in <pending parts>
)
{%- for reference in weir.required_references(contract) %}
union
select {{ key }} from {{ contract.screened }}
where {{ reference.column }} in (
    select _member from ({{ weir.known_members(reference) }}) as members
    where _member_known_from in <pending parts> and _rows_from < _member_known_from
)
{%- endfor %}
{% endmacro %}


{% macro with_referenced(contract) %}
    {% set contracts = [contract] %}
    {% for reference in weir.required_references(contract) %}
        {% do contracts.extend(weir.with_referenced(reference.contract)) %}
    {% endfor %}
    {{ return(contracts) }}
{% endmacro %}


{% macro incremental_by_fingerprint(column, rows, fitted=none) %}
    {% do [ref(rows), fitted and ref(fitted)] %}
    {{ weir.in_parts('plan_fingerprints', {'column': column, 'rows': rows}) }}
{% endmacro %}


{#- The fingerprint answers for `rows`, and for the models that `rows` is made from. -#}
{% macro plan_fingerprints(work, column, rows) %}
    {% set id = weir.node_id(ref(rows)) %}
    {% set wanted -%}
        select {{ column }} as part, count(*) + sum(distinct _fingerprint) as fingerprint from {{ ref(rows) }} group by {{ column }}
    {%- endset %}
    {{ return({'column': column, 'wanted': wanted, 'follows': [id] + work.ancestors(id)}) }}
{% endmacro %}
