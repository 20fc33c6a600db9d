"""No delivery changes an earlier feature: random feeds in many zones and periods, against a replay in Python."""

import random
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import pytest
from landing_clock import let_clock_be_set

from harness import Project, rule, trials

DAY = timedelta(1)
ZONES = [
    *("America/New_York", "Asia/Tokyo", "Asia/Kolkata", "Australia/Lord_Howe"),
    *("America/St_Johns", "Pacific/Kiritimati", "Europe/London", "UTC"),
]
# The first period's first day, the period, the day that names a file, and the contract's settings.
KINDS = {
    "daily": (date(2025, 3, 3), "day", "first", {"key": "id", "latest_by": "version", "schedule": {"every": "day"}}),
    "keyless": (date(2025, 10, 22), "day", "first", {}),
    "from_sunday": (date(2025, 2, 23), "week", "first", {"key": "id"}),
    "to_sunday": (date(2025, 2, 24), "week", "last", {"schedule": {"every": "week"}}),
    "named_month": (date(2024, 1, 1), "month", "first", {"files": "{date:%Y-%m}.csv"}),
    "first_of_month": (date(2024, 2, 1), "month", "first", {"key": "id", "latest_by": "version"}),
    "referring": (date(2025, 3, 3), "day", "first", {"key": "id", "schedule": {"every": "day"}}),
    "pulled": (date(2025, 3, 24), "day", "pull", {"key": "id", "files": "{date:%Y-%m-%d_%H%M%S}_{version}.*"}),
}
PULL = {"type": "sql", "url_env": "SOURCE", "table": "events", "cursor": "seen"}
COLUMNS = {
    "id": "integer",
    "who": "varchar",
    "seen": "timestamp",
    "n": "integer",
    "version": "integer",
    "op": "varchar",
    "other": "integer",
}
PERIODS, ROUNDS, SPAN = 4, 3, {"day": 2, "week": 9, "month": 40}
LEDGER = """
    {{{{ weir.incremental_as_known('{0}') }}}}
    select who, seen, _known_from, null::date as _known_until, sum(_sign * n) as n
    from ({{{{ weir.known_changes('{0}') }}}}) group by all
"""


@dataclass
class File:
    period: int
    rows: list
    known_from: date


