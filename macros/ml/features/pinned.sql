{#- A published table as a pin keeps it. -#}
{% macro pinned(pin, table) %}
    {% if target.type != 'duckdb' %}
        {{ exceptions.raise_compiler_error("The pin '" ~ pin ~ "' cannot be read on " ~ target.type ~ ': pins are kept on DuckDB only.') }}
    {% elif not modules.re.fullmatch('\\w[\\w.@-]*', pin | string) %}
        {{ exceptions.raise_compiler_error("'" ~ pin ~ "' is not the name of a pin. See them with: weir dataset list") }}
    {% endif %}
    {% set folder = modules.re.sub('([*?[])', '[\\1]', weir.published_folder()) %}
    {{ return('read_parquet(' ~ weir.literal([folder, 'pins', pin, table, '**/*.parquet'] | join('/')) ~ ')') }}
{% endmacro %}


{#- A trial build in another folder is told where the real one is. -#}
{% macro published_folder() %}
    {% set beside = modules.re.sub('[^/]*$', '', target.path) ~ 'published' %}
    {{ return((target.plugins or []) | map(attribute='config') | select | map(attribute='published') | select | first | default(beside)) }}
{% endmacro %}


{#- Values that were fitted for other steps would give nulls, or the wrong numbers. The meta is for `matches_training`. -#}
{% macro pinned_fit(pin, fitted, declared) %}
{%- do config(meta={'weir_pin': pin}) %}
{%- set steps, needed = ["'0 fit'"], [] %}
{%- for step in declared.features | sum(attribute='steps', start=[]) %}
    {%- do steps.append(weir.literal([step.feature, step.number, step.method] | join(' '))) %}
    {%- do needed.append(steps[-1]) if step.fits %}
{%- endfor %}
{%- set problem = "The pin '" ~ pin ~ "' was fitted for other features or steps than " ~ declared.relation.name ~ ' now declares. Put them back, or train and pin again.' %}
select * from {{ weir.pinned(pin, fitted.identifier) }}
qualify case
    when not list_has_all([{{ steps | join(', ') }}], list(concat_ws(' ', feature, step, method)) over ())
        or not list_has_all(list(concat_ws(' ', feature, step, method)) over (), [{{ needed | join(', ') }}])
        then error({{ weir.literal(problem) }})
    {{- weir.when_features_differ(pin, declared) if execute and adapter.weir is defined }}
    else true
end
{% endmacro %}


{#-
    Once their SQL has changed, the examples must still give the pin's train rows, at each cutoff that both have.
    Numbers are compared in single precision, as the last bits of a sum depend on the order of its rows.
-#}
{% macro when_features_differ(pin, declared) %}
{%- set as_of, values = ['as_of'] if 'as_of' in declared.columns else [], [] %}
{%- for feature in declared.features %}
    {%- do values.append('try_cast(%s as %s)' % (weir.identifier(feature.name), 'float' if feature.kind == 'number' else 'varchar')) %}
{%- endfor %}
{%- set columns = as_of + ['split'] + declared.features | map(attribute='name') | list %}
{%- set tables = adapter.weir.pinned_tables(weir.published_folder(), pin | string, declared.name, columns) %}
{%- set counted = 'select %s as cutoff, hash(%s) as features, count(*) as n from ' % (as_of | first or 0, values | join(', ')) %}
{%- if tables is not none %}
    when {% if tables %}(
        select coalesce(bool_or(trained.n > coalesce(made.n, 0)), true)
        from (
            {%- for table in tables %}
            {{ counted }}{{ weir.pinned(pin, table) }} where split = 'train' group by all{{ ' union all' if not loop.last }}
            {%- endfor %}
        ) as trained
        left join ({{ counted }}{{ declared.relation }} group by all) as made using (cutoff, features)
        where cutoff in (select {{ as_of | first or 0 }} from {{ declared.relation }})
    ){% else %}true{% endif %} then error({{ weir.literal(
        'The SQL behind ' ~ declared.name ~ " is not what the pin '" ~ pin ~ "' recorded, and does not give the features of the pin's train rows. "
        ~ 'Put it back, or build without the pin, then train and pin again.'
    ) }})
{%- endif %}
{%- endmacro %}
