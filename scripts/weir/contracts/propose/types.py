"""The narrowest type that reads every value of a column and loses nothing."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from weir.contracts.propose import naming
from weir.contracts.propose.values import Spelling, Values

BOOLEANS = ({"true", "false"}, {"true"}, {"false"}, {"yes", "no"}, {"y", "n"}, {"t", "f"})
MARKS = (".", ",")
ORDERS = ("dmy", "mdy", "ymd")
SIDES = ("CR", "DR")
SHORT_YEAR = "[^0-9]*([0-9]{1,2}[^0-9]+)+[0-9]{2}"
RELEASE = re.compile(r"(^|_)(version|ver|firmware|fw|release|revision|build|sdk|os)$")


@dataclass
class Reading:
    data_type: str = "varchar"
    choices: dict[str, list[str]] = field(default_factory=dict)
    """The setting that the reading depends on, with each of its values that fits the column."""
    remark: str = ""
    misfits: int = 0
    type_if_comma: str | None = None
    """Where both marks fit, the type depends on which is chosen: 1.234 may be a whole number."""
    may_be_date: bool = False
    """A number that could count days or seconds. The remark says how to declare it."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Those of this column alone."""

    @property
    def is_number(self) -> bool:
        return self.data_type.startswith(("bigint", "decimal", "double"))

    @property
    def spelling(self) -> Spelling:
        """One that reads the column."""
        return {setting: fitting[0] for setting, fitting in self.choices.items()} | self.settings


def find_order(values: Values, name: str, given: Spelling) -> Reading:
    """For `latest_by`. As text, 9 would come after 10, so a few values that do not fit are no reason to keep it."""
    reading = _narrowest(values, name, given)
    if reading.data_type == "varchar" and values.present:
        misfits = values.present - values.matching("[0-9]{1,38}([.]0)?")
        if misfits <= values.few:
            kind = "decimal(38, 0)" if values.matching("[0-9]{19,38}([.]0)?") else "bigint"
            reading = Reading(kind, misfits=misfits)
    if reading.misfits and reading.data_type != "varchar":
        reading.remark = f"{reading.misfits:,} value(s) do not fit, and will be quarantined."
    return reading


def find_reading(values: Values, name: str, given: Spelling) -> Reading:
    reading = _narrowest(values, name, given)
    if reading.misfits:
        remark = f"All but {reading.misfits:,} fit {reading.data_type}; with that type, the rest are quarantined."
        return replace(reading, data_type="varchar", remark=remark)
    return reading


def _narrowest(values: Values, name: str, given: Spelling) -> Reading:
    """The type that all but a few values fit."""
    if not values.present:
        return Reading(remark="No values yet.")
    if set(values.distinct("lower(bare)", 3)) in BOOLEANS:
        return Reading("boolean")
    if values.matching("[^0-9０-９]*") - values.matching(_zero(values)) > values.few:  # noqa: RUF001
        return Reading()
    if naming.MOMENT.search(name) and values.matching("(19|20)[0-9]{6}([0-9]{6})?") >= values.present - values.few:
        reading = _moment(values, given) or _number(values, name, given)
    elif naming.CODE.search(name) and not _are_whole_floats(values):
        return Reading(remark="A code, so its zeros are kept." if values.matching("[0-9.]+") else "")
    elif not _is_size(name) and not naming.ABOUT_MONEY.search(name) and _has_dotted_codes(values, name):
        return Reading(remark="Trailing zeros seem to count, as in the codes 1.1 and 1.10. A number drops them.")
    elif values.count("is_formula and regexp_full_match(bare, '[0-9]+')") > values.present / 2 and not _is_size(name):
        return Reading(remark="The file marks it as text, so its zeros are kept.")
    else:
        reading = _number(values, name, given) or _moment(values, given) or _time(values)
    if not reading and given.keys() & {"decimal", "date_order"} and (other := find_reading(values, name, {})).choices:
        return Reading(remark=f"Would be {other.data_type} with another {' and '.join(other.choices)}.")
    if not reading or (reading.misfits and naming.ID.search(name)):
        return Reading()
    if reading.data_type == "date" and naming.BIRTH.search(name) and values.matching(SHORT_YEAR):
        return Reading(remark="Its years have no century: as a date, 52 would be 2052.")
    return reading


def _has_dotted_codes(values: Values, name: str) -> bool:
    is_release = RELEASE.search(name) and values.matching("[0-9]+[.][0-9]+") and not _are_whole_floats(values)
    return bool(is_release) or values.differ_by_trailing_zeros() or values.are_padded_unevenly()


