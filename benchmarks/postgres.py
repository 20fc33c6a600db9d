"""A table of orders in PostgreSQL, and its way into DuckDB by weir and by dlt."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

from benchmarks.measuring import REPOSITORY, Answer, Run, RunError, measure
from benchmarks.peers import PEERS_PYTHON
from benchmarks.workspace import Workspace

AS_NOBODY = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] * (os.geteuid() == 0)
TABLE = """
    create table orders (
        id bigint primary key, customer_id integer, status text, reference text, quantity integer,
        amount numeric(12, 2), is_gift boolean, updated_at timestamptz
    );
    insert into orders
    select
        id, id * 7919 % 100003, (array['open', 'paid', 'sent'])[id % 3 + 1], md5(id::text), id % 9 + 1,
        (id * 104729 % 99991 + 1) / 100.0, id % 11 = 0, timestamptz '2026-01-01Z' + id * interval '1.5 seconds'
    from generate_series(1, {rows}::bigint) as id
"""
CONTRACT = """
sources:
  - name: raw
    tables:
      - name: orders
        config:
          meta:
            pull: {type: sql, url_env: SHOP_DB, table: orders}
            extract: full
            key: id
            nulls: []
models:
  - name: stg_orders
    columns:
      - {name: id, data_type: bigint}
      - {name: customer_id, data_type: integer}
      - {name: status, data_type: varchar}
      - {name: reference, data_type: varchar}
      - {name: quantity, data_type: integer}
      - {name: amount, data_type: "decimal(12, 2)"}
      - {name: is_gift, data_type: boolean}
      - {name: updated_at, data_type: timestamp}
"""
MODELS = {
    "orders.yml": CONTRACT,
    "screened_orders.sql": "{{ weir.screen('orders') }}",
    "deliveries_orders.sql": "{{ weir.judge('orders') }}",
    "stg_orders.sql": "{{ weir.stage('orders') }}",
    "orders.sql": "{{ config(materialized='view', meta={'publish': true}) }} select * from {{ ref('stg_orders') }}",
}


@dataclass
class Shop:
    work: Workspace
    rows: int
    url: str

    def by_weir(self) -> Run:
        """A first `weir run` into an empty home, once its own parse and dbt's are warm."""
        project = self.work.root / "shop"
        if not project.exists():
            self._run(self.work.root, "weir", "init", str(project))
        for name, text in MODELS.items():
            (project / "models" / name).write_text(text)
        self.work.fresh("shop/data")
        self._run(project, "weir", "pull")
        self._run(project, "dbt", "parse")
        self.work.fresh("shop/data")
        return self._checked(self._run(project, "weir", "run"), project / "data/published/marts.duckdb", "orders")

    def by_dlt(self) -> Run:
        script, folder = REPOSITORY / "benchmarks/contenders/with_dlt_from_postgres.py", self.work.fresh("result")
        run = measure([PEERS_PYTHON, script, folder], self.work.root / "logs/dlt_shop.log", {"SHOP_DB": self.url})
        return self._checked(run, folder / "result.duckdb", "shop.orders")

    def _run(self, folder: Path, program: str, *arguments: str) -> Run:
        command: list[str | Path] = [Path(sys.executable).with_name(program), *arguments]
        environment = {"SHOP_DB": self.url, "XDG_CACHE_HOME": str(self.work.root / "cache")}
        return measure(command, self.work.root / "logs/weir_shop.log", environment, folder)

    def _checked(self, run: Run, file: Path, table: str) -> Run:
        with duckdb.connect(file, read_only=True) as connection:
            [(rows, total)] = connection.execute(f"select count(*), sum(amount) from {table}").fetchall()
        if rows != self.rows:
            raise RunError(f"the source has {self.rows} rows, and {table} has {rows}")
        return replace(run, answer=Answer(rows, 0, f"{total:.2f}"))


@contextmanager
def open_shop(work: Workspace, rows: int) -> Iterator[Shop]:
    """On a server of its own, on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        data, url = f"--pgdata={folder}/data", f"postgresql://weir@127.0.0.1:{port}/postgres"
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        _postgres("initdb", data, "-U", "weir", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        _postgres("pg_ctl", data, "-l", f"{folder}/log", "-o", options, "start")
        try:
            _postgres("psql", url, "-X", "-v", "ON_ERROR_STOP=1", "-c", TABLE.format(rows=rows), "-c", "vacuum analyze")
            yield Shop(work, rows, url)
        finally:
            _postgres("pg_ctl", data, "stop")


def _postgres(name: str, *arguments: str) -> None:
    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), os.environ["PATH"]]
    if not (program := shutil.which(name, path=os.pathsep.join(folders))):
        raise RunError(f"PostgreSQL's {name} is not installed")
    subprocess.run([*AS_NOBODY, program, *arguments], stdout=subprocess.DEVNULL, cwd="/", check=True)
