"""`weir link`: give a project the macros of the installed weir."""

import click


@click.command()
def command() -> None:
    """Link this project to the installed weir's macros.

    Run it after a clone, an upgrade of weir or a move to another Python environment. Commit what it changes.

    In a project that weir init did not make, it also lists the settings to add.
    """
    from weir.dbt.package import MACROS
    from weir.dbt.project import find_project
    from weir.scaffold.link import STUB, link_package
    from weir.scaffold.wiring import check_wiring

    link_package(project := find_project())
    click.echo(f"Linked {project / STUB} to {MACROS}.")
    check_wiring(project)
