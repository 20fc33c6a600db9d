"""Propose the contract of a pulled feed: from a first pull into a scratch home, and what the source says of itself."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from weir.contracts import Contract, Feed, schema
from weir.contracts.loading import checked_contract
from weir.contracts.propose.choosing import chosen
from weir.contracts.propose.columns import Column
from weir.contracts.propose.monitoring import Monitoring
from weir.contracts.propose.proposal import Proposal, propose
from weir.contracts.propose.rules import WARN
from weir.contracts.propose.spelling import ask
from weir.contracts.pull.source import PULLED_FILES, Source
from weir.contracts.strict import Record
from weir.contracts.validation import validate
from weir.errors import WeirError
from weir.ingest.pull import pulling
from weir.ingest.pull.described import Described
from weir.ingest.pull.journal import Entry
from weir.ingest.pull.outlet import Outlet
from weir.state.home import Home
from weir.text.names import fold

SAMPLE_BYTES = 2**25
"""The first pull stops at the first commit that takes it past this."""
TYPED = {"decimal": ".", "date_order": "ymd", "negative": "CR", "missing": []}
"""Answers to the questions about spelling, which a source with types leaves no room for."""


class Enough(BaseException):
    """No Exception, so that nothing takes it for a failure of the source."""


class Sample(Outlet):
    def commit(self, position: Record) -> None:
        super().commit(position)
        if position and sum((self.journal.inbox / name).stat().st_size for name in self.delivered) > SAMPLE_BYTES:
            raise Enough


def propose_pulled(feed: str, source: Source, given: Record, example: Path | None) -> tuple[Proposal, list[str]]:
    """With an `example` of the records, nothing is pulled. Also gives the files that were left out."""
    with pulling.plain_errors(source):
        describe = getattr(pulling.module_of(source), "describe", None)
        described = describe(source) if describe else Described({})
    given = described.settings | given
    own = {name: value for name, value in given.items() if name in Feed.model_fields and name != "missing"}
    files = given.get("files", "*" if source.brings_files else PULLED_FILES)
    settings = validate(Feed, own | {"files": files, "pull": source}, "the options")
    if mistake := next(source.mistakes(settings), None):
        ask(f"The contract would be refused: {mistake}", "A setting is an option here, as in --key id.")

    with tempfile.TemporaryDirectory(prefix="weir-add-") as folder:
        home = Home(Path(folder, "warehouse.duckdb"), is_scratch=True)
        types = dict.fromkeys(settings.key, "varchar") | described.types
        columns = [schema.Column(name=name, data_type=types[name], settings=schema.ColumnSettings()) for name in types]
        outlet = Sample(home, Contract(feed=feed, file="", settings=settings, columns=columns), Entry())
        _fill(outlet, source, described, example)
        answers = {name: value for name, value in TYPED.items() if described.types and name not in given}
        pattern = given.get("files") if source.brings_files else files
        try:
            with chosen(outlet.journal.inbox, outlet.journal.inbox, given.get("format"), pattern) as choice:
                proposal = propose(choice.files, answers | given | ({"files": pattern} if pattern else {}))
        except WeirError as error:
            place = str(outlet.journal.inbox)
            raise WeirError(str(error).replace(f"{place}/", "").replace(place, "The source")) from None
    for name in answers:
        proposal.settings.pop(name, None)
    _overlay(proposal, described)
    proposal.settings["pull"] = {"type": source.type} | source.written()
    proposal.notes += outlet.notes
    listed = [{"name": each.name, "data_type": each.data_type, "meta": each.settings} for each in proposal.columns]
    checked_contract(feed, "the proposal", proposal.settings, listed)
    return proposal, choice.skipped


def _fill(outlet: Sample, source: Source, described: Described, example: Path | None) -> None:
    if example:
        shutil.copyfile(example, outlet.draft("".join(example.suffixes[-2:])))
        outlet.commit({})
        return
    try:
        if problem := pulling.pull(outlet):
            ask(problem, "To give a setting of the source, add: --pull KEY=VALUE")
    except Enough:
        outlet.notes.append("Only the source's first part was read. Check the types and files against the rest.")
    finally:
        pulling.reset(outlet)
    if not any((outlet.journal.inbox / name).stat().st_size for name in outlet.delivered):
        if not described.types:
            ask("The source has nothing yet to propose a contract from.", *outlet.notes)
        pq.write_table(pa.table(dict.fromkeys(described.types, pa.array([], pa.string()))), outlet.draft(".parquet"))
        with suppress(Enough):
            outlet.commit({})


def _overlay(proposal: Proposal, described: Described) -> None:
    types, required = {fold(name): kind for name, kind in described.types.items()}, set(map(fold, described.required))
    for column in proposal.columns:
        if data_type := types.get(fold(column.landed_as)):
            _retype(column, data_type)
        if fold(column.landed_as) in required and column.name not in proposal.settings.get("key", []):
            # Text that is empty, or only spaces, is not null at the source but has no value here.
            test = f"not_null: {{{WARN}}}" if column.data_type == "varchar" else "not_null"
            column.tests = [test, *(each for each in column.tests if not each.startswith("not_null"))]
        if column.name == proposal.settings.get("event_time") and not column.is_moment:
            del proposal.settings["event_time"]
            proposal.monitoring = Monitoring(tests=[t for t in proposal.monitoring.tests if t != "weir.late_rise"])


def _retype(column: Column, data_type: str) -> None:
    was_number, was = column.is_number, column.data_type
    column.data_type, column.remark = data_type, ""
    column.settings = {name: value for name, value in column.settings.items() if name in ("aliases", "optional")}
    if was != data_type and not (was_number and (column.is_number or "int" in data_type)):
        column.tests = [test for test in column.tests if test.startswith("not_null")]
