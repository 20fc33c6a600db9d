{% macro literal(text) -%}
    {%- set quoted = "'" ~ text | string | replace("'", "''") ~ "'" -%}
    {{ adapter.dispatch('with_backslash', 'weir')(quoted) if "\\'" in quoted else quoted }}
{%- endmacro %}

{% macro identifier(name) -%}
    "{{ name | replace('"', '""') }}"
{%- endmacro %}


{% macro fold(name) %}
    {{ return(modules.re.sub('[\\s_./-]+', '', name | string | lower)) }}
{% endmacro %}


{#- A number, date or time from YAML, as SQL. -#}
{% macro constant(value) -%}
    {%- if value is number or modules.re.fullmatch('-?\\d+(\\.\\d+)?', value | string) -%}
        {{ value }}
    {%- elif modules.re.fullmatch('\\d{4}-\\d\\d-\\d\\d', value | string) -%}
        date {{ weir.literal(value) }}
    {%- elif modules.re.match('\\d{4}-\\d\\d-\\d\\d[ T]', value | string) -%}
        timestamp {{ weir.literal(value | string | replace('T', ' ')) }}
    {%- else -%}
        {{ weir.literal(value) }}
    {%- endif -%}
{%- endmacro %}


{% macro text_or_null(text) -%}
    {{ 'cast(null as varchar)' if text is none else weir.literal(text) }}
{%- endmacro %}


{#- The first of some text expressions that is not null. There may be one of them, or none. -#}
{% macro first_of(expressions) -%}
    {%- if expressions | length > 1 -%}
        coalesce({{ expressions | join(', ') }})
    {%- else -%}
        {{ expressions[0] or 'cast(null as varchar)' }}
    {%- endif -%}
{%- endmacro %}


{#- Those of some text expressions that are not null, joined; null if there are none. -#}
{% macro joined(expressions, separator) -%}
    {%- if expressions -%}
        nullif(concat_ws(
            {{ weir.literal(separator) }},
            {{ expressions | join(',\n            ') }}
        ), '')
    {%- else -%}
        cast(null as varchar)
    {%- endif -%}
{%- endmacro %}


{#- A number for a person to read: at most four decimals, and no trailing zeros. -#}
{% macro number_text(number) -%}
    regexp_replace(cast(cast({{ number }} as decimal(38, 4)) as varchar), '\.?0{4}$|0{1,3}$', '')
{%- endmacro %}
