{#-
    The lines of delimited files and sheets that are not records: `_delivery_id`, `_record_number` and
      declared   the kind (total, header, note or footer) under which `not_records` covers the line, or else
      suspected  the kind that its shape and the arithmetic point to, with `is_sure` if little else would explain them.
    `source` is a query of `_delivery_id`, `_record_number`, `_records`, `_malformed` and each column's `cell`.
    Each step reads only the one before, as Trino works a CTE out again at each use.
-#}
{% macro odd_lines(source, columns, not_records) %}
with cells as (
    {{ source | trim }}
),

{{ weir.line_shapes(columns, not_records) | trim }},

{{ weir.line_notes() | trim }},

{{ weir.line_totals(columns) | trim }},

placed as (
    select
        *,
        case when claimed = 'footer' and restates then claimed else declared end as skipped_as,
        count(case when is_any_total then 1 end) over file as totals,
        max(case when is_any_total then _record_number end) over file as last_total,
        lag(is_any_total, 1, true) over in_order as follows_total,
        count(case when has_figures then 1 end) over in_order as figures_so_far,
        count(case when has_figures then 1 end) over file as figures
    from (select *, is_total or coalesce(declared = 'total', false) as is_any_total from totalled) as totalled
    window file as (partition by _delivery_id), in_order as (partition by _delivery_id order by _record_number)
),

classified as (
    select
        *,
        case
            when skipped_as is not null then null
            when claimed is not null then claimed
            when is_header then 'header'
            when is_total then 'total'
            when _record_number >= min(case when opens_footer or is_closing_figure and not is_total then _record_number end) over file then 'footer'
            -- The few figures below a file's only total, or its grand total, are such as a mean or a tax.
            when has_figures and not is_named and _record_number > last_total
                and bool_or(_record_number = last_total and (totals = 1 or follows_total) and figures_so_far > 1 and figures - figures_so_far <= 3) over file then 'footer'
            when is_note then 'note'
            -- The headings of sections.
            when is_thin and follows_total and _record_number < last_total and totals > 1 then 'note'
            -- Above subtotals stand totals of a higher level, which say less still.
            when has_figures and labels < max(case when is_total and is_sparse then labels end) over file then 'total'
            -- A record as far as anyone can tell, which only `weir add` mentions.
            when adds_up and sums_all and is_last and addends > 1 then 'coincidence'
        end as suspected,
        bool_or(opens_footer and is_sure_note) over file as has_sure_footer,
        bool_or(is_total and is_sure_total) over file as has_sure_totals
    from placed
    window file as (partition by _delivery_id)
)

select
    _delivery_id, _record_number, skipped_as as declared, suspected, is_note,
    case suspected when 'total' then has_sure_totals when 'footer' then has_sure_footer else is_header or is_sure_note end as is_sure
from classified
where claimed is not null or suspected || 's' in ('{{ not_records.get('look_for', ['totals', 'headers', 'notes', 'footers']) | join("', '") }}')
{% endmacro %}


{#- Programs write these, and put nothing but records in them. -#}
{% macro structured_formats() %}{{ return(['json', 'jsonl', 'parquet', 'orc', 'avro', 'xml', 'protobuf']) }}{% endmacro %}


{#- The same for a feed's pending deliveries. -#}
{% macro odd_lines_of(contract, delivered) %}
    {%- set columns, not_records = weir.line_columns(contract.columns.values(), contract.key), contract.settings.not_records or {} -%}
    {%- set structured = (weir.structured_formats() + ['ndjson', 'geojson', 'pq', 'pb', 'binpb']) | join('|') -%}
    {%- set cells -%}
        select
            {%- for column in columns %}
            nullif(trim({{ delivered[column.name] }}), '') as {{ column.cell }},
            {%- endfor %}
            raw._delivery_id, raw._record_number, deliveries.records as _records, raw._malformed
        from {{ contract.raw }} as raw
        inner join raw._deliveries as deliveries on raw._delivery_id = deliveries.delivery_id
        where {{ weir.is_pending('raw._delivery_id') }}
            {%- if not contract.settings.format %}
            and not {{ weir.fully_matches('lower(deliveries.path)', '.*[.](?:' ~ structured ~ ')(?:[.]gz)?') }}
            {%- endif %}
    {%- endset -%}
    {%- if not columns or modules.re.fullmatch(structured, contract.settings.format or '') -%}
        {{ weir.no_rows({'_delivery_id': 'integer', '_record_number': 'bigint', 'declared': 'varchar', 'suspected': 'varchar'}) }}
    {%- else -%}
        {{ weir.odd_lines(cells if not_records.keys() | reject('eq', 'look_for') | list else weir.worth_a_look(cells, columns), columns, not_records) }}
    {%- endif -%}
{% endmacro %}


{#-
    The cells of small files, and of the large ones that show a sign of other lines: a line anywhere that is mostly empty
    or repeats a name, or among the last lines, a few that stand apart or carry much of their sum. So a large clean file is not sorted.
-#}
{% macro worth_a_look(cells, columns) %}
{%- set figures = columns | selectattr('figure') | list %}
select * from ({{ cells }}) as cells
where _delivery_id in (
    select _delivery_id from ({{ cells }}) as cells
    where _record_number = 1 and _records <= 500 or _records > 500 and (
        {{ weir.filled_cells(columns[:6]) }} <= {{ columns[:6] | length // 2 }}
        {%- for column in columns[:2] %}
        or {{ weir.fully_matches(column.cell, weir.name_pattern(column) ~ '|[-=_*]{3,}') }}
        {%- endfor %}
    )
    {%- if figures %}
    union all
    select _delivery_id
    from (
        select
            *,
            _record_number = 1 or _record_number > _records - 20 as is_at_end,
            count(*) over (partition by _delivery_id, position, filled) as alike,
            avg(size) over (partition by _delivery_id, position, filled) as mean_of_alike
        from (
            select _delivery_id, _record_number, _records, position, {{ weir.filled_cells(columns) }} as filled, abs({{ weir.line_figure(figures) | indent(12) }}) as size
            from (
                select *, {{ weir.figure_cell(figures) }} as cell from ({{ cells }}) as cells cross join {{ weir.positions(figures) }}
                where _records > 500 and (_record_number = 1 or _record_number > _records - 500)
            ) as ends
        ) as sized
    ) as ends
    group by _delivery_id, position
    having 3 * sum(case when is_at_end then size end) > sum(size)
        or bool_or(is_at_end and alike < 4)
        or 3 * sum(case when alike < 200 then size end) > sum(size) and max(mean_of_alike) > 2 * min(mean_of_alike)
    {%- endif %}
)
{% endmacro %}


{#-
    What each of the first 60 columns can tell of a line. An `id` or a `moment` names a record, a `number` may be summed,
    and so may `text` in a feed that has no numbers. A path or a sheet gives its name to every line, and so tells nothing.
-#}
{% macro line_columns(columns, key) %}
    {% set described = [] %}
    {% for column in columns if not column.settings.from_path and (column.name != 'sheet' or columns | length == 1) %}
        {% set family = weir.type_family(column.data_type) %}
        {% set is_id = column.name in key or modules.re.search('(^|_)(id|key|no|nr|code)$', column.name | lower) %}
        {% set role = 'moment' if family in ['date', 'time', 'timestamp'] else 'id' if is_id else 'text' if family in ['text', 'boolean'] else 'number' %}
        {% do described.append(dict(column, role=role, cell='_cell_' ~ loop.index, is_typed=family not in ['text', 'boolean'])) %}
    {% endfor %}
    {% set described = described[:60] %}
    {% set summed = 'number' if described | selectattr('role', 'eq', 'number') | list else 'text' %}
    {% for column in described %}
        {% do column.update(figure=column.role == summed, is_label=column.role != 'number' or loop.first) %}
    {% endfor %}
    {{ return(described) }}
{% endmacro %}


{#- SQL for whether a screened line is one that `not_records` covers. -#}
{% macro is_skipped(errors='_errors') %}coalesce({{ errors }} like 'skipped:%', false){% endmacro %}


{% macro line_rule() %}
    {% set reason = 'looks like a total, a header or a note (describe it in not_records, or narrow its look_for if this is a record)' %}
    {{ return(dict(weir.rule('not_a_record', none, none, reason, 'validity'), id='not_a_record:')) }}
{% endmacro %}
