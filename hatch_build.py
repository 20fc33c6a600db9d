"""Put the macros and the retail project into a wheel. `weir.dbt.package` finds them again."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Carry(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # hatch's own force-include would also copy them into an editable install, where they would go stale.
        if version != "editable":
            build_data["force_include"].update(self.config["carry"])
