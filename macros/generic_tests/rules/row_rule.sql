{#- The rule is also left in the test's meta, where the screening query finds it. -#}
{% macro row_rule(model, holds, reason, rule=none, dimension='validity') %}
    {% do weir.declare('weir_row_rule', {'holds': holds | trim, 'reason': reason, 'rule': rule, 'dimension': dimension}, dimension) %}
    select * from {{ model }}
    where not ({{ holds }})
{% endmacro %}
