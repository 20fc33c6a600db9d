{#-
    From `noted` to `totalled`: the lines that are sums of others. Lines are of one `kind` if they lack the same labels, or
    else share a word of their label. One line may equal a sum by chance, so a kind is judged as a whole.
-#}
{% macro line_totals(columns) %}
{%- set carried = '_delivery_id, _record_number, claimed, declared, labels, is_sparse, is_thin, is_named, is_header, is_note, is_sure_note, is_closing, word, is_tally, stands_apart, has_words, most_labels, _is_structured, summary, opens_copy, stated_count' %}
figured as (
    select
        {{ carried }}, position, cell, figure, may_open_footer, is_near_end and is_heading as is_late_heading,
        is_named and stamp <> cell as has_name, -- A duration is no time of day, and so names nothing.
        case when is_sparse then label_shape else ' ' || coalesce(word, label_word) end as kind
    from {{ weir.line_figures('noted', columns, 'declared is null and not (is_header or is_note)') }}
),

summed as (
    select
        *,
        sum(coalesce(figure, 0)) over so_far as sum_through,
        count(nullif(figure, 0)) over so_far as count_through,
        sum(figure) over whole as sum_of_all,
        count(nullif(figure, 0)) over whole as count_of_all,
        max(abs(figure)) over whole as largest,
        sum(case when claimed = 'footer' then figure end) over whole as sum_of_footer,
        {{ weir.fully_matches('cell', '[0-9]+') }} and count(case when {{ weir.fully_matches('cell', '[0-9]+') }} then 1 end) over whole = 1 as is_only_integer,
        case summary{% for name in ['avg', 'min', 'max'] %} when '{{ name }}' then {{ name }}(case when summary is null and word is null then cast(figure as double) end) over whole{% endfor %} end as summarised,
        lag(figure) over in_order as previous,
        lead(figure) over in_order as upcoming
    from figured
    window whole as (partition by _delivery_id, position), in_order as (partition by _delivery_id, position order by _record_number),
        so_far as (partition by _delivery_id, position order by _record_number rows unbounded preceding)
),

-- A line's block runs up, or down, to the next of its kind. Totals of several levels bound each other's.
blocked as (
    select
        *,
        sum_through - figure as sum_above,
        sum_through - figure - coalesce(lag(sum_through) over of_kind, 0) as block_above,
        count_through - 1 - coalesce(lag(count_through) over of_kind, 0) as count_above,
        coalesce(lead(sum_through - coalesce(figure, 0)) over of_kind, sum_of_all) - sum_through as block_below,
        coalesce(lead(count_through - 1) over of_kind, count_of_all) - count_through as count_below,
        sum_through - figure - coalesce(lag(sum_through) over of_sparse, 0) as run_above,
        count_through - 1 - coalesce(lag(count_through) over of_sparse, 0) as count_of_run,
        -- A section opens with a line that has no figure, and a page with the figure that closed the last one.
        sum_through - figure - max_by(sum_through, case when figure is null or figure = upcoming then _record_number end)
            over (partition by _delivery_id, position order by _record_number rows between unbounded preceding and 1 preceding) as section_above,
        count_through = count_of_all as is_last,
        count_through in (1, count_of_all) and figure <> 0 as is_at_end
    from summed
    window of_kind as (partition by _delivery_id, position, kind order by _record_number),
        of_sparse as (partition by _delivery_id, position, is_sparse order by _record_number)
),

-- How many figures this one is the sum of.
matched as (
    select
        *,
        case
            when figure is null or figure = 0 or has_name and not has_words and word is null then null
            -- 1, 2, 3 and 10, 20, 30 prove nothing.
            when not is_sparse and word is null and count_through = 3 and 2 * figure = 3 * previous and figure = sum_above then 1
            when is_last and {{ weir.is_about('figure', 'sum_above') }} then count_through - 1
            when is_sparse and {{ weir.is_about('figure', 'run_above') }} then count_of_run
            when {{ weir.is_about('figure', 'block_above') }} then count_above
            when (is_sparse or word is not null or count_through = 1) and {{ weir.is_about('figure', 'block_below') }} then count_below
            -- Subtotals count every record again.
            when abs(figure) = largest and count_of_all > 4 and is_at_end and {{ weir.goes_into('figure', 'sum_of_all', '3, 4') }}
                then case when is_sparse then count_of_all - 1 else 1 end
        end as addends,
        count_of_all > 2 and is_at_end and {{ weir.is_about('figure', '(sum_of_all - figure)', 0.1) }} as is_near_all,
        is_last and not has_name and abs(figure) = largest and figure <> 0 as towers,
        count_of_all > 3 and is_at_end and abs(2 * figure - sum_of_all) < 0.00005 as is_sum_of_rest,
        count_through > 3 and ({{ weir.is_about('figure', 'summarised', 0.002) }} or cast(figure as double) in (round(summarised), round(summarised, 1), round(summarised, 2))) as summarises,
        {{ weir.fully_matches('cell', '.*[1-9](?:[.,: ]?[0-9])+[.,: ]?[1-9].*') }} as is_precise, -- Three significant digits.
        {{ weir.fully_matches('cell', '.*[1-9](?:[.,: ]?[0-9]){3,}[.,: ]?[1-9].*|(?:2[4-9]|[3-9][0-9]|[1-9][0-9]{2,}):.*') }} as is_very_precise -- Five, or more hours than a day has.
    from blocked
),

lines as (
    select
        {{ carried }}, kind,
        bool_or(may_open_footer or is_late_heading and sum_through <> 0 and {{ weir.goes_into('sum_through', 'sum_of_all', '2, 3') }}) as opens_footer,
        count(nullif(figure, 0)) > 0 as has_figures,
        -- Beside its sums, a line of totals may give means or rates.
        coalesce(count(addends) > 0 and (
            count(addends) = count(nullif(figure, 0))
            or bool_or(addends > 1 and is_precise)
            or 2 * count(addends) >= count(nullif(figure, 0)) and bool_or(addends > 3 or has_words or labels = 0)
        ), false) as adds_up,
        coalesce(max(addends), 0) as addends,
        coalesce(bool_or(addends > 1 and is_precise) or count(case when addends > 1 then 1 end) > 1, false) as is_telling,
        coalesce(bool_or(is_last and figure <> 0), false) as is_last,
        coalesce(bool_or(addends = count_of_all - 1), false) as sums_all,
        -- A last total is still one if it was rounded, or if some of its records did not arrive.
        coalesce(bool_or(towers and count_through > 2 and (count_through > 4 or is_precise or has_words or labels = 0 or figure >= 100)
            and (is_near_all or count_through > 5 and sum_above > 0 and figure > sum_above)), false) as is_near_sum,
        coalesce(bool_or(is_near_all), false) as is_near_all,
        coalesce(bool_or(is_near_all or count_above > 1 and {{ weir.is_about('figure', 'block_above', 0.1) }}
            or towers and 4 * abs(figure) > abs(sum_of_all) and count_of_all <> 2 and _record_number > 2), false) as is_rough,
        -- A sum that a spreadsheet never calculated has only its formula to show.
        coalesce(bool_or({{ weir.fully_matches('cell', '=[A-Z]+[(].*:.*') }} and count_through > 0 and (is_sparse or is_last)), false) as has_formula,
        coalesce(bool_or(addends > 1 and addends = count_through - 1), false) as sums_above,
        coalesce(bool_or(addends > 0 and is_precise), false) as is_precise,
        -- Too exact for chance, whatever the labels. Several columns of names speak for a record, so it takes more digits there.
        coalesce(bool_or(is_very_precise and (is_sum_of_rest or count_through > 3 and abs(figure - sum_above) < 0.00005))
            {%- if columns | selectattr('role', 'eq', 'text') | list | length < 2 %}
            or bool_or(is_precise and is_sum_of_rest) and 2 * count(case when is_sum_of_rest then 1 end) >= count(nullif(figure, 0))
            {%- endif %}, false) as is_exact_sum,
        coalesce(bool_or(is_precise and abs(figure - section_above) < 0.00005), false) as sums_section,
        coalesce(bool_or(is_precise) and bool_and(figure = previous), false) as repeats,
        coalesce(count(figure) = 1 and bool_or(is_last and not is_named and figure > 2 and figure = count_through - 1 and is_only_integer), false) as is_count,
        -- Max and Min are also names, so it takes two such lines, or a telling mean.
        max(case when summarises and summary = 'avg' and (is_precise or count_through > 5) then 2 when summarises then 1 else 0 end) as summary_proofs,
        -- A small table gives the records' sum again, and may have a total of its own.
        coalesce(bool_and(case when figure <> 0 then {{ weir.goes_into('sum_of_footer', 'sum_of_all', '1.5, 2') }} end), false) as restates
    from matched
    group by {{ carried }}, kind
),

kinds as (
    select
        *,
        count(case when has_figures then 1 end) over of_kind as alike,
        count(case when adds_up then 1 end) over of_kind as adding,
        count(case when adds_up and addends > 1 then 1 end) over of_kind as proofs,
        count(case when adds_up or is_rough then 1 end) over of_kind as hints,
        bool_or(is_closing and sums_above) over so_far as is_past_sum,
        is_exact_sum or sums_section and coalesce(bool_or(is_exact_sum or declared = 'total') over so_far, false) as is_proven,
        summary is not null and sum(summary_proofs) over (partition by _delivery_id) > 1 as is_summary,
        2 * labels <= most_labels + 1 as says_little
    from lines
    window of_kind as (partition by _delivery_id, kind), so_far as (partition by _delivery_id order by _record_number rows unbounded preceding)
),

totalled as (
    select
        *,
        has_formula or is_proven or repeats and lag(is_proven, 1, false) over (partition by _delivery_id order by _record_number) or has_figures and coalesce(case
            -- With a word for a total, less proof will do.
            when word is not null and (adds_up or not is_tally)
                and (is_near_all or 2 * hints > alike and (hints > 1 or addends > 1 or is_last or sums_all) and (adds_up or is_rough or not is_sparse)) then true
            when is_sparse then
                2 * adding > alike and (proofs > 1 or proofs = 1 and (says_little or is_telling))
                or adds_up and sums_all and (is_last or is_telling) and (addends > 3 or is_telling or alike = 1 and (addends > 1 or labels = 0 or has_words or is_precise))
                or is_near_sum and alike = 1 and says_little
            -- A line that lacks nothing needs more proof.
            else kind is not null and 4 * adding > 3 * alike and proofs > 1
                or adds_up and alike = 1 and (most_labels = 1 or kind = ' ')
                    and (sums_all and (is_telling or addends > 2 and is_last) or sums_above and is_telling and addends > 2)
        end, false) as is_total,
        has_formula or is_sparse and 2 * adding > alike and adds_up and (proofs > 1 or has_words or is_telling or addends > 3) as is_sure_total,
        -- Such as the tax and the gross sum below a net one, or a mean under the dates.
        has_figures and (is_count or is_past_sum and says_little or is_closing and has_words and 2 * labels <= most_labels) as is_closing_figure
    from kinds
)
{% endmacro %}


{#-
    Each of the `lines` once for each column that may be summed, and once for a duration in other text, with that `cell` and its
    `figure`. That is a decimal, so that sums do not depend on the order of adding.
-#}
{% macro line_figures(lines, columns, is_wanted='true') -%}
{%- set figures, readings = columns | selectattr('figure') | list, {} -%}
{%- for column in figures -%}
    {%- do readings.setdefault((weir.clean_text('cell', 'double', column.spelling), weir.read_value('cleaned', 'double', column.spelling)), []).append(loop.index) -%}
{%- endfor -%}
(
    select *, try_cast(case
        when {{ weir.is_duration('cell') }} then {{ weir.seconds('cell') }}
        when not {{ weir.fully_matches('cell', '[^0-9]{0,5}[0-9][^\\pL/:]*.{0,5}') }} then null
        {%- for (_, value), positions in readings.items() %} when position in ({{ positions | join(', ') }}) then {{ value }}{% endfor %}
    end as decimal(26, 8)) as figure
    from (
        select *, case when position = 0 then cell{% for (text, _), positions in readings.items() %} when position in ({{ positions | join(', ') }}) then {{ text }}{% endfor %} end as cleaned
        from (
            select *, case when not ({{ is_wanted }}) then cast(null as varchar){% for column in figures %} when position = {{ loop.index }} then {{ column.cell }}{% endfor %}
                {%- for column in columns | reverse if column.role == 'text' and not column.figure %} when {{ weir.is_duration(column.cell) }} then {{ column.cell }}{% endfor %} end as cell
            from {{ lines }} cross join (values (0){% for column in figures %}, ({{ loop.index }}){% endfor %}) as positions (position)
        ) as listed
    ) as texts
) as figures
{%- endmacro %}


{% macro is_duration(text) %}{{ weir.fully_matches(text, '[0-9]{1,6}(?::[0-5][0-9]){1,2}') }}{% endmacro %}


{#- Any other text is read as a number. -#}
{% macro seconds(text) -%}
    coalesce(try_cast({{ text }} as double), 0{% for unit in [3600, 60, 1] %} + {{ unit }} * try_cast(split_part({{ text }} || ':0', ':', {{ loop.index }}) as double){% endfor %})
{%- endmacro %}


{% macro goes_into(part, whole, times) %}round(cast({{ whole }} as double) / nullif(cast({{ part }} as double), 0), 4) in ({{ times }}){% endmacro %}


{% macro is_about(figure, sum, share=0.00001) %}abs(cast({{ figure }} - {{ sum }} as double)) <= {{ '%f' % share }} * abs(cast({{ figure }} as double)){% endmacro %}


{#-
    (_delivery_id, finding) for each file with a declared total that is not the sum of the records between it and another
    total or an end of the file. `lines` has `_delivery_id`, `_record_number`, `_is_total` and the `_figure` of one column.
-#}
{% macro wrong_totals(lines, name) %}
with running as (
    select
        _delivery_id, _record_number, _is_total, _figure,
        sum(case when _is_total then 0 else coalesce(_figure, 0) end) over (partition by _delivery_id order by _record_number rows unbounded preceding) as _above,
        sum(case when _is_total then 0 else coalesce(_figure, 0) end) over (partition by _delivery_id) as _all
    from ({{ lines }}) as lines
),

-- Each total marks a place in the running sum, and names the two places at which its block could end.
places as (
    select _delivery_id, _record_number, _all, side, round(_above + side * coalesce(_figure, 0), 4) as place
    from running cross join (values (-1), (0), (1)) as sides (side)
    where _is_total
),

wrong as (
    select _delivery_id, _record_number
    from (select *, place in (0, round(_all, 4)) or bool_or(side = 0) over (partition by _delivery_id, place) as is_found from places) as found
    where side <> 0 group by _delivery_id, _record_number having not bool_or(is_found)
)

select _delivery_id, {{ weir.literal('the total of ' ~ name ~ ' in record ') }} || cast(min(_record_number) as varchar) || ' is not the sum of its records' as finding
from wrong
group by _delivery_id
{% endmacro %}


{#- (delivery_id, finding) for each delivery whose declared totals do not add up, or that another line holds. -#}
{% macro total_findings(contract) %}
select _delivery_id as delivery_id, min(finding) as finding
from (
    select _delivery_id, _finding as finding from {{ contract.screened }} where _finding is not null
    {%- for name in weir.as_list(((contract.settings.not_records or {}).totals or {}).of) %}
    {#- A duration is read as delivered, since 37:30 is no time. #}
    {%- set is_text = weir.type_family(contract.columns[name].data_type) in ['time', 'text'] %}
    {%- set lines -%}
        select _delivery_id, _record_number, {{ weir.is_skipped('screened._errors') }} as _is_total,
            try_cast({{ weir.seconds('trim(%s)' % weir.delivered_text(contract)[name]) if is_text else weir.identifier(name) }} as decimal(30, 8)) as _figure
        from {{ contract.screened }} as screened {{ 'inner join %s as raw using (_delivery_id, _record_number)' % contract.raw if is_text }}
        where screened._errors = 'skipped:total' or not {{ weir.is_skipped('screened._errors') }}
    {%- endset %}
    union all select * from ({{ weir.wrong_totals(lines, name) }}) as wrong
    {%- endfor %}
) as findings
group by _delivery_id
{% endmacro %}
