{#- An event's fields that its contract did not know when it landed are in one JSON object, by their folded names. -#}
{% macro other_field(name) -%}
    json_extract_string(raw.weir_other_fields, {{ weir.literal('/' ~ weir.fold(name) | replace('~', '~0')) }})
{%- endmacro %}


{% macro has_other_fields(contract) %}
    {{ return(contract.settings.extract == 'events' and 'weir_other_fields' in adapter.get_columns_in_relation(contract.raw) | map(attribute='name')) }}
{% endmacro %}


{#- By today's contract, so an event leaves quarantine once its field is declared or ignored. -#}
{% macro unknown_field_rule(contract) %}
    {% set known, signs = [], [] %}
    {% for name in contract.columns.values() | sum(attribute='headers', start=weir.as_list(contract.settings.ignored_columns)) %}
        {% do known.append(weir.literal(weir.fold(name))) %}
    {% endfor %}
    {% for column in adapter.get_columns_in_relation(contract.raw) if column.name not in ['_delivery_id', '_record_number', '_malformed'] %}
        {% if column.name == 'weir_other_fields' %}
            {% do signs.append('not list_has_all([' ~ known | join(', ') ~ '], json_keys(weir_other_fields))') %}
        {% elif weir.literal(weir.fold(column.name)) not in known and column.name not in ['weir_file', 'weir_record', 'weir_reasons'] %}
            {% do signs.append(weir.identifier(column.name) ~ ' is not null') %}
        {% endif %}
    {% endfor %}
    {% set is_broken -%}
        exists (
            select 1 from {{ contract.raw }} as raw
            where raw._delivery_id = dated._delivery_id and raw._record_number = dated._record_number and ({{ signs | join(' or ') or 'false' }})
        )
    {%- endset %}
    {% set reason = 'has a field that is not in the contract (add its column, or list it in ignored_columns)' %}
    {{ return(weir.rule('unknown_field', none, is_broken, reason, 'validity')) }}
{% endmacro %}


{#- Against the time in its file's name, so the verdict is the same in every build. -#}
{% macro expiry_rule(contract) %}
    {% set hours, column = contract.settings.time_to_live_hours | float, contract.columns[contract.settings.event_time] %}
    {% set is_broken -%}
        date_diff('second', cast({{ column.sql }} as timestamp(6)), (
            select max({{ weir.time_in_name() }}) from raw._deliveries where delivery_id = _delivery_id
        )) > {{ (hours * 3600) | round | int }}
    {%- endset %}
    {{ return(weir.rule('expired', column.name, is_broken, 'was more than %g hour(s) old when it came' % hours, 'timeliness')) }}
{% endmacro %}
