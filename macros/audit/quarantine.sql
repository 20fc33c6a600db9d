{#- One row for each rule that a record breaks, with its text as delivered. `verdicts` is _errors or _warnings. -#}
{% macro audit_broken_rules(contracts, verdicts) %}
{{ weir.no_rows({
    'feed': 'varchar', 'path': 'varchar', 'delivery_id': 'integer', 'record_number': 'bigint', 'rule': 'varchar',
    'column_name': 'varchar', 'value': 'varchar', 'reason': 'varchar', 'record': 'varchar',
}) }}
{%- for contract in contracts %}
union all
select
    broken.feed,
    broken.path,
    broken.delivery_id,
    broken.record_number,
    split_part(broken.rule_id, ':', 1),
    broken.column_name,
    {{ weir.as_shown('broken.value') }},
    coalesce(rules.reason, {{ weir.why_unread(contract) }}),
    {{ weir.as_shown('broken.record') }}
from ({{ weir.broken_rules_as_delivered(contract, verdicts) }}) as broken
left join audit.rules as rules on broken.feed = rules.feed and broken.rule_id = rules.rule_id
{%- endfor %}
{% endmacro %}


{#- Relations go without their database's name, so the view still works in a copy of the file. -#}
{% macro broken_rules_as_delivered(contract, verdicts) %}
    {%- set delivered = weir.delivered_text(contract) %}
    select
        deliveries.feed,
        deliveries.path,
        deliveries.delivery_id,
        screened._record_number as record_number,
        broken.rule_id,
        nullif(split_part(broken.rule_id, ':', 2), '') as column_name,
        case split_part(broken.rule_id, ':', 2)
            {%- for name, text in delivered.items() %}
            when {{ weir.literal(name) }} then {{ text }}
            {%- endfor %}
            else {{ 'coalesce(raw._malformed, raw.weir_other_fields)' if weir.has_other_fields(contract) else 'raw._malformed' }}
        end as value,
        coalesce(raw._malformed, concat_ws(
            ', '
            {%- for name, text in delivered.items() %},
            {{ weir.literal(name ~ '=') }} || {{ text }}
            {%- endfor %}
        )) as record
    from {{ contract.screened.include(database=false) }} as screened
    inner join audit.deliveries as deliveries on screened._delivery_id = deliveries.delivery_id
    inner join {{ contract.raw.include(database=false) }} as raw
        on screened._delivery_id = raw._delivery_id and screened._record_number = raw._record_number
    cross join unnest(split(screened.{{ verdicts }}, ',')) as broken (rule_id)
    where screened.{{ verdicts }} is not null and not {{ weir.is_skipped('screened._errors') }} and deliveries.status in ('accepted', 'held')
{% endmacro %}


{#- One row for each line that a contract's `not_records` covers. -#}
{% macro audit_skipped(contracts) %}
{{ weir.no_rows({'feed': 'varchar', 'path': 'varchar', 'delivery_id': 'integer', 'record_number': 'bigint', 'kind': 'varchar', 'line': 'varchar'}) }}
{%- for contract in contracts if contract.settings.not_records %}
union all
select
    deliveries.feed, deliveries.path, deliveries.delivery_id, screened._record_number, split_part(screened._errors, ':', 2),
    coalesce(raw._malformed, concat_ws(', '
        {%- for name, text in weir.delivered_text(contract).items() if not contract.columns[name].settings.from_path %},
        nullif({{ weir.as_shown(text) }}, '')
        {%- endfor %}
    ))
from {{ contract.screened.include(database=false) }} as screened
inner join audit.deliveries as deliveries on screened._delivery_id = deliveries.delivery_id
inner join {{ contract.raw.include(database=false) }} as raw
    on screened._delivery_id = raw._delivery_id and screened._record_number = raw._record_number
where {{ weir.is_skipped('screened._errors') }} and deliveries.status in ('accepted', 'held')
{%- endfor %}
{% endmacro %}


{% macro why_unread(contract) -%}
    case
        when broken.column_name is null then null
        {%- for columns in weir.read_alike(contract.columns.values()) if weir.type_family(columns[0].data_type) != 'text' %}
        {%- set column = columns[0] %}
        when broken.column_name in ({% for each in columns %}{{ weir.literal(each.name) }}{{ ', ' if not loop.last }}{% endfor %})
            then {{ weir.unread_reason(weir.clean_text('broken.value', column.data_type, column.spelling), column.data_type, column.spelling) }}
        {%- endfor %}
    end
{%- endmacro %}
