{#-
    Every version of a feed's rows that staging would have held on some day, and for which days: from the
    start of `_known_from` until the start of `_known_until`, which is null while the version stands.
    A file dated D holds events up to the end of D, so it is known from D + 1.
-#}
{% macro known_rows(feed) %}
    {% do ref('stg_' ~ feed) %}
    {{ weir.versions_query(weir.contract(feed)) if execute }}
{% endmacro %}


{% macro versions_query(contract, where='true') %}
{%- set key = weir.key_columns(contract) %}
with dated as {{ weir.not_materialized() }} ({{ weir.dated_rows(contract, where) | indent }}
)
{%- if key %},

-- A version gives way as soon as one that outranks it is known. The fates have the order, and the few keys concerned.
contested as (
    select
        _delivery_id,
        _record_number,
        min(_known_from) over (
            partition by {{ key }} order by _place nulls first rows between unbounded preceding and 1 preceding
        ) as _known_until
    from dated
    left join (select _delivery_id, _record_number, _place from {{ contract.fates }}) as fates using (_delivery_id, _record_number)
    where ({{ key }}) in (select {{ key }} from {{ contract.fates }} where _fate <> 'staged')
)
{%- endif %}

select
    {{ contract.columns.values() | map(attribute='sql') | join(', ') }},
    _event_date,
    _known_from,
    {{ '_known_until' if key else 'cast(null as date) as _known_until' }}
from dated
{%- if key %}
left join contested using (_delivery_id, _record_number)
where _known_from < coalesce(_known_until, date '9999-12-31') and not _is_deleted
{%- endif %}
{% endmacro %}


{#- A row is known once its file is, and once each row that it must refer to is: until then it was in quarantine. -#}
{% macro dated_rows(contract, where='true') %}
{%- do weir.require_history(contract) %}
{%- set references = weir.required_references(contract) %}
{%- set delivered = weir.add_to_date('valid._batch_date', 1) %}
select
    valid.*,
    {% if references -%}
    greatest(
        {%- for reference in references %}
        coalesce(reference_{{ loop.index }}._member_known_from, {{ delivered }}),
        {%- endfor %}
        {{ delivered }}
    )
    {%- else -%}
    {{ delivered }}
    {%- endif %} as _known_from
from ({{ weir.valid_rows(contract) | indent }}
) as valid
{%- for reference in references %}
left join ({{ weir.known_members(reference) | indent }}
) as reference_{{ loop.index }}
    on valid.{{ reference.column }} = reference_{{ loop.index }}._member and ({{ reference.where }})
{%- endfor %}
where valid._batch_date is not null and ({{ where }})
{%- endmacro %}


{% macro known_members(reference) %}
select {{ reference.field }} as _member, min(_known_from) as _member_known_from
from ({{ weir.dated_rows(reference.contract) | indent }}
) as members
group by {{ reference.field }}
{%- endmacro %}


{#- A contract's references to other feeds that keep a row in quarantine while they are broken. -#}
{% macro required_references(contract) %}
    {% set references = [] %}
    {% for test in contract.tests if test.test_metadata.name == 'relationships' and test.config.severity | lower == 'error' %}
        {% for id in test.depends_on.nodes if id != test.attached_node and id in graph.nodes %}
            {% set meta = graph.nodes[id].config.meta %}
            {% if meta.weir_role == 'staging' %}
                {% do references.append({
                    'column': weir.tested_column(test, contract).sql,
                    'where': test.config.where or 'true',
                    'contract': weir.contract(meta.weir_feed),
                    'field': test.test_metadata.kwargs.field,
                }) %}
            {% endif %}
        {% endfor %}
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
