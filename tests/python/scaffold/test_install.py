"""weir as its users get it: a wheel, installed away from the checkout, in projects of their own."""

import os
import re
import shutil
import site
import subprocess
import sys
import tarfile
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
import yaml

from harness import REPOSITORY, Project

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("test_install")]

ORDERS = "Order ID,Amount\n1,12.50\n2,7.25\n"
QUALITY = [("quality_drift",), ("quality_scorecard",), ("release_groups",)]
OWN_MODEL = "{{ config(meta={'publish': true}) }} select sum(amount) as revenue from {{ ref('orders') }}"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A virtual environment with the wheel, built by way of the sdist. It borrows our dependencies."""
    root = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "--directory", root, "--target"]
    subprocess.run([*build, "sdist"], cwd=REPOSITORY, check=True)
    with tarfile.open(next(root.glob("*.tar.gz"))) as archive:
        archive.extractall(root / "source")
    subprocess.run([*build, "wheel"], cwd=next((root / "source").iterdir()), check=True)
    shutil.rmtree(root / "source")

    venv.create(root / "venv")
    python = root / "venv/bin/python"
    install = ["install", "--no-index", "--no-deps", "--ignore-installed", "--quiet", next(root.glob("*.whl"))]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    # A folder named in a .pth file is searched, but its own .pth files, such as an editable weir's, are not run.
    (next(root.glob("venv/lib/*/site-packages")) / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return root / "venv"


@pytest.fixture
def run(environment):
    def run(folder, program, *arguments):
        programs = {"weir": [environment / "bin/weir"], "dbt": [environment / "bin/python", "-m", "dbt.cli.main"]}
        variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "WEIR_HOME")}
        done = subprocess.run(
            [*programs[program], *arguments], cwd=folder, env=variables | {"DO_NOT_TRACK": "1"}, capture_output=True
        )
        assert done.returncode == 0, (done.stdout + done.stderr).decode()

    return run


def test_the_wheel_in_a_project_with_its_own_fct_sales(tmp_path, environment, run):
    (tmp_path / "orders.csv").write_text(ORDERS)
    run(tmp_path, "weir", "init", "shop")
    shop = Project(tmp_path / "shop")
    run(shop.root, "weir", "add", "orders", "../orders.csv")
    shop.write("models/fct_sales.sql", OWN_MODEL)
    shop.write("models/fct_sales.yml", {"models": [{"name": "fct_sales", "columns": [{"name": "revenue"}]}]})
    run(shop.root, "dbt", "build")

    assert (shop.root / "dbt_packages/weir/macros").resolve().is_relative_to(environment.resolve())
    assert shop.published("show tables") == [("fct_sales",), ("orders",), *QUALITY]
    assert shop.published("select revenue from fct_sales") == [(19.75,)]
    assert shop.rows("select count(*) from staging.stg_orders, marts.fct_sales") == [(2,)]


def test_the_wheel_makes_a_retail_project_that_builds(tmp_path, run):
    run(tmp_path, "weir", "init", "--retail", "my chain")
    chain = Project(tmp_path / "my chain")
    for folder in ("models", "seeds", "snapshots", "tests/retail"):
        assert names(chain.root / folder) == names(REPOSITORY / folder)
    assert names(chain.home / "inbox") == names(REPOSITORY / "sample/inbox")
    assert "weir link" in (chain.root / "dbt_project.yml").read_text()

    (tmp_path / "orders.csv").write_text(ORDERS)
    run(chain.root, "weir", "add", "orders", "../orders.csv")
    run(chain.root, "dbt", "build")
    lines = "select sum(rows_accepted) from audit.deliveries where feed in ('transactions', 'web_orders')"
    assert chain.published("select count(*) from fct_sales") == chain.rows(lines) != [(0,)]
    assert chain.published("select count(*) from orders") == [(2,)]


def test_a_project_that_links_straight_to_the_wheel_needs_no_weir_link(tmp_path, environment, run):
    (tmp_path / "orders.csv").write_text(ORDERS)
    run(tmp_path, "weir", "init", "shop")
    shop = Project(tmp_path / "shop")
    shutil.rmtree(shop.root / ".weir")
    (shop.root / "packages.yml").unlink()
    (link := shop.root / "dbt_packages/weir").unlink()
    link.symlink_to(package := next(environment.glob("lib/*/site-packages/weir/dbt_package")))

    run(shop.root, "weir", "add", "orders", "../orders.csv")
    run(shop.root, "dbt", "build")
    assert shop.published("select count(*) from orders") == [(2,)]

    run(shop.root, "weir", "link")
    run(shop.root, "dbt", "deps")
    run(shop.root, "dbt", "build")
    assert link.resolve() == shop.root / ".weir"
    assert names(package) == {Path("dbt_project.yml"), *("macros" / name for name in names(REPOSITORY / "macros"))}


def test_an_editable_install_holds_no_copy(tmp_path):
    build = f"import hatchling.build; hatchling.build.build_editable({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=REPOSITORY, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        (only,) = (name for name in wheel.namelist() if ".dist-info/" not in name)
        assert wheel.read(only).decode() == str(REPOSITORY / "scripts")


def test_the_dbt_package_has_weirs_version():
    version = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((REPOSITORY / "scripts/weir/dbt_package/dbt_project.yml").read_text())["version"] == version


def names(folder):
    return {file.relative_to(folder) for file in folder.rglob("*") if file.is_file()}


def test_a_new_project_builds_with_no_feeds(tmp_path):
    Project(tmp_path).weir("init", "weir")
    project = Project(tmp_path / "weir")
    project.build()
    assert (project.home / "inbox").is_dir()
    assert "already holds a dbt project" in project.weir("init", ".", expect=1).output


def test_init_overwrites_nothing(tmp_path):
    project = Project(tmp_path)
    project.write("README.md", "mine")
    project.write("profiles.yml", "mine")
    assert "profiles.yml already exists" in project.weir("init", ".", expect=1).output
    assert names(tmp_path) == {Path("README.md"), Path("profiles.yml")}
    (tmp_path / "profiles.yml").unlink()
    project.weir("init", ".")
    assert (tmp_path / "README.md").read_text() == "mine"


def test_weir_joins_an_existing_project_as_documented(tmp_path):
    project = Project(tmp_path)
    settings = {"name": "mine", "profile": "mine", "model-paths": ["sql"], "clean-targets": ["dbt_packages"]}
    target = {"type": "duckdb", "path": "data/mine.duckdb"}
    project.write("dbt_project.yml", settings)
    project.write("profiles.yml", {"mine": {"target": "dev", "outputs": {"dev": target}}})
    project.write("sql/fct_sales.sql", "{{ config(schema='finance') }} select {{ literal(1) }} as one")
    project.write("macros/literal.sql", "{% macro literal(number) %}{{ number }}{% endmacro %}")
    orders = project.write("orders.csv", ORDERS)

    advice = project.weir("link", expect=1).output
    assert "does not run weir" in project.weir("add", "orders", orders, expect=1).output
    blocks = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs/own-project.md").read_text(), re.DOTALL)
    assert all(line.strip() in advice for block in blocks for line in block.splitlines())
    for_project, for_target = map(yaml.safe_load, blocks)
    project.write("dbt_project.yml", settings | for_project)
    project.write("profiles.yml", {"mine": {"target": "dev", "outputs": {"dev": target | for_target}}})

    project.weir("link")
    assert "sql/fct_sales.sql already defines" in project.weir("add", "fct_sales", orders, expect=1).output
    project.weir("add", "orders", orders)
    project.build()
    assert project.published("show tables") == [("orders",), *QUALITY]
    assert project.rows("select one from main_finance.fct_sales", "mine.duckdb") == [(1,)]

    project.dbt("deps")
    project.build()
    project.dbt("clean")
    assert "dbt deps" in project.build(expect=2).output
    project.dbt("deps")
    project.build()
