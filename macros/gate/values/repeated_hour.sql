{#-
    When the clocks go back, `read_value` leaves the local times of one hour unread. Here the order of a file's rows
    says which of the two hours each belongs to. A feed with no `time_zone` gets none of this SQL.
-#}
{% macro is_local_time(column) %}
    {{ return(weir.type_family(column.data_type) == 'timestamp' and weir.full_spelling(column.spelling).time_zone is not none) }}
{% endmacro %}


{#- The name to give a column's `read_value`. `with_settled_hours` then adds the column under its own. -#}
{% macro name_as_read(column) %}
    {{ return(weir.identifier('_read_' ~ column.name) if weir.is_local_time(column) else column.sql) }}
{% endmacro %}


{#- Stands for the CTE named `typed` after `from`, and keeps that name. -#}
{% macro with_settled_hours(typed, contract) -%}
    {%- set local = [] -%}
    {%- for column in contract.columns.values() if weir.is_local_time(column) -%}
        {%- do local.append(column) -%}
    {%- endfor -%}
    {%- if local -%}
    (
        select
            {%- for column in local %}
            coalesce({{ typed }}.{{ weir.name_as_read(column) }}, hours_{{ loop.index }}.instant) as {{ column.sql }},
            {%- endfor %}
            {{ typed }}.*
        from {{ typed }}
        {%- for column in local %}
        left join ({{ weir.settled_hours(typed, column, weir.series_of(column, contract)) }}) as hours_{{ loop.index }}
            on {{ typed }}._delivery_id = hours_{{ loop.index }}._delivery_id
            and {{ typed }}._record_number = hours_{{ loop.index }}._record_number
        {%- endfor %}
    ) as {% endif %}{{ typed }}
{%- endmacro %}


{#-
    Ways to divide a file into series, each as SQL for text that a series shares. A key that holds the time gives the
    only way. Otherwise the file may be one series, or one for each meter or place that its text columns name.
-#}
{% macro series_of(time, contract) %}
    {% set is_keyed, parts = time.name in contract.key, [] %}
    {% for column in contract.columns.values() if not weir.is_local_time(column) %}
        {% if (column.name in contract.key if is_keyed else weir.type_family(column.data_type) == 'text') %}
            {% do parts.append("coalesce(cast(" ~ column.sql ~ " as varchar), '') || chr(31)") %}
        {% endif %}
    {% endfor %}
    {% set named = [parts | join(' || ')] if parts else [] %}
    {{ return(named if is_keyed and named else ["''"] + named) }}
{% endmacro %}


{#-
    (_delivery_id, _record_number, instant) for the unread times that their series settles. A file's series must run
    one way in time, and the rows of the repeated hour must turn against that way exactly once.
-#}
{% macro settled_hours(typed, column, series) %}
{%- set value, spelling = weir.name_as_read(column), weir.full_spelling(column.spelling) %}
{%- set one_series = 'partition by _delivery_id, series' %}
{%- set all_series = 'partition by _delivery_id, is_undivided' %}
{%- set so_far = 'order by _record_number rows unbounded preceding' %}
with spans as (
    select
        {%- for name, days in [('early', -1), ('late', 1)] %}
        case when {{ value }} is not null then {{ value }} else {{ weir.cast_or_null(
            weir.value_function('as_utc_beside', weir.moment(column.text, spelling), weir.literal(spelling.time_zone), days), 'timestamp'
        ) }} end as {{ name }},
        {%- endfor %}
        array[{{ series | join(', ') }}] as each_series,
        _delivery_id,
        _record_number
    from {{ typed }}
    where {{ column.text }} is not null
        and _delivery_id in (select _delivery_id from {{ typed }} where {{ value }} is null and {{ column.text }} is not null)
),

neighbours as (
    select
        _delivery_id, _record_number, series, early, late,
        lag(early) over ({{ one_series }} order by _record_number) as last_early,
        lag(late) over ({{ one_series }} order by _record_number) as last_late
    from spans
    cross join unnest(each_series) as divisions (series)
    -- A time that the clocks skip has these the other way round.
    where early <= late
),

steps as (
    select
        _delivery_id, _record_number, series, early, late,
        series = '' as is_undivided,
        case when early > last_early then 1 when early < last_early then -1 else 0 end as step,
        case when early > last_early then early - last_late else last_early - late end as distance,
        coalesce(early < late and last_early < last_late and early < last_late and last_early < late, false) as is_within_hour
    from neighbours
),

directed as (
    select
        steps.*,
        sum(if(is_within_hour, 0, 1)) over ({{ one_series }} {{ so_far }}) as stretch,
        sign(sum(if(is_within_hour, 0, step)) over ({{ all_series }})) as direction,
        min(if(is_within_hour, null, distance)) over ({{ one_series }}) as least_distance,
        is_undivided and early = if(step < 0, min(early) over ({{ one_series }}), max(early) over ({{ one_series }})) as starts_again
    from steps
),

turns as (
    select
        directed.*,
        -- In an hourly series the clock does not go back: it shows the same time twice.
        if(is_within_hour and (step = -direction or step = 0 and least_distance = late - early), 1, 0) as turn,
        if(step = -direction and not is_within_hour and not starts_again, 1, 0) as stray
    from directed
),

judged as (
    select
        _delivery_id, _record_number,
        if((sum(turn) over ({{ one_series }}, stretch {{ so_far }}) = 0) = (direction > 0), early, late) as instant,
        direction <> 0
            and sum(turn) over ({{ one_series }}, stretch) = 1
            -- A short series can be in order by chance, so the others must be too.
            {%- for rows in [one_series, all_series] %}
            and 20 * sum(stray) over ({{ rows }}) < sum(abs(step)) over ({{ rows }})
            {%- endfor %} as is_settled
    from turns
)

select _delivery_id, _record_number, min(instant) as instant
from judged
where is_settled
group by _delivery_id, _record_number
having min(instant) = max(instant)
{% endmacro %}
