{% macro trimmed_cells(cells, columns) -%}
    select {% for column in columns %}nullif(trim({{ column.cell }}), '') as {{ column.cell }}, {% endfor %}_delivery_id, _record_number, _records, _malformed, _is_structured
    from ({{ cells }}) as delivered
{%- endmacro %}


{#-
    The trimmed cells of small files, and of the large ones that show a sign of other lines, so that a large clean file is not sorted.
    The last 500 lines are grouped in three ways: by how much they fill, and by the first and the last word of their label.
-#}
{% macro worth_a_look(delivered, columns) %}
{%- set cells = weir.trimmed_cells(delivered, columns) %}
{%- set words %}lower(concat_ws('|', ''{% for column in columns if column.is_label %}, {{ column.cell }}{% endfor %}, '')){% endset %}
{%- set ends -%}
    (select *, {{ weir.line_label(columns) }} as label, {{ weir.filled_cells(columns) }} as filled,
        _record_number = 1 or _record_number > _records - case when _is_structured then 2 else 20 end as is_at_end
    from ({{ cells }}) as cells where _records > 500 and (_record_number = 1 or _record_number > _records - 500)) as ends
{%- endset %}
select * from ({{ cells }}) as cells
where _delivery_id in (
    {{ weir.with_a_sign(delivered, columns) | trim }}
    union all
    select _delivery_id from ({{ cells }}) as cells
    where (_record_number = 1 or _records > 500 and _record_number > _records - 20)
        and (_records <= 500 or {{ weir.has_total_word(words) }} or {{ weir.fully_matches(columns[0].cell, weir.statistic_words().values() | join('|')) }})
    union all
    select _delivery_id
    from (
        select *, abs(figure) as size, sum(abs(figure)) over (partition by _delivery_id, position order by _record_number rows unbounded preceding) as running,
            sum(abs(figure)) over (partition by _delivery_id, position) as whole
        from {{ weir.line_figures(ends, columns) }}
    ) as summed
    cross join (values (0), (1), (2)) as ways (way)
    group by _delivery_id, position, way, case when way = 0 then cast(filled as varchar) when way = 1 then split_part(label, ' ', 1) else {{ weir.replace_all('label', '.* ', '') }} end
    having 3 * sum(case when is_at_end then size end) > max(whole)
        or count(*) < 4 and way = 0 and bool_or(is_at_end and _record_number not between 2 and _records - 3)
        -- A few lines carry much of the sum. If only their label marks them, they repeat what lies between them, at one or two levels.
        -- Where they are many, one outlier among them does not make that share.
        or count(*) < 200 and 3 * sum(size) > max(whole) + case when count(*) < 20 then 0 else 2 * max(size) end and (way = 0 and 350 * avg(size) > max(whole){% for first in ['min', 'max'] %}
            or round(cast(max(running{{ ' - size' if loop.last }}) - min(running{{ ' - size' if loop.last }}) as double) / nullif(cast(sum(size) - {{ first }}_by(size, _record_number) as double), 0), 1) in (1.5, 2, 3){% endfor %})
)
{% endmacro %}


{#-
    The large files with a sign on any line. This alone reads them whole, so it trims nothing and passes over codes.
    Lines with a gap, or with a word for a total, are a sign if their figures are well above those of most lines. A rare word is one too.
-#}
{% macro with_a_sign(delivered, columns) %}
{%- set figures = columns | selectattr('figure') | list %}
{%- set figures = figures[:1] + figures[1:][-2:] %}
{%- set labels -%}
    lower(concat_ws('|', ''{% for column in columns if column.is_label %}, case when {{ weir.value_function('is_code', column.cell) }} then '0' else {{ column.cell }} end{% endfor %}, ''))
{%- endset %}
select _delivery_id
from (
    select
        _delivery_id,
        bool_or(is_odd) or has_word and {{ 'count(*) < 20' if figures else 'true' }}
        {%- for column in figures %}
        or avg(size_{{ loop.index }}) > case when has_word then 1.8 else 10 end * max_by(avg(size_{{ loop.index }}), count(*)) over (partition by _delivery_id)
        {%- endfor %} as is_sign
    from (
        select
            _delivery_id,
            {%- for column in figures %}
            {{ weir.rough_size(column) }} as size_{{ loop.index }},
            {%- endfor %}
            case when _is_structured then 0 else {{ weir.filled_as_delivered(columns | selectattr('is_label')) }} end as filled,
            {{ weir.has_total_word(labels) }} as has_word,
            not _is_structured and (
                {{ weir.filled_as_delivered(columns[:6]) }} <= {{ columns[:6] | length // 2 }}
                {%- for column in columns[:2] %}
                or {{ weir.fully_matches(column.cell, weir.name_pattern(column) ~ '|\\s*[-=_*]{3,}\\s*') }}
                {%- endfor %}
            ) as is_odd
        from ({{ delivered }}) as delivered
        where _records > 500
    ) as lines
    group by _delivery_id, filled, has_word
) as kinds
where is_sign
{% endmacro %}


{% macro filled_as_delivered(columns) -%}
    (0{% for column in columns %} + case when {{ column.cell }} >= '!' then 1 when trim({{ column.cell }}) <> '' then 1 else 0 end{% endfor %})
{%- endmacro %}


{#- A figure's size, near enough in any spelling. -#}
{% macro rough_size(column) -%}
    {%- set has_comma = weir.full_spelling(column.spelling).decimal == ',' -%}
    {%- set whole = weir.replace_all(column.cell, (',[0-9]*' if has_comma else '[.,][0-9]{1,2}\\b') ~ '|[^0-9]', '') -%}
    {{ weir.first_of(([] if has_comma else ['abs(try_cast(%s as decimal(18, 2)))' % column.cell]) + ['try_cast(%s as decimal(18, 2))' % whole]) }}
{%- endmacro %}
