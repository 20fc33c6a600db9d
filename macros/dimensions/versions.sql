{% macro validity(member, changed_at) -%}
    {%- set history = '(partition by ' ~ member | join(', ') ~ ' order by ' ~ changed_at ~ ')' -%}
    cast(row_number() over {{ history }} as integer) as version_number,
    {{ changed_at }} as valid_from,
    lead({{ changed_at }}) over {{ history }} as valid_to,
    lead({{ changed_at }}) over {{ history }} is null as is_current
{%- endmacro %}


{% macro always_valid() -%}
    1 as version_number,
    timestamp '1900-01-01 00:00:00' as valid_from,
    null as valid_to,
    true as is_current
{%- endmacro %}


{% macro version_key(member, valid_from) -%}
    {%- set parts = [] -%}
    {%- for column in member -%}
        {%- do parts.append('cast(length(' ~ column ~ ") as varchar) || ':' || " ~ column) -%}
    {%- endfor -%}
    {{ dbt.hash(parts | join(' || ') ~ ' || ' ~ weir.timestamp_text(valid_from)) }}
{%- endmacro %}


{% macro valid_at(versions, time) -%}
    {{ time }} >= /* at must be a date or timestamp */ {{ weir.covers_from(versions) }}
    and {{ time }} < coalesce({{ versions }}.valid_to, timestamp '9999-12-31 23:59:59.999999')
{%- endmacro %}


{% macro covers_from(versions) -%}
    case when {{ versions }}.version_number = 1 then timestamp '0001-01-01 00:00:00' else {{ versions }}.valid_from end
{%- endmacro %}


{#- The rows, as `spans`, with whether each starts before the member's one before has ended. -#}
{% macro with_overlaps(rows, key, start, end) %}
    select *, {{ start }} < lag(coalesce({{ end }}, timestamp '9999-12-31 23:59:59.999999')) over (
        partition by {{ weir.key_columns({'key': key}) }} order by {{ start }}
    ) as _overlaps
    from {{ rows }} as spans
{% endmacro %}


{% macro unsound_versions(dimension, member) %}
    select {{ weir.literal(dimension.identifier) }} as dimension, {{ member | last }} as member, valid_from, valid_to
    from (
        select
            {{ member | last }}, valid_from, valid_to, is_current,
            lead(valid_from) over (partition by {{ member | join(', ') }} order by valid_from) as next_from
        from {{ dimension }}
        where {{ member | last }} is not null
    ) as versions
    where valid_to is distinct from next_from
        or valid_to <= valid_from
        or is_current is distinct from (next_from is null)
{% endmacro %}


{% macro follow_types(staging) %}
    {% if execute and load_relation(this) %}
        {% set types = {} %}
        {% for column in adapter.get_columns_in_relation(this) %}
            {% do types.update({column.name: column.data_type}) %}
        {% endfor %}
        {% for column in adapter.get_columns_in_relation(staging) if types.get(column.name, column.data_type) != column.data_type %}
            {% call statement('follow_types') %}
                alter table {{ this }} alter column {{ column.quoted }} set data type {{ column.data_type }}
            {% endcall %}
        {% endfor %}
    {% endif %}
{% endmacro %}
