{#-
    The whole body of a generic test about single rows. As a test it returns the rows that break the rule.
    It also leaves the rule in the test's meta, where the screening query finds it. A null passes.
-#}
{% macro row_rule(model, holds, reason, rule=none, dimension='validity') %}
    {% do weir.declare('weir_row_rule', {'holds': holds | trim, 'reason': reason, 'rule': rule, 'dimension': dimension}, dimension) %}
    select * from {{ model }}
    where not ({{ holds }})
{% endmacro %}
