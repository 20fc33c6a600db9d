{#-
    Leave a rule in its test's meta while dbt parses, for the models that apply it to find in the graph.
    When several macro files change at once, dbt's parse cache can keep the old rule, so the test checks it.
-#}
{% macro declare(name, rule, dimension) %}
    {{ config(meta={'dimension': dimension, name: rule}) }}
    {% if execute and toyaml(model.config.meta.get(name), sort_keys=true) != toyaml(rule, sort_keys=true) %}
        {{ exceptions.raise_compiler_error(
            "dbt's parse cache holds an earlier version of this rule. Run once: dbt build --no-partial-parse"
        ) }}
    {% endif %}
{% endmacro %}
