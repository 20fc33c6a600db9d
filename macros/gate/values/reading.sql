{# SQL for the lenient reading of a text: a struct of the `value` or else the `reason` it has none. #}
{% macro reading(text, data_type, spelling) %}
    {% set family = weir.type_family(data_type) %}
    {% if family in ['integer', 'decimal', 'float'] %}
        {{ return(weir.number_reading(text, data_type, spelling)) }}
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


{% macro number_reading(text, data_type, spelling) %}
    {% set plain, power = weir.without_marks(text, spelling), weir.percent_power(text, spelling) %}
    {% set mark = weir.literal(spelling.decimal or '') %}
    {% if weir.type_family(data_type) == 'float' %}
        {% set reading = weir.value_function('read_double', plain, mark, power) %}
    {% else %}
        {% set reading = weir.value_function('read_decimal', plain, mark, weir.scale_of(data_type), power) %}
    {% endif %}
    {% if spelling.currency %}
        {% set why = "is not in the contract's currency: %s. Another sign for the same currency can be listed there" % spelling.currency | join(', ') %}
        {% set is_other -%}
            {{ weir.currency_of(plain) }} not in ({% for sign in spelling.currency %}{{ weir.literal(sign) }}{{ ', ' if not loop.last }}{% endfor %})
        {%- endset %}
        {% set reading = '(case when %s then %s else %s end)' % (is_other, weir.value_function('unread', weir.literal(why)), reading) %}
    {% endif %}
    {% if spelling.percent == 'fraction' %}
        {% set unread = weir.value_function('unread', "'has no % sign, and is not a fraction from -1 to 1'") %}
        {{ return('(case when %s then %s else %s end)' % (weir.lacks_percent_sign(text), unread, reading)) }}
    {% endif %}
    {{ return(reading) }}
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
    {# A sheet mixes date numbers with dates that were typed as text. #}
    {% set is_text = 'not ' ~ weir.fully_matches(text, '-?[0-9]+(?:[.,][0-9]+)?') %}
    {% set is_written = is_text if spelling.date_format.startswith('spreadsheet') else is_stored %}
    {{ return('(case when %s then %s else %s end)' % (is_written, written, weir.formatted_moment(text, spelling.date_format))) }}
{% endmacro %}


{% macro formatted_moment(text, date_format) %}
    {% set epoch_digits = {'epoch_seconds': 6, 'epoch_milliseconds': 3} %}
    {% if date_format in epoch_digits %}
        {{ return(weir.value_function('epoch_moment', text, epoch_digits[date_format])) }}
    {% endif %}
    {# Day 0, and the first day that is read. Excel counts a 29 February 1900 that never was, and other programs do not. #}
    {% set calendars = {'spreadsheet_1900': ("date '1899-12-30'", 61), 'spreadsheet_1904': ("date '1904-01-01'", 1)} %}
    {% if date_format in calendars %}
        {{ return(weir.value_function('serial_moment', text, *calendars[date_format])) }}
    {% endif %}
    {{ return(adapter.dispatch('parse_moment', 'weir')(text, date_format)) }}
{% endmacro %}
