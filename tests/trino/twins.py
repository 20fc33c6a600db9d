"""One project and one inbox, built on both engines and compared row by row."""

import math
import re
import time

import pytest

AUDIT = {
    "deliveries": """
        feed, path, revision, sha256, batch_date, status, reason, warnings,
        rows_received, rows_accepted, rows_quarantined, rows_replaced, rows_deleted, rows_held, rows_stale
    """,
    "quarantine": "feed, path, record_number, rule, column_name, value, reason, record",
    "warnings": "feed, path, record_number, rule, column_name, value, reason, record",
    "changes": "*",
    "questions": "*",
    "rules": "*",
    "schedule": "*",
    "watermarks": "*",
    "verdicts": "feed, check_name, period, subject, status, message, path, fingerprint",
}


class Twins:
    def __init__(self, project, cluster):
        self.project, self.cluster = project, cluster
        # Whatever the shell says of a real cluster must not reach the tests.
        settings = {
            "HOST": "127.0.0.1",
            "PORT": str(cluster.port),
            "METHOD": "none",
            "SCHEME": "http",
            "CATALOG": "lake",
        }
        project.environment |= {f"WEIR_TRINO_{name}": value for name, value in settings.items()}
        project.environment["WEIR_RAW_LOCATION"] = ""

    def weir(self, command, *arguments, expect=0):
        """On Trino."""
        return self.project.weir(command, "--target", "trino", *arguments, expect=expect)

    def both(self, command, *arguments, expect=0):
        self.project.weir(command, *arguments, expect=expect)
        return self.weir(command, *arguments, expect=expect)

    def run_and_kill_the_worker(self, feed):
        """At the worst moment: the feed's fates have lost the keys concerned, and have yet to get them back."""
        retiring = re.compile(rf'insert into \S+"stg_{feed}__fates"'.encode())
        # dbt logs each statement just before it sends it.
        log, statements = self.project.write("killed.log", ""), self.project.write("killed/dbt.log", "")
        options = ["--log-path", statements.parent, "--log-file-max-bytes", 0]
        build = self.project.start("weir", "run", "--target", "trino", *options, log=log)
        with statements.open("rb") as file:
            latest = b""
            while build.is_alive() and not retiring.search(latest := latest[-200:] + file.read()):
                time.sleep(0.02)
        self.cluster.kill("worker")
        build.join()
        self.cluster.start("worker")
        assert build.exitcode == 1, log.read_text()
        assert "Traceback" not in log.read_text()

    def published(self):
        """What readers of Trino see, by table."""
        views = self.cluster.rows("show tables from published")
        found = self.cluster.each({name: f'select * from published."{name}"' for (name,) in views})
        return {name: in_order(rows) for name, rows in found.items()}

    def assert_same_marts(self):
        found = self.published()
        del found["_release"]
        assert sorted(found) == sorted(name for (name,) in self.project.published("show tables"))
        for name, rows in found.items():
            assert_same(name, rows, self.project.published(f'select * from "{name}"'))
        return found

    def assert_same_audit(self):
        queries = {name: f"select {columns} from audit.{name}" for name, columns in AUDIT.items()}
        found = self.cluster.each(queries)
        for name, query in queries.items():
            assert_same(name, found[name], self.project.rows(query))
        return found


def in_order(rows):
    return sorted(rows, key=lambda row: [repr(value) for value in row if not isinstance(value, float)] + [repr(row)])


def assert_same(table, found, expected):
    """Values and their types are equal. Doubles, which engines add up in different orders, agree to nine digits."""

    def agree(one, other):
        if isinstance(one, float) and isinstance(other, float):
            return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-9)
        return type(one) is type(other) and one == other

    pairs = zip(in_order(found), in_order(expected), strict=False)
    wrong = [(one, other) for one, other in pairs if len(one) != len(other) or not all(map(agree, one, other))]
    if wrong or len(found) != len(expected):
        examples = "".join(f"\nTrino:  {one}\nDuckDB: {other}" for one, other in wrong[:3])
        pytest.fail(f"{table}: {len(found)} rows against {len(expected)}, of which {len(wrong)} differ.{examples}")
