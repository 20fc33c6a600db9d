"""All that weir needs to know from the running dbt. No other module of a build touches dbt's internals."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dbt.adapters.factory import get_adapter_by_type
from dbt.flags import get_flags
from dbt_common.events.functions import fire_event
from dbt_common.events.types import Note
from dbt_common.invocation import get_invocation_id, get_invocation_started_at

Graph = Mapping[str, Mapping[str, Mapping[str, Any]]]


@dataclass(frozen=True)
class Invocation:
    id: str
    started_at: datetime
    command: str
    project: Path
    graph: Graph
    """The `graph` of Jinja."""
    selected: set[str]
    macros: dict[str, str]
    """The text of each macro that is not dbt's own."""
    variables: dict[str, Any]
    environment: dict[str, str]
    """The environment variables that models and their YAML read."""
    code_paths: list[Path]
    adapter: str
    parameters: dict[str, Any]
    """The flags that decide what is built. Those that were not given are left out."""

    @property
    def is_whole_build(self) -> bool:
        return self.command == "build" and self.parameters.keys() <= {"full_refresh", "vars", "target"}


def current_invocation(selected: set[str], adapter_type: str = "duckdb") -> Invocation:
    adapter: Any = get_adapter_by_type(adapter_type)
    config, manifest, flags = adapter.config, adapter.get_macro_resolver(), get_flags()
    project = Path(config.project_root).absolute()
    names = (
        *("select", "exclude", "selector", "resource_types", "exclude_resource_types"),
        *("empty", "sample", "full_refresh", "vars", "target"),
    )
    folders = [*config.all_source_paths, config.packages_install_path, "dbt_project.yml"]
    return Invocation(
        id=get_invocation_id(),
        started_at=get_invocation_started_at().replace(tzinfo=UTC),
        command=flags.WHICH,
        project=project,
        graph=manifest.flat_graph,
        selected=selected,
        macros={
            name: macro.macro_sql
            for name, macro in manifest.macros.items()
            if macro.package_name in config.dependencies and macro.package_name not in ("dbt", f"dbt_{adapter_type}")
        },
        variables=config.vars.to_dict() | config.cli_vars,
        environment=dict(manifest.env_vars),
        code_paths=[
            *(project / folder for folder in sorted(folders)),
            Path(flags.PROFILES_DIR, "profiles.yml"),
        ],
        adapter=adapter_type,
        parameters={name: value for name in names if (value := getattr(flags, name.upper(), None))},
    )


def compiled_sql(invocation: Invocation, ids: set[str]) -> dict[str, str]:
    """The SQL of those of these nodes that have any. dbt compiles a node in place, just before it runs it."""
    adapter: Any = get_adapter_by_type(invocation.adapter)
    nodes = adapter.get_macro_resolver().nodes
    return {id: sql for id in ids if (sql := getattr(nodes.get(id), "compiled_code", None))}


def say(text: str) -> None:
    """Print through dbt, so the words reach its log in the format that was asked for."""
    fire_event(Note(msg=text))
