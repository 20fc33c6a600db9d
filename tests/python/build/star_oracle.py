"""What a dimension and a lookup should give, worked out member by member in plain Python."""

from collections import defaultdict
from datetime import datetime, timedelta

TYPES = {"fixed": 0, "overwritten": 1, "versioned": 2, "previous": 3, "hybrid": 6}
"""Each of a member's values is in the column that is named for its type."""


def states_of_dumps(dumps):
    """From {time: {member: values}} to {member: {time: values}}, with None while a member is absent."""
    members = {member for dump in dumps.values() for member in dump}
    return {member: {time: dump.get(member) for time, dump in dumps.items()} for member in members}


def end_of_day(time):
    return time.replace(hour=0) + timedelta(days=1)


def states_of_changes(changes):
    """The same from (member, time, values), of which a later one wins a tie.

    A member that is deleted at the moment of its first row lasts until the day ends, or until its next change.
    """
    states, first, fleeting = defaultdict(dict), {}, set()
    for member, time, values in sorted(changes, key=lambda change: change[1]):
        if values:
            first.setdefault(member, time)
        if not values and first.get(member) == time:
            fleeting.add(member)
            continue
        if member in fleeting:
            fleeting.remove(member)
            if time > end_of_day(first[member]):
                states[member][end_of_day(first[member])] = None
        states[member][time] = values
    for member in fleeting:
        states[member][end_of_day(first[member])] = None
    return states


def versions(states, types):
    """Rows of: the member, its columns, version_number, valid_from, valid_to and is_current."""
    rows = []
    for member, timeline in states.items():
        periods, last = [], None
        for time, values in sorted(timeline.items()):
            tracked = values and [values[name] for name, kind in types.items() if kind in (2, 6)]
            if tracked != last:
                if last is not None:
                    periods[-1][2] = time
                if values:
                    periods.append([values, time, None])
            last = tracked
        lived = [values for _, values in sorted(timeline.items()) if values]
        for number, (values, start, end) in enumerate(periods, 1):
            cells = []
            for name, kind in types.items():
                past = [one[name] for one in lived]
                previous = next((value for value in reversed(past) if value != past[-1]), None)
                own = values[name]
                cells += {0: [past[0]], 1: [past[-1]], 2: [own], 3: [past[-1], previous], 6: [own, past[-1]]}[kind]
            rows.append((*member, *cells, number, start, end, end is None))
    return rows


def version_at(rows, member, time):
    """The start of the version that a fact should find, or its placeholder's key."""
    if None in member:
        return "-2"
    for *cells, number, start, end, _ in rows:
        is_timely = time and (number == 1 or start <= time) and time < (end or datetime.max)
        if tuple(cells[: len(member)]) == member and is_timely:
            return str(start)
    return "-1"
