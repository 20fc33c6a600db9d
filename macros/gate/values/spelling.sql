{# The spelling with every key present. UTC is the default zone, so it counts as none. #}
{% macro full_spelling(spelling) %}
    {% set given = (spelling or {}).get %}
    {{ return({
        'nulls': given('nulls'),
        'missing': given('missing') or [],
        'decimal': given('decimal'),
        'currency': weir.as_list(given('currency')),
        'negative': given('negative'),
        'percent': given('percent'),
        'date_order': given('date_order'),
        'date_format': given('date_format'),
        'nanoseconds': given('nanoseconds'),
        'time_zone': none if given('time_zone') == 'UTC' else given('time_zone'),
    }) }}
{% endmacro %}


{# The columns in groups that are read alike. A reading is slow to plan, so a query of many columns gives it once for each group. #}
{% macro read_alike(columns) %}
    {% set groups = {} %}
    {% for column in columns %}
        {% do groups.setdefault((column.data_type, weir.full_spelling(column.spelling) | string), []).append(column) %}
    {% endfor %}
    {{ return(groups.values() | list) }}
{% endmacro %}
