{#- A contract's limits on whole deliveries. The share of rejected rows has one even if no test sets it. -#}
{% macro delivery_rules(contract) %}
    {% set rules = [] %}
    {% for test in contract.tests if test.config.meta.get('weir_delivery_rule') %}
        {% do rules.append(dict(
            test.config.meta.weir_delivery_rule,
            name=test.test_metadata.name,
            column=weir.tested_column(test, contract).name or none,
            severity=test.config.severity | lower
        )) %}
    {% endfor %}

    {% if 'max_reject_ratio' not in rules | map(attribute='name') %}
        {% do rules.append(dict(weir.reject_ratio(), name='max_reject_ratio', column=none, severity='error')) %}
    {% endif %}
    {{ return(weir.with_ids(rules)) }}
{% endmacro %}
