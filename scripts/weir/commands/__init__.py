"""One module per subcommand of `weir`, each with a click `command`."""

import os
from collections.abc import Callable

import click


def dbt_option(*names: str, help: str = "As for dbt.") -> Callable[[Callable[..., None]], Callable[..., None]]:
    """An option that says which project or target is meant. It is passed on as the variable that dbt heeds first."""

    def choose(context: click.Context, parameter: click.Parameter, value: str | None) -> None:
        if value:
            os.environ[f"DBT_ENGINE_{str(parameter.name).upper()}"] = value

    return click.option(*names, expose_value=False, callback=choose, help=help)


target_option = dbt_option("--target", "-t", help="The target in profiles.yml, such as trino. The default is dbt's.")
