"""Dates and times that a file stores as a count. It can reach further than Python or the warehouse does."""

from datetime import date

NANOSECONDS = {"day": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_EPOCH, _FOUR_CENTURIES = date(1970, 1, 1).toordinal(), 146_097
DAYS = range(date.min.toordinal() - _EPOCH, date.max.toordinal() - _EPOCH + 1)
"""The years 1 to 9999, in days since 1970."""


class OutOfRange(str):
    """The true text of a date or a time that no column of that type can hold."""


def day(days: int) -> str:
    """The calendar repeats every four centuries, which gives the date in any year."""
    cycles, rest = divmod(days + _EPOCH - 1, _FOUR_CENTURIES)
    found = date.fromordinal(rest + 1)
    year = found.year + 400 * cycles
    return f"{year:04}-{found:%m-%d}" if days in DAYS else OutOfRange(f"{year:+07}-{found:%m-%d}")


def span(count: int, unit: str) -> str:
    seconds, fraction = divmod(abs(count) * NANOSECONDS[unit], 10**9)
    whole = f"{'-' * (count < 0)}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return whole + f".{fraction:09}".rstrip("0").rstrip(".")


def clock(count: int, unit: str) -> str:
    return span(count, unit) if 0 <= count * NANOSECONDS[unit] < NANOSECONDS["day"] else OutOfRange(span(count, unit))


def timestamp(count: int, unit: str, is_zoned: bool) -> str:
    days, rest = divmod(count * NANOSECONDS[unit], NANOSECONDS["day"])
    spelled = f"{day(days)}T{span(rest, 'ns')}{'+00:00' * is_zoned}"
    return spelled if days in DAYS else OutOfRange(spelled)
