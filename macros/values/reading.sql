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
    {% set epoch_digits = {'epoch_seconds': 6, 'epoch_milliseconds': 3} %}
    {% if spelling.date_format in epoch_digits %}
        {{ return(weir.value_function('epoch_moment', text, epoch_digits[spelling.date_format])) }}
    {% elif spelling.date_format %}
        {% set shape = weir.date_format_pattern(spelling.date_format) %}
        {{ return(weir.value_function('formatted_moment', text, weir.literal(spelling.date_format), weir.literal(shape))) }}
    {% endif %}
    {{ return(weir.value_function('written_moment', text, weir.literal(spelling.date_order or ''))) }}
{% endmacro %}
