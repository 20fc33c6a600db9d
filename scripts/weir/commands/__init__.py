"""One module per subcommand of `weir`, each with a click `command`."""

import os

import click


def _choose_target(context: click.Context, parameter: click.Parameter, name: str | None) -> None:
    if name:
        os.environ["DBT_TARGET"] = name


target_option = click.option(
    "--target",
    "-t",
    expose_value=False,
    callback=_choose_target,
    help="The target in profiles.yml, such as trino. The default is DBT_TARGET, or else the profile's own.",
)
