"""`weir link`: give a project the macros of the installed weir."""

import click


@click.command()
def command() -> None:
    """Link this project to the installed weir's macros.

    Run it after a clone, after dbt deps, and after a move to another Python environment.

    In a project that weir init did not make, it also lists the settings to add.
    """
    from weir.dbt.project import find_project
    from weir.scaffold.link import link_package
    from weir.scaffold.wiring import check_wiring

    project = find_project()
    link = link_package(project)
    click.echo(f"Linked {link} to {link.readlink()}.")
    check_wiring(project)
