"""Events through NATS and `weir watch` to a published table: python -m benchmarks.stream"""

import asyncio
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click
import duckdb
import nats
import numpy as np
import yaml

from benchmarks.measuring import REPOSITORY, RunError, measure
from benchmarks.workspace import Workspace

WEIR = str(Path(sys.executable).with_name("weir"))
TYPES = {"id": "bigint", "paid_at": "timestamp", "account": "integer", "amount": "decimal(12, 2)", "status": "varchar"}
TESTS: dict[str, list[Any]] = {
    "paid_at": ["not_null"],
    "status": [{"accepted_values": {"arguments": {"values": ["paid", "refunded"]}}}],
    "amount": [
        {"weir.in_range": {"arguments": {"max": 50_000}, "config": {"severity": "warn", "meta": {"alert": True}}}}
    ],
}
MODELS = {
    "screened_payments": "{{ weir.screen('payments') }}",
    "deliveries_payments": "{{ weir.judge('payments') }}",
    "stg_payments": "{{ weir.stage('payments') }}",
    "payments": "{{ config(materialized='view', meta={'publish': true}) }} select * from {{ ref('stg_payments') }}",
}


@dataclass(frozen=True)
class Sighting:
    """A release, when a reader first saw it."""

    at: float
    rows: int
    cpu: float
    memory: int


def cents(number: int) -> int:
    return 6_000_000 if number % 10_000 == 0 else number * 7919 % 100_000


def event(number: int) -> bytes:
    amount = f"{cents(number) // 100}.{cents(number) % 100:02}"
    fields = {"id": number, "paid_at": datetime.now(UTC).isoformat(), "account": number % 5_000, "amount": amount}
    return json.dumps(fields | {"status": "paid" if number % 50 else "refunded"}).encode()


def make_project(folder: Path, url: str) -> Path:
    measure([WEIR, "init", project := folder / "bank"], folder / "init.log", folder=folder)
    settings = {"extract": "events", "key": "id", "latest_by": "paid_at", "event_time": "paid_at", "nulls": []}
    meta = settings | {"time_to_live_hours": 1, "pull": {"type": "nats", "url": url, "stream": "PAYMENTS"}}
    columns = [{"name": name, "data_type": kind, "data_tests": TESTS.get(name, [])} for name, kind in TYPES.items()]
    source = {"name": "raw", "tables": [{"name": "payments", "config": {"meta": meta}}]}
    contract = {"sources": [source], "models": [{"name": "stg_payments", "columns": columns}]}
    (project / "models").mkdir(exist_ok=True)
    (project / "models/payments.yml").write_text(yaml.safe_dump(contract))
    for name, sql in MODELS.items():
        (project / f"models/{name}.sql").write_text(sql)
    return project


@contextmanager
def started(command: list[str], log: Path, folder: Path) -> Iterator["subprocess.Popen[bytes]"]:
    options: Any = {"cwd": folder, "env": os.environ | {"DO_NOT_TRACK": "1"}, "stderr": subprocess.STDOUT}
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, text=False, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def sighting(project: Path, pid: int) -> Sighting | None:
    """Linux only, for the CPU time and the resident memory."""
    with suppress(FileNotFoundError):
        manifest = json.loads((project / "data/published/current/manifest.json").read_bytes())
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        cpu = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        rows = manifest["tables"]["payments"]["rows"]
        return Sighting(time.monotonic(), rows, cpu, int(fields[21]) * os.sysconf("SC_PAGE_SIZE"))
    return None


async def send(url: str, project: Path, rate: int, total: int) -> list[Sighting]:
    """The first is of the empty table, and event n is due n / rate seconds after it."""
    client = await nats.connect(url, reconnect_time_wait=0.2)
    await client.jetstream().add_stream(name="PAYMENTS", subjects=["payments"])
    seen, sent, deadline = list[Sighting](), 0, time.monotonic() + 300 + total / rate
    with started([WEIR, "watch"], project.parent / "watch.log", project) as watch:
        while not seen or seen[-1].rows < total:
            if watch.poll() is not None or time.monotonic() > deadline:
                raise RunError(f"not every event was published; see {project.parent / 'watch.log'}")
            if (now := sighting(project, watch.pid)) and (not seen or now.rows > seen[-1].rows):
                seen.append(now)
            while seen and sent < min(total, (time.monotonic() - seen[0].at) * rate):
                await client.publish("payments", event(sent))
                sent += 1
            await asyncio.sleep(0.05)
    await client.close()
    return seen


def report(seen: list[Sighting], log: str, rate: int, total: int) -> Iterator[str]:
    at, rows, cpu, memory = (np.array([getattr(one, name) for one in seen]) for name in ("at", "rows", "cpu", "memory"))
    at, numbers = at - at[0], np.arange(total)
    delays = at[np.searchsorted(rows, numbers, side="right")] - numbers / rate
    busy = np.array(re.findall(r"Built in ([\d.]+) s.*published release", log), dtype=float)
    span = min(60, total / rate / 2)
    # The first cycle began before the events did, and the last ones after they had ended.
    first = [n for n in range(2, len(at)) if at[n] <= span] or [len(at) - 1]
    last = [n for n in range(2, len(at)) if 0 <= total / rate - at[n] <= span] or [len(at) - 1]
    yield f"{total:,} events at {rate:,} a second, in {len(at) - 1} cycles"
    yield f"published within 10 s: {np.mean(delays <= 10):.1%} (target 95%)"
    yield "delay: median {:.1f} s, 95th percentile {:.1f} s, longest {:.1f} s".format(
        *np.percentile(delays, [50, 95, 100])
    )
    for name, figures, unit, target in [
        ("cycle, less its pause", busy, "s", " (target 1.3)"),
        ("CPU of a cycle", np.diff(cpu, prepend=0), "s", ""),
        ("memory", memory / 1e6, "MB", ""),
    ]:
        early, late = figures[first].mean(), figures[last].mean()
        ratio = f"{late / early:.2f} times{target}"
        yield f"{name}: {early:.2f} {unit} in the first {span:g} s, {late:.2f} in the last: {ratio}"


@click.command()
@click.option("--seconds", default=600, type=click.IntRange(1))
@click.option("--rate", default=1_000, type=click.IntRange(1), help="Events a second.")
@click.option("--work", default=REPOSITORY / ".bench", type=click.Path(path_type=Path), help="Where data is kept.")
def main(seconds: int, rate: int, work: Path) -> None:
    """Exits with 1 unless the published table has exactly the events. A missed target is only reported."""
    folder, total = Workspace(work.resolve()).fresh("stream"), seconds * rate
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    if not (server := shutil.which("nats-server", path=f"{os.environ['PATH']}:/usr/sbin")):
        raise click.ClickException("nats-server is not installed.")
    project = make_project(folder, url := f"nats://127.0.0.1:{port}")
    with started([server, "-js", "-a", "127.0.0.1", "-p", port, "-sd", "nats"], folder / "nats.log", folder):
        time.sleep(1)
        seen = asyncio.run(send(url, project, rate, total))
    with duckdb.connect(project / "data/published/marts.duckdb", read_only=True) as marts:
        found = marts.execute("select count(*), count(distinct id), sum(amount) * 100 from payments").fetchall()
    if found != [right := (total, total, sum(map(cents, range(total))))]:
        raise click.ClickException(f"The published rows, ids and cents are {found}, and should be {right}.")
    click.echo("\n".join(report(seen, (folder / "watch.log").read_text(), rate, total)))


if __name__ == "__main__":
    main()
