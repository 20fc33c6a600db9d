"""`weir link`: give a project the macros of the installed weir."""

import click


@click.command()
def command() -> None:
    """Link this project to the installed weir's macros.

    Run it after a clone, after dbt deps, and after a move to another Python environment.

    A project that weir init did not make also needs weir's two hooks and its plugin: see docs/own-project.md.
    """
    from weir.project import find_project
    from weir.scaffold.link import link_package

    link = link_package(find_project())
    click.echo(f"Linked {link} to {link.readlink()}.")
