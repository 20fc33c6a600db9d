{#- Each day by which one more of the feed's periods was over, and had its file. -#}
{% macro cutoffs(feed) -%}
    {%- do [ref('deliveries_' ~ feed), execute and weir.require_history(weir.contract(feed))] -%}
    select due_on as as_of, due_on = max(due_on) over () as is_latest
    from {{ ref('deliveries_' ~ feed) }}
    where status = 'accepted' and due_on is not null
    group by due_on
{%- endmacro %}


{% macro window_is_complete(as_of, days=none, watermark=none, feed=none) -%}
    {{ weir.complete_in(as_of, days, watermark, feed) }}
{%- endmacro %}


{#- A feed's own watermark only names the feed, whose files say more. Any other is a further limit. If it may be that
    of several feeds, as a column may, the window must be whole in each that it falls in, and there must be one. -#}
{% macro complete_in(as_of, days, watermark, feed, event_time=none) %}
    {% for name in weir.as_list(feed) %}{% do ref('deliveries_' ~ name) %}{% endfor %}
    {% set contracts, days, conditions = weir.feeds_behind(feed, event_time, watermark), weir.label_days(days), [] %}
    {% set is_in_doubt = feed is none and contracts | length > 1 %}
    {% if execute and not watermark and (is_in_doubt or not contracts) %}
        {{ exceptions.raise_compiler_error(
            'A label window is complete once the feed of its events has all its files, and here that could be '
            ~ (contracts | join(' or ', 'feed') or 'any feed') ~ ". Name it, as in feed='orders', or list several."
        ) }}
    {% endif %}
    {% set start = weir.local_time(as_of, weir.shared_zone(contracts)) %}
    {% set day = 'cast(' ~ start ~ ' as date)' %}
    {% for contract in contracts %}
        {% set is_whole = '(%s, case when %s > %s then 1 else 0 end) in (%s\n)' % (day, start, day, weir.whole_windows(contract, days)) %}
        {% set vote -%}
            case when {{ is_whole }} then 1
            when {{ day }} <= (select max(last_day) from {{ contract.deliveries }} where status = 'accepted')
                and {{ start }} + {{ weir.day_span(days) }} > (select min(first_day) from {{ contract.deliveries }} where status = 'accepted')
            then -{{ loop.length }} else 0 end
        {%- endset %}
        {% do conditions.append(vote if is_in_doubt else is_whole) %}
    {% endfor %}
    {% set conditions = [conditions | join(' + ') ~ ' > 0'] if is_in_doubt else conditions %}
    {% if watermark and not (contracts and watermark | trim == weir.watermark_of(contracts[0], contracts[0].deliveries) | trim) %}
        {% do conditions.append('%s + %s <= %s + %s' % (start, weir.day_span(days), watermark, weir.day_span(1))) %}
    {% endif %}
    {{ return('(' ~ conditions | join(' and ') ~ ')') }}
{% endmacro %}


{#-
    The days that start a window with no file missing, held or yet to come, nor any that may bring its late rows.
    A window that starts after midnight touches one `extra` day.
-#}
{% macro whole_windows(contract, days) %}
{%- do weir.require_history(contract) %}
{%- set further = days - 1 + (contract.settings.late_after_days or 0) %}
select calendar_day, extra
from (
    select calendar_day, extra, lead(calendar_day, {{ further }} + extra) over (partition by extra order by calendar_day) as last_day
    from (
        select calendar_day
        from (
            select status, first_day, last_day from {{ contract.deliveries }} where status in ('accepted', 'held', 'refused') and first_day <= last_day
            union
            select 'expected', min(first_day), max(complete_through) from {{ contract.deliveries }} where status = 'accepted'
            having min(first_day) <= max(complete_through)
        ) as spans
        cross join {{ weir.days('spans.first_day', 'spans.last_day') }}
        group by calendar_day
        having bool_or(status = 'expected') and not bool_or(status in ('held', 'refused'))
            and (bool_or(status = 'accepted'){{ weir.or_excepted('calendar_day', contract.settings.schedule or {}) }})
    ) as filled
    cross join (values (0), (1)) as extras (extra)
) as windows
where date_diff('day', calendar_day, last_day) = {{ further }} + extra
{%- endmacro %}


{% macro or_excepted(day, schedule) %}
{%- set weekdays = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'] %}
{%- for exception in schedule.exceptions or [] %}
    {%- if exception not in weekdays %} or date_trunc('{{ schedule.every }}', {{ day }}) = date_trunc('{{ schedule.every }}', date {{ weir.literal(exception) }})
    {%- elif schedule.every == 'day' %} or {{ weir.weekday(day) }} = {{ weekdays.index(exception) + 1 }}
    {%- endif %}
{%- endfor %}
{%- endmacro %}
