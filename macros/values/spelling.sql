{% macro spelling_problem(spelling) %}
    {% set given = (spelling or {}).get %}
    {% set nulls, date_format, zone = given('nulls'), given('date_format'), given('time_zone') %}
    {% if nulls is not none and (nulls is string or nulls is mapping or nulls is not iterable or none in nulls) %}
        {{ return("nulls must be a list of quoted markers, such as ['NULL', '-999'].") }}
    {% elif given('decimal') not in [none, '.', ','] %}
        {{ return("decimal is '" ~ given('decimal') ~ "'. Use '.' or ',', in quotes.") }}
    {% elif given('date_order') not in [none, 'dmy', 'mdy', 'ymd'] %}
        {{ return("date_order is '" ~ given('date_order') ~ "'. Use dmy, mdy or ymd.") }}
    {% elif date_format not in [none, 'epoch_seconds', 'epoch_milliseconds'] and not weir.is_date_format(date_format) %}
        {{ return(
            "date_format is '" ~ date_format ~ "'. Use epoch_seconds, epoch_milliseconds, or a format made of "
            ~ weir.date_directives() | join(' ') ~ " that has a year, and %p if and only if it has %I."
        ) }}
    {% elif zone is not none and zone not in modules.pytz.all_timezones %}
        {{ return("time_zone is '" ~ zone ~ "'. Use an IANA name, such as Europe/Berlin.") }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}


{# The spelling with every key present. UTC is the default zone, so it counts as none. #}
{% macro checked_spelling(spelling) %}
    {% set problem = weir.spelling_problem(spelling) %}
    {% if problem %}
        {% do exceptions.raise_compiler_error(problem) %}
    {% endif %}
    {% set given = (spelling or {}).get %}
    {{ return({
        'nulls': given('nulls'),
        'decimal': given('decimal'),
        'date_order': given('date_order'),
        'date_format': given('date_format'),
        'time_zone': none if given('time_zone') == 'UTC' else given('time_zone'),
    }) }}
{% endmacro %}
