"""Run dbt on either engine, and leave a record of the run however it ends."""

from weir.dbt.command import run_dbt
from weir.dbt.project import find_home, find_target
from weir.errors import WeirError
from weir.state import runs


def run(*arguments: str) -> int:
    """Give dbt's exit code."""
    home = find_home(or_trino=True)
    before, code, problem = runs.latest_id(home), 1, None
    try:
        if home.on_trino:
            from weir.build import on_trino

            code = on_trino.run(find_target(), arguments)
        else:
            code = run_dbt(*arguments)
    except WeirError as error:
        problem = str(error)
        raise
    finally:
        if code and runs.latest_id(home) == before:
            from weir.build.finish import record_failure

            record_failure(
                home, problem or f"dbt stopped with status {code} before it ended a build. logs/dbt.log says why."
            )
    return code
