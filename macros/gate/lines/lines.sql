{#-
    The lines of delimited files and sheets that are not records: `_delivery_id`, `_record_number` and
      declared   the kind (total, header, note or footer) under which `not_records` covers the line, or else
      suspected  the kind that its shape and the arithmetic point to, with `is_sure` if little else would explain them.
      finding    why the line holds its file, if it does.
    `source` is a query of `_delivery_id`, `_record_number`, `_records`, `_malformed`, `_is_structured` and each column's `cell`.
    Each step reads only the one before, as Trino works a CTE out again at each use.
-#}
{% macro odd_lines(source, columns, not_records) %}
with cells as ({{ source | trim }}),

{{ weir.line_shapes(columns, not_records) | trim }},

{{ weir.line_notes() | trim }},

{{ weir.line_totals(columns) | trim }},

placed as (
    select
        *,
        case
            when claimed = 'footer' and restates then claimed
            -- Where no column checks a total, it has to look like one.
            when claimed = 'total' and {{ (not (not_records.totals or {}).of) | lower }} and (stands_apart or is_total and (adds_up or is_near_sum or is_rough or has_formula)) then claimed
            else declared
        end as skipped_as,
        count(case when is_any_total then 1 end) over file as totals,
        max(case when is_any_total then _record_number end) over file as last_total,
        lag(is_any_total, 1, true) over in_order as follows_total,
        count(case when has_figures then 1 end) over in_order as figures_so_far,
        bool_and(_record_number = 1 or is_note or declared is not null) over in_order as is_on_top,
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
            -- Programs write no headers or notes among their records, and often leave fields out.
            when _is_structured and not (is_tally or stands_apart or is_total and (word is not null or is_proven or is_sure_total or is_last and says_little)) then null
            when is_header then 'header'
            when is_total then 'total'
            when not _is_structured and _record_number >= min(case when opens_footer or is_closing_figure and not is_total then _record_number end) over file then 'footer'
            -- The few figures below a file's only total, or its grand total, are such as a mean or a tax.
            when has_figures and not is_named and _record_number > last_total
                and bool_or(_record_number = last_total and (totals = 1 or follows_total) and figures_so_far > 1 and figures - figures_so_far <= 3) over file then 'footer'
            when is_note or is_tally or is_summary then 'note'
            when stands_apart then 'total'
            -- The headings of sections.
            when is_thin and follows_total and _record_number < last_total and totals > 1 then 'note'
            -- Above subtotals stand totals of a higher level, which say less still.
            when has_figures and labels < max(case when is_total and is_sparse then labels end) over file then 'total'
            -- A record as far as anyone can tell, which only `weir add` mentions.
            when adds_up and sums_all and is_last and addends > 1 then 'coincidence'
        end as suspected,
        count(case when skipped_as is null and not (is_note or is_header) then 1 end) over file as fewest_records,
        count(case when skipped_as is null then 1 end) over file as most_records,
        bool_or(opens_footer and is_sure_note) over file as has_sure_footer,
        bool_or(is_total and is_sure_total) over file as has_sure_totals
    from placed
    window file as (partition by _delivery_id)
)

select
    _delivery_id, _record_number, skipped_as as declared, suspected, is_note,
    case
        when opens_copy then 'record ' || cast(_record_number as varchar) || ' is the header again, and the records below it repeat earlier ones'
        when skipped_as is not null and stated_count not between fewest_records and most_records
            then 'the count in record ' || cast(_record_number as varchar) || ' is not the number of records, ' || cast(most_records as varchar)
        when {{ (weir.as_list(not_records.notes) | length > 0) | lower }} and suspected = 'note' and is_on_top
            then 'record ' || cast(_record_number as varchar) || ' is a note below the header that not_records does not describe, so the units may have changed'
    end as finding,
    case suspected when 'total' then has_sure_totals when 'footer' then has_sure_footer else is_header or is_sure_note end as is_sure
from classified
where claimed is not null or suspected || 's' in ('{{ not_records.get('look_for', ['totals', 'headers', 'notes', 'footers']) | join("', '") }}')
{% endmacro %}


{#- The extensions of the formats that only programs write. Each format's name is among them. -#}
{% macro structured_formats() %}{{ return('json|geojson|jsonl|ndjson|parquet|pq|orc|avro|xml|protobuf|pb|binpb') }}{% endmacro %}


{#- The same for a feed's pending deliveries. -#}
{% macro odd_lines_of(contract, delivered) %}
    {%- set columns, not_records = weir.line_columns(contract.columns.values(), contract.settings), contract.settings.not_records or {} -%}
    {%- set name = weir.literal('.' ~ contract.settings.format) if contract.settings.format else 'lower(deliveries.path)' -%}
    {%- set cells -%}
        select {% for column in columns %}{{ delivered[column.name] }} as {{ column.cell }}, {% endfor %}
            raw._delivery_id, raw._record_number, deliveries.records as _records, raw._malformed, deliveries._is_structured
        from {{ contract.raw }} as raw
        inner join (select *, {{ weir.fully_matches(name, '.*[.](?:' ~ weir.structured_formats() ~ ')(?:[.]gz)?') }} as _is_structured from raw._deliveries as deliveries) as deliveries
            on raw._delivery_id = deliveries.delivery_id
        where {{ weir.is_pending('raw._delivery_id') }}
    {%- endset -%}
    {#- Events and pulled rows are all records. Any sum among them would be an accident of their batch. -#}
    {%- set is_batch = contract.settings.extract == 'events' or contract.pulls_rows -%}
    {%- if not columns or not_records == {'look_for': []} or is_batch and not not_records -%}
        {{ weir.no_rows({'_delivery_id': 'integer', '_record_number': 'bigint', 'declared': 'varchar', 'suspected': 'varchar', 'finding': 'varchar'}) }}
    {%- else -%}
        {{ weir.odd_lines(weir.trimmed_cells(cells, columns) if not_records.keys() | reject('eq', 'look_for') | list else weir.worth_a_look(cells, columns), columns, not_records) }}
    {%- endif -%}
{% endmacro %}


{#-
    What each column can tell of a line. An `id` or a `moment` names a record. A `number` or a time may be summed, and so
    may `text` in a feed that has no numbers. A path or a sheet gives its name to every line, and so tells nothing.
    Of over 60 columns, the first 20 and the last 10 of each role stand for the rest, with those that describe a total.
-#}
{% macro line_columns(columns, settings) %}
    {% set described, kept, totals = [], [], (settings.not_records or {}).totals or {} %}
    {% for column in columns if not column.settings.from_path and not (column.name == 'sheet' and settings.sheet and columns | length > 1) %}
        {% set family = weir.type_family(column.data_type) %}
        {% set is_id = column.name in weir.as_list(settings.key) or modules.re.search('(^|_)(id|key|no|nr|code)$', column.name | lower) %}
        {% set role = 'moment' if family in ['date', 'time', 'timestamp'] else 'id' if is_id else 'text' if family in ['text', 'boolean'] else 'number' %}
        {% do described.append(dict(column, role=role, cell='_cell_' ~ loop.index, is_typed=family not in ['text', 'boolean'], figure=family == 'time', is_label=role != 'number' or loop.first)) %}
    {% endfor %}
    {% set summed = 'number' if described | selectattr('role', 'eq', 'number') | list else 'text' %}
    {% set names = weir.as_list(totals.without) + weir.as_list(totals.of)[:1] %}
    {% for _, alike in described | groupby('role') %}{% do names.extend((alike[:20] + alike[-10:]) | map(attribute='name')) %}{% endfor %}
    {% for column in described if described | length <= 60 or column.name in names %}
        {% do kept.append(dict(column, figure=column.figure or column.role == summed)) %}
    {% endfor %}
    {{ return(kept) }}
{% endmacro %}


{#- SQL for whether a screened line is one that `not_records` covers. -#}
{% macro is_skipped(errors='_errors') %}coalesce({{ errors }} like 'skipped:%', false){% endmacro %}


{% macro line_rule() %}
    {% set reason = 'looks like a total, a header or a note (describe it in not_records, or narrow its look_for if this is a record)' %}
    {{ return(dict(weir.rule('not_a_record', none, none, reason, 'validity'), id='not_a_record:')) }}
{% endmacro %}
