{% macro type_family(data_type) %}
    {% set families = {
        'text': 'varchar|text|string',
        'integer': 'tinyint|smallint|int|integer|bigint',
        'float': 'double',
        'boolean': 'boolean',
        'date': 'date',
        'timestamp': 'timestamp',
        'time': 'time',
    } %}
    {% for family, names in families.items() if (data_type | string | trim | lower) in names.split('|') %}
        {{ return(family) }}
    {% endfor %}
    {{ return('decimal' if weir.decimal_size(data_type) else none) }}
{% endmacro %}


{# The precision and scale of a valid decimal type, or none. #}
{% macro decimal_size(data_type) %}
    {% set pattern = '(?:decimal|numeric) *\\( *([0-9]+) *, *([0-9]+) *\\)' %}
    {% set match = modules.re.fullmatch(pattern, data_type | string | trim | lower) %}
    {% if not match %}
        {{ return(none) }}
    {% endif %}
    {% set precision, scale = match.groups() | map('int') %}
    {{ return({'precision': precision, 'scale': scale} if 1 <= precision <= 38 and scale <= precision else none) }}
{% endmacro %}


{# How many decimals an integer or decimal type holds. #}
{% macro scale_of(data_type) %}
    {% set size = weir.decimal_size(data_type) %}
    {{ return(size.scale if size else 0) }}
{% endmacro %}
