"""Find dates that likely stand for no value: the days from which spreadsheets and databases count."""

from weir.contracts.propose.types import Reading
from weir.contracts.propose.values import Spelling, Values
from weir.text.names import literal

ZERO_DAYS = ("0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01")
GAP_YEARS = 10


def consider(values: Values, reading: Reading, given: Spelling) -> list[str]:
    """Make the declared ones null markers of the column. If nobody has answered, return those to ask about."""
    moment = f"cast({values.read(reading.data_type, reading.spelling)} as timestamp)"
    is_early = f"row_number() over (partition by position order by moment) <= {len(ZERO_DAYS) + 1}"
    moments = f"(select position, bare, {moment} as moment from {values.seen}) where moment is not null"
    earliest = sorted(values.rows("moment, list(bare)", f"{moments} group by position, moment qualify {is_early}"))
    days = {moment.isoformat().removesuffix("T00:00:00"): texts for moment, texts in earliest}
    if "missing" not in given:
        first = next((day for day in days if day not in ZERO_DAYS), "0000")
        return [day for day in days if day in ZERO_DAYS and int(first[:4]) - int(day[:4]) > GAP_YEARS]
    if found := [day for day in days if day in given.get("missing_days", [])]:
        texts = sorted({text for day in found for text in days[day]})
        reading.settings["nulls"] = [*(given.get("nulls") or values.weir.default_nulls(False)), *texts]
        reading.remark = f"No value: {', '.join(found)}. {reading.remark}".strip()
        values.drop(f"bare in ({', '.join(map(literal, texts))})")
    return []
