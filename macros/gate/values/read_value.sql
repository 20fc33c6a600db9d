{% macro read_value(text, data_type, spelling) -%}
    {%- set family = weir.type_family(data_type) -%}
    {%- set spelling = weir.full_spelling(spelling) -%}
    {%- set canonical = weir.canonical_pattern(data_type, spelling) -%}
    {%- if family == 'text' -%}
        {{ text }}
    {%- elif family == 'boolean' -%}
    case
        when lower({{ text }}) in ('true', 't', 'yes', 'y', '1', 'on') then true
        when lower({{ text }}) in ('false', 'f', 'no', 'n', '0', 'off') then false
    end
    {%- elif canonical -%}
    {#- The lenient reading is slow, so it is spared canonical text, nulls, and ASCII text that has no digit or dash. -#}
    {%- set has_comma = spelling.decimal == ',' and family in ['integer', 'decimal', 'float'] -%}
    {%- set castable = "replace(" ~ text ~ ", ',', '.')" if has_comma else text -%}
    case
        when {{ weir.fully_matches(text, canonical) }} then {{ weir.cast_canonical(castable, data_type) }}
        when {{ text }} is null or {{ weir.fully_matches(text, '[ -,./:-~]*') }} then null
        else {{ weir.cast_or_null(weir.reading(text, data_type, spelling) ~ weir.field('value'), data_type) }}
    end
    {%- else -%}
        {{ weir.cast_or_null(weir.reading(text, data_type, spelling) ~ weir.field('value'), data_type) }}
    {%- endif -%}
{%- endmacro %}


{% macro unread_reason(text, data_type, spelling) -%}
    {%- set family = weir.type_family(data_type) -%}
    {%- if family == 'text' -%}
        cast(null as varchar)
    {%- elif family == 'boolean' -%}
        'not true or false'
    {%- else -%}
        {#- A reading that gives no reason was understood, so it is the cast that failed. -#}
        {%- set reading = weir.reading(text, data_type, weir.full_spelling(spelling)) -%}
        coalesce({{ reading }}{{ weir.field('reason') }}, {{ weir.literal('out of range for ' ~ data_type | lower) }})
    {%- endif -%}
{%- endmacro %}


{# The spellings that a plain cast reads exactly, or none if the settings leave no such spelling. #}
{% macro canonical_pattern(data_type, spelling) %}
    {% set family = weir.type_family(data_type) %}
    {% set day = '[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}' %}
    {% set clock = '(?:[01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2}(?:\\.[0-9]{1,6})?' %}
    {% set mark = ',' if spelling.decimal == ',' else '\\.' %}
    {% if spelling.percent == 'fraction' and family in ['integer', 'decimal', 'float'] %}
        {{ return(none) }}
    {% elif family == 'float' %}
        {{ return('-?[0-9]{1,15}(?:' ~ mark ~ '[0-9]{1,20})?') }}
    {% elif family in ['integer', 'decimal'] %}
        {% set scale = weir.scale_of(data_type) %}
        {{ return('-?[0-9]+(?:' ~ mark ~ ('[0-9]{1,%d}' % scale if scale else '00?') ~ ')?') }}
    {% elif family == 'time' %}
        {{ return(clock) }}
    {% elif family == 'date' and not spelling.date_format %}
        {{ return(day) }}
    {% elif family == 'timestamp' and not spelling.date_format and not spelling.time_zone %}
        {{ return(day ~ '[ T]' ~ clock ~ 'Z?') }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}
