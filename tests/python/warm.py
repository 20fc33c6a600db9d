"""What the fork server does once, so that no command of a test has to: imports, and dbt's work on macros' text.

All that is kept is keyed by a class or by a macro's whole text. Nothing here may start a thread, or forking is unsafe.
"""

import contextlib
import gc
import importlib
import io
import json
import os
import pkgutil
import tempfile

from dbt.cli.main import dbtRunner
from dbt.deprecations import reset_deprecations
from dbt_common.clients import jinja
from dbt_common.tests import enable_test_caching

import weir
from harness import REPOSITORY, Project
from weir.dbt.templates import keep_compiled_macros
from weir.errors import WeirError

LIBRARIES = [
    "dbt.task.build",
    "dbt.adapters.duckdb.environments.local",
    "pandas",
    "pyarrow.dataset",
    "sqlglot.dialects.duckdb",
    "sqlglot.optimizer",
]


def import_everything():
    modules = pkgutil.walk_packages(weir.__path__, "weir.", onerror=lambda name: None)
    for name in LIBRARIES + [module.name for module in modules]:
        with contextlib.suppress(ImportError, WeirError):  # An extra may be absent.
            importlib.import_module(name)


def parse_a_project():
    """dbt writes the code that checks and stores each kind of node when it first meets one."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        Project.empty(folder).add_feed("orders", {"id": ("integer", "not_null")}, group="sales")
        for _ in ("whole", "partial"):
            outcome = dbtRunner().invoke(["parse", "--log-level=none", "--log-level-file=none"])
    reset_deprecations()
    return outcome.result


def dump_at_once(value, file, **options):
    """The same text. `json.dump` spells it out in Python, which is slow for a manifest, and `dumps` in C."""
    file.write(json.dumps(value, **options))


gc.disable()
json.dump = dump_at_once
os.environ["DO_NOT_TRACK"] = "1"
enable_test_caching()
import_everything()
keep_compiled_macros(REPOSITORY / "target")
# Macros that do not parse are for the tests to report.
if manifest := parse_a_project():
    for macro in manifest.macros.values():
        with contextlib.suppress(Exception):
            jinja.template_cache.get_node_template(macro)
gc.freeze()
gc.enable()
