{#-
    Add to audit.alerts each row that breaks a rule with `alert: true` in its meta, unless it is there.
    In a feed with a key, a row that comes again with the same values is the same row.
-#}
{% macro note_alerts(contracts) %}
    {% set columns = {
        'feed': 'varchar', 'rule_id': 'varchar', 'reason': 'varchar', 'fingerprint': 'varchar',
        'delivery_id': 'integer', 'record_number': 'bigint', 'run_number': 'integer',
    } %}
    {% for contract in contracts if contract.tests | selectattr('config.meta.alert') | list %}
        {% do run_query('create table if not exists audit.alerts as ' ~ weir.no_rows(columns)) if loop.first %}
        {% for rule in weir.row_rules(contract) if rule.alert %}
            {% do run_query('insert into audit.alerts ' ~ weir.new_alerts(contract, rule)) %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{% macro new_alerts(contract, rule) %}
{%- set feed, id, values = weir.literal(contract.feed), weir.literal(rule.id), [] %}
{%- for name in (contract.columns | sort if contract.key else ['_delivery_id', '_record_number']) %}
    {%- do values.append(weir.literal(name ~ '=') ~ ' || cast(' ~ weir.identifier(name) ~ ' as varchar)') %}
{%- endfor %}
select
    {{ feed }}, {{ id }}, {{ weir.literal((rule.column or 'a row') ~ ' ' ~ (rule.reason or 'breaks ' ~ rule.name)) }}, fingerprint,
    min(_delivery_id), min_by(_record_number, _delivery_id), {{ weir.run_number() }}
from (
    select _delivery_id, _record_number, {{ dbt.hash("concat_ws(',', " ~ values | join(', ') ~ ')') }} as fingerprint
    from {{ contract.screened }}
    where strpos(',' || {{ '_errors' if rule.severity == 'error' else '_warnings' }} || ',', {{ weir.literal(',' ~ rule.id ~ ',') }}) > 0
        and _delivery_id in (select delivery_id from audit.deliveries where status in ('accepted', 'held'))
) as broken
where fingerprint not in (select fingerprint from audit.alerts where feed = {{ feed }} and rule_id = {{ id }})
group by fingerprint
{% endmacro %}
