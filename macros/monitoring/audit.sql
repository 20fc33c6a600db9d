{#- The audit's monitoring tables, from whichever profiles and monitors were built by the contract as it is now. -#}
{% macro write_monitoring(contracts, feeds) %}
    {% set profiled, judged = [], [] %}
    {% for node in graph.nodes.values() | selectattr('config.meta.weir_role', 'eq', 'profile')
        if (feeds is none or node.config.meta.weir_feed in feeds) and adapter.weir.has_todays_code(node.unique_id) and load_relation(weir.relation_of(node)) %}
        {% set feed = weir.monitored(node.config.meta.weir_feed) %}
        {% do profiled.append(feed) %}
        {% do judged.append(feed) if feed.monitor and adapter.weir.has_todays_code(feed.models.monitor.unique_id) and load_relation(feed.monitor) %}
    {% endfor %}

    {% set statements %}
        {% if feeds is none %}
        create or replace view audit.profiles as {{ weir.audit_profiles(profiled) }};
        create or replace view audit.histograms as {{ weir.audit_counts(profiled, 'bin', 'number', 'bin_from') }};
        create or replace view audit.frequent_values as
            {{ weir.audit_counts(profiled, 'frequent', 'coalesce(label, ' ~ weir.figure('number') ~ ')', 'value') }};
        create or replace view audit.verdicts as {{ weir.audit_verdicts(judged) }};
        create or replace view audit.drift_bins as {{ weir.audit_drift_bins(judged) }};
        {% endif %}
        create table if not exists audit.findings as select {{ weir.finding_columns() }}, 0 as raised_in from audit.verdicts where false;
        create or replace table audit.findings as {{ weir.audit_findings() }}
    {% endset %}
    {% do run_query(statements) %}
    {% do weir.write_rows('audit.drift', weir.audit_drift(), feeds) %}
    {% do weir.write_rows('audit.scorecard', weir.audit_scorecard(contracts, profiled), feeds) %}
{% endmacro %}


{#- Relations go without their database's name, so the views still work in a copy of the file. -#}
{% macro all_profiles(feeds) %}
    {{ weir.no_rows({
        'feed': 'varchar', 'period': 'date', 'column_name': 'varchar', 'unit': 'varchar',
        'measure': 'varchar', 'label': 'varchar', 'number': 'double', 'value': 'double',
    }) }}
    {%- for feed in feeds %}
    union all
    select {{ weir.literal(feed.feed) }}, nullif(period, {{ weir.no_period() }}), column_name, nullif(unit, ''), measure, label, number, value
    from {{ feed.profile.include(database=false) }}
    {%- endfor %}
{% endmacro %}


{% macro audit_profiles(feeds) %}
{%- set counts = ['row_count', 'nulls', 'distinct_values', 'outliers'] %}
{%- set measures = weir.profile_measures() | reject('in', weir.monitor_measures()) | list %}
select
    feed, period, column_name, unit, data_type
    {%- for measure in measures %},
    cast({{ measure }} as {{ 'bigint' if measure in counts else 'double' }}) as {{ measure }}
    {%- endfor %}
from (
    select feed, period, column_name, unit, {{ weir.pivoted(measures) }}
    from ({{ weir.all_profiles(feeds) }}) as profiles
    where measure in ('{{ measures | join("', '") }}')
    group by feed, period, column_name, unit
) as measured
inner join (
    {{ weir.no_rows({'feed': 'varchar', 'column_name': 'varchar', 'data_type': 'varchar'}) }}
    {%- for feed in feeds %}
    union all
    select {{ weir.literal(feed.feed) }}, declared.* from (
        values {% for column in feed.columns.values() -%}
            ({{ weir.literal(column.name) }}, {{ weir.literal(column.data_type) }}){{ ', ' if not loop.last }}
        {%- endfor %}
    ) as declared (column_name, data_type)
    {%- endfor %}
) as types using (feed, column_name)
{% endmacro %}


{% macro audit_counts(feeds, measure, value, name) %}
select feed, period, column_name, unit, {{ value }} as {{ name }}, cast(profiles.value as bigint) as row_count
from ({{ weir.all_profiles(feeds) }}) as profiles
where measure = '{{ measure }}'
{% endmacro %}


{% macro audit_verdicts(feeds) %}
{{ weir.no_rows({
    'feed': 'varchar', 'check_name': 'varchar', 'test': 'varchar', 'dimension': 'varchar', 'severity': 'varchar',
    'column_name': 'varchar', 'period': 'date', 'subject': 'varchar', 'status': 'varchar', 'observed': 'double',
    'expected': 'double', 'message': 'varchar', 'path': 'varchar', 'fingerprint': 'varchar', 'score': 'double', 'z': 'double',
}) }}
{%- for feed in feeds %}
union all
select
    {{ weir.literal(feed.feed) }}, check_name, test, dimension, severity, nullif(column_name, ''),
    nullif(period, {{ weir.no_period() }}), nullif(subject, ''), status, observed, expected, message, path, fingerprint, score, z
from {{ feed.monitor.include(database=false) }}
{%- endfor %}
{% endmacro %}


{% macro finding_columns() -%}
    feed, check_name, test, dimension, severity, column_name, period, subject, status, observed, expected, message, path, fingerprint
{%- endmacro %}


{#- A finding whose test is gone keeps no values, as its column may since have been marked personal. -#}
{% macro audit_findings() %}
with standing as (
    select {{ weir.finding_columns() }}, coalesce(first_raised_in, {{ weir.run_number() }}) as raised_in
    from (
        select verdicts.*, earlier.first_raised_in
        from audit.verdicts as verdicts
        left join (
            select fingerprint, min(raised_in) as first_raised_in from audit.findings where status <> 'resolved' group by fingerprint
        ) as earlier on verdicts.fingerprint = earlier.fingerprint
        where verdicts.status in ('warning', 'blocking', 'accepted')
    ) as found
),

resolved as (
    select earlier.*, tested.check_name is not null as is_tested
    from audit.findings as earlier
    left join (select distinct check_name, column_name from audit.verdicts) as tested
        on earlier.check_name = tested.check_name and coalesce(earlier.column_name, '') = coalesce(tested.column_name, '')
    where not exists (
        select 1 from standing
        where standing.feed = earlier.feed and standing.test = earlier.test
            {%- for column, empty in {'column_name': "''", 'period': weir.no_period(), 'subject': "''"}.items() %}
            and coalesce(standing.{{ column }}, {{ empty }}) = coalesce(earlier.{{ column }}, {{ empty }})
            {%- endfor %}
    )
)

select * from standing
union all
select
    feed, check_name, test, dimension, severity, column_name, period, case when is_tested then subject end, 'resolved',
    case when is_tested then observed end, case when is_tested then expected end,
    case when is_tested then message else 'found by a test that has since been changed or removed' end,
    path, fingerprint, raised_in
from resolved
{% endmacro %}


{% macro audit_drift_bins(feeds) %}
{{ weir.no_rows({
    'feed': 'varchar', 'check_name': 'varchar', 'column_name': 'varchar', 'unit': 'varchar', 'period': 'date',
    'position': 'bigint', 'bin': 'varchar', 'reference_rows': 'bigint', 'current_rows': 'bigint', 'min_rows': 'integer',
}) }}
{%- for feed in feeds %}
union all
select {{ weir.literal(feed.feed) }}, check_name, column_name, nullif(unit, ''), period, position, bin, reference_rows, current_rows, min_rows
from {{ feed.drift_bins.include(database=false) }}
{%- endfor %}
{% endmacro %}


{#- Rounded, so the order in which doubles were added cannot make a new release. -#}
{% macro audit_drift() %}
select
    feed, check_name, column_name, unit, period,
    cast(reference_rows as bigint) as reference_rows,
    cast(current_rows as bigint) as current_rows,
    round(psi, 6) as psi,
    round(kl, 6) as kl,
    case when least(reference_rows, current_rows) < min_rows then 'too_little_data' else level end as level
from ({{ weir.divergence_of_bins('audit.drift_bins', ['feed', 'check_name', 'column_name', 'unit', 'period', 'min_rows']) }}) as drift
{% endmacro %}
