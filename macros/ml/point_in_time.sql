{% macro point_in_time(rows, events, by, event_time, days=none) -%}
    {{ weir.join_by(rows, events, by) }}
        and {{ events }}.{{ event_time }} < {{ rows }}.as_of
        {%- if days is not none %}
        and {{ events }}.{{ event_time }} >= {{ rows }}.as_of - {{ weir.day_span(days) }}
        {%- endif %}
        and {{ events }}._known_from <= {{ rows }}.as_of
        and coalesce({{ events }}._known_until, date '9999-12-31') > {{ rows }}.as_of
{%- endmacro %}


{% macro label_window(rows, events, by, event_time, days, watermark) -%}
    {{ weir.join_by(rows, events, by) }}
        and {{ events }}.{{ event_time }} >= {{ rows }}.as_of
        and {{ events }}.{{ event_time }} < {{ rows }}.as_of + {{ weir.day_span(days) }}
        and {{ events }}._known_until is null
    where {{ weir.window_is_complete(rows ~ '.as_of', days, watermark) }}
{%- endmacro %}


{#- The watermark's own day is complete, so a window may end at the midnight after it. -#}
{% macro window_is_complete(as_of, days, watermark) -%}
    {{ as_of }} + {{ weir.day_span(days) }} <= {{ watermark }} + {{ weir.day_span(1) }}
{%- endmacro %}


{% macro join_by(rows, events, by) -%}
    {{ rows }}
    left join {{ events }}
        on {% for column in weir.as_list(by) -%}
            {{ rows }}.{{ column }} = {{ events }}.{{ column }}{{ ' and ' if not loop.last }}
        {%- endfor %}
{%- endmacro %}


{% macro day_span(days) -%}
    {%- if days is not integer or days < 1 -%}
        {{ exceptions.raise_compiler_error("A window of '" ~ days ~ "' days cannot be used. Give a whole number, 1 or more.") }}
    {%- endif -%}
    interval '{{ days }}' day
{%- endmacro %}
