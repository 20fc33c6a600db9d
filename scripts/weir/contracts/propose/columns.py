"""Look at each column of the landed files."""

from dataclasses import dataclass, field
from typing import Any

from duckdb import DuckDBPyConnection as Connection
from tqdm import tqdm

from weir.contracts.propose import codes, date_codes, naming, rules
from weir.contracts.propose.batches import batches
from weir.contracts.propose.sources import Source
from weir.contracts.propose.types import Reading, find_order, find_reading
from weir.contracts.propose.values import Spelling, Values
from weir.dbt.macros import Macros
from weir.ingest.landing.raw import OWN_COLUMNS
from weir.text.names import fold, told_apart


@dataclass(kw_only=True)
class Column(Reading):
    name: str
    landed_as: str
    empty_rows: int
    is_keyword: bool
    looks_personal: bool
    has_commas: bool
    likely_codes: list[str] = field(default_factory=list)
    """Numbers or dates that may stand for no value, while nobody has said which do."""
    tests: list[str] = field(default_factory=list)
    """Each is one line of YAML."""

    @property
    def is_moment(self) -> bool:
        return self.data_type in ("date", "timestamp")

    @property
    def holds_dates(self) -> bool:
        """One that stays text for the sake of a few values counts too."""
        return self.is_moment or (self.misfits > 0 and bool(naming.MOMENT.search(self.name)))


def study_columns(connection: Connection, weir: Macros, sources: list[Source], given: dict[str, Any]) -> list[Column]:
    landed = {fold(name): name for name in connection.table("landed").columns if name not in OWN_COLUMNS}
    headers: dict[str, str] = {}
    for source in sources:
        headers |= {fold(header): header for header in source.headers if fold(header) not in headers}
    in_every_file = set.intersection(*(set(map(fold, source.headers)) for source in sources if source.headers))

    # `--key _id` means the field that landed as `underscore id`, if one did.
    if "key" in given:
        given["key"] = [",".join(told_apart(name, landed) for name in text.split(",")) for text in given["key"]]
    if "latest_by" in given:
        given["latest_by"] = told_apart(given["latest_by"], landed)
    key = {fold(name) for text in given.get("key", []) for name in (text, *text.split(","))}

    names = {landed[fold(h)]: (h, name) for h, name in naming.column_names(list(headers.values())).items()}
    listed = ((batch, landed_as) for batch in batches(connection, list(names)) for landed_as in batch.headers)
    columns = {}
    for batch, landed_as in tqdm(listed, "Typing", len(names), unit="column", delay=2, disable=None, leave=False):
        values = Values(batch, weir, landed_as, given.get("nulls"))
        header, name = names[landed_as]
        spellings = {fold(header), fold(name)}
        is_cut = not spellings & key and values.drop_nanoseconds()
        is_order = not spellings & key and "latest_by" in given and fold(given["latest_by"]) in spellings
        reading = (find_order if is_order else find_reading)(values, name, given)
        if is_cut and reading.data_type in ("timestamp", "time"):
            reading.settings["nanoseconds"] = "drop"
            reading.remark = f"Digits beyond the microsecond are dropped. {reading.remark}".strip()
        likely_codes = _consider_codes(values, name, reading, given)
        column = Column(
            **vars(reading),
            name=name,
            landed_as=landed_as,
            empty_rows=values.count("text is null" if reading.data_type == "varchar" else "bare is null"),
            is_keyword=name in naming.keywords(),
            looks_personal=rules.looks_personal(values, name),
            has_commas=bool(values.matching(".*,.*")),
            likely_codes=likely_codes,
        )
        if fold(name) != fold(header):
            column.settings["aliases"] = [header]
        if fold(header) not in in_every_file:
            column.settings["optional"] = True
        if not column.looks_personal and "negative" not in column.choices:
            column.tests = rules.value_rules(values, name, column.data_type)
        if _may_have_codes(name, reading) and "negative" not in column.choices and not reading.may_be_date:
            column.tests += codes.rule(values, name, reading)
        columns[landed_as] = column
    return [columns[landed_as] for landed_as in names]


def _may_have_codes(name: str, reading: Reading) -> bool:
    return reading.is_number and not naming.ID.search(name) and not naming.CODE.search(name)


def _consider_codes(values: Values, name: str, reading: Reading, given: Spelling) -> list[str]:
    """Give the reading the `missing` codes that hold for it. If none were given, return those to ask about."""
    if reading.data_type in ("date", "timestamp"):
        return date_codes.consider(values, reading, given)
    if not _may_have_codes(name, reading):
        return []
    if "missing" not in given:
        return list(map(codes.written, codes.likely(values, name, reading)))
    if found := codes.holding(values, name, reading, [float(code) for code in given["missing"]]):
        reading.settings["missing"] = [int(code) if code.is_integer() else code for code in found]
        reading.remark = f"No value: {', '.join(map(codes.written, found))}. {reading.remark}".strip()
        values.drop(values.weir.is_missing_code("bare", reading.spelling))
    return []
