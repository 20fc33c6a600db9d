{#-
    (delivery_id, finding) for each workbook with a sheet that adds up others: all of them, or two or more next to it.
    A sheet with fewer rows than those must have their sum in one column, and any other sheet in every column.
-#}
{% macro sheet_findings(contract) %}
{%- set sheet = weir.delivered_text(dict(contract, columns={'sheet': {'name': 'sheet', 'headers': ['sheet'], 'settings': {}}})).sheet %}
{%- set chosen = ([contract.settings] + contract.settings.get('for_files', [])) | map(attribute='sheet') | select | list %}
{%- set numbers = [] %}
{%- for column in contract.columns.values() if weir.type_family(column.data_type) in ['integer', 'decimal', 'float'] and not column.settings.from_path %}
    {%- do numbers.append(column.sql) %}
{%- endfor %}
{%- if not (chosen and numbers and 'raw.' in sheet) %}
{{ weir.no_rows({'delivery_id': 'integer', 'finding': 'varchar'}) }}
{%- else %}
{%- set sheets -%}
    select
        screened._delivery_id, {{ sheet }} as sheet, min(screened._record_number) as place, count(*) as row_count
        {%- for number in numbers %},
        coalesce(sum(cast(screened.{{ number }} as double)), 0) as sum_{{ loop.index }}
        {%- endfor %}
    from {{ contract.screened }} as screened
    inner join {{ contract.raw }} as raw on screened._delivery_id = raw._delivery_id and screened._record_number = raw._record_number
    where screened._errors is null and screened._delivery_id not in {{ weir.published_deliveries() }}
    group by 1, 2
{%- endset %}
{%- set in_one, in_all = [], [] %}
{%- for number in numbers %}
    {%- do in_all.append('abs(own_{0} - sum_{0}) <= 1e-9 * abs(own_{0})'.format(loop.index)) %}
    {%- do in_one.append('own_%d <> 0 and %s' % (loop.index, in_all[-1])) %}
{%- endfor %}
select
    _delivery_id as delivery_id,
    'the sheet ' || sheet || ' adds up to the same as other sheets, which would count twice. List "!' || sheet
        || '" in sheet, or accept the file if these are rows of their own' as finding
from (
    select
        own._delivery_id, own.sheet, own.row_count as own_rows, reach,
        count(*) over run as sheets, sum(other.row_count) over run as row_count
        {%- for number in numbers %},
        own.sum_{{ loop.index }} as own_{{ loop.index }}, sum(other.sum_{{ loop.index }}) over run as sum_{{ loop.index }}
        {%- endfor %}
    from ({{ sheets }}) as own
    inner join ({{ sheets }}) as other on own._delivery_id = other._delivery_id and own.place <> other.place
    cross join (values ('all'), ('near')) as reaches (reach)
    window run as (
        partition by own._delivery_id, own.place, reach, reach = 'near' and other.place < own.place
        order by case when reach = 'near' then abs(other.place - own.place) end
    )
) as runs
where (reach = 'all' or sheets > 1) and row_count > 1
    and ({{ in_one | join(' or ') }})
    and (own_rows < row_count or {{ in_all | join(' and ') }})
{%- endif %}
{% endmacro %}
