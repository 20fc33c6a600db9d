{#-
    Build a model in parts: deliveries, dates or periods. Only the parts whose fingerprint has changed are deleted and
    selected again. A change in the model's SQL, or in a parent that its plan does not follow, builds it whole.

    The macro that `meta.weir_plan` names gives the plan:
      column    the one that holds a row's part
      wanted    a query of each `part` that should exist, with its `fingerprint`
      is_batched   `wanted` also has `rows_so_far`, a running total by which to insert a few parts at a time, in its order
      follows   the parents that those fingerprints, and `reopen`, answer for
      prepare   statements to run before `wanted`
      reopen    queries of further parts to build again
      before    statements to run once the pending parts are known
      narrow    further statements, which only a build in parts needs
      table, query, stale   where the parts are kept, if the model is a view over them, their SQL and which rows to delete
-#}
{% materialization weir_parts, default %}
    {% set existing, ran = load_cached_relation(this), [] %}
    {% set kind = 'view' if model.config.meta.weir_role == 'staging' else 'table' %}
    {% set work = adapter.weir.work(model.unique_id, existing.type == kind and not should_full_refresh()) %}
    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks, inside_transaction=true) }}

    {% if not work.is_current %}
        {% set plan = weir[model.config.meta.weir_plan.macro](work, **model.config.meta.weir_plan.arguments) %}
        {% do weir.plan_parts(plan, work, ran) %}
        {% do work.begin() %}
        {% for statement in (plan.before or []) + (not work.is_whole and plan.narrow or []) %}
            {% do weir.run_step(weir.for_parts(statement, work), ran) %}
        {% endfor %}
        {% if work.is_whole %}
            {% do weir.build_whole(plan, work, existing, ran) %}
        {% elif work.stale %}
            {% do weir.build_pending(plan, work, ran) %}
        {% endif %}
    {% endif %}

    {% set built = 'whole' if work.is_whole and not work.is_current else work.pending | length ~ ' part(s)' %}
    {% call noop_statement('main', message=built) %}{{ ran | join(';\n\n') or '-- Nothing that it reads has changed.' }}{% endcall %}
    {% set relation = this.incorporate(type=kind) %}
    {% do apply_grants(relation, config.get('grants'), should_revoke=should_revoke(existing, work.is_whole)) %}
    {% do persist_docs(relation, model) %}
    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {% do adapter.commit() if ran or pre_hooks or post_hooks %}
    {% do work.finish() %}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}


{% macro plan_parts(plan, work, ran) %}
    {% for statement in plan.prepare %}
        {% do weir.run_step(statement, ran) %}
    {% endfor %}
    {% set contents = {} %}
    {% for parent in work.to_hash(plan.follows) %}
        {% set columns = adapter.get_columns_in_relation(weir.relation_of(parent)) %}
        {% set query = 'select cast(' ~ weir.rows_hash(columns) ~ ' as varchar) from ' ~ weir.relation_of(parent) %}
        {% do contents.update({parent: weir.run_step(query, ran)}) if columns %}
    {% endfor %}
    {% set parts = 'select cast(part as varchar) as part, typeof(part) as part_type%s from (%s\n) as parts' %}
    {% set batch = 'ceil(rows_so_far / %de0)' % var('weir_batch_rows', 2000000) | int if plan.is_batched else 0 %}
    {% set wanted = weir.run_step(parts % (', cast(fingerprint as varchar) as fingerprint, ' ~ batch ~ ' as batch', plan.wanted), ran) if plan.wanted else [] %}
    {#- What a plan deletes beyond its pending parts is not on record, so an interruption loses track of it. -#}
    {% do work.compare(plan.column, plan.query or '', wanted, contents, plan.stale is defined and work.was_interrupted) %}
    {% for query in plan.reopen if not work.is_whole %}
        {% do work.reopen(weir.run_step(parts % ('', weir.for_parts(query, work)), ran)) %}
    {% endfor %}
{% endmacro %}


{% macro build_whole(plan, work, existing, ran) %}
    {% do adapter.drop_relation(existing) if existing %}
    {% set has_batches = work.batches() | length > 1 %}
    {% set query = 'select * from (\n' ~ (plan.query or sql) ~ '\n) as selected where false' if has_batches else plan.query or sql %}
    {% if plan.table %}
        {% do weir.run_step('create or replace table ' ~ plan.table ~ ' as\n' ~ query, ran) %}
        {% do weir.run_step(get_create_view_as_sql(this, sql), ran) %}
    {% else %}
        {% do weir.run_step(get_create_table_as_sql(false, this, query), ran) %}
        {% do create_indexes(this) %}
    {% endif %}
    {% do weir.insert_pending(plan, work, ran) if has_batches %}
{% endmacro %}


{% macro build_pending(plan, work, ran) %}
    {% set stale = plan.stale or weir.is_among_parts(plan.column, 'stale') %}
    {% do weir.run_step('delete from ' ~ (plan.table or this) ~ '\nwhere ' ~ weir.for_parts(stale, work), ran) %}
    {% do weir.insert_pending(plan, work, ran) %}
{% endmacro %}


{#- The last filter holds whatever the model does with `is_pending`, so that no row can be inserted twice. -#}
{% macro insert_pending(plan, work, ran) %}
    {% set table = plan.table or this %}
    {% for batch in work.batches() %}
        {% set columns = adapter.get_columns_in_relation(table) | map(attribute='quoted') | join(', ') %}
        {% set insert %}
insert into {{ table }} ({{ columns }})
select {{ columns }} from (
{{ plan.query or sql }}
) as selected
{{ 'where ' ~ weir.is_among_parts(plan.column, 'pending') if not plan.stale }}
        {% endset %}
        {% do weir.run_step(weir.for_parts(insert, {'pending': batch, 'stale': work.stale}), ran) %}
    {% endfor %}
{% endmacro %}


{#- Give a statement's rows, and keep its text for target/run, where it can be read even if it fails. -#}
{% macro run_step(statement, ran) %}
    {% do ran.append(statement | trim | trim(';')) %}
    {% do write(ran | join(';\n\n')) %}
    {{ return(adapter.execute(statement, auto_begin=true, fetch=ran[-1].startswith('select'))[1].rows) }}
{% endmacro %}


{% macro in_parts(macro, arguments, meta={}) %}
    {{ config(materialized='weir_parts', meta=dict(meta, weir_plan={'macro': macro, 'arguments': arguments})) }}
{% endmacro %}


{#- A table that belongs to a model, beside it. -#}
{% macro side_table(relation, name) %}
    {{ return(api.Relation.create(relation.database, 'weir_state', relation.identifier ~ '__' ~ name, 'table')) }}
{% endmacro %}


{% macro run_number() %}(select max(run_number) from audit.runs){% endmacro %}
