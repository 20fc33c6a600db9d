{#- (delivery_id, finding) for each delivery that differs from what its control file or trailer declares. -#}
{% macro control_findings(contract) %}
{%- set control = contract.settings.control %}
{%- if not control %}
select cast(null as integer) as delivery_id, cast(null as varchar) as finding
{%- else %}
{%- set fields = weir.control_fields(contract) %}
{%- set carrier = 'trailer' if control.trailer else 'control file (' ~ control.sidecar ~ ')' %}
with declared as (
    select
        {%- for field in fields %}
        max(case when field = '{{ field.name }}' then {{ weir.clean_text('declared', field.data_type, field.spelling) }} end) as {{ field.name }},
        {%- endfor %}
        delivery_id
    from raw._controls
    group by delivery_id
),

counted as (
    select
        {%- for field in fields %}
        {{ field.measure }} as {{ field.name }},
        {%- endfor %}
        deliveries.delivery_id
    from raw._deliveries as deliveries
    left join {{ contract.screened }} as screened on deliveries.delivery_id = screened._delivery_id and not {{ weir.is_skipped('screened._errors') }}
    where deliveries.feed = {{ weir.literal(contract.feed) }}
    group by deliveries.delivery_id
)

select
    counted.delivery_id,
    case
        when declared.delivery_id is null then {{ weir.literal('its ' ~ carrier ~ ' is missing') }}
        else nullif(concat_ws(
            '; '
            {%- for field in fields %},
            case when {{ weir.read_value('declared.' ~ field.name, field.data_type, field.spelling) }} is distinct from counted.{{ field.name }}
                {%- if field.is_personal %}
                then {{ weir.literal(field.name ~ ' differs from its ' ~ carrier) }}
                {%- else %}
                then {{ weir.literal(field.name ~ ': its ' ~ carrier ~ ' says ') }} || coalesce(declared.{{ field.name }}, 'nothing')
                    || ', the file has ' || coalesce(cast(counted.{{ field.name }} as varchar), 'nothing')
                {%- endif %}
            end
            {%- endfor %}
        ), '')
    end as finding
from counted
left join declared on counted.delivery_id = declared.delivery_id
{%- endif %}
{% endmacro %}


{#- How each declared field is read and measured. Quarantined records count: the sender counted them too. -#}
{% macro control_fields(contract) %}
    {% set key = contract.columns.get(contract.key[0], {}) %}
    {% set totalled = contract.columns.get(contract.settings.control.total_of, {}) %}
    {% set scale = modules.re.findall(',\\s*(\\d+)', totalled.data_type or '') | first or (9 if totalled.data_type == 'double' else 0) %}
    {% set wide = 'decimal(38, ' ~ scale ~ ')' %}
    {% set known = {
        'records': ('count(screened._record_number)', 'bigint', {'spelling': contract.settings, 'settings': {}}),
        'first_key': ('min_by(screened.' ~ key.sql ~ ', screened._record_number)', key.data_type, key),
        'last_key': ('max_by(screened.' ~ key.sql ~ ', screened._record_number)', key.data_type, key),
        'total': ('coalesce(sum(cast(screened.' ~ totalled.sql ~ ' as ' ~ wide ~ ')), 0)', wide, totalled),
    } %}
    {% set fields = [] %}
    {% for name in contract.settings.control.fields %}
        {% set measure, data_type, column = known[name] %}
        {% do fields.append({
            'name': name, 'measure': measure, 'data_type': data_type,
            'spelling': column.spelling, 'is_personal': column.settings.personal,
        }) %}
    {% endfor %}
    {{ return(fields) }}
{% endmacro %}
