{% macro dimension(source, columns=none, types={}, key=none, changed_at=none, surrogate=none, unknown={}, no_member={}, ended_at=none) %}
    {% do ref('stg_' ~ source) if source is string %}
    {% set source = weir.dimension_source(source) if execute %}
    {% if execute and not source.columns %}
        -- Its columns are not known until this is built.
        select * from {{ source.relation }}
    {% elif execute %}
        {% do weir.find_spans(source, key, changed_at, ended_at) %}
        {% set surrogate = surrogate or modules.re.sub('^dim_', '', model.name) ~ '_key' %}
        {% set by_type = weir.columns_by_type(source, columns, types, surrogate) %}
        {% set placeholders = {
            '-1': weir.placeholder_labels(source, by_type.shown, unknown, 'unknown'),
            '-2': weir.placeholder_labels(source, by_type.shown, no_member, 'no_member'),
        } %}
        {{ weir.dimension_query(source, by_type, surrogate, placeholders) }}
    {% endif %}
{% endmacro %}


{#- A change shows only in a filter, so that no key or time counts as made from a personal column. -#}
{% macro dimension_query(source, by_type, surrogate, placeholders) %}
{%- set key, texts = [], [] %}
{%- for name in source.key %}
    {%- do key.append(weir.identifier(name)) %}
    {%- do texts.append('cast(' ~ key[-1] ~ ' as varchar)') %}
{%- endfor %}
with spans as (
    {{ source.spans | trim | indent }}
),

compared as (
    select
        *,
        {%- for name in by_type[3] %}
        lag({{ weir.identifier(name) }}) over in_order as {{ weir.identifier('_before_' ~ name) }},
        {%- endfor %}
        lag(_to) over in_order as _to_before,
        lag(_to) over in_order is distinct from _from
        {%- for name in by_type[2] + by_type[6] %}
            or lag({{ weir.identifier(name) }}) over in_order is distinct from {{ weir.identifier(name) }}
        {%- endfor %} as _is_new
    from spans
    window in_order as (partition by {{ key | join(', ') }} order by _from)
),

described as (
    select
        {%- for name, value in weir.dimension_values(source, by_type, key | join(', ')).items() %}
        {{ value }}{{ ' as ' ~ weir.identifier(name) if value != weir.identifier(name) }},
        {%- endfor %}
        _from, _to_before, _is_new,
        first_value(_to) over (partition by {{ key | join(', ') }} order by _from desc) as _last_to
    from compared
),

versions as (
    select
        *,
        cast(row_number() over in_order as integer) as version_number,
        case when lead(_from) over in_order is null then _last_to else lead(_to_before) over in_order end as valid_to
    from described
    where _is_new
    window in_order as (partition by {{ key | join(', ') }} order by _from)
)

select
    {{ weir.version_key(texts, '_from') }} as {{ weir.identifier(surrogate) }},
    {%- for name in by_type.output %}
    {{ weir.identifier(name) }},
    {%- endfor %}
    version_number,
    _from as valid_from,
    valid_to,
    valid_to is null as is_current
from versions
{%- for placeholder, labels in placeholders.items() if labels is not none %}

union all

select
    '{{ placeholder }}', {% for name in by_type.output %}{{ weir.literal(labels[name]) if name in labels else 'null' }}, {% endfor %}
    {{ weir.always_valid() }}
{%- endfor %}
{% endmacro %}


{#- SQL for each column of the dimension, over all of a member's rows. -#}
{% macro dimension_values(source, by_type, key) %}
    {% set values, pick = {}, 'first_value(%s) over (partition by %s order by %s)' %}
    {% for name in source.key + by_type.shown %}
        {% set column, before = weir.identifier(name), weir.identifier('_before_' ~ name) %}
        {% set first, last = pick % (column, key, '_from'), pick % (column, key, '_from desc') %}
        {% set last_change = 'case when ' ~ before ~ ' is distinct from ' ~ column ~ ' then _from end desc nulls last' %}
        {% do values.update({name: first if name in by_type[0] else last if name in by_type[1] + by_type[3] else column}) %}
        {% do values.update({'previous_' ~ name: pick % (before, key, last_change)}) if name in by_type[3] %}
        {% do values.update({'current_' ~ name: last}) if name in by_type[6] %}
    {% endfor %}
    {{ return(values) }}
{% endmacro %}
