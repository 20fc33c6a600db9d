{#-
    The two hooks that make `dbt build` the whole job. Each calls a function of the plugin `weir.plugin`.
    A problem comes back as the hook's own failing SQL, so dbt reports it plainly and exits with 1.
-#}

{% macro start_build() %}
    {% if execute and flags.WHICH in ['build', 'run', 'snapshot', 'seed'] %}
        {% if not invocation_args_dict.skip_nodes_if_on_run_start_fails %}
            {{ exceptions.raise_compiler_error('Add skip_nodes_if_on_run_start_fails: true under flags in dbt_project.yml.') }}
        {% endif %}
        {% set started = weir.call_plugin('weir_start', {'selected': selected_resources}) %}
        {% for id in started.outdated %}
            {% do adapter.drop_relation(weir.relation_of(graph.nodes[id])) %}
        {% endfor %}
        {{ weir.stop_with(started.problem) if started.problem else weir.create_value_functions() }}
    {% endif %}
{% endmacro %}


{% macro finish_build(results) %}
    {% if execute and flags.WHICH in ['build', 'run'] %}
        {% set outcomes = [] %}
        {% for result in results %}
            {% do outcomes.append({
                'id': result.node.unique_id, 'status': result.status | string, 'failures': result.failures,
                'query': result.node.compiled_code if result.failures else none,
            }) %}
        {% endfor %}
        {#- After a failed start there are no results, and a contract may be too broken to audit by. -#}
        {% if results and not flags.EMPTY %}
            {% do weir.write_audit() %}
        {% endif %}
        {% set finished = weir.call_plugin('weir_finish', {'results': outcomes}) %}
        {{ weir.stop_with(finished.problem) if finished.problem }}
    {% endif %}
{% endmacro %}


{% macro call_plugin(function, request) %}
    {{ return(adapter.dispatch('call_plugin', 'weir')(function, request)) }}
{% endmacro %}

{% macro duckdb__call_plugin(function, request) %}
    {{ return(fromjson(run_query('select ' ~ function ~ '(' ~ weir.literal(tojson(request)) ~ ')')[0][0])) }}
{% endmacro %}

{#- dbt-trino has no plugins, so `weir run` lends these functions to the adapter. -#}
{% macro trino__call_plugin(function, request) %}
    {% if adapter.call_weir is defined %}
        {{ return(fromjson(adapter.call_weir(function, tojson(request)))) }}
    {% endif %}
    {% set advice = 'On Trino, dbt alone cannot land files or publish. Run: weir run --target ' ~ target.name %}
    {{ return({'problem': advice} if function == 'weir_start' else {}) }}
{% endmacro %}


{% macro stop_with(problem) %}
    {{ return(adapter.dispatch('stop_with', 'weir')(problem)) }}
{% endmacro %}

{% macro duckdb__stop_with(problem) -%}
    select error({{ weir.literal(problem) }})
{%- endmacro %}

{% macro trino__stop_with(problem) -%}
    select cast(fail({{ weir.literal(problem) }}) as varchar)
{%- endmacro %}
