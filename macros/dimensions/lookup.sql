{% macro lookup(dimension, role, on, at) %}
    {%- if dimension is not string or role is not string or not modules.re.fullmatch('[A-Za-z]\\w*', role) or on is not mapping or not on or at is not string %}
        {%- do exceptions.raise_compiler_error("Write a lookup as weir.lookup('dim_customer', 'buyer', on={'customer_id': 'orders.buyer_id'}, at='orders.ordered_at').") %}
    {%- endif %}
    {%- set relation = ref(dimension) %}
    {%- do weir.check_lookup(relation, role, on, at) if execute and model.resource_type != 'unit_test' -%}
left join {{ relation }} as {{ role }}
    on {{ weir.valid_at(role, at) }}
    {%- for column, value in on.items() %}
    and {{ value }} = {{ role }}.{{ weir.identifier(column) }}
    {%- endfor %}
    -- This refuses a number against text, where 7 would meet both '7' and '007'.
    and (true{% for column, value in on.items() %} or {{ value }} < {{ role }}.{{ weir.identifier(column) }}{% endfor %})
left join (select '-2' as _key) as _no_{{ role }} on {{ on.values() | join(' is null or ') }} is null
{%- endmacro %}


{% macro or_placeholder(key) %}
    {%- set found = modules.re.fullmatch('(\\w+)\\.(\\w+|".+")', key | string) %}
    {%- do exceptions.raise_compiler_error("weir.or_placeholder takes a lookup's role and its dimension's key, as in 'buyer.customer_key'.") if not found -%}
    coalesce({{ key }}, _no_{{ found[1] }}._key, '-1')
{%- endmacro %}


{% macro check_lookup(relation, role, on, at) %}
    {% set source = {'name': relation.identifier, 'columns': weir.built_columns(relation)} %}
    {% do return(none) if not source.columns %}
    {% do source.update(key=weir.columns_named(on | list, source, 'on')) %}
    {% for name in ['version_number', 'valid_from', 'valid_to'] if name not in source.columns | map('lower') %}
        {% do exceptions.raise_compiler_error(source.name ~ ' has no column ' ~ name ~ ', so it has no versions to look up. Build it with weir.dimension.') %}
    {% endfor %}
    {#- If the fact lacks such a column, SQL takes the dimension's own, and every version matches. -#}
    {% set unquoted = modules.re.sub("'[^']*'|\"", '', (on.values() | list + [at]) | join(', ') | lower) %}
    {% for name in modules.re.findall('(?<![.\\w])\\w+\\b[.(]?', unquoted) if name in source.columns | map('lower') or name == role | lower ~ '.' %}
        {% do exceptions.raise_compiler_error("on and at take the fact's columns, but " ~ name ~ ' may mean ' ~ source.name ~ "'s. Put the fact's table before the column, as in orders.customer_id.") %}
    {% endfor %}
    {% set query %}
        select 1 from ({{ weir.with_overlaps(relation, source.key, weir.covers_from('spans'), 'valid_to') }}) as versions
        where _overlaps and {{ weir.has_key(source) }}
    {% endset %}
    {% do weir.refuse_rows(query, 'A lookup would multiply rows: ' ~ source.name ~ ' has two versions at one time for one ' ~ source.key | join(', ') ~ '. Give every column of its key in on.') %}
{% endmacro %}
