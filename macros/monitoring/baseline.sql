{#-
    CTEs that set each value of `series` against the periods before it. They end in `baselines`.

    `expected` is whichever of three forecasts has missed by least. A test that blocks keeps to the slowest, so that it does
    not soon take a fault for the rule. While the peers are so few that two faults would sway them, the nearer of two counts.
    `spread` is a standard deviation read from the ninth decile of earlier misses: it takes in heavy tails, and not a stray
    fault. It is widened for a weekday that has few rows, and while it rests on few periods; until then, sampling noise counts
    too. `lasting_change` is how far the last three values were all off to one side.

    The first periods have no past. Once there are enough later ones, each is set against the nearer of two medians that it is
    part of: that of the first periods, and that of its next peers. It borrows a later spread. No later verdict depends on that.
-#}
{% macro baselines(feed) %}
{%- set season = weir.weekday('period') if feed.every == 'day' else feed.every ~ '(period)' %}
{%- set each = 'partition by check_name, column_name, subject' %}
{%- set last = ' order by period rows between %d preceding and 1 preceding' %}
{%- set alike = each ~ (', season' if feed.every == 'day' else '') %}
{%- set recent = 7 if feed.every == 'day' else 3 %}
medians as (
    select
        *,
        {{ weir.moving_median('value', 'peers') }} as of_peers,
        {{ weir.moving_median('value', 'recent') }} as of_recent,
        avg(noise) over peers as peer_noise,
        count(*) over peers as peer_periods,
        count(*) over recent as recent_periods
    from (select *, {{ season }} as season from series) as seasoned
    where period <> {{ weir.no_period() }}
    window
        peers as ({{ alike ~ last % 8 }}),
        recent as ({{ each ~ last % recent }})
),

forecasts as (
    select
        *,
        of_recent + coalesce({{ weir.moving_median('value - of_recent', 'seasons') }}, 0) as of_season,
        coalesce(lead(of_peers, 5) over alike, lead(of_peers, 3) over alike) as of_next_peers,
        peer_periods = 0 or recent_periods < 3 as is_early
    from medians
    window
        seasons as ({{ each }}, season{{ last % 5 }}),
        alike as ({{ alike }} order by period)
),

chosen as (
    select
        *,
        case
            when peer_periods < 5 then {{ weir.nearer('of_peers', 'of_recent') }}
            when severity = 'error' or peers_miss <= least(recent_miss, season_miss) then of_peers
            when recent_miss <= season_miss then of_recent
            else of_season
        end as forecast
    from (
        select
            *,
            avg(abs(value - coalesce(of_peers, of_recent))) over past as peers_miss,
            avg(abs(value - of_recent)) over past as recent_miss,
            avg(abs(value - of_season)) over past as season_miss,
            lead(of_recent, {{ recent }} - recent_periods) over ({{ each }} order by period) as of_first
        from forecasts
        window past as ({{ each ~ last % 56 }})
    ) as tried
),

spreads as (
    select
        *,
        case
            when not is_early then forecast
            when of_next_peers is not null and test <> 'new_values' then {{ weir.nearer('of_first', 'of_next_peers') }}
        end as expected,
        greatest(
            coalesce(case when misses < 20 then least(wide_miss, 3 * usual_miss) else wide_miss end / 1.645 * widening, 0),
            noise * sqrt(4e0 / (4 + misses)),
            1e-12
        ) as past_spread
    from (
        select
            *,
            count(forecast) over past as misses,
            max(value) over past as highest,
            greatest(min(value - forecast) over latest, -max(value - forecast) over latest) as lasting_change,
            (1 + 4e0 / nullif(count(forecast) over past, 0))
                * greatest(1, coalesce(peer_noise / nullif(avg(noise) over past, 0), 1)) as widening,
            {{ weir.moving_median('abs(value - forecast)', 'past') }} as usual_miss,
            {{ weir.moving_quantile('abs(value - forecast)', 0.9, 'past') }} as wide_miss
        from chosen
        window
            past as ({{ each ~ last % 56 }}),
            latest as ({{ each }} order by period rows 2 preceding)
    ) as missed
),

baselines as (
    select *, value - expected as change, case when is_early then last_value(past_spread) over ahead else past_spread end as spread
    from spreads
    window ahead as ({{ each }} order by period rows between current row and 21 following)
)
{% endmacro %}


{% macro nearer(one, other) -%}
    case when abs(value - {{ one }}) <= abs(value - {{ other }}) then {{ one }} else {{ other }} end
{%- endmacro %}
