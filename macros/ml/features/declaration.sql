{#-
    The steps that a feature may list. `takes` is the kind of value that a step needs, and `gives` the kind that
    it hands on: none if it makes several columns. `fits` names its fitted values, and `lists` its fitted lists.
    Each has a macro `apply_<step>` and, if it fits anything, a macro `fit_<step>`.
-#}
{% macro feature_methods() %}
    {{ return({
        'impute': {'takes': 'any', 'gives': 'same', 'choices': ['mean', 'median', 'mode'], 'fits': ['fill']},
        'min_max': {'takes': 'number', 'gives': 'number', 'fits': ['min', 'range']},
        'z_score': {'takes': 'number', 'gives': 'number', 'fits': ['mean', 'scale']},
        'log': {'takes': 'number', 'gives': 'number'},
        'log1p': {'takes': 'number', 'gives': 'number'},
        'box_cox': {'takes': 'number', 'gives': 'number', 'fits': ['lambda']},
        'equal_width_bins': {'takes': 'number', 'gives': 'number', 'sizes': [2, 100], 'lists': ['edge']},
        'equal_frequency_bins': {'takes': 'number', 'gives': 'number', 'sizes': [2, 100], 'lists': ['edge']},
        'entropy_bins': {'takes': 'number', 'gives': 'number', 'sizes': [2, 16], 'lists': ['edge']},
        'one_hot': {'takes': 'text', 'sizes': [1, 1000], 'lists': ['level']},
        'binary': {'takes': 'text', 'sizes': [1, 16], 'lists': ['level']},
        'bag_of_words': {'takes': 'text', 'sizes': [1, 1000], 'lists': ['word']},
    }) }}
{% endmacro %}


{#- What a model's YAML declares: its columns, its label, and each feature with its checked steps. -#}
{% macro feature_set(model_name) %}
    {% set node = graph.nodes.values() | selectattr('resource_type', 'in', ['model', 'seed']) | selectattr('name', 'eq', model_name) | first %}
    {% set features = [] %}
    {% for column in node.columns.values() if 'feature' in weir.column_meta(column) %}
        {% if column.name == node.config.meta.label %}
            {% do weir.feature_mistake(node, column, 'the label cannot be a feature. Remove its feature key.') %}
        {% elif weir.column_meta(column).personal %}
            {% do weir.feature_mistake(node, column, 'it is personal, so its features could not be published. Declare a coarser column.') %}
        {% endif %}
        {% do features.append(weir.declared_feature(node, column)) %}
    {% else %}
        {{ exceptions.raise_compiler_error(
            "Model '" ~ model_name ~ "' declares no features. In its YAML, give a column config: {meta: {feature: [z_score]}}."
        ) }}
    {% endfor %}
    {{ return({'node': node, 'label': node.config.meta.label, 'features': features}) }}
{% endmacro %}


{% macro declared_feature(node, column) %}
    {% set family = weir.type_family(column.data_type) %}
    {% if not family %}
        {% do weir.feature_mistake(node, column, 'a feature needs a data_type, such as varchar, bigint, double or boolean. Give it one.') %}
    {% endif %}
    {% set listed = weir.column_meta(column).feature %}
    {% set kind = 'number' if family in ['integer', 'decimal', 'float', 'boolean'] else 'text' %}

    {% set steps = [] %}
    {% for entry in ([listed] if listed is mapping or listed is not iterable and listed else weir.as_list(listed)) %}
        {% do steps.append(weir.declared_step(node, column, entry, loop.index, steps[-1].gives if steps else kind)) %}
    {% endfor %}
    {{ return({'name': column.name, 'kind': steps[0].kind if steps else kind, 'steps': steps}) }}
{% endmacro %}


{#- `entry` is a step's name, or `{name: argument}`. `given` is the kind of value that reaches it. -#}
{% macro declared_step(node, column, entry, number, given) %}
    {% set methods = weir.feature_methods() %}
    {% set name, argument = (entry.items() | first) if entry is mapping and entry | length == 1 else (entry | string, none) %}
    {% set method = methods.get(name) %}

    {% set mistake %}
        {% if not method %}
            unknown step '{{ name }}'. List one to an item, from: {{ methods | join(', ') }}.
        {% elif not given %}
            {{ name }} follows a step that makes several columns. Put that step last.
        {% elif method.choices and argument not in method.choices %}
            {{ name }} needs one of {{ method.choices | join(', ') }}, as in {{ name }}: {{ method.choices[0] }}.
        {% elif method.sizes and not (argument is integer and method.sizes[0] <= argument <= method.sizes[1]) %}
            {{ name }} needs a size from {{ method.sizes | join(' to ') }}, as in {{ name }}: 4.
        {% elif argument is not none and not (method.choices or method.sizes) %}
            {{ name }} takes no argument. Remove '{{ argument }}'.
        {% elif given == 'text' and (method.takes == 'number' or argument in ['mean', 'median']) %}
            {{ name }} needs a number, and this column is {{ column.data_type }}. Use impute: mode, one_hot, binary or bag_of_words.
        {% elif name == 'entropy_bins' and not node.config.meta.label %}
            {{ name }} needs the label. Name its column in the model's config.meta, as label.
        {% endif %}
    {% endset %}
    {% if mistake | trim %}
        {% do weir.feature_mistake(node, column, mistake | trim) %}
    {% endif %}

    {% set kind = given if method.takes == 'any' else method.takes %}
    {% set input = weir.feature_column(column.name, number - 1) %}
    {{ return({
        'feature': column.name, 'number': number, 'method': name, 'argument': argument,
        'kind': kind, 'gives': kind if method.gives == 'same' else method.get('gives'),
        'fits': method.get('fits', []), 'lists': method.get('lists', []),
        'input': input if kind == given or number == 1 else 'cast(cast(' ~ input ~ ' as decimal(38, 6)) as varchar)',
    }) }}
{% endmacro %}


{% macro feature_mistake(node, column, problem) %}
    {% set file = (node.patch_path or node.original_file_path).split('://') | last %}
    {{ exceptions.raise_compiler_error("Feature '" ~ column.name ~ "' of " ~ node.name ~ ' in ' ~ file ~ ': ' ~ problem) }}
{% endmacro %}


{% macro column_meta(column) %}
    {{ return(dict(column.meta, **column.config.meta)) }}
{% endmacro %}
