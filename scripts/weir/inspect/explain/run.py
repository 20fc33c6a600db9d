"""Which files and rejected rows made a run."""

from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.build import summary
from weir.errors import WeirError
from weir.privacy.lineage import Lineage, Personal
from weir.privacy.masking import more, rejected_rows
from weir.state import runs, warehouse
from weir.state.home import Home
from weir.text import terminal

Record = dict[str, Any]
COUNTS = ("received", "accepted", "quarantined", "replaced", "deleted", "held")


def explain_run(home: Home, wanted: str | None, limit: int) -> Iterator[str]:
    with warehouse.open_built(home, needs="audit.runs") as connection:
        run = _find(connection, wanted)
        title = f"Run {run['run_number']} ({run['run_id']}) started at {run['started_at']:%Y-%m-%d %H:%M:%S} UTC"
        if run["outcome"] is None:
            yield f"{title} and was interrupted. The next dbt build takes up its work."
            return
        try:
            record = runs.read(home, run["run_id"])
        except FileNotFoundError:
            yield f"{title}, with the outcome {run['outcome']}. Its record is no longer in {home.audit}."
            return
        code = record["code"]
        yield (
            f"{title}: dbt {record['command']}"
            + "".join(f", {name} {value}" for name, value in record["parameters"].items())
            + f".\nCode: weir {code['weir']}, project {code['project']}"
            + (f", git {code['git']}." if code["git"] else ".")
        )
        if "files" in record:
            yield from _files(record["files"], limit)
            yield from _rejections(connection, record["files"], limit)
            yield "With the files of earlier runs, it built from:"
        yield summary.of_run(record)


def _find(connection: Connection, wanted: str | None) -> Record:
    known = warehouse.records(connection, "select * from audit.runs order by run_number")
    if not known:
        raise WeirError("No build has run yet. Run: dbt build")
    if wanted is None:
        return known[-1]
    found = [run for run in known if wanted == str(run["run_number"])]
    found = found or [run for run in known if len(wanted) > 3 and run["run_id"].startswith(wanted)]
    if len(found) != 1:
        raise WeirError(
            f"{'Several runs match' if found else 'No run matches'} '{wanted}'. "
            f"Give a number from 1 to {known[-1]['run_number']}, or four or more characters from the start of an id."
        )
    return found[0]


def _files(files: list[Record], limit: int) -> Iterator[str]:
    new = sum(file["is_new"] for file in files)
    waiting = f", and {len(files) - new:,} from earlier runs still blocked it" if len(files) > new else ""
    yield f"It landed {new:,} file(s){waiting}."
    telling = sorted(files, key=lambda file: (file["status"] == "accepted", -file["rows_quarantined"]))[:limit]
    rows = [
        {"file": file["path"], "sha256": file["sha256"][:8], "status": file["status"]}
        | {count: file.get(f"rows_{count}", 0) for count in COUNTS}
        for file in telling
    ]
    yield terminal.table(rows) + more(len(files), len(rows))


def _rejections(connection: Connection, files: list[Record], limit: int) -> Iterator[str]:
    then = sum(file["rows_quarantined"] for file in files)
    query = """
        select *, count(*) over () as broken, count(distinct (delivery_id, record_number)) over () as rejected
        from audit.quarantine
        where delivery_id in (select delivery_id from raw._deliveries where list_contains(?, [path, sha256]))
        order by path, record_number, rule, column_name limit ?
    """
    names = [[file["path"], file["sha256"]] for file in files]
    rows = (
        rejected_rows(Personal(Lineage(connection)), warehouse.records(connection, query, names, limit))
        if files
        else []
    )
    now = rows[0]["rejected"] if rows else 0
    if then or now:
        since = "" if now == then else f" Files or rules have changed since, and {now:,} are in quarantine now."
        yield f"It rejected {then:,} of their rows.{since}"
    if rows:
        headings = {"path": "file", "record_number": "record", "rule": "rule", "column_name": "column"}
        listed = [{headings.get(name, name): row[name] for name in (*headings, "value", "reason")} for row in rows]
        yield terminal.table(listed) + more(rows[0]["broken"], len(rows))