def _are_whole_floats(values: Values) -> bool:
    """A data frame writes 17850.0 for 17850 in a column that has an empty value."""
    return bool(values.matching("[0-9]+[.]0")) and values.matching("[0-9]+[.][0-9]+") == values.matching("[0-9]+[.]0")


def _zero(values: Values) -> str:
    return str(values.weir.number_patterns()["accounting_zero"])


def _is_size(name: str) -> bool:
    return bool(naming.QUANTITY.search(name) or naming.MONEY.search(name))


def _number(values: Values, name: str, given: Spelling) -> Reading | None:
    """Numbers are judged on their shapes, where 1 stands for 1 to 9: a million numbers have few of them."""
    shape = "if(bare ilike '%e%', bare, translate(bare, '23456789', '11111111'))"
    shapes = values.batch.table(
        f"select position, {shape} as shape, sum(rows) as rows from {values.seen} where bare is not null group by all"
    )
    if _shaped(values, shapes, ".*[%\uff05].*") > values.present / 2:
        return _percentages(values, shapes, name, given)
    if sides := [side for side in SIDES if _shaped(values, shapes, values.weir.side_pattern([side]))]:
        return _credits_and_debits(values, shapes, name, given, sides)
    return _plain_number(values, shapes, name, given, {})


def _shaped(values: Values, shapes: str, pattern: str) -> int:
    return values.count(values.weir.fully_matches("shape", pattern), shapes)


def _percentages(values: Values, shapes: str, name: str, given: Spelling) -> Reading | None:
    """They become fractions, as in a workbook."""
    spelling = {"percent": "fraction"}
    is_mixed = _shaped(values, shapes, "[^%\uff05]*[1-9][^%\uff05]*")
    reading = _plain_number(values, shapes, name, given, spelling)
    if not reading or reading.data_type == "varchar":
        return reading
    if is_mixed and not reading.misfits:
        return Reading(remark="Only some have a % sign. For a number, set percent: fraction or points.")
    return replace(reading, settings=spelling, remark="12.5% is 0.125. For 12.5, set percent: points.")


def _credits_and_debits(values: Values, shapes: str, name: str, given: Spelling, sides: list[str]) -> Reading | None:
    """A number with no mark is read as written. So if only one side is marked, that has to be the negative one."""
    has_cents = _shaped(values, shapes, ".*[.,][0-9]{2}([^0-9].*)?|.*\\p{Sc}.*")
    if not has_cents and not naming.ABOUT_MONEY.search(name) and "negative" not in given:
        return None  # CR1041 is as likely the name of a change request.
    unmarked = values.present - _shaped(values, shapes, values.weir.side_pattern(SIDES) + "|[^1-9]*")
    fitting = sides if len(sides) == 1 and unmarked else list(SIDES)
    reading = _plain_number(values, shapes, name, given, {"negative": fitting[0]})
    if not reading or reading.data_type == "varchar":
        return reading
    if given.get("negative", fitting[0]) not in fitting:
        return Reading(remark=f"Only {fitting[0]} is marked. Would be {reading.data_type} with negative: {fitting[0]}.")
    return replace(reading, choices=reading.choices | {"negative": fitting})


def _plain_number(values: Values, shapes: str, name: str, given: Spelling, spelling: Spelling) -> Reading | None:
    """`spelling` says which marks the numbers have."""
    if spelling:
        shapes = f"(select * replace ({values.weir.without_marks('shape', spelling)} as shape) from {shapes})"
    shift = -2 if "percent" in spelling else 0
    possible = [given["decimal"]] if "decimal" in given else MARKS
    sizes = {mark: _size(values, shapes, mark, shift) for mark in possible}
    fewest = min(size.misfits for size in sizes.values())
    if fewest > values.few:
        return None
    marks = [mark for mark, size in sizes.items() if size.misfits == fewest]
    if not naming.MONEY.search(name) and not shift and values.matching("0[0-9].*|[+][0-9 ]{7,}"):
        return Reading(remark="Text keeps the leading zeros." if values.matching("0.+") else "")
    currency = r"nullif(regexp_replace(shape, '[0-9]?[eE][+-]?[0-9]|[^\pL\p{Sc}]', '', 'g'), '')"
    if (values.ask(f"count(distinct {currency})", shapes) or 0) > 1:
        return None if fewest else Reading(remark="A number would drop the currencies, which differ.")

    size = sizes[marks[0]]
    data_type = _number_type(size, name)
    misfits = values.misfits(data_type, {**spelling, "decimal": marks[0]}) if data_type else values.present
    if not data_type or (misfits > fewest and size.whole_digits > 18):
        return Reading(remark="Text keeps all the digits.")
    if misfits > values.few:
        return None
    choices = {"decimal": marks} if len(marks) == 1 or values.matching(".*[0-9][.,][0-9].*") else {}
    if_comma = _number_type(sizes[","], name) if "," in marks and not misfits else None
    remark = _date_remark(values, name)
    sign = values.ask(f"min({values.weir.currency_of('shape')})", shapes)
    settings = {"currency": sign} if sign and not misfits else {}
    return Reading(data_type, choices, remark, misfits, if_comma, may_be_date=bool(remark), settings=settings)


