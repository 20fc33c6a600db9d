{#-
    Configure a summary of `known_changes` to build only the days on which something new became known.
    What was known on a day follows from the files dated before it, so those are the day's fingerprint.
-#}
{% macro incremental_as_known(feeds) %}
    {{ config(
        materialized='incremental',
        incremental_strategy='append',
        on_schema_change='fail',
        meta={'weir_known_feeds': weir.as_list(feeds)},
        pre_hook='{{ weir.plan_known_days(model.config.meta.weir_known_feeds) if execute }}',
        post_hook='{{ weir.finish_parts() }}'
    ) }}
{% endmacro %}


{#-
    `known_rows` as a ledger, whose rows never change: a version with `_sign` 1 on the day that it became
    known, and again with -1 on the day that it was replaced. Sums of signed values can be stored and added to.
-#}
{% macro known_changes(feed) %}
    {% do ref('stg_' ~ feed) %}
    {{ weir.changes_query(weir.contract(feed)) if execute }}
{% endmacro %}


{% macro changes_query(contract) %}
{%- set changed_on = 'case when signs._sign = 1 then versions._known_from else versions._known_until end' %}
select
    {%- for column in contract.columns.values() %}
    versions.{{ column.sql }},
    {%- endfor %}
    versions._event_date,
    {{ changed_on }} as _known_from,
    signs._sign
from ({{ weir.versions_query(contract, weir.may_have_changed(contract) if is_incremental() else 'true') | indent }}
) as versions
cross join (values (1), (-1)) as signs (_sign)
where {{ changed_on }} {{ 'in ' ~ weir.pending_parts() if is_incremental() else 'is not null' }}
{% endmacro %}


{% macro may_have_changed(contract) -%}
    {%- set key = weir.key_columns(contract) or '_delivery_id' -%}
    ({{ key }}) in (select {{ key }} from {{ weir.parts_table(suffix='__keys_' ~ contract.feed) }})
{%- endmacro %}


{#-
    The keys that a pending day's files bring, or let out of quarantine. They are stored because the planner
    then knows how few they are, and skips the rest of the history.
-#}
{% macro store_changed_keys(contract) %}
    {% set key = weir.key_columns(contract) or '_delivery_id' %}
    {% call statement('store_changed_keys') %}
        create or replace table {{ weir.parts_table(suffix='__keys_' ~ contract.feed) }} as
        select distinct {{ key }} from {{ contract.screened }}
        where _delivery_id in (
            select delivery_id from {{ contract.deliveries }}
            where {{ weir.add_to_date('batch_date', 1) }} in {{ weir.pending_parts() }}
        )
        {% for reference in weir.required_references(contract) %}
            union
            select {{ key }} from {{ contract.screened }}
            where {{ reference.column }} in (
                select _member from ({{ weir.known_members(reference) }}) as members
                where _member_known_from in {{ weir.pending_parts() }}
            )
        {% endfor %}
    {% endcall %}
{% endmacro %}


{% macro plan_known_days(feeds) %}
    {% set contracts = [] %}
    {% for feed in feeds %}
        {% do contracts.extend(weir.with_referenced(weir.contract(feed))) %}
    {% endfor %}
    {% set wanted %}
        select
            {{ weir.add_to_date('batch_date', 1) }} as part,
            sum(sum({{ weir.stable_hash(['delivery_id', 'screened_in']) }} % 1000000000000)) over (order by batch_date) as fingerprint
        from (
            {% for contract in contracts %}
                select delivery_id, batch_date, screened_in from {{ contract.deliveries }}
                where status = 'accepted' and batch_date is not null
                {{ 'union' if not loop.last }}
            {% endfor %}
        ) as deliveries
        group by batch_date
    {% endset %}
    {% do weir.plan_parts(wanted) %}
    {% for feed in feeds if is_incremental() %}
        {% do weir.store_changed_keys(weir.contract(feed)) %}
    {% endfor %}
    {% do weir.clear_parts('_known_from') %}
{% endmacro %}


{% macro with_referenced(contract) %}
    {% set contracts = [contract] %}
    {% for reference in weir.required_references(contract) %}
        {% do contracts.extend(weir.with_referenced(reference.contract)) %}
    {% endfor %}
    {{ return(contracts) }}
{% endmacro %}


{#-
    Configure a model to rebuild only those values of `column` for which the model `rows` has another
    `_fingerprint`, and all of them if the model `fitted` has changed. Filter with `weir.is_pending(column)`.
-#}
{% macro incremental_by_fingerprint(column, rows, fitted=none) %}
    {{ config(
        materialized='incremental',
        incremental_strategy='append',
        on_schema_change='fail',
        meta={'weir_fingerprints': {'column': column, 'rows': rows, 'fitted': fitted}},
        pre_hook='{{ weir.plan_fingerprints(**model.config.meta.weir_fingerprints) if execute }}',
        post_hook='{{ weir.finish_parts() }}'
    ) }}
{% endmacro %}


{% macro plan_fingerprints(column, rows, fitted) %}
    {% set wanted %}
        select {{ column }} as part, sum(distinct _fingerprint) as fingerprint from {{ ref(rows) }} group by {{ column }}
    {% endset %}
    {% do weir.plan_parts(wanted) %}
    {% if fitted %}
        {% set every_part = 'select part from ' ~ weir.parts_table() ~ ' where exists (select 1 from changes)' %}
        {% do weir.plan_lookup('fitted', 'select * from ' ~ ref(fitted), every_part) %}
    {% endif %}
    {% do weir.clear_parts(column) %}
{% endmacro %}
