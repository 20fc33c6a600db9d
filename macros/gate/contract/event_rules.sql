{#- An event's fields that its contract did not know when it landed are in one JSON object, by their names as sent. -#}
{% macro other_field(name) -%}
    json_extract_string(raw.weir_other_fields, '$.*')[list_position(
        list_transform(json_keys(raw.weir_other_fields), lambda sent: {{ weir.folded('sent') }}), {{ weir.literal(weir.fold(name)) }}
    )]
{%- endmacro %}


{#- The twin in SQL of the macro `fold`. -#}
{% macro folded(name) %}{{ return(weir.replace_all('lower(nfc_normalize(' ~ name ~ '))', '[\\s\\pZ_./-]+', '')) }}{% endmacro %}


{% macro has_other_fields(contract) %}
    {{ return(contract.settings.extract == 'events' and 'weir_other_fields' in adapter.get_columns_in_relation(contract.raw) | map(attribute='name')) }}
{% endmacro %}


{#- By today's contract, so an event leaves quarantine once its field is declared or ignored. -#}
{% macro unknown_field_rule(contract) %}
    {% set known, signs, ignored = [], [], weir.as_list(contract.settings.ignored_columns) %}
    {% for name in contract.columns.values() | sum(attribute='headers', start=ignored) %}
        {% do known.append(weir.literal(weir.fold(name))) %}
    {% endfor %}
    {% set is_unknown -%}
        lambda sent: not list_contains([{{ known | join(', ') }}], {{ weir.folded('sent') }})
        {%- for name in ignored %} and not {{ weir.is_field_of('sent', name) }}{% endfor %}
    {%- endset %}
    {% for column in adapter.get_columns_in_relation(contract.raw) if column.name not in ['_delivery_id', '_record_number', '_malformed'] %}
        {% if column.name == 'weir_other_fields' %}
            {% do signs.append('len(list_filter(json_keys(weir_other_fields), ' ~ is_unknown ~ ')) > 0') %}
        {% elif weir.literal(weir.fold(column.name)) not in known and column.name not in ['weir_file', 'weir_record', 'weir_reasons'] %}
            {% set within %}{% for name in ignored %} and not {{ weir.is_field_of(weir.literal(column.name), name) }}{% endfor %}{% endset %}
            {% do signs.append(weir.identifier(column.name) ~ ' is not null' ~ within) %}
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
