import click

from weir.commands import target_option
from weir.dbt.project import find_target
from weir.publish.releases import release_ids
from weir.state import idle, ownership


@click.command()
@target_option
def command() -> None:
    """Let this target and its warehouse publish where another did. Earlier releases and pins stay."""
    target = find_target()
    home, last = target.home, max(release_ids(target.home.published), key=int, default=None)
    ownership.claim(home, owner := ownership.Owner(home.warehouse.name, target.name, target.schema, last))
    idle.forget(home)
    click.echo(f"{home.root} now belongs to {owner}. Its next build publishes only what that file and the inbox hold.")
