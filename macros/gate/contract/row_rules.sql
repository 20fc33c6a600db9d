{#- A contract's row rules: those that its types and key imply, then those of its tests. -#}
{% macro row_rules(contract) %}
    {% set has_events = contract.settings.extract == 'events' %}
    {% set why = 'is not one JSON object in UTF-8, is too large or deep, or gives a name two values' if has_events
        else 'is badly formed, has too few or too many fields, or is a row of totals' %}
    {% set rules = [weir.rule('malformed', none, '_is_malformed', why, 'validity')] %}

    {% for column in contract.columns.values() if weir.type_family(column.data_type) != 'text' %}
        {% set name = 'format' if weir.type_family(column.data_type) in ['date', 'time', 'timestamp'] else 'type' %}
        {% set is_unread = column.text ~ ' is not null and ' ~ column.sql ~ ' is null' %}
        {% do rules.append(weir.rule(name, column.name, is_unread, none, 'validity')) %}
    {% endfor %}

    {#- Only latest_by orders events, so one without it would lose to any other, however old. -#}
    {% set required = (contract.key + ([contract.settings.latest_by] if has_events else [])) | unique(true) | list %}
    {% for name in required %}
        {% do rules.append(weir.presence_rule(contract.columns[name])) %}
    {% endfor %}

    {% do rules.append(weir.unknown_field_rule(contract)) if has_events %}
    {% do rules.append(weir.expiry_rule(contract)) if contract.settings.time_to_live_hours %}

    {% for test in contract.tests %}
        {% set rule = weir.rule_of_test(test, contract) %}
        {% set is_implied = test.test_metadata.name == 'not_null' and rule.column in required %}
        {% if rule and (not is_implied or test.config.meta.get('alert')) %}
            {% do rule.update(severity=test.config.severity | lower, alert=test.config.meta.get('alert')) %}
            {% if test.config.where %}
                {% do rule.update(is_broken='(' ~ test.config.where ~ ') and ' ~ rule.is_broken) %}
            {% endif %}
            {% do rules.append(rule) %}
        {% endif %}
    {% endfor %}

    {#- A deletion needs only its key and its place in time. -#}
    {% for rule in rules[1:] if contract.settings.deleted_when and not (rule.name in ['type', 'format', 'presence'] and rule.column in contract.key + [contract.settings.latest_by]) %}
        {% do rule.update(is_broken='not _is_deleted and (' ~ rule.is_broken ~ ')') %}
    {% endfor %}

    {% set time = contract.columns.get(contract.settings.latest_by) if contract.settings.deleted_when %}
    {% if time and not rules | selectattr('name', 'eq', 'presence') | selectattr('column', 'eq', time.name) | selectattr('severity', 'eq', 'error') | list %}
        {% do rules.append(weir.rule('presence', time.name, '_is_deleted and ' ~ time.text ~ ' is null', 'is required in a deletion', 'completeness')) %}
    {% endif %}

    {% do weir.spare_erased(rules, contract) %}
    {{ return(weir.with_ids(rules)) }}
{% endmacro %}


{#- The rule that a test stands for, or none if it is not about single rows. -#}
{% macro rule_of_test(test, contract) %}
    {% set kind, arguments = test.test_metadata.name, test.test_metadata.kwargs %}
    {% set column = weir.tested_column(test, contract) %}
    {% set declared = test.config.meta.get('weir_row_rule') %}

    {% if declared %}
        {{ return(weir.rule(declared.rule or kind, column.name, 'not (' ~ declared.holds ~ ')', declared.reason, declared.dimension)) }}
    {% elif column and kind == 'not_null' %}
        {{ return(weir.presence_rule(column)) }}
    {% elif column and kind == 'accepted_values' %}
        {{ return(weir.allowed_values_rule(column, arguments['values'], arguments.get('quote', true))) }}
    {% elif column and kind == 'relationships' %}
        {{ return(weir.reference_rule(column, test)) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}


{% macro presence_rule(column) %}
    {{ return(weir.rule('presence', column.name, column.text ~ ' is null', 'is required', 'completeness')) }}
{% endmacro %}


{#- dbt renders a test's arguments only when it runs it, so a list or a value may still be Jinja here. -#}
{% macro allowed_values_rule(column, values, quote) %}
    {% set allowed, literals = [], [] %}
    {% for value in (fromyaml(render(values)) if values is string else values) %}
        {% set value = render(value) if value is string else value %}
        {#- dbt puts a value between quotes as it is, so a quote within it is written twice. -#}
        {% do allowed.append(value | replace("''", "'") if quote and value is string else value) %}
        {% do literals.append(weir.literal(allowed[-1]) if quote else allowed[-1]) %}
    {% endfor %}
    {% set is_broken = column.sql ~ ' not in (' ~ literals | join(', ') ~ ')' %}
    {{ return(weir.rule('allowed_values', column.name, is_broken, 'must be one of ' ~ allowed | join(', '), 'validity')) }}
{% endmacro %}


{#- A reference from a feed to itself cannot be screened, so it stays a test of the finished table. -#}
{% macro reference_rule(column, test) %}
    {% for id in test.depends_on.nodes if id != test.attached_node %}
        {% set parent, field = graph.nodes.get(id) or graph.sources[id], test.test_metadata.kwargs.field %}
        {% set members = 'select ' ~ field ~ ' as member from ' ~ parent.relation_name ~ ' where ' ~ field ~ ' is not null' %}
        {% set is_broken = column.sql ~ ' is not null and ' ~ column.sql ~ ' not in (' ~ members ~ ')' %}
        {% set was_member = weir.was_member(test, column.sql) %}
        {% set is_broken = is_broken ~ (' and not ' ~ was_member if was_member else '') %}
        {{ return(dict(weir.rule('reference', column.name, is_broken, 'is not in ' ~ parent.name, 'integrity'), parent=id, test=test)) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{#- If a reference is to a feed that deletes: SQL for whether the row is from before its member was deleted. -#}
{% macro was_member(test, column) %}
    {% for id in test.depends_on.nodes if id != test.attached_node and graph.nodes.get(id) and graph.nodes[id].config.meta.weir_role == 'staging' %}
        {% set parent = weir.contract(graph.nodes[id].config.meta.weir_feed) %}
        {% set condition -%}
            exists (
                select 1 from (
                    select {{ test.test_metadata.kwargs.field }} as _member, cast(max(_at) as date) as _deleted_on, max(_last_arrival) as _last_arrival
                    from {{ parent.fates }} where _fate = 'deleted' group by 1
                ) as gone
                where _member = {{ column or test.test_metadata.kwargs.column_name }}
                    and (_event_date <= _deleted_on or _batch_date <= _deleted_on or _batch_date is null and _delivery_id <= _last_arrival)
            )
        {%- endset %}
        {{ return(condition if weir.is_dump(parent) or parent.settings.deleted_when else none) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{#- A test that is listed on the model names its column in an argument. -#}
{% macro tested_column(test, contract) %}
    {{ return(contract.columns.get((test.column_name or test.test_metadata.kwargs.column_name or '').strip('"'), {})) }}
{% endmacro %}


{% macro rule(name, column, is_broken, reason, dimension) %}
    {{ return({
        'name': name, 'column': column or none, 'is_broken': is_broken,
        'reason': reason, 'dimension': dimension, 'severity': 'error',
    }) }}
{% endmacro %}


{#- An id is `name:column`, with a number added for a second rule of that name on that column. -#}
{% macro with_ids(rules) %}
    {% set stems = [] %}
    {% for rule in rules %}
        {% do stems.append(rule.name ~ ':' ~ (rule.column or '')) %}
        {% set count = stems.count(stems[-1]) %}
        {% do rule.update(id=stems[-1] ~ (':' ~ count if count > 1 else '')) %}
    {% endfor %}
    {{ return(rules) }}
{% endmacro %}
