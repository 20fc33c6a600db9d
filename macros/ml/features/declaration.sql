{#-
    The names of the single values that each step fits, and of the lists. Each step has a macro `apply_<step>` and,
    if it fits anything, a macro `fit_<step>`. A step that fits levels or words reads any value as text.
-#}
{% macro fitted_names(method) %}
    {% set fits = {'impute': ['fill'], 'min_max': ['min', 'range'], 'z_score': ['mean', 'scale'], 'box_cox': ['lambda']} %}
    {% set lists = {
        'equal_width_bins': ['edge'], 'equal_frequency_bins': ['edge'], 'entropy_bins': ['edge'],
        'one_hot': ['level'], 'binary': ['level'], 'bag_of_words': ['word'],
    } %}
    {{ return({'fits': fits.get(method, []), 'lists': lists.get(method, [])}) }}
{% endmacro %}


{#-
    What a model's YAML declares, which is nothing while dbt parses. The meta has weir.contracts.features check it
    at the start of a build. `rounds` is (1, every feature's first step), (2, the second steps), and so on.
-#}
{% macro feature_set(examples) %}
    {{ config(meta={'weir_examples': examples}) }}
    {% set models = graph.nodes.values() | selectattr('resource_type', 'in', ['model', 'seed']) if execute else [] %}
    {% set node = models | selectattr('name', 'eq', examples) | first or {'columns': {}, 'config': {'meta': {}}} %}
    {% set features = [] %}
    {% for column in node.columns.values() if 'feature' in column.meta or 'feature' in column.config.meta %}
        {% do features.append(weir.declared_feature(column)) %}
    {% endfor %}
    {{ return({
        'name': examples, 'relation': ref(examples), 'columns': node.columns, 'label': node.config.meta.label, 'features': features,
        'rounds': features | sum(attribute='steps', start=[]) | groupby('number'),
    }) }}
{% endmacro %}


{#- Each entry is a step's name, or `{name: argument}`. -#}
{% macro declared_feature(column) %}
    {% set listed = dict(column.meta, **column.config.meta).feature %}
    {% set given = 'number' if weir.type_family(column.data_type) in ['integer', 'decimal', 'float', 'boolean'] else 'text' %}
    {% set steps = [] %}
    {% for entry in ([listed] if listed and listed is mapping else weir.as_list(listed)) %}
        {% set method, argument = (entry.items() | first) if entry is mapping else (entry, none) %}
        {% set names, input = weir.fitted_names(method), weir.feature_column(column.name, loop.index0) %}
        {% set kind = 'text' if names.lists in [['level'], ['word']] else given %}
        {% do steps.append(dict(
            names, feature=column.name, number=loop.index, method=method, argument=argument, kind=kind,
            input=input if kind == given or loop.first else 'cast(cast(' ~ input ~ ' as decimal(38, 6)) as varchar)'
        )) %}
    {% endfor %}
    {{ return({'name': column.name, 'kind': steps[0].kind if steps else given, 'steps': steps}) }}
{% endmacro %}
