"""Look at each column of the landed files."""

from dataclasses import dataclass, field
from typing import Any

from duckdb import DuckDBPyConnection as Connection
from tqdm import tqdm

from weir.contracts.propose import naming, rules
from weir.contracts.propose.sources import Source
from weir.contracts.propose.types import Reading, find_reading
from weir.contracts.propose.values import Spelling, Values
from weir.dbt.macros import Macros
from weir.errors import WeirError
from weir.ingest.landing.raw import OWN_COLUMNS
from weir.text.names import fold


@dataclass(kw_only=True)
class Column(Reading):
    name: str
    landed_as: str
    empty_rows: int
    is_keyword: bool
    looks_personal: bool
    has_commas: bool
    settings: dict[str, Any] = field(default_factory=dict)
    tests: list[str] = field(default_factory=list)
    """Each is one line of YAML."""

    @property
    def is_moment(self) -> bool:
        return self.data_type in ("date", "timestamp")

    @property
    def holds_dates(self) -> bool:
        """One that stays text for the sake of a few values counts too."""
        return self.is_moment or (self.misfits > 0 and bool(naming.MOMENT.search(self.name)))

    @property
    def is_number(self) -> bool:
        return self.data_type.startswith(("bigint", "decimal", "double"))


def study_columns(connection: Connection, weir: Macros, sources: list[Source], given: Spelling) -> list[Column]:
    landed = {fold(name): name for name in connection.table("landed").columns if name not in OWN_COLUMNS}
    headers: dict[str, str] = {}
    for source in sources:
        headers |= {fold(header): header for header in source.headers if fold(header) not in headers}
    in_every_file = set.intersection(*(set(map(fold, source.headers)) for source in sources if source.headers))

    columns = []
    headed: dict[str, bool] = {}
    names = naming.column_names(list(headers.values())).items()
    for header, name in tqdm(names, desc="Typing", unit="column", delay=2, disable=None, leave=False):
        values = Values(connection, weir, landed[fold(header)], given.get("nulls"))
        reading = find_reading(values, name, given)
        column = Column(
            **vars(reading),
            name=name,
            landed_as=landed[fold(header)],
            empty_rows=values.count("text is null" if reading.data_type == "varchar" else "bare is null"),
            is_keyword=name in naming.keywords(),
            looks_personal=rules.looks_personal(values, name),
            has_commas=bool(values.matching(".*,.*")),
        )
        if column.data_type != "varchar":
            spelled = {setting: fitting[0] for setting, fitting in reading.choices.items()}
            headed[header] = values.would_read(header, column.data_type, spelled)
        if fold(name) != fold(header):
            column.settings["aliases"] = [header]
        if fold(header) not in in_every_file:
            column.settings["optional"] = True
        if not column.looks_personal:
            column.tests = rules.value_rules(values, name, column.data_type)
        columns.append(column)
    # Years or sizes can head the columns of a cross table, though not its first.
    if headed and all(headed.values()) and (next(iter(headers.values())) in headed or not "".join(headed).isdigit()):
        raise WeirError(f"The first row of {sources[0].name} looks like a record. Add a row of column names above it.")
    return columns
