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

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name, **command.context_settings), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (WeirError, OSError) as error:
            raise click.ClickException(str(error)) from error


def _refuse_repeats(context: click.Context, arguments: list[str]) -> None:
    """click would keep the last value of an option that takes one, and drop the others without a word."""
    command = context.command
    _, rest, given = command.make_parser(context).parse_args(list(arguments))
    for option in given:
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag) and given.count(option) > 1:
            name = max(option.opts, key=len)
            raise click.UsageError(
                f"{name} takes one value, and was given {given.count(option)} times. Keep one.", context
            )
    if isinstance(command, click.Group) and rest and (inner := command.get_command(context, rest[0])):
        _refuse_repeats(click.Context(inner, context, rest[0], **inner.context_settings), rest[1:])


@click.group(cls=Commands)
@click.version_option(package_name="weir")
def main() -> None:
    """What dbt has no verb for. The main job is plain `dbt build`."""
