{% macro add_to_date(day, count, unit='day') -%}
    cast({{ day }} + ({{ count }}) * interval '{{ 7 if unit == 'week' else 1 }}' {{ 'day' if unit == 'week' else unit }} as date)
{%- endmacro %}


{% macro weekday(day) -%}
    (date_diff('day', cast(date_trunc('week', {{ day }}) as date), {{ day }}) + 1)
{%- endmacro %}
