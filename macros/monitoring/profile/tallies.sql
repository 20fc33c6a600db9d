{#- (period, column_name, unit, measure, label, value) for what is counted from rows, not from `counted`. -#}
{% macro tallies(feed) %}
{{ weir.row_tallies(feed) | trim }}
{%- for column in feed.columns.values() if weir.is_tested_by_category(column, feed) %}
union all
select _period, {{ weir.literal(column.name) }}, '', 'category', cast({{ weir.category_of(column, feed) }} as varchar), count(*)
from profiled
group by _period, {{ weir.category_of(column, feed) }}
{%- endfor %}
{%- for monitor in feed.monitors | selectattr('test', 'eq', 'value_anomaly') %}
{%- set entity, unit = weir.category_of(feed.columns[monitor.entity], feed), weir.unit_of(monitor.column, feed) %}
union all
select
    _period, {{ weir.literal(monitor.column.name) }}, unit, {{ weir.literal(monitor.name) }}, entity,
    cast(sum(amount) as double){{ ' / count(*)' if monitor.measure == 'mean' }}
from (
    select _period, {{ unit }} as unit, cast({{ entity }} as varchar) as entity, {{ monitor.column.sql }} as amount
    from profiled
    where {{ entity }} is not null and {{ monitor.column.sql }} is not null
) as amounts
group by _period, unit, entity
{%- endfor %}
{%- for column in feed.columns.values() if weir.type_family(column.data_type) in ['timestamp', 'time'] and not weir.is_personal(column, feed)
    and feed.monitors | selectattr('test', 'eq', 'clock_shift') | list %}
union all
select
    _period, {{ weir.literal(column.name) }}, '', 'hours', cast(start as varchar) || ' to ' || cast(start + 4 as varchar),
    sum(case when clock_hour between start and start + 3 then row_count else 0 end)
from (select _period, hour({{ column.sql }}) as clock_hour, count(*) as row_count from profiled group by _period, hour({{ column.sql }})) as hours
cross join unnest(array[0, 4, 8, 12, 16, 20]) as starts (start)
group by _period, start
union all
select _period, {{ weir.literal(column.name) }}, '', 'last_hour', null, max(hour({{ column.sql }})) from profiled group by _period
{%- endfor %}
{%- if feed.monitors | selectattr('test', 'eq', 'spelling_change') | list %}
union all
{{ weir.spelling_tallies(feed) | trim }}
{%- endif %}
{% endmacro %}


{#-
    Further rows of a profile: the mean logarithm of each number in each segment, which is null if all are zero, and how
    many values it is of. In place of a unit stands their mean sign, rounded.
-#}
{% macro segment_levels(monitor, feed) %}
{%- set segment, columns = weir.category_of(monitor.column, feed), [] %}
{%- for column in feed.columns.values() if weir.is_number(column) and not weir.is_personal(column, feed)
    and not column.settings.unit_column and column.name not in monitor.ignore + [monitor.column.name] %}
    {%- do columns.append(column) %}
{%- endfor %}
{%- if columns %}
union all
select
    _period, column_name, cast(cast(round({{ weir.item_at('signs', 'place') }}) as integer) as varchar), {{ weir.literal(monitor.name) }},
    segment, {{ weir.item_at('counts', 'place') }}, {{ weir.item_at('levels', 'place') }}
from (
    select
        _period,
        cast({{ segment }} as varchar) as segment,
        array[{% for column in columns %}coalesce(nullif(count(nullif({{ column.sql }}, 0)), 0), count({{ column.sql }})){{ ', ' if not loop.last }}{% endfor %}] as counts,
        array[{% for column in columns %}avg(sign(cast({{ column.sql }} as double))){{ ', ' if not loop.last }}{% endfor %}] as signs,
        array[{% for column in columns %}avg(log10(abs(nullif(cast({{ column.sql }} as double), 0)))){{ ', ' if not loop.last }}{% endfor %}] as levels
    from profiled
    where {{ segment }} is not null
    group by _period, {{ segment }}
) as segments
cross join (
    values {% for column in columns %}({{ loop.index }}, {{ weir.literal(column.name) }}){{ ', ' if not loop.last }}{% endfor %}
) as numbers (place, column_name)
where {{ weir.item_at('counts', 'place') }} > 0
{%- endif %}
{% endmacro %}


{% macro is_tested_by_category(column, feed) %}
    {% set tests = feed.monitors | selectattr('column.name', 'eq', column.name) | map(attribute='test') | list %}
    {{ return('missing_segment' in tests or 'class_balance' in tests or ('drift' in tests and not weir.is_number(column))) }}
{% endmacro %}


{#- One pass for the feed's own counts, which have an empty column_name, and for the columns that are only tallied. -#}
{% macro row_tallies(feed) %}
{%- set is_deduplicated = feed.key and feed.has_event_date %}
{%- set cells = [('', 'row_count', 'count(*)'), ('', 'late', 'count(*) filter (where _is_late)' if feed.has_event_date else '0')] %}
{%- for column in feed.columns.values() if weir.is_only_tallied(column, feed) %}
    {%- do cells.extend([(column.name, 'row_count', 'count(*)'), (column.name, 'nulls', 'count(*) - count(' ~ column.sql ~ ')')]) %}
    {%- if is_deduplicated and feed.key == [column.name] %}
        {%- do cells.append((column.name, 'distinct_values', 'count(*)')) %}
    {%- elif weir.is_personal(column, feed) %}
        {%- do cells.append((column.name, 'distinct_values', 'count(distinct ' ~ column.sql ~ ')')) %}
    {%- endif %}
{%- endfor %}
{%- set identity = weir.key_columns(feed) or feed.columns.values() | map(attribute='sql') | join(', ') %}
{%- do cells.append(('', 'distinct_rows', 'count(*)' if is_deduplicated else 'count(distinct row(' ~ identity ~ '))')) %}
select
    pending.part as period, cells.column_name, '' as unit, cells.measure, cast(null as varchar) as label,
    cast(coalesce(case cells.cell
        {%- for cell in cells %}
        when {{ loop.index }} then cell_{{ loop.index }}
        {%- endfor %}
    end, 0) as double) as value
from pending
left join (
    select
        _period
        {%- for name, measure, aggregate in cells %},
        {{ aggregate }} as cell_{{ loop.index }}
        {%- endfor %}
    from profiled
    group by _period
) as tallies on pending.part = tallies._period
cross join (
    values
    {%- for name, measure, aggregate in cells %}
        ({{ loop.index }}, {{ weir.literal(name) }}, '{{ measure }}'){{ ',' if not loop.last }}
    {%- endfor %}
) as cells (cell, column_name, measure)
{% endmacro %}


{#- The shapes of values as delivered: 1,234.50 is 9,9 and Jan 5 is Aa 9. About 500 records of a file are read. -#}
{% macro spelling_tallies(feed) %}
{%- set delivered = weir.delivered_text(feed) %}
{%- set names = [] %}
{%- for monitor in feed.monitors | selectattr('test', 'eq', 'spelling_change') %}
    {%- do names.extend(weir.spelled_columns(monitor, feed)) %}
{%- endfor %}
{%- set shape = namespace(sql=weir.as_shown('text')) %}
{%- for pattern, mark in [('^-', ''), ('\\p{Lu}+', 'A'), ('[^\\PL\\p{Lu}]+', 'a'), ('\\pN+', '9')] %}
    {%- set shape.sql = weir.replace_all(shape.sql, pattern, mark) %}
{%- endfor %}
{#- A number is written no differently for having a fraction. #}
{%- set marks = {} %}
{%- for name in names | unique if weir.is_number(feed.columns[name]) %}
    {%- do marks.setdefault((feed.columns[name].spelling or {}).decimal or '.', []).append(weir.literal(name)) %}
{%- endfor %}
{%- set whole -%}
    case
        {%- for mark, numbers in marks.items() %}
        when column_name in ({{ numbers | join(', ') }}) then {{ weir.replace_all('shape', '9?[' ~ mark ~ ']9(\\PN*)$', '9$1') }}
        {%- endfor %}
        when true then shape
    end
{%- endset %}
select _period, column_name, '', 'spelling', {{ whole }}, count(*)
from (
    select _period, column_name, substr({{ shape.sql }}, 1, 20) as shape
    from (
        select
            profiled._period,
            spelled.column_name,
            case spelled.column_name
                {%- for name in names | unique %}
                when {{ weir.literal(name) }} then case when profiled.{{ feed.columns[name].sql }} is not null then {{ delivered[name] }} end
                {%- endfor %}
                when '' then cast(null as varchar)
            end as text
        from profiled
        inner join {{ feed.sources }} as sources
            on profiled._delivery_id = sources.delivery_id and profiled._period = sources.period
        inner join raw._deliveries as deliveries on profiled._delivery_id = deliveries.delivery_id
        inner join {{ feed.raw }} as raw
            on profiled._delivery_id = raw._delivery_id and profiled._record_number = raw._record_number
        cross join unnest(array[{% for name in names | unique %}{{ weir.literal(name) }}{{ ', ' if not loop.last }}{% else %}''{% endfor %}]) as spelled (column_name)
        where mod(profiled._record_number, cast(floor(sources.valid_rows / 500) as bigint) + 1) = 0
    ) as sampled
    where text is not null
) as shaped
group by 1, 2, 5
{% endmacro %}


{#- On a column the test is about that column; on the model, about each one that is read from text into a type. -#}
{% macro spelled_columns(monitor, feed) %}
    {% set names = [] %}
    {% for column in feed.columns.values() if weir.type_family(column.data_type) != 'text' and not weir.is_personal(column, feed) %}
        {% do names.append(column.name) %}
    {% endfor %}
    {{ return([monitor.column.name] if monitor.column else names) }}
{% endmacro %}
