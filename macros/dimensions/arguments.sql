{#- The columns of each SCD type. `shown` has those taken from the source, and `output` also the key and those that types add. -#}
{% macro columns_by_type(source, columns, types, surrogate) %}
    {% set others = source.columns | reject('in', source.key + source.orders) | reject('in', source.hidden) | list %}
    {% set shown = others if columns is none else weir.columns_named(columns, source, 'columns') | reject('in', source.key) | list %}
    {% do exceptions.raise_compiler_error("types must give each column's type, as in {'email': 1}.") if types is not mapping %}
    {% set chosen = dict.fromkeys(shown, 2) %}
    {% for given, type in types.items() %}
        {% set name = weir.columns_named(given, source, 'types')[0] %}
        {% do exceptions.raise_compiler_error('types gives ' ~ name ~ ' the type ' ~ type | tojson ~ '. The types are 0, 1, 2, 3 and 6.') if type is boolean or type not in [0, 1, 2, 3, 6] %}
        {% if name not in shown and (name not in source.orders or type != 2) %}
            {% do exceptions.raise_compiler_error('types names ' ~ name ~ ', which is not among the columns that describe a member: ' ~ shown | join(', ') ~ '.') %}
        {% endif %}
        {% do chosen.update({name: type}) %}
    {% endfor %}

    {% set by_type = {0: [], 1: [], 2: [], 3: [], 6: [], 'shown': shown, 'output': source.key | list} %}
    {% for name, type in chosen.items() %}
        {% do by_type[type].append(name) %}
        {% do by_type.output.extend([name] + {3: ['previous_' ~ name], 6: ['current_' ~ name]}.get(type, [])) if name in shown %}
    {% endfor %}
    {% set names = ([surrogate, 'version_number', 'valid_from', 'valid_to', 'is_current'] + by_type.output) | map('lower') | list %}
    {% for name in names if names.count(name) > 1 %}
        {% set advice = "Name the version's key with surrogate='...'." if name == surrogate | lower else "List the source's other columns in columns=[...]." %}
        {% do exceptions.raise_compiler_error('The dimension would have two columns named ' ~ name ~ '. ' ~ advice) %}
    {% endfor %}
    {{ return(by_type) }}
{% endmacro %}


{#- By column, the text that a placeholder shows. None if there is to be no such placeholder. -#}
{% macro placeholder_labels(source, shown, given, argument) %}
    {% do return(none) if given is false %}
    {% do exceptions.raise_compiler_error(argument ~ " must give labels by column, as in {'name': 'Unknown'}, or be false.") if given is not mapping %}
    {% set labels = {} %}
    {% for column, label in given.items() %}
        {% set name = weir.columns_named(column, source, argument)[0] %}
        {% if name not in shown or label is not string or weir.family_of(source.columns[name]) != 'text' %}
            {% do exceptions.raise_compiler_error(argument ~ ' cannot label ' ~ name ~ ': a label is text, in a text column that describes a member.') %}
        {% endif %}
        {% do labels.update({name: label}) %}
    {% endfor %}
    {{ return(labels) }}
{% endmacro %}


{#- One name or a list, as the source spells them. -#}
{% macro columns_named(given, source, argument) %}
    {% do exceptions.raise_compiler_error(argument ~ ' must be the name of a column, or a list of names.') if given is not none and (given is mapping or given is not sequence) %}
    {% set names = [] %}
    {% for name in weir.as_list(given) %}
        {% for column in source.columns if column | lower == name | lower %}
            {% do names.append(column) if column not in names %}
        {% else %}
            {% set known = source.columns | reject('in', source.hidden or []) | join(', ') %}
            {% do exceptions.raise_compiler_error(argument ~ " names '" ~ name ~ "', but " ~ source.name ~ ' has no such column. It has: ' ~ known ~ '.') %}
        {% endfor %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}


{#- The family of a type as a contract or either engine spells it. -#}
{% macro family_of(data_type) %}
    {{ return(weir.type_family(modules.re.match('[A-Za-z]*', data_type)[0])) }}
{% endmacro %}


{#- A table's types by column. Empty where dbt only compiles, and the table is still to be built. -#}
{% macro built_columns(relation) %}
    {% if relation.is_cte %}
        {% do exceptions.raise_compiler_error(relation.identifier | replace('__dbt__cte__', '') ~ " is ephemeral, so weir cannot check it. Give it materialized='view'.") %}
    {% endif %}
    {% set types = {} %}
    {% for column in (adapter.get_columns_in_relation(relation) if flags.WHICH in ['build', 'run'] or load_relation(relation) else []) %}
        {% do types.update({column.name: column.dtype}) %}
    {% endfor %}
    {{ return(types) }}
{% endmacro %}


{#- Fail the model, before it is built, if a query has a row. -#}
{% macro refuse_rows(query, problem) %}
    {% if flags.WHICH not in ['compile', 'generate'] %}
        {% call statement('refuse_rows') %}
            {{ weir.stop_with(problem) }} from ({{ query }}) as found limit 1
        {% endcall %}
    {% endif %}
{% endmacro %}
