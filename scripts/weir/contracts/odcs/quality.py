"""The entries of an ODCS `quality` list that a test of weir's can stand for."""

import math
from decimal import Decimal

from weir.contracts.odcs import vocabulary
from weir.contracts.schema import Rule
from weir.contracts.strict import Record

Test = tuple[str, Record]


def take_rules(element: Record, column: str | None) -> list[Rule]:
    """The entries that are understood leave the list."""
    rules, others = [], []
    for check in element.get("quality") or []:
        severity = "warn" if str(check.get("severity")).lower() in ("warn", "warning", "info") else "error"
        match check:
            case {"engine": "dbt", "implementation": {"test": str(name)}}:
                rest = check["implementation"]
                arguments = dict(rest.get("arguments", {}))
                rules.append(Rule(name, column, arguments, severity, rest.get("where"), check.get("name")))
            case _ if test := _column_test(check) if column else _table_test(check):
                rules.append(Rule(test[0], column, test[1], severity, name=check.get("name")))
            case _:
                others.append(check)
    element["quality"] = others
    return rules


def _column_test(check: Record) -> Test | None:
    match check:
        case {"metric": "nullValues", "mustBe": 0}:
            return "not_null", {}
        case {"metric": "nullValues", "unit": "percent", "mustBeLessOrEqualTo": percent}:
            return "weir.max_null_ratio", {"ratio": float(Decimal(str(percent)) / 100)}
        case {"metric": "duplicateValues", "mustBe": 0}:
            return "unique", {}
        case {"metric": "invalidValues", "mustBe": 0, "arguments": {"validValues": values, **rest}} if not rest:
            return "accepted_values", {"values": vocabulary.with_quotes_doubled(values)}
        case {"metric": "invalidValues", "mustBe": 0, "arguments": {"pattern": str(pattern), **rest}} if not rest:
            return "weir.fits_pattern", {"pattern": vocabulary.whole(pattern)}
    return None


def _table_test(check: Record) -> Test | None:
    if check.get("metric", check.get("rule")) != "rowCount":
        return None
    match check:
        case {"mustBe": int(count)}:
            return "weir.row_count", {"min": count, "max": count}
        case {"mustBeBetween": [least, most]}:  # The standard leaves out both ends.
            return "weir.row_count", {"min": math.floor(least) + 1, "max": math.ceil(most) - 1}
        case {"mustBeGreaterOrEqualTo": least}:
            return "weir.row_count", {"min": least}
        case {"mustBeLessOrEqualTo": most}:
            return "weir.row_count", {"max": most}
        case {"mustBeGreaterThan": int(count)}:
            return "weir.row_count", {"min": count + 1}
        case {"mustBeLessThan": int(count)}:
            return "weir.row_count", {"max": count - 1}
    return None
