{# SQL for the lenient reading of a text: a struct of the `value` or else the `reason` it has none. #}
{% macro reading(text, data_type, spelling) %}
    {% set family = weir.type_family(data_type) %}
    {% set mark = weir.literal(spelling.decimal or '') %}
    {% if family in ['integer', 'decimal'] %}
        {{ return(weir.value_function('read_decimal', text, mark, weir.scale_of(data_type))) }}
    {% elif family == 'float' %}
        {{ return(weir.value_function('read_double', text, mark)) }}
    {% elif family == 'time' %}
        {{ return(weir.value_function('read_time', text)) }}
    {% elif family == 'date' %}
        {{ return(weir.value_function('as_date', weir.moment(text, spelling))) }}
    {% elif family == 'timestamp' and spelling.time_zone %}
        {{ return(weir.value_function('as_utc_from', weir.moment(text, spelling), weir.literal(spelling.time_zone))) }}
    {% elif family == 'timestamp' %}
        {{ return(weir.value_function('as_utc', weir.moment(text, spelling))) }}
    {% endif %}
    {% do exceptions.raise_compiler_error(
        "Cannot read values of type '" ~ data_type ~ "'. Use varchar, tinyint, smallint, integer, bigint, "
        ~ "decimal(precision, scale), double, boolean, date, timestamp or time."
    ) %}
{% endmacro %}


{# SQL for a date and time as written, before any time zone is applied. #}
{% macro moment(text, spelling) %}
    {% set written = weir.value_function('written_moment', text, weir.literal(spelling.date_order or '')) %}
    {% if not spelling.date_format %}
        {{ return(written) }}
    {% elif spelling.date_format.startswith('%Y-%d-%m') %}
        {{ return(weir.formatted_moment(text, spelling.date_format)) }}
    {% endif %}
    {# A date that a file stores as a date lands in this spelling, whatever the format of its text. #}
    {% set is_stored = weir.fully_matches(text, '[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T[0-9]{2}:[0-9:.]+(?:\\+00:00)?)?') %}
    {{ return('(case when %s then %s else %s end)' % (is_stored, written, weir.formatted_moment(text, spelling.date_format))) }}
{% endmacro %}


{% macro formatted_moment(text, date_format) %}
    {% set epoch_digits = {'epoch_seconds': 6, 'epoch_milliseconds': 3} %}
    {% if date_format in epoch_digits %}
        {{ return(weir.value_function('epoch_moment', text, epoch_digits[date_format])) }}
    {% endif %}
    {{ return(adapter.dispatch('parse_moment', 'weir')(text, date_format)) }}
{% endmacro %}
