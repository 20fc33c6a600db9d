"""docs/star.md, run as it is written."""

import os
import subprocess
import sys
from pathlib import Path

from test_tutorial import STEP, squeezed

from harness import REPOSITORY, Project


def test_the_guide_builds_a_star_in_under_thirty_lines_of_sql(tmp_path):
    steps = STEP.findall((REPOSITORY / "docs/star.md").read_text())
    environment = {name: value for name, value in os.environ.items() if name != "WEIR_HOME"}
    environment |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "DO_NOT_TRACK": "1"}
    script = "".join(commands for commands, _ in steps)
    run = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "built whole" not in run.stdout
    for table in steps[-1][1].split("\n\n"):
        assert squeezed(table) in squeezed(run.stdout)

    shop = Project(tmp_path / "shop")
    assert 10 < sum(len(model.read_text().splitlines()) for model in shop.root.glob("models/*.sql")) < 30
    recipients = "select distinct order_id, city from fct_sales join dim_customer on recipient_key = customer_key"
    assert sorted(shop.published(recipients)) == [("A1", "Wells"), ("A2", None)]
    assert shop.published("select count(*) from dim_date") == [(31,)]
    assert shop.rows("select status from audit.checks where check_name like '%reconciles%'") == [("pass",)]
