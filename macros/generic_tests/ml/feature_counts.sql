{#- The type of each feature of a table or subquery, by name: those listed, or else every `x_` column. -#}
{% macro feature_types(model, features=none) %}
    {% set listed = weir.as_list(features) %}
    {% set types = {} %}
    {% for column in adapter.get_column_schema_from_query('select * from ' ~ model) %}
        {% if column.name in listed or not listed and column.name.startswith('x_') %}
            {% do types.update({column.name: column.dtype | lower}) %}
        {% endif %}
    {% endfor %}
    {% if not types or listed | reject('in', types) | list %}
        {{ exceptions.raise_compiler_error(
            model ~ ' lacks ' ~ (listed | reject('in', types) | join(', ') or 'x_ columns') ~ '. List its features in the argument features.'
        ) }}
    {% endif %}
    {{ return(types) }}
{% endmacro %}


{#- How many rows have each value of each feature, for each value of the column `by`. A value is a number or a category. -#}
{% macro feature_counts(rows, types, by) -%}
{%- for name, data_type in types.items() -%}
{%- set column = weir.identifier(name) -%}
{%- set is_number = modules.re.fullmatch('u?(tiny|small|big|huge)?int(eger)?|double|float|real|decimal.*', data_type) -%}
select
    {{ weir.literal(name) }} as feature,
    cast({{ column if is_number else 'null' }} as double) as number,
    cast({{ 'null' if is_number else column }} as varchar) as category,
    {{ by }},
    cast(count(*) as double) as n
from {{ rows }}
group by {{ column }}, {{ by }}
{{ 'union all\n' if not loop.last }}
{%- endfor -%}
{%- endmacro %}
