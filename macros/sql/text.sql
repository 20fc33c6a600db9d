{% macro literal(text) -%}
    '{{ text | string | replace("'", "''") }}'
{%- endmacro %}


{% macro identifier(name) -%}
    "{{ name | replace('"', '""') }}"
{%- endmacro %}


{% macro fold(name) %}
    {{ return(modules.re.sub('[\\s_./-]+', '', name | string | lower)) }}
{% endmacro %}


{% macro fully_matches(expression, pattern) %}
    {{ return(adapter.dispatch('fully_matches', 'weir')(expression, pattern)) }}
{% endmacro %}

{% macro duckdb__fully_matches(expression, pattern) -%}
    regexp_full_match({{ expression }}, {{ weir.literal(pattern) }})
{%- endmacro %}
