"""Plant six faults, one at a time, in a year of meter readings, and show what catches each.

Exits with 1 if a fault is missed, a wrong value is published or a clean year raises an alarm.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import duckdb
from readings import FAULTS, FAULTY, MONTH_ENDS, clean_year, true_mean, true_totals, write
from tabulate import tabulate

CATCHERS = {
    "duplicated": ("duplicate_rise", FAULTY),
    "type drift": ("spelling_change on index_m3", FAULTY),
    "unit changed": ("scale_shift on index_m3", FAULTY),
    # Until the next file comes, late rows can only be seen to be missing.
    "late arrival": ("late_rise", FAULTY + 1),
    "schema changed": ("header", FAULTY),
    "missing partition": ("missing_segment on region", FAULTY),
}
"""The check that each fault must raise, and the first build that could."""

NEW_ALARMS = """
    select distinct
        test || coalesce(' on ' || coalesce(column_name, split_part(subject, ' ', 1)), ''), 'monitor', status
    from audit.findings where raised_in = (select max(run_number) from audit.runs)
    union all
    select case when reason like '%is not in the contract%' then 'header' else reason end, 'judge', 'blocking'
    from audit.deliveries where status <> 'accepted' and landed_in = (select max(run_number) from audit.runs)
    order by all
"""
STAGES = {
    "screened": "staging.screened_readings",
    "deduplicated": "staging.stg_readings",
    "consumptions": "marts.consumptions",
    "region-months": "marts.region_months",
    "served": "marts.regional_means",
}


class Drill:
    def __init__(self, root: Path) -> None:
        """Make the project as any user would, and build the months before the faulty one."""
        self.project, self.home, self.saved = root / "meters", root / "meters/data", root / "before_the_fault"
        self.clean, self.failures = clean_year(0), list[str]()
        write(self.clean, FAULTY - 1, root / "readings")
        self.run("weir", "init", self.project, folder=root)
        self.run("weir", "add", "readings", root / "readings", "--key", "meter_id,read_on")
        shutil.copytree(Path(__file__).with_name("models"), self.project / "models", dirs_exist_ok=True)
        self.run("dbt", "build")
        shutil.copytree(self.home, self.saved, symlinks=True)

    def run(self, program: str, *arguments: object, folder: Path | None = None, may_fail: bool = False) -> None:
        command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
        environment = os.environ | {"WEIR_HOME": "data", "DO_NOT_TRACK": "1"}
        done = subprocess.run(command, cwd=folder or self.project, env=environment, capture_output=True, text=True)
        if done.returncode and not (may_fail and "Blocked by" in done.stdout):
            sys.exit(done.stdout + done.stderr)

    def query(self, sql: str, file: str = "warehouse.duckdb") -> list[Any]:
        with closing(duckdb.connect(self.home / file, read_only=True)) as connection:
            return connection.execute(sql).fetchall()

    def worst_error(self, table: str, file: str = "warehouse.duckdb") -> float:
        """Of the served means, as a share of the right value."""
        served = self.query(f"select region, read_through, monthly_m3_per_meter from {table}", file)
        return max(round(abs(mean / true_mean(self.clean, region, day) - 1), 6) for region, day, mean in served)

    def plant(self, fault: str) -> dict[str, str]:
        shutil.rmtree(self.home)
        shutil.copytree(self.saved, self.home, symlinks=True)
        year, (catcher, due) = clean_year(0), CATCHERS[fault]
        FAULTS[fault](year)

        alarms, errors = [], []
        for month in sorted({FAULTY, due, 12}):
            write(year, month, self.home / "inbox/readings")
            self.run("dbt", "build", may_fail=True)
            alarms += [(month, *alarm) for alarm in self.query(NEW_ALARMS)]
            errors.append(self.worst_error("regional_means", "published/marts.duckdb"))
        if not any(month == due and check == catcher for month, check, *_ in alarms):
            self.failures.append(f"{fault}: {catcher} raised nothing in month {due}")
        if any(errors):
            self.failures.append(f"{fault}: a wrong value was published")

        totals = {(region, day): total for region, day, total, _ in self.query("from marts.region_months")}
        wrong = sum(totals.get(key) != total for key, total in true_totals(self.clean).items())
        [(through,)] = self.query("select max(read_through) from regional_means", "published/marts.duckdb")
        return {
            "fault": fault,
            "caught by": "\n".join(f"{check} ({status})" for _, check, _, status in alarms) or "nothing",
            "month": "\n".join(str(month) for month, *_ in alarms),
            "stage": "\n".join(stage for _, _, stage, _ in alarms),
            "effect if served": f"{wrong} region-months wrong\nmeans off by {self.worst_error(STAGES['served']):.1%}",
            "published": f"{'WRONG' if any(errors) else 'right'}, to month {MONTH_ENDS.index(through) + 1}",
        }

    def quiet_years(self, seeds: int) -> int:
        """Build each clean year as a feed of its own. A verdict rests on earlier months alone, so one build will do."""
        shutil.rmtree(self.home)
        feeds = [f"readings{seed or ''}" for seed in range(seeds)]
        for seed, feed in enumerate(feeds):
            write(clean_year(seed), 12, self.home / "inbox" / feed)
            for file in list((self.project / "models/staging/readings").iterdir()):
                copy = self.project / "models/staging" / feed / file.name.replace("readings", feed)
                copy.parent.mkdir(exist_ok=True)
                copy.write_text(file.read_text().replace("readings", feed))
        self.run("dbt", "build", may_fail=True)
        alarms = self.query("select feed, check_name, status from audit.checks where status <> 'pass'")
        self.failures += [f"{feed}, a clean year: {check} is {status}" for feed, check, status in alarms]
        return len(set(feeds) - {feed for feed, *_ in alarms})

    def lineage(self) -> str:
        counts = (f"{self.query(f'select count(*) from {table}')[0][0]:,} {name}" for name, table in STAGES.items())
        columns = ["region", "monthly_m3_per_meter", "region_months", "consumptions", "source_rows"]
        served = self.query(f"select {', '.join(columns)} from regional_means order by 1", "published/marts.duckdb")
        return f"Rows in a clean year: {', '.join(counts)}.\n\n{tabulate(served, columns)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1, help="how many clean years to build (default: 1)")
    seeds = max(1, parser.parse_args().seeds)
    with tempfile.TemporaryDirectory() as folder:
        drill = Drill(Path(folder))
        print(tabulate([drill.plant(fault) for fault in FAULTS], "keys", disable_numparse=True), end="\n\n", flush=True)
        quiet = drill.quiet_years(seeds)
        print(f"{drill.lineage()}\n\nClean years with no alarm: {quiet} of {seeds}.")
    sys.exit("\n".join(drill.failures) or None)


if __name__ == "__main__":
    main()
