{% macro literal(text) -%}
    {%- set quoted = "'" ~ text | string | replace("'", "''") ~ "'" -%}
    {{ adapter.dispatch('with_backslash', 'weir')(quoted) if "\\'" in quoted else quoted }}
{%- endmacro %}

{% macro duckdb__with_backslash(quoted) %}{{ quoted }}{% endmacro %}

{#- dbt-trino splits statements at semicolons, and takes a backslash before a quote for an escape. -#}
{% macro trino__with_backslash(quoted) %}U&{{ quoted | replace('\\', '\\005C') }}{% endmacro %}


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

{% macro trino__fully_matches(expression, pattern) -%}
    regexp_like({{ expression }}, {{ weir.trino_pattern('\\A(?:' ~ pattern ~ ')\\z') }})
{%- endmacro %}

{#- Trino reads \pL as two letters, without an error, and needs \p{L}. -#}
{% macro trino_pattern(pattern) -%}
    {{ weir.literal(modules.re.sub('(?<!\\\\)(\\\\[pP])([A-Z])', '\\1{\\2}', pattern)) }}
{%- endmacro %}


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


{% macro edit_distance(left, right) %}
    {{ return(adapter.dispatch('edit_distance', 'weir')(left, right)) }}
{% endmacro %}

{% macro duckdb__edit_distance(left, right) -%}
    levenshtein({{ left }}, {{ right }})
{%- endmacro %}

{% macro trino__edit_distance(left, right) -%}
    levenshtein_distance({{ left }}, {{ right }})
{%- endmacro %}


{#- A number for a person to read: at most four decimals, and no trailing zeros. -#}
{% macro number_text(number) -%}
    regexp_replace(cast(cast({{ number }} as decimal(38, 4)) as varchar), '\.?0{4}$|0{1,3}$', '')
{%- endmacro %}


{#- Every match replaced. In the replacement, $1 is the first group. -#}
{% macro replace_all(text, pattern, replacement) %}
    {{ return(adapter.dispatch('replace_all', 'weir')(text, pattern, replacement)) }}
{% endmacro %}

{% macro duckdb__replace_all(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ weir.literal(pattern) }}, {{ weir.literal(replacement | replace('$', '\\')) }}, 'g')
{%- endmacro %}

{% macro trino__replace_all(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ weir.trino_pattern(pattern) }}, {{ weir.literal(replacement) }})
{%- endmacro %}


{% macro without_accents(text) %}
    {{ return(adapter.dispatch('without_accents', 'weir')(text)) }}
{% endmacro %}

{% macro duckdb__without_accents(text) -%}
    strip_accents({{ text }})
{%- endmacro %}

{% macro trino__without_accents(text) -%}
    normalize(regexp_replace(normalize({{ text }}, NFD), '\p{M}'), NFC)
{%- endmacro %}
