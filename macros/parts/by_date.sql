{#-
    Configure a model to rebuild only the dates that changed. `rows` names the model that it selects from,
    which has the date column and staging's `_built_in`. Each of `dimensions`, say 'site', is a model
    `dim_site` that the rows meet by `site_id`; a version that comes or goes re-keys the dates it covers.
-#}
{% macro incremental_by_date(column, rows, dimensions=[]) %}
    {{ config(
        materialized='incremental',
        incremental_strategy='append',
        on_schema_change='fail',
        meta={'publish_by': column, 'weir_dates': {'column': column, 'rows': rows, 'dimensions': dimensions}},
        pre_hook='{{ weir.plan_dates(**model.config.meta.weir_dates) if execute }}',
        post_hook='{{ weir.finish_parts() }}'
    ) }}
{% endmacro %}


{#- True of the rows that such a model has to select. -#}
{% macro is_pending(column) -%}
    {{ weir.falls_on(column, weir.pending_parts()) if is_incremental() else 'true' }}
{%- endmacro %}


{#- Rows with no date belong to no part, so every build handles them. -#}
{% macro falls_on(column, dates) -%}
    ({{ column }} in {{ dates }} or {{ column }} is null)
{%- endmacro %}


{% macro plan_dates(column, rows, dimensions) %}
    {#- A new row raises its date's `_built_in`; a row that only leaves lowers the count. -#}
    {% set wanted %}
        select
            {{ column }} as part,
            cast(count(*) as varchar) || ' rows, run ' || cast(max(_built_in) as varchar) as fingerprint
        from {{ ref(rows) }}
        where {{ column }} is not null
        group by {{ column }}
    {% endset %}
    {% do weir.plan_parts(wanted) %}

    {% for name in dimensions %}
        {% set versions %}
            select {{ name }}_id as id, {{ name }}_key as version_key, cast({{ weir.covers_from('versions') }} as date) as first_day
            from {{ ref('dim_' ~ name) }} as versions
        {% endset %}
        {% set affected %}
            select facts.{{ column }} from {{ ref(rows) }} as facts
            inner join changes on facts.{{ name }}_id = changes.id and facts.{{ column }} >= changes.first_day
        {% endset %}
        {% do weir.plan_lookup(name, versions, affected) %}
    {% endfor %}

    {% do weir.clear_parts(column) %}
{% endmacro %}