class Feed:
    """A sender, and what a person who watched its files arrive would have known on each day."""

    def __init__(self, project, name, zone, seed, parent=None):
        self.project, self.name, self.zone, self.parent = project, name, ZoneInfo(zone), parent
        self.random, self.files = random.Random(f"{seed} {name}"), []
        self.start, self.every, self.named, self.settings = KINDS[name]
        self.days = SPAN[self.every]
        # A referring row must last, and be looked back on, until its member has come or gone.
        self.ids, self.lookback = (60, 12) if parent else (14, self.days)
        self.dates = [self.start + n * DAY for n in range((self.first_day(PERIODS * ROUNDS) - self.start).days + 4)]
        self.times = [datetime.combine(day, time(self.random.randrange(24), 30)) for day in self.dates]
        settings = self.settings | ({"deleted_when": "op = 'D'"} if "key" in self.settings else {})
        settings |= {"pull": PULL, "nulls": []} if self.named == "pull" else {}
        limits = [rule("weir.max_loss", ratio=1), rule("weir.max_reject_ratio", ratio=1)]
        reference = {"other": ("integer", rule("relationships", to="ref('stg_daily')", field="id"))} if parent else {}
        project.add_feed(
            name, COLUMNS | reference, limits, ["daily"] * bool(parent), event_time="seen", time_zone=zone, **settings
        )
        project.write(f"models/ledger_{name}.sql", LEDGER.format(name))
        project.write(f"models/found_{name}.sql", self.model())

    def model(self):
        ctes = [
            f"events as ({{{{ weir.known_rows('{self.name}') }}}})",
            f"sums as (from {{{{ ref('ledger_{self.name}') }}}})",
        ]
        for rows, values, kind in (("dates", self.dates, "date"), ("times", self.times, "timestamp")):
            listed = f"unnest({list(map(str, values))}::{kind}[]) as cutoffs (as_of)"
            ctes.append(f"{rows} as (from {listed}, unnest(['a', 'b']) as people (who))")
        selects = [
            f"select '{what}', {rows}.who, as_of::varchar, coalesce(sum(n), 0) "
            f"from {{{{ weir.{join}('{rows}', '{events}', 'who', 'seen', days={days}) }}}} group by all"
            for what, join, events, days in [
                ("feature", "point_in_time", "events", self.lookback),
                ("summed", "point_in_time", "sums", self.lookback),
                ("label", "label_window", "events", self.days),
            ]
            for rows in ("dates", "times")
        ]
        return f"with {', '.join(ctes)} {' union all '.join(selects)}"

    def first_day(self, period):
        if self.every == "month":
            years, month = divmod(self.start.month - 1 + period, 12)
            return date(self.start.year + years, month + 1, 1)
        return self.start + period * DAY * (7 if self.every == "week" else 1)

    def in_utc(self, day, hours=0.0):
        midnight = datetime.combine(day, time(), self.zone).astimezone(UTC).replace(tzinfo=None)
        return midnight + timedelta(hours=hours)

    def on_clock(self, moment):
        if not isinstance(moment, datetime):
            return datetime.combine(moment, time())
        return moment.replace(tzinfo=UTC).astimezone(self.zone).replace(tzinfo=None)

    def deliver_round(self, number):
        """New periods, overdue and with one left out, then one that was left out before, and two corrections."""
        new, sent = range(number * PERIODS, (number + 1) * PERIODS), {file.period for file in self.files}
        self.today = today = self.first_day(new.stop) + DAY * (number % 3)
        self.now = self.in_utc(today, self.random.uniform(0.1, 22))
        for period in set(new) - {new[2]}:
            self.send(period, today if sent else self.first_day(period + 1))
        if sent and self.named != "pull":
            for period in [*sorted(set(range(new.start)) - sent)[: number - 1], *self.random.sample(sorted(sent), 2)]:
                self.send(period, today + DAY)

    def send(self, period, known_from):
        """Ids recur, so with a key most rows correct or delete an earlier one. Some rows are late.

        The first two show the file's period, so they refer to nothing.
        """
        pick, first, last = self.random.randrange, self.first_day(period), self.first_day(period + 1) - DAY
        days = [first, last, *(last - DAY * pick(2 * self.days) for _ in range(5))]
        rows = [
            (pick(self.ids), "ab"[pick(2)], self.in_utc(day, hour + 0.25), pick(1, 10**6), pick(3), "UUD"[pick(3)])
            for day, hour in zip(days, [pick(23), 22, *(pick(23) for _ in range(5))], strict=True)
        ]
        rows = [(*row, pick(14) if n > 1 else "") for n, row in enumerate(rows)]
        name = f"{last if self.named == 'last' else first:%Y-%m{'' if 'files' in self.settings else '-%d'}}"
        if self.named == "pull":
            name = f"{self.in_utc(first, pick(23)):%Y-%m-%d_%H%M%S}_1"
        lines = [f"{id},{who},{seen}Z,{n},{version},{op},{to}\n" for id, who, seen, n, version, op, to in rows]
        self.project.deliver(f"{self.name}/{name}.csv", ",".join(COLUMNS) + "\n" + "".join(lines))
        self.files.append(File(period, rows, known_from))

    def latest(self, day):
        standing = {file.period: file.rows for file in self.files if file.known_from <= day}
        rows = [row for period in sorted(standing) for row in standing[period] if self.is_let_in(row, period, day)]
        if "key" not in self.settings:
            return rows
        ranked = sorted(rows, key=lambda row: row[4] if "latest_by" in self.settings else 0)
        return list({row[0]: row for row in ranked}.values())

    def staged(self, day):
        return [row for row in self.latest(day) if row[5] != "D" or "key" not in self.settings]

    def is_let_in(self, row, period, day):
        """Its member has stood on some day since the row's date, or was deleted after that."""
        if not self.parent or row[6] == "" or row[5] == "D":
            return True
        since = min(row[2].date(), self.first_day(period))
        days = [since + n * DAY for n in range((min(day, self.dates[-1] + DAY) - since).days + 1)]
        states = [[member for member in self.parent.latest(one) if member[0] == row[6]] for one in days]
        return any(state and (state[0][5] != "D" or state != states[0]) for state in states)

    def is_covered(self, day):
        periods = {file.period for file in self.files}
        if self.named == "pull":
            return self.start <= day < self.first_day(max(periods))
        return any(self.first_day(period) <= day < self.first_day(period + 1) for period in periods)

    def expected(self):
        def total(rows, who, start, end):
            return sum(row[3] for row in rows if row[1] == who and start <= self.on_clock(row[2]) < end)

        found, staged = {}, cache(self.staged)
        for as_of in (*self.dates, *self.times):
            start = self.on_clock(as_of)
            touched = [start.date() + n * DAY for n in range(self.days + (start.time() != time()))]
            for who in "ab":
                feature = total(staged(start.date()), who, start - self.lookback * DAY, start)
                found |= {("feature", who, str(as_of)): feature, ("summed", who, str(as_of)): feature}
                if all(map(self.is_covered, touched)):
                    found["label", who, str(as_of)] = total(staged(date.max), who, start, start + self.days * DAY)
        return found

    def past_features(self, found):
        """Those as of any time before the day of the last landing."""
        times = [str(one) for one in (*self.dates, *self.times) if self.on_clock(one).date() < self.today]
        return {(who, as_of): found["feature", who, as_of] for who in "ab" for as_of in times}


@pytest.mark.parametrize("seed", range(trials("ML_HISTORIES", 1)))
def test_no_later_delivery_changes_a_feature(tmp_path, seed):
    project = Project.empty(tmp_path)
    let_clock_be_set(project)
    feeds, earlier = [], {}
    for n, name in enumerate(KINDS):
        parent = feeds[0] if name == "referring" else None
        feeds.append(Feed(project, name, ZONES[(seed + (0 if parent else n)) % len(ZONES)], seed, parent))
    for number in range(ROUNDS):
        for feed in feeds:
            feed.deliver_round(number)
        clocks = " ".join(f"when '{feed.name}' then timestamp '{feed.now}'" for feed in feeds)
        project.environment["LANDED_AT"] = f"case feed {clocks} end"
        assert "built whole" not in project.dbt("run").output
        for feed in feeds:
            found = {row[:3]: row[3] for row in project.rows(f"from found_{feed.name}")}
            assert found == feed.expected(), (feed.name, feed.zone, number)
            features = feed.past_features(found)
            assert features == feed.past_features(earlier.get(feed.name, found)) and any(features.values())
            earlier[feed.name] = found
