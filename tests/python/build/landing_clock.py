"""Let a test say when each file landed, as SQL in the environment variable LANDED_AT."""

import yaml

SET_CLOCK = """
    update raw._deliveries set landed_at = {{ env_var('LANDED_AT') }}
    where landed_in = (select max(run_number) from audit.runs)
"""


def let_clock_be_set(project):
    settings = yaml.safe_load((project.root / "dbt_project.yml").read_text())
    hooks = settings["on-run-start"]
    project.write(
        "dbt_project.yml", settings | {"on-run-start": [*([hooks] if isinstance(hooks, str) else hooks), SET_CLOCK]}
    )
