{#- The sources from which a dimension would lack versions that were delivered. -#}
{% macro refuse_lost_history(source, key, time) %}
    {% set feed, staged = source.contract, none if source.contract else weir.feed_shown_in(source.relation) %}
    {% set staged_key = weir.contract(staged).key if staged %}
    {% if staged_key and (not key or not staged_key | reject('in', key) | list) %}
        {% set problem = '%s has only the latest row of each %s. For every version, write weir.dimension(%r).' % (source.name, staged_key | join(', '), staged) %}
    {% elif not (feed and feed.key and time) %}
        {% do return(none) %}
    {% elif time not in feed.key and key | sort == feed.key | sort %}
        {% set advice = 'Leave' if feed.settings.latest_by == time else 'To start its versions at ' ~ time ~ ', set latest_by: ' ~ time ~ ' in its contract, and leave' %}
        {% set problem = '%s has one row for each %s. %s changed_at out.' % (source.name, key | join(', '), advice) %}
    {% elif time in feed.key and (feed.settings.deleted_when or weir.is_dump(feed)) %}
        {% set problem = 'A deletion in %s may be of a member or of one version. In its contract, take %s out of key, and make it latest_by.' % (source.name, time) %}
        {% if weir.is_dump(feed) %}
            {% set problem = problem ~ " Or, if each dump lists every past version too, write weir.dimension(ref('stg_%s'), key=%s, changed_at='%s')." % (source.name, key, time) %}
        {% endif %}
    {% endif %}
    {% do exceptions.raise_compiler_error(problem) if problem %}
{% endmacro %}


{#- The feed of a staging model, or of a plain copy of one, as `weir add` publishes. -#}
{% macro feed_shown_in(relation) %}
    {% set node = graph.nodes.get(weir.node_id(relation)) or {} %}
    {% set is_copy = node and node.config.materialized in ['view', 'table'] and node.depends_on.nodes | length == 1
        and modules.re.search('(?i)select \\* from \\{\\{ ref\\(\\S+\\) \\}\\}\\s*$', node.raw_code) %}
    {% set shown = graph.nodes.get(node.depends_on.nodes[0]) if is_copy else node %}
    {{ return(shown.config.meta.weir_feed if shown and shown.config.meta.weir_role == 'staging' else none) }}
{% endmacro %}


{#- Without `latest_by`, only a key's last row in a file makes a version, whatever the times of the others. -#}
{% macro refuse_unordered(contract) %}
    {% set time = contract.settings.event_time %}
    {% if time and time not in contract.key and not contract.settings.latest_by %}
        {% set query %}
            select 1 from ({{ weir.valid_rows(contract) }}) as valid
            group by _delivery_id, {{ weir.key_columns(contract) }}
            having min({{ weir.identifier(time) }}) < max({{ weir.identifier(time) }})
        {% endset %}
        {% do weir.refuse_rows(query, 'A file of ' ~ contract.feed ~ ' has rows of one key that differ in ' ~ time ~ ', and nothing puts them in order. Set latest_by in its contract, as in latest_by: ' ~ time ~ '.') %}
    {% endif %}
{% endmacro %}


{% macro refuse_unsound(source, end) %}
    {% set query %}
        select 1 from ({{ weir.with_overlaps('(' ~ source.spans ~ '\n)', source.key, '_from', '_to') }}) as versions
        where _overlaps or _to <= _from or _from is null or not ({{ weir.has_key(source) }})
    {% endset %}
    {% set ends = ', or one whose ' ~ end ~ ' is not after its start' if end else '' %}
    {% do weir.refuse_rows(query, source.name ~ ' has two rows for one ' ~ source.key | join(', ') ~ ' at one time, or a row with no key or no time' ~ ends ~ '. Keep one row for each version.') %}
{% endmacro %}
