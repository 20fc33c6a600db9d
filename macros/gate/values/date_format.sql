{# The strptime directives a date_format may use, and the text that each stands for. #}
{% macro date_directives(digits='[0-9]{1,2}') %}
    {{ return({
        '%Y': '[0-9]{4}', '%y': '[0-9]{2}', '%m': digits, '%d': digits,
        '%b': '[A-Za-z]{3}', '%B': '[A-Za-z]+', '%a': '[A-Za-z]{3}', '%A': '[A-Za-z]+',
        '%H': digits, '%I': digits, '%M': '[0-9]{2}', '%S': '[0-9]{2}', '%f': '[0-9]{1,6}',
        '%p': '[AaPp][Mm]', '%z': '(?:Z|[+-](?:0[0-9]|1[0-4])(?::?[0-5][0-9])?)',
    }) }}
{% endmacro %}


{# The shape a text must have first. Alone, strptime takes 03 for a year and `epoch` for any format. #}
{% macro date_format_pattern(date_format, group='%s') %}
    {# Without separators 2024115 could be January or November, so fields that touch need all their digits. #}
    {% set fields_touch = modules.re.search('%[YymdHI]%[YymdHIM]', date_format) %}
    {% set directives = weir.date_directives('[0-9]{2}') if fields_touch else weir.date_directives() %}
    {% set parts = [] %}
    {% for token in modules.re.findall('%?.', date_format) %}
        {% do parts.append(group % directives[token] if token in directives else modules.re.escape(token)) %}
    {% endfor %}
    {{ return(parts | join) }}
{% endmacro %}
