"""Find numbers that likely stand for no value, such as -999 among temperatures."""

import re
from dataclasses import dataclass
from decimal import ROUND_UP, Context

from weir.contracts.propose import naming
from weir.contracts.propose.types import Reading
from weir.contracts.propose.values import Spelling, Values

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
    numbers = _read_numbers(values, reading.data_type, reading.spelling)
    counts: dict[float, int] = {}
    for way in ("asc", "desc"):
        is_at_end = f"row_number() over (partition by position order by number {way}) <= {MOST_CANDIDATES}"
        counts.update(values.rows("number, sum(rows)", f"{numbers} group by position, number qualify {is_at_end}"))
    unusual = [number for number in counts if re.fullmatch(values.weir.missing_code_pattern(), written(number))]
    lowest, is_money = min(counts.keys() - unusual, default=0), _is_money(values, name)

    codes = []
    if ORDINARY.fullmatch(written(lowest)) and not is_money:
        others = _others(values, numbers, [*unusual, lowest])
        codes = [lowest] if others and _is_ordinary_code(lowest, counts[lowest], others) else []
    if unusual:
        others = _others(values, numbers, unusual + codes)
        codes += [code for code in unusual if _is_unusual_code(code, others, is_money)]
    return sorted(codes)


def holding(values: Values, name: str, reading: Reading, declared: list[float]) -> list[float]:
    """The declared codes that hold for a column, if only in later files. Among money or other values they are real."""
    if not declared:
        return []
    numbers = _read_numbers(values, reading.data_type, reading.spelling)
    suspected, is_money = likely(values, name, reading), _is_money(values, name)
    others = _others(values, numbers, declared)

    def is_outside(code: float) -> bool:
        is_present = values.count(f"number = {code!r}", numbers)
        if not others or not others.gap(code):
            return not others
        could_come = code < 0 and not reading.may_be_date and (others.low >= 0 or others.is_far(code, 2))
        return bool(is_present) or could_come

    return [code for code in declared if code in suspected or (not is_money and is_outside(code))]


def rule(values: Values, name: str, reading: Reading) -> list[str]:
    """A test, as YAML, against the codes that later files may bring: those that would have been asked about."""
    # Another column may yet settle whether 9.999 is 9999.
    marks = [{**reading.spelling, "decimal": mark} for mark in reading.choices.get("decimal", [])]
    numbers = _read_numbers(values, reading.data_type, *marks or [dict(reading.spelling)])
    if not (seen := _others(values, numbers, [])):
        return []
    span, size = seen.high - seen.low, max(abs(seen.low), abs(seen.high))
    if _is_money(values, name):
        low, high = min(seen.low - max(3 * span, size), -900), max(seen.high + max(10 * span, size), 9000)
    else:
        low, high = 0 if seen.low >= 0 else seen.low - max(2 * span, size), seen.high + max(2 * span, size)
    # Rows that are numbered through will reach 999 in the end.
    is_serial = reading.data_type == "bigint" and seen.most_rows == 1 and seen.distinct == span + 1 > 1
    limits = {"min": low} if is_serial else {"min": low, "max": high}
    rounded = Context(prec=1, rounding=ROUND_UP).create_decimal
    arguments = [f"{side}: {rounded(written(limit)):f}" for side, limit in limits.items() if abs(limit) < 1e14]
    return [f"weir.no_code_outside: {{arguments: {{{', '.join(arguments)}}}}}"] if arguments else []


def written(code: float) -> str:
    return repr(code).removesuffix(".0")


def _read_numbers(values: Values, data_type: str, *spellings: Spelling) -> str:
    """A table of the values under each spelling."""
    query = f"select position, cast({{}} as double) as number, rows from {values.seen} where bare is not null"
    return values.batch.table(" union all ".join(query.format(values.read(data_type, each)) for each in spellings))


def _is_money(values: Values, name: str) -> bool:
    return bool(naming.ABOUT_MONEY.search(name) or values.matching(r".*\p{Sc}.*"))


def _is_unusual_code(code: float, others: Others | None, is_money: bool) -> bool:
    if not others:
        return code < -900
    if is_money:
        return (code < -900 and others.is_far(code, 3)) or (code > 9000 and others.is_far(code, 10))
    return others.is_far(code, 2) or others.is_apart(code) or (code < -900 and others.low >= 0)


def _is_ordinary_code(code: float, rows: int, others: Others) -> bool:
    is_spike = code < 0 <= others.low and rows > 3 * others.most_rows
    is_common = rows > max(others.most_rows, 2) and others.distinct >= 10 and (is_spike or others.is_apart(code))
    return is_common or (code <= -100 and others.distinct > 1 and others.is_far(code, 3 if rows == 1 else 2))


def _others(values: Values, numbers: str, codes: list[float]) -> Others | None:
    others = f"{numbers} where not list_contains(cast('{codes}' as double[]), number) group by position"
    rows = values.rows("min(number), max(number), count(*), max(rows)", others)
    return Others(*rows[0]) if rows else None
