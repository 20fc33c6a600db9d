"""`weir link` and `dbt deps`, in a project that is cloned, moved and upgraded."""

import shutil
import subprocess

import pytest

from harness import REPOSITORY, Project

ENTRY = "- local: .weir"


@pytest.fixture
def shop(tmp_path):
    Project(tmp_path).weir("init", "shop")
    shop = Project(tmp_path / "shop")
    shop.add_feed("orders", {"id": "bigint"})
    shop.deliver("orders/2026-01-01.csv", "id\n1\n")
    return shop


def git(project, *arguments):
    author = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    return subprocess.check_output(["git", *author, *arguments], cwd=project.root, text=True)


@pytest.mark.parametrize("link_first", [True, False])
def test_a_clone_with_another_package_builds_after_deps_and_link_in_any_order(shop, link_first):
    shop.write("helpers/dbt_project.yml", {"name": "helpers"})
    shop.write("helpers/macros/one.sql", "{% macro one() %}1{% endmacro %}")
    shop.write("models/one.sql", "select {{ helpers.one() }} as one")
    shop.write("packages.yml", {"packages": [{"local": "helpers"}]})
    shop.weir("link")
    shop.dbt("deps")
    for command in ("init --quiet", "add .", "commit --quiet --message=Start", "clone --quiet . ../clone"):
        git(shop, *command.split())
    assert git(shop, "ls-files", ".weir").split() == [".weir/.gitignore", ".weir/dbt_project.yml"]
    clone = Project(shop.root.with_name("clone"))
    shutil.rmtree(shop.root)
    clone.deliver("orders/2026-01-01.csv", "id\n1\n")

    if link_first:
        clone.weir("link")
    clone.dbt("deps")
    if not link_first:
        assert "Run: weir link" in clone.build(expect=2).output
        assert not (clone.home / "warehouse.duckdb").exists()
        clone.weir("link")
    clone.build()
    assert clone.published("select id from orders") == [(1,)]
    assert git(clone, "status", "--porcelain") == ""


def test_a_moved_project_stays_linked(shop):
    Project(shop.root.rename(shop.root.with_name("moved"))).build()


def test_a_build_on_another_versions_package_changes_nothing(shop, tmp_path):
    older = shutil.copytree(REPOSITORY / "macros", tmp_path / "older")
    (older / "retired.sql").write_text("{% macro retired() %}{% endmacro %}")
    macros = shop.root / ".weir/macros"
    shop.build()
    shop.deliver("orders/2026-01-02.csv", "id\n2\n")

    def is_refused(words, code):
        output = shop.build(expect=code).output
        assert words in output and "Run: weir link" in output
        assert shop.rows("select count(*) from audit.runs") == shop.rows("select count(*) from raw.orders") == [(1,)]
        shop.weir("link")

    macros.unlink()
    is_refused("not linked", 2)
    for target, words, code in ((tmp_path / "gone", "not linked", 2), (older, "another version of weir", 1)):
        macros.unlink()
        macros.symlink_to(target)
        is_refused(words, code)
    shop.edit(".weir/dbt_project.yml", "\nversion: ", "\nversion: 10")
    is_refused("another version of weir", 1)
    shop.build()
    assert shop.published("select count(*) from orders") == [(2,)]


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("packages.yml", "", f"packages:\n  {ENTRY}\n"),
        ("packages.yml", "# None yet.\n", f"# None yet.\npackages:\n  {ENTRY}\n"),
        ("packages.yml", "packages: []  # Ours.", f"packages:  # Ours.\n  {ENTRY}"),
        ("packages.yml", "packages:\n# Why.\n- local: a\n", f"packages:\n{ENTRY}\n# Why.\n- local: a\n"),
        ("packages.yml", "packages:\r\n    - local: a\r\n", f"packages:\r\n    {ENTRY}\r\n    - local: a\r\n"),
        ("packages.yml", "packages: [{local: ./.weir}]", "packages: [{local: ./.weir}]"),
        ("dependencies.yml", "packages:\n  - local: a\n", f"packages:\n  {ENTRY}\n  - local: a\n"),
    ],
)
def test_the_entry_is_added_once_and_the_rest_is_kept(shop, file, before, after):
    (shop.root / "packages.yml").unlink()
    listing = shop.write(file, before.encode())
    for _ in range(2):
        shop.weir("link")
        assert listing.read_bytes().decode() == after
    assert (shop.root / "packages.yml").exists() == (file == "packages.yml")


@pytest.mark.parametrize("text", [b"packages: [{local: a}]\n", b'{"packages": []}', b"packages: 3\n"])
def test_a_list_that_cannot_be_edited_safely_is_left_to_the_user(shop, text):
    listing = shop.write("packages.yml", text)
    assert ENTRY in shop.weir("link", expect=1).output
    assert listing.read_bytes() == text


@pytest.mark.parametrize("place", ["dbt_packages/weir", ".weir/macros"])
def test_a_copy_in_place_of_a_link_is_not_deleted(shop, place):
    (shop.root / place).unlink()
    mine = shop.write(f"{place}/mine.sql", "")
    assert "is a copy" in shop.weir("link", expect=1).output
    assert mine.exists()
