"""Files around the hour that Berlin's clocks repeat, and the instants that their rows stand for."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

ZONE = "Europe/Berlin"


def readings(meter, minutes, start=datetime(2023, 10, 28, 22), hours=6):
    """(meter, local time, instant) at a steady pace."""
    instants = [start + timedelta(minutes=since) for since in range(0, 60 * hours, minutes)]
    return [(meter, f"{at.replace(tzinfo=UTC).astimezone(ZoneInfo(ZONE)):%Y-%m-%d %H:%M}", at) for at in instants]


def by(position, rows):
    return sorted(rows, key=lambda row: row[position])


def picked(rows, *positions):
    return [rows[position] for position in positions]


def unsettled(rows):
    return [(meter, local, None if "10-29 02:" in local else at) for meter, local, at in rows]


HOURLY, QUARTERLY, BY_MINUTE = (readings("a", minutes) for minutes in (60, 15, 1))
FILES = {
    "hourly": HOURLY,
    "quarterly": QUARTERLY,
    "newest_first": HOURLY[::-1],
    "quarterly_newest_first": QUARTERLY[::-1],
    "opens_in_the_hour": HOURLY[2:],
    "ends_in_the_hour": QUARTERLY[:14],
    "irregular": picked(BY_MINUTE, 3, 95, 130, 171, 184, 184, 222, 301),
    "meter_by_meter": HOURLY + readings("b", 60) + readings("c", 60)[1:],
    "hour_by_hour": by(2, HOURLY + readings("b", 60)),
    "quarter_by_quarter": by(2, QUARTERLY + readings("b", 15)),
    "two_autumns": HOURLY + readings("a", 60, datetime(2024, 10, 26, 22)),
    "with_bad_times": [*HOURLY[:3], ("a", "soon", None), ("a", "2023-03-26 02:30", None), *HOURLY[3:]],
    "one_of_two": unsettled(picked(HOURLY, 0, 1, 2, 4, 5)),
    "three_of_two": unsettled(picked(HOURLY, 0, 1, 2, 2, 3, 4)),
    "one_for_each_meter": unsettled(by(2, picked(HOURLY, 1, 2, 4) + picked(readings("b", 60), 1, 2, 4))),
    "nothing_around": unsettled(HOURLY[2:4]),
    "same_minute": unsettled(picked(BY_MINUTE, 100, 140, 140, 250)),
    "never_turns": unsettled(picked(BY_MINUTE, 100, 130, 220, 250)),
    "turns_twice": unsettled(picked(BY_MINUTE, 100, 170, 150, 190, 250)),
    "sorted_by_local_time": unsettled(by(1, QUARTERLY)),
    "in_order_by_chance": unsettled(
        picked(BY_MINUTE, 20, 170, 190) + picked(readings("b", 1), 300, 100) + picked(readings("c", 1), 60, 330, 5, 270)
    ),
    "shuffled": unsettled(picked(BY_MINUTE, 20, 300, 100, 170, 190, 250, 60, 330, 5, 270)),
}
