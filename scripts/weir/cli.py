"""The `weir` command. Each module of `weir.commands` is one subcommand, imported only when it is used."""

import importlib
import pkgutil
from typing import Any

import click

from weir import commands
from weir.errors import WeirError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"weir.commands.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (WeirError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands)
@click.version_option(package_name="weir")
def main() -> None:
    """What dbt has no verb for. The main job is plain `dbt build`."""
