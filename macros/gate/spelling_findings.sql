{#-
    (delivery_id, finding) for each new file that seems to have the other date order or decimal mark than its contract: some
    values fit only that one, none fits only the contract's, and the rest would pass as something else.
    Only the first 10,000 records are looked at, of files with a value that was not read.
-#}
{% macro spelling_findings(contract) %}
{%- set delivered, opposites = weir.delivered_text(contract), {'dmy': 'mdy', 'mdy': 'dmy', '.': ',', ',': '.'} %}
{{ weir.no_rows({'delivery_id': 'integer', 'finding': 'varchar'}) }}
{%- for columns in weir.read_alike(contract.columns.values() | rejectattr('settings.from_path')) %}
{%- set data_type, spelling = columns[0].data_type, columns[0].spelling %}
{%- set family = weir.type_family(data_type) %}
{%- set setting = 'decimal' if family in ['integer', 'decimal', 'float'] else 'date_order' if family in ['date', 'timestamp'] and not spelling.date_format %}
{%- set other = opposites.get(spelling.get(setting)) if setting %}
{%- if other %}
{%- set other_spelling = dict(spelling, **{setting: other}) %}
union all
select _delivery_id, column_name || {{ weir.literal(' seems to be written with ' ~ setting ~ ' "' ~ other ~ '", and would be misread') }}
from (
    select
        _delivery_id, column_name,
        {{ weir.read_value('own_text', data_type, spelling) }} as own,
        {{ weir.read_value('other_text', data_type, other_spelling) }} as other
    from (
        select
            _delivery_id, column_name,
            {{ weir.clean_text('text', data_type, spelling) }} as own_text,
            {{ weir.clean_text('text', data_type, other_spelling) }} as other_text
        from (
            select
                raw._delivery_id, unread.column_name,
                case unread.column_name
                    {%- for column in columns %}
                    when {{ weir.literal(column.name) }} then {{ delivered[column.name] }}
                    {%- endfor %}
                end as text
            from {{ contract.raw }} as raw
            inner join (
                select distinct _delivery_id, column_name
                from (
                    select distinct _delivery_id, _errors from {{ contract.screened }}
                    where _errors is not null and _delivery_id not in {{ weir.published_deliveries() }}
                ) as verdicts
                cross join unnest(array[{% for column in columns %}{{ weir.literal(column.name) }}{{ ', ' if not loop.last }}{% endfor %}]) as names (column_name)
                where strpos(_errors, '{{ 'type' if setting == 'decimal' else 'format' }}:' || column_name) > 0
            ) as unread on raw._delivery_id = unread._delivery_id
            where raw._record_number <= 10000
        ) as delivered
    ) as cleaned
) as readings
group by _delivery_id, column_name
having bool_or(own is null and other is not null) and not bool_or(own is not null and other is null) and bool_or(own <> other)
{%- endif %}
{%- endfor %}
{% endmacro %}
