{#- From `cells` to `shaped`: what each line fills, how that compares with its file, and whether the contract covers it. -#}
{% macro line_shapes(columns, not_records) %}
{%- set cells, labels, totals = columns | map(attribute='cell') | list, columns | selectattr('is_label') | list, not_records.totals or {} %}
{%- set notes = weir.as_list(not_records.notes) + weir.as_list(not_records.counts) %}
{%- set lacking = columns | selectattr('name', 'in', weir.as_list(totals.without)) | list %}
{%- set sums = columns | selectattr('name', 'in', weir.as_list(totals.of)) | list or columns %}
described as (
    select
        *,
        {{ weir.filled_cells(columns) }} as filled,
        -- Words where a number or a date belongs are no label, and a code with no digit is half of one.
        0{% for column in labels %} + case when {{ weir.has_value(column) }} then 1 else 0 end
            {%- if column.role == 'id' and not column.is_typed %} + case when {{ weir.has_digit(column.cell) }} then 1 else 0 end{% endif %}
        {%- endfor %} as labels,
        ''{% for column in labels %} || case when {{ weir.has_value(column) }} then 'x' else '-' end{% endfor %} as label_shape,
        ''{% for column in columns %} || case when {{ weir.has_value(column) }} then 'x' else '-' end{% endfor %} as shape,
        ''{% for column in columns if column.role in ['id', 'moment'] %} || case when {{ weir.is_value(column.cell) }} then {{ column.cell }} else '' end{% endfor %} as stamp,
        {% for column in columns if column.role == 'number' %}coalesce({{ weir.is_figure(column.cell) }}, false) or {% endfor %}false as has_numbers,
        {% for column in columns if column.is_typed -%}
        coalesce(not {{ weir.is_figure(column.cell) if column.role == 'number' else weir.has_digit(column.cell) }} and {{ weir.clean_text(column.cell, 'bigint', column.spelling) }} is not null, false) or
        {% endfor %}false as has_words,
        0{% for column in columns %} + case when {{ weir.fully_matches(column.cell, weir.name_pattern(column)) }} then 1 else 0 end{% endfor %} as names,
        {{ weir.line_label(columns) }} as label,
        lower(concat_ws('|', '', _malformed, {{ cells | join(', ') }}, '')) as joined,
        coalesce(trim({{ weir.replace_all('_malformed', '(?s)^["\\s]*([^,;|\\t]*).*', '$1') }}), {{ cells | join(', ') }}, '') as opening,
        {% for cell in cells %}coalesce({{ weir.fully_matches(cell, '[-=_*~+. ]{3,}') }}, true) and {% endfor %}_malformed is null as is_rule
    from cells
),

patterned as (
    select
        *,
        (has_numbers or stamp <> '') and not has_words and _malformed is null and filled >= {{ [2, columns | length] | min }} as has_values,
        {{ weir.line_is_like(cells, notes) }} as is_like_note,
        {{ weir.line_is_like(cells, not_records.counts, spelled_out=true) }} as is_like_count,
        {{ weir.line_is_like(cells, not_records.footers) }} as is_like_footer,
        {{ weir.line_is_like(cells, notes + weir.as_list(not_records.footers) + weir.as_list(totals.like), spelled_out=true) }} as is_spelled_out,
        {{ weir.line_is_like(cells, totals.like) }} as is_like_total,
        names > 1 and 2 * names > filled or names = {{ columns | length }} as is_header,
        case when {{ weir.has_total_word('joined') }} then {{ weir.replace_all('joined', '(?s)^.*?' ~ weir.total_words() ~ '.*', '$1$2$3') }} end as word,
        case{% for name, words in weir.statistic_words().items() %} when {{ weir.fully_matches('opening', words) }} then '{{ name }}'{% endfor %} end as statistic,
        case when opening like '(%' then {{ weir.fully_matches(weir.line_text(cells), '[(][0-9]+ [^()]*[a-z][^()]*[)]') }} else false end as is_bracketed_count
    from described
),

-- A record may open with the words of a note.
covered as (
    select
        *,
        length(opening) - length(replace(opening, ' ', '')) as spaces,
        {{ weir.fully_matches('opening', weir.name_pattern({'headers': columns | sum(attribute='headers', start=[])})) }} as opens_with_name,
        {{ weir.is_value('opening') }} as opens_with_value,
        stamp = '' and not has_numbers and not is_header as is_prose,
        {{ weir.replace_all('label', '.* ', '') }} as last_word,
        case
            when {{ (not_records.headers is true) | lower }} and is_header then 'header'
            when is_like_note and (is_spelled_out or not has_values or strpos(shape, '-') > 0) then 'note'
            {%- if not_records.footers %}
            when _record_number >= max(case when _record_number > _records - 50 and is_like_footer and (is_spelled_out or not has_values) then _record_number end)
                over (partition by _delivery_id) then 'footer'
            {%- endif %}
            when is_like_total then 'total'
            {%- if lacking and lacking | length == weir.as_list(totals.without) | unique | list | length %}
            when _malformed is null{% for column in lacking %} and not {{ weir.has_value(column) }}{% endfor %}
                and ({% for column in sums %}{{ weir.has_digit(column.cell) }} or {% endfor %}false) then 'total'
            {%- endif %}
        end as claimed
    from patterned
),

shaped as (
    select
        *,
        -- The contract's claim is not enough for a line that may well be a record. A total has to be checked, and a zero checks nothing.
        case when case claimed
            when 'note' then is_spelled_out or not has_values
            when 'footer' then is_spelled_out or not has_values or strpos(shape, '-') > 0 and not bool_or(claimed is null) over of_shape
            when 'total' then {{ 'is_like_total and (is_spelled_out or word is not null)' if totals.of else 'false' }}{% for column in sums if totals.of %} or {{ weir.fully_matches(column.cell, '(?s).*[1-9].*') }}{% endfor %}
            else true
        end then claimed end as declared,
        max(case when not (is_header or is_rule or has_words) then filled end) over file as widest,
        max(case when not (is_header or is_rule or has_words) then labels end) over file as most_labels,
        -- A subtotal may repeat the date or code of its group. One of its own makes a line a record.
        stamp <> '' and stamp is distinct from lag(stamp) over in_order and stamp is distinct from lead(stamp) over in_order as is_named,
        case when count(*) over (partition by _delivery_id, last_word, has_numbers) > 1 then last_word else split_part(label, ' ', 1) end as label_word,
        -- A last line that leaves the records' columns empty, as {"total": 30} does.
        _record_number = _records and _records > 2 and strpos(shape, 'x') > max(case when _record_number < _records then length({{ weir.replace_all('shape', '-+$', '') }}) end) over file as is_alien,
        case when word is not null or is_like_count then {{ weir.replace_all('joined', '[^0-9]', '') }} end as digits,
        coalesce(max(case when is_header then _record_number end) over in_order, 0) as header_at,
        bool_and(word is not null) over of_shape as is_worded_shape,
        min(_record_number) over of_shape as shape_since
    from covered
    window file as (partition by _delivery_id), of_shape as (partition by _delivery_id, shape), in_order as (partition by _delivery_id order by _record_number)
)
{% endmacro %}


{#- SQL for a line's last label, less its first. In `North, North total`, it is `total`. -#}
{% macro line_label(columns) -%}
    {%- set texts = columns | selectattr('role', 'in', ['text', 'id']) | rejectattr('is_typed') | map(attribute='cell') | list -%}
    trim({{ "replace(%s, coalesce(%s, ''), '')" % (texts[-1], texts[0]) if texts[1:] else weir.first_of(texts) }})
{%- endmacro %}


{#- A regular expression for lower-case `|cells|` with a word for a total or a count, which is never evidence alone. `Air Lines` has none. -#}
{% macro total_words() -%}
    {%- set sums = '(?:sub|grand)?tota(?:l|ls|les?|li|lt|al|ux)|(?:zwischen|gesamt|del)?sum(?:s|m?[ae])?|somm?[ae]|(?:ins)?gesamt|razem|celkem|yhteensä|összesen|toplam|итого|всего|count|anzahl|aa?ntal' -%}
    (?:[^a-zà-ÿ]({{ sums }})[^a-zà-ÿ]|(?:[|0-9(]|of) ?(rows|records|lines|zeilen|lignes|filas|registros)[^a-z]|([合小总総總][计計]|합계|소계|件数))
{%- endmacro %}


{% macro has_total_word(cells) %}coalesce(regexp_extract({{ cells }}, {{ weir.literal(weir.total_words()) }}) <> '', false){% endmacro %}


{% macro statistic_words() %}
    {{ return({'avg': '(?i:mean|average|avg|mittelwert|durchschnitt|moyenne|promedio)[.:]?', 'min': '(?i:min|minimum)[.:]?', 'max': '(?i:max|maximum)[.:]?', 'other': '(?i:median|range|sd|std|st(?:d|andard)?[. ]*dev(?:iation)?)[.:]?'}) }}
{% endmacro %}


{% macro filled_cells(columns) %}(0{% for column in columns %} + case when {{ column.cell }} is null then 0 else 1 end{% endfor %}){% endmacro %}


{#- The accounting zero `$ -` stands for one. -#}
{% macro has_digit(cell) %}{{ weir.fully_matches(cell, '(?s).*[0-9].*|' ~ weir.number_patterns().accounting_zero) }}{% endmacro %}


{#- It may have a currency's letters before it, but `m3` is a unit. -#}
{% macro is_figure(cell) %}{{ weir.fully_matches(cell, '(?:[^A-Za-z]*|[A-Z]{1,3}[^A-Za-z]*|[a-z]{2}[. ]+)[0-9].*|' ~ weir.number_patterns().accounting_zero) }}{% endmacro %}


{% macro has_value(column) %}coalesce({{ weir.has_digit(column.cell) if column.is_typed else column.cell ~ " <> '-'" }}, false){% endmacro %}


{#- SQL for whether a text is a number, a date or a code. `Page 2` and `(2 rows affected)` are none of them. -#}
{% macro is_value(text) -%}
    ({{ weir.fully_matches(text, '(?:[^\\s#*]*|[^A-Za-z#*]*|[A-Za-z]{3} )[0-9].*|' ~ weir.number_patterns().accounting_zero) }} and not {{ weir.fully_matches(text, '.*[a-z]{4} [a-z]{2}.*') }})
{%- endmacro %}


{#- A regular expression for the column's names, whatever their case and spacing. -#}
{% macro name_pattern(column) %}
    {% set gap, names = '[\\s_./-]*', [] %}
    {% for header in column.headers %}{% do names.append(modules.re.findall('(?s)\\\\?.', modules.re.escape(weir.fold(header))) | join(gap)) %}{% endfor %}
    {{ return('(?i:' ~ gap ~ '(?:' ~ names | unique | join('|') ~ ')' ~ gap ~ ')') }}
{% endmacro %}


{#- SQL for a line's text, in which a single space stands for all that can part two fields or two words. -#}
{% macro line_text(cells) -%}
    trim({{ weir.replace_all(weir.as_shown("coalesce(_malformed, concat_ws(' ', " ~ cells | join(', ') ~ '))'), weir.line_gaps(), ' ') }})
{%- endmacro %}


{% macro line_gaps() %}{{ return('[ \\t\\r\\n,;|"]+') }}{% endmacro %}


{#- In a pattern, * is any text, \* is a star, and case does not count. One that spells a line out has all its words. -#}
{% macro line_is_like(cells, patterns, spelled_out=false) -%}
    {%- set expressions = [] -%}
    {%- for pattern in weir.as_list(patterns) if not spelled_out or pattern | lower != pattern | upper -%}
        {%- set plain = modules.re.sub(weir.line_gaps(), ' ', pattern | lower).strip(' ') -%}
        {%- set escaped = modules.re.sub('([][.^$+?(){}]|\\\\(?![*]))', '\\\\\\1', plain) -%}
        {%- do expressions.append(modules.re.sub('(?<!\\\\)[*]', '[^\\\\pL]*' if spelled_out else '.*', escaped)) -%}
    {%- endfor -%}
    {{ weir.fully_matches('lower(' ~ weir.line_text(cells) ~ ')', expressions | join('|')) if expressions else 'false' }}
{%- endmacro %}
