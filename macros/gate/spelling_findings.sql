{#-
    (delivery_id, finding) for each new file that seems to have the other date order or decimal mark than its contract: some
    values fit only that one, none fits only the contract's, and the rest would pass as something else.
    Only the first 10,000 records are looked at, of files with a value that was not read.
-#}
{% macro spelling_findings(contract) %}
{%- set delivered, opposites = weir.delivered_text(contract), {'dmy': 'mdy', 'mdy': 'dmy', '.': ',', ',': '.'} %}
{{ weir.no_rows({'delivery_id': 'integer', 'finding': 'varchar'}) }}
{%- for column in contract.columns.values() if not column.settings.from_path %}
{%- set family = weir.type_family(column.data_type) %}
{%- set setting = 'decimal' if family in ['integer', 'decimal', 'float'] else 'date_order' if family in ['date', 'timestamp'] and not column.spelling.date_format %}
{%- set other = opposites.get(column.spelling.get(setting)) if setting %}
{%- if other %}
union all
select _delivery_id, {{ weir.literal(column.name ~ " seems to be written with " ~ setting ~ ' "' ~ other ~ '", and would be misread') }}
from (
    select
        raw._delivery_id
        {%- for name, spelling in [('own', column.spelling), ('other', dict(column.spelling, **{setting: other}))] %},
        {{ weir.read_value('(' ~ weir.clean_text(delivered[column.name], column.data_type, spelling) ~ ')', column.data_type, spelling) }} as {{ name }}
        {%- endfor %}
    from {{ contract.raw }} as raw
    where raw._delivery_id in (
        select _delivery_id from {{ contract.screened }}
        where _errors like {{ weir.literal('%' ~ ('type:' if setting == 'decimal' else 'format:') ~ column.name ~ '%') }}
            and _delivery_id not in {{ weir.published_deliveries() }}
    ) and raw._record_number <= 10000
) as readings
group by _delivery_id
having bool_or(own is null and other is not null) and not bool_or(own is not null and other is null) and bool_or(own <> other)
{%- endif %}
{%- endfor %}
{% endmacro %}
