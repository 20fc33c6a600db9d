{% test in_range(model, column_name, min=none, max=none, above=none, below=none) %}
    {% do weir.refuse_others(kwargs) %}
    {% set limits = [(min, '>=', 'at least'), (above, '>', 'above'), (max, '<=', 'at most'), (below, '<', 'below')] %}
    {% set bounds = weir.bounds(column_name, limits) %}
    {{ weir.row_rule(model, bounds.sql, 'must be ' ~ bounds.words, rule='range') }}
{% endtest %}


{% test no_code_outside(model, column_name, min=none, max=none) %}
    {% do weir.refuse_others(kwargs) %}
    {% set usual = weir.bounds(column_name, [(min, '>=', 'at least'), (max, '<=', 'at most')]) %}
    {% set digits = 'cast(try_cast(' ~ column_name ~ ' as decimal(18, 4)) as varchar)' %}
    {% set is_code = weir.fully_matches(digits, '(?:' ~ weir.missing_code_pattern() ~ ')\\.?0*') %}
    {% set reason = "looks like a code for no value: list it in the column's missing, or widen weir.no_code_outside if it is real" %}
    {{ weir.row_rule(model, 'case when %s then true else not %s end' % (usual.sql, is_code), reason, rule='code') }}
{% endtest %}


{% test has_length(model, column_name, min=none, max=none) %}
    {% do weir.refuse_others(kwargs) %}
    {% set bounds = weir.bounds('length(' ~ column_name ~ ')', [(min, '>=', 'at least'), (max, '<=', 'at most')]) %}
    {{ weir.row_rule(model, bounds.sql, 'must have ' ~ bounds.words ~ ' characters', rule='length') }}
{% endtest %}


{% test fits_pattern(model, column_name, pattern) %}
    {% do weir.refuse_others(kwargs) %}
    {{ weir.row_rule(model, weir.fully_matches(column_name, pattern), 'must match ' ~ pattern, rule='format') }}
{% endtest %}


{% test holds(model, expression, column_name=none) %}
    {% do weir.refuse_others(kwargs) %}
    {{ weir.row_rule(model, expression, 'must satisfy ' ~ expression, rule='consistency', dimension='consistency') }}
{% endtest %}


{% test near_batch_date(model, column_name, days) %}
    {% do weir.refuse_others(kwargs) %}
    {% set holds = "abs(date_diff('day', cast(" ~ column_name ~ ' as date), _batch_date)) <= ' ~ days %}
    {% set reason = 'must be within ' ~ days ~ " days of the file's date" %}
    {{ weir.row_rule(model, holds, reason, rule='event_time', dimension='timeliness') }}
{% endtest %}


{#- Turn (limit, operator, words) triples into SQL and into English. A limit is a number, a date or a time. -#}
{% macro bounds(expression, limits) %}
    {% set sql, words = [], [] %}
    {% for limit, operator, phrase in limits if limit is not none %}
        {% set in_utc = weir.bound_in_utc(limit) %}
        {% do sql.append(expression ~ ' ' ~ operator ~ ' ' ~ weir.constant(in_utc or limit)) %}
        {% do words.append(phrase ~ ' ' ~ (in_utc ~ ' UTC' if in_utc else limit)) %}
    {% endfor %}
    {{ return({'sql': sql | join(' and '), 'words': words | join(' and ')}) }}
{% endmacro %}


{#- Timestamps are staged in UTC, and an engine would drop a constant's offset. None if the limit has no offset. -#}
{% macro bound_in_utc(limit) %}
    {% set found = modules.re.fullmatch('(\\d{4}-\\d\\d-\\d\\d[ T][\\d:.]+) ?(Z|UTC|[+-][\\d:]+)', limit | string) %}
    {% set moment = modules.datetime.datetime.fromisoformat(found[1] ~ found[2] | replace('UTC', 'Z')) if found %}
    {{ return(moment.astimezone(modules.pytz.utc).replace(tzinfo=none) | string if found else none) }}
{% endmacro %}