@dataclass(frozen=True)
class Size:
    misfits: int
    whole_digits: int
    significant_digits: int
    least_decimals: int
    decimals: int
    has_fractions: bool


def _size(values: Values, shapes: str, mark: str, shift: int) -> Size:
    number = values.weir.value_function("split_number", "shape", values.weir.literal(mark), 0, shift)
    misfits = values.count_few(f"{number}.reason is not null", shapes)
    if misfits > values.few:
        return Size(misfits, 0, 0, 0, 0, False)
    measures = """
        greatest(max(length(ltrim(digits, '0')) + power), 0),
        max(length(trim(digits, '0'))),
        greatest(min(-power) filter (where regexp_matches(shape, '[0-9]')), 0),
        greatest(max(-power), 0),
        bool_or(trim(right(digits, greatest(-power, 0)), '0') <> '')
    """
    numbers = f"(select position, shape, unnest({number}) from {shapes}) where reason is null"
    [row] = values.rows(measures, f"{numbers} group by position")
    return Size(misfits, *row)


def _number_type(size: Size, name: str) -> str | None:
    """There is room for later files: larger numbers, cents, and more decimals where their count varies."""
    is_id = naming.ID.search(name) or naming.CODE.search(name)
    if not size.has_fractions and (is_id or not size.decimals) and not naming.MONEY.search(name):
        return "bigint" if size.whole_digits <= 19 else None
    if size.whole_digits + size.decimals > 38:
        return "double" if size.significant_digits <= 17 else None
    varies = size.least_decimals < size.decimals and (size.decimals > 2 or not naming.MONEY.search(name))
    spare = 0 if not varies else 2 if size.decimals <= 6 else 6
    scale = max(size.decimals, min(max(size.decimals + spare, 2), 35 - size.whole_digits))
    return f"decimal({18 if size.whole_digits + scale <= 14 else 38}, {scale})"


def _date_remark(values: Values, name: str) -> str:
    for unit, digits in (("seconds", 9), ("milliseconds", 12)):
        if naming.MOMENT.search(name) and values.matching(f"1[0-9]{{{digits}}}") == values.present:
            return f"If it is a time, use timestamp with the setting date_format: epoch_{unit}."
    if naming.MOMENT.search(name) and values.matching("[2-5][0-9]{4}([.,][0-9]+)?") == values.present:
        kind = "timestamp" if values.matching(".*[.,]0*[1-9].*") else "date"
        return f"If it is a spreadsheet's date, use {kind} with the setting date_format: spreadsheet_1900 (or _1904)."
    return ""


def _moment(values: Values, given: Spelling) -> Reading | None:
    def misfits(order: str | None, data_type: str = "timestamp") -> int:
        return values.misfits(data_type, {"date_order": order})

    # Years that come first, and months that have names, read the same in any order.
    if values.matching("[0-9]{4}.*|.*[A-Za-z]{3}.*[0-9]{4}.*") == values.present and not misfits(None):
        orders, fewest = [], 0
    else:
        counts = {order: misfits(order) for order in ([given["date_order"]] if "date_order" in given else ORDERS)}
        fewest = min(counts.values())
        orders = [order for order, number in counts.items() if number == fewest]
    if fewest > values.few:
        return None
    has_clock = values.count("bare like '%:%' and not regexp_matches(bare, '[T ]00:00:00$')")
    is_date = not has_clock and misfits(orders[0] if orders else None, "date") == fewest
    return Reading("date" if is_date else "timestamp", {"date_order": orders} if orders else {}, misfits=fewest)


def _time(values: Values) -> Reading | None:
    misfits = values.misfits("time", {})
    return Reading("time", misfits=misfits) if misfits <= values.few else None
