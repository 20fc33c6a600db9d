"""Find numbers that likely stand for no value, such as -999 among temperatures."""

import re
from dataclasses import dataclass

from weir.contracts.propose import naming
from weir.contracts.propose.types import Reading
from weir.contracts.propose.values import Values

LIMITS = "-32768|-32767|32767|65535|-2147483648|-2147483647|2147483647|4294967295"
UNUSUAL = re.compile(rf"(-99+|999+)(\.9+)?|-(99+8|888+|777+)|8888+|7777+|{LIMITS}")
"""Seldom a measurement."""
ORDINARY = re.compile(r"-(1|9|[1-9]00+)")
"""As often a real value, so it takes more evidence."""
MOST_CANDIDATES = 5
"""From each end of a column's range."""


@dataclass(frozen=True)
class Others:
    """A column's values, less those that may be codes."""

    low: float
    high: float
    distinct: int
    most_rows: int
    """Those of the commonest value."""

    def gap(self, code: float) -> float:
        return max(self.low - code, code - self.high, 0)

    def is_far(self, code: float, ranges: int) -> bool:
        """Values that hardly vary do not make every other number far."""
        return self.gap(code) > max(ranges * (self.high - self.low), abs(self.low), abs(self.high))

    def is_apart(self, code: float) -> bool:
        """It is the only negative, with a gap that is wide for this column."""
        return code < 0 <= self.low and self.gap(code) * self.distinct > 10 * (self.high - self.low)


def likely(values: Values, name: str, reading: Reading) -> list[float]:
    """Fills the table `numbers`."""
    values.connection.execute(f"""
        create or replace table numbers as
        select cast({values.read(reading.data_type, reading.spelling)} as double) as number, rows from seen
        where bare is not null
    """)
    counted = "select number, sum(rows) from numbers group by number"
    ends = (f"({counted} order by number {way} limit {MOST_CANDIDATES})" for way in ("asc", "desc"))
    counts = dict(values.connection.execute(" union ".join(ends)).fetchall())
    unusual = [number for number in counts if UNUSUAL.fullmatch(written(number))]
    lowest, is_money = min(counts.keys() - unusual, default=0), _is_money(values, name)

    codes = []
    if ORDINARY.fullmatch(written(lowest)) and not is_money:
        others = _others(values, [*unusual, lowest])
        codes = [lowest] if others and _is_ordinary_code(lowest, counts[lowest], others) else []
    if unusual:
        others = _others(values, unusual + codes)
        codes += [code for code in unusual if _is_unusual_code(code, others, is_money)]
    return sorted(codes)


def holding(values: Values, name: str, reading: Reading, declared: list[float]) -> list[float]:
    """The declared codes that hold for a column, if only in later files. Among money or other values they are real."""
    if not declared:
        return []
    suspected, others, is_money = likely(values, name, reading), _others(values, declared), _is_money(values, name)

    def is_outside(code: float) -> bool:
        is_present = values.ask(f"select count(*) from numbers where number = {code!r}")
        if not others or not others.gap(code):
            return not others
        could_come = code < 0 and not reading.may_be_date and (others.low >= 0 or others.is_far(code, 2))
        return bool(is_present) or could_come

    return [code for code in declared if code in suspected or (not is_money and is_outside(code))]


def written(code: float) -> str:
    return repr(code).removesuffix(".0")


def _is_money(values: Values, name: str) -> bool:
    return bool(naming.ABOUT_MONEY.search(name) or values.matching(r".*\p{Sc}.*"))


def _is_unusual_code(code: float, others: Others | None, is_money: bool) -> bool:
    if not others:
        return code < -900
    if is_money:
        return (code < -900 and others.is_far(code, 3)) or (code > 9000 and others.is_far(code, 10))
    return others.is_far(code, 2) or others.is_apart(code) or (code < -900 and others.low >= 0)


def _is_ordinary_code(code: float, rows: int, others: Others) -> bool:
    is_common = rows > max(others.most_rows, 2) and others.distinct >= 10 and others.is_apart(code)
    return is_common or (code <= -100 and others.distinct > 1 and others.is_far(code, 3 if rows == 1 else 2))


def _others(values: Values, codes: list[float]) -> Others | None:
    query = "select min(number), max(number), count(*), max(rows) from numbers where not list_contains(?, number)"
    row = values.connection.execute(query, [codes]).fetchall()[0]
    return Others(*row) if row[2] else None
