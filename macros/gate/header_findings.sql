{#- (delivery_id, finding) for each delivery whose header is not the contract's. -#}
{% macro header_findings(contract) %}
with declared (column_name, folded, is_optional, optional_until) as (
    values
    {%- for column in contract.columns.values() %}
    {%- for header in column.headers %}
        ({{ weir.literal(column.name) }}, {{ weir.literal(weir.fold(header)) }}, {{ (column.settings.optional or 'from_path' in column.settings) | lower }}, {{ weir.optional_until(column, contract) }}){{ ',' if not loop.last }}
    {%- endfor %}{{ ',' if not loop.last }}
    {%- endfor %}
    {#- `weir rejects` adds these three, and its file may come back with them. #}
    {%- for header in weir.as_list(contract.settings.ignored_columns) + ['weir_file', 'weir_record', 'weir_reasons'] %},
        ({{ weir.literal(header) }}, {{ weir.literal(weir.fold(header)) }}, true, cast(null as date))
    {%- endfor %}
),

delivered as (
    select distinct deliveries.delivery_id, deliveries.batch_date, headers.header, headers.folded, declared.column_name
    from raw._deliveries as deliveries
    inner join raw._headers as headers on deliveries.delivery_id = headers.delivery_id
    left join declared on headers.folded = declared.folded
    where deliveries.feed = {{ weir.literal(contract.feed) }}
        {%- if contract.settings.extract == 'events' %}
        -- Each event answers for its own fields.
        and deliveries.delivery_id not in (select delivery_id from raw._headers where header = 'weir_other_fields')
        {%- endif %}
),

missing as (
    select delivered.delivery_id, declared.column_name
    from (select distinct delivery_id, batch_date from delivered) as delivered
    cross join declared
    where not declared.is_optional
        and (declared.optional_until is null or delivered.batch_date > declared.optional_until)
    except
    select delivery_id, column_name from delivered
),

undeclared as (
    select
        delivered.delivery_id,
        delivered.header,
        min_by(
            missing.column_name,
            lpad(cast({{ weir.edit_distance('delivered.folded', 'missing.column_name') }} as varchar), 9, '0') || missing.column_name
        ) as likely_name
    from delivered
    left join missing on delivered.delivery_id = missing.delivery_id
    where delivered.column_name is null
        {%- for name in weir.as_list(contract.settings.ignored_columns) %}
        and not {{ weir.is_field_of('delivered.header', name) }}
        {%- endfor %}
    group by delivered.delivery_id, delivered.header
),

findings as (
    select delivery_id, 'column ' || column_name || ' is missing (if files may lack it, mark it optional: true)' as finding
    from missing
    union all
    select
        delivery_id,
        'column "' || header || '" is not in the contract (' || coalesce(
            'likely ' || likely_name || ' renamed: add it to the aliases of that column',
            'add it, with optional: true if earlier files lack it, or list it in ignored_columns'
        ) || ')' as finding
    from undeclared
    union all
    select delivery_id, 'column ' || column_name || ' comes under two of its names (ask for one)' as finding
    from delivered
    where column_name is not null
    group by delivery_id, column_name
    having count(distinct folded) > 1
)

select delivery_id, {{ dbt.listagg('finding', "'; '", 'order by finding') | trim }} as finding
from findings
group by delivery_id
{% endmacro %}


{#- SQL for whether a header names a field within another, as trace.span does within trace. -#}
{% macro is_field_of(header, parent) -%}
    starts_with(translate(lower({{ header }}), ' _/-', ''), {{ weir.literal(modules.re.sub('[ _/-]', '', parent | string | lower) ~ '.') }})
{%- endmacro %}


{#- The last batch date on which a file may follow the version before this column. -#}
{% macro optional_until(column, contract) -%}
    {%- for older in contract.settings.older_versions or [] if older.version + 1 == column.settings.added_in -%}
        date {{ weir.literal(older.until) }}
    {%- else -%}
        cast(null as date)
    {%- endfor -%}
{%- endmacro %}
