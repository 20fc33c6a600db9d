{#-
    Leave a rule in its test's meta while dbt parses, for the models that apply it to find in the graph.
    When several macro files change at once, dbt's parse cache can keep the old rule, so the test checks it.
-#}
{% macro declare(name, rule, dimension) %}
    {{ config(meta={'dimension': dimension, name: rule}) }}
    {% if execute and model.config.meta.get(name) != rule and toyaml(model.config.meta.get(name), sort_keys=true) != toyaml(rule, sort_keys=true) %}
        {{ exceptions.raise_compiler_error(
            "dbt's parse cache holds an earlier version of this rule. Run once: dbt build --no-partial-parse"
        ) }}
    {% endif %}
{% endmacro %}


{#- A test's severity where its YAML gives none. `weir contract` reads it here too. -#}
{% macro usual_severity(test) %}
    {{ return('warn' if test in [
        'weir.class_balance', 'weir.clock_shift', 'weir.drift', 'weir.duplicate_people', 'weir.duplicate_rise', 'weir.late_rise',
        'weir.level_shift', 'weir.max_skew', 'weir.new_values', 'weir.null_rise', 'weir.repeated_period', 'weir.segment_shift',
        'weir.spelling_change', 'weir.stuck_value', 'weir.value_anomaly', 'weir.volume_anomaly',
    ] else 'error') }}
{% endmacro %}


{#-
    A test that names `kwargs` gets through dbt's parser with any arguments, so that the start of a build can explain
    a wrong one (weir.contracts.arguments). This stops a test that runs without that start. A statistical test only
    reads what a build has judged, so it just hands them on, as `unknown`.
-#}
{% macro refuse_others(arguments) %}
    {% if execute and arguments %}
        {{ exceptions.raise_compiler_error('This test takes no argument ' ~ arguments | join(', ') ~ '. Correct the name.') }}
    {% endif %}
{% endmacro %}
