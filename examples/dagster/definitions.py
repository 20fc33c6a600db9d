"""A weir project as Dagster assets. WEIR_PROJECT is its folder, and WEIR_BIN the folder that has its dbt and weir."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dagster import (
    AssetExecutionContext,
    Definitions,
    OpExecutionContext,
    define_asset_job,
    in_process_executor,
    job,
    op,
)
from dagster_dbt import DbtCliResource, dbt_assets

PROJECT, BIN = Path(os.environ["WEIR_PROJECT"]), Path(os.environ["WEIR_BIN"])


@dbt_assets(manifest=PROJECT / "target/manifest.json")
def models(context: AssetExecutionContext, dbt: DbtCliResource) -> Iterator[Any]:
    """A build of every asset publishes by itself. After a build of some, the job `publish` does."""
    yield from dbt.cli(["build"], context=context).stream()


@op
def weir_publish(context: OpExecutionContext) -> None:
    done = subprocess.run([BIN / "weir", "publish"], cwd=PROJECT, capture_output=True, text=True)
    context.log.info(done.stdout)
    done.check_returncode()


@job
def publish() -> None:
    weir_publish()


defs = Definitions(
    assets=[models],
    jobs=[define_asset_job("build"), publish],
    resources={"dbt": DbtCliResource(PROJECT, profiles_dir=PROJECT, dbt_executable=BIN / "dbt")},
    executor=in_process_executor,
)
