"""Plain dbt with ordinary tests. Usage: with_plain_dbt.py INBOX FOLDER

Builds plain_dbt_project: one model types the file and names each row's faults, two more split it, and
dbt's own tests check the result, so each rule is written twice. It leaves out a copy of the delivered text,
the warnings, any check of the file as a whole, an audit, and merging with earlier files.
dbt's parse cache is kept beside FOLDER, so that only a first run is cold.
"""

import json
import os
import sys
from pathlib import Path

os.environ["DO_NOT_TRACK"] = "1"

import duckdb
from dbt.cli.main import dbtRunner

PROJECT = str(Path(__file__).with_name("plain_dbt_project"))


def main(inbox: Path, folder: Path) -> None:
    [file], [stores] = (inbox / "transactions").iterdir(), (inbox / "stores").iterdir()
    database, cache = folder / "result.duckdb", str(folder.with_name("plain_dbt_target"))
    os.environ.update(DATABASE=str(database), TRANSACTIONS=str(file), STORES=str(stores))
    paths = ["--project-dir", PROJECT, "--profiles-dir", PROJECT, "--target-path", cache, "--log-path", str(folder)]
    if not dbtRunner().invoke(["build", "--quiet", *paths]).success:
        sys.exit("dbt build failed")
    with duckdb.connect(database) as connection:
        totals = "select count(*), (select count(*) from rejects), sum(amount) from accepted"
        [(accepted, rejected, total)] = connection.execute(totals).fetchall()
    print(json.dumps({"accepted": accepted, "rejected": rejected, "total": str(total)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
