{#- A FROM item, `days(calendar_day)`: every date from the first to the last. They may name earlier FROM items. -#}
{% macro days(first, last) %}
    {{ return(adapter.dispatch('days', 'weir')(first, last)) }}
{% endmacro %}

{% macro duckdb__days(first, last) -%}
    unnest(cast(generate_series({{ first }}, {{ last }}, interval 1 day) as date[])) as days (calendar_day)
{%- endmacro %}

{#- A sequence has at most 10,000 items, and runs backwards if it is let. -#}
{% macro trino__days(first, last) -%}
    {%- set span = "date_diff('day', " ~ first ~ ', ' ~ last ~ ')' -%}
    unnest(flatten(transform(
        if({{ span }} >= 0, sequence(0, {{ span }}, 10000)),
        skipped -> sequence({{ weir.add_to_date(first, 'skipped') }}, least({{ weir.add_to_date(first, 'skipped + 9999') }}, {{ last }}))
    ))) as days (calendar_day)
{%- endmacro %}


{#- A date, a number of days, weeks or months after another. -#}
{% macro add_to_date(day, count, unit='day') -%}
    cast({{ day }} + ({{ count }}) * interval '{{ 7 if unit == 'week' else 1 }}' {{ 'day' if unit == 'week' else unit }} as date)
{%- endmacro %}


{#- 1 for Monday to 7 for Sunday. -#}
{% macro weekday(day) -%}
    (date_diff('day', cast(date_trunc('week', {{ day }}) as date), {{ day }}) + 1)
{%- endmacro %}


{% macro timestamp_text(time) %}
    {{ return(adapter.dispatch('timestamp_text', 'weir')(time)) }}
{% endmacro %}

{% macro duckdb__timestamp_text(time) -%}
    strftime({{ time }}, '%Y-%m-%d %H:%M:%S.%f')
{%- endmacro %}

{% macro trino__timestamp_text(time) -%}
    cast(cast({{ time }} as timestamp(6)) as varchar)
{%- endmacro %}
