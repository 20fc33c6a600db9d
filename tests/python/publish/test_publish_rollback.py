"""Rollback, pins and pruning."""

import os
import time
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from publishing import FACTS, Site
from weir.cli import main
from weir.errors import WeirError
from weir.publish.publisher import Outcome, publish
from weir.publish.releases import exclusively, pin, pins, unpin


def test_rollback_needs_no_warehouse_and_lasts_until_the_next_publish(site: Site) -> None:
    site.publish()
    site.publish_a_change()
    assert site.rollback() == Outcome("000001", False, ["facts"])
    site.assert_shows(replace(FACTS, relation="(select * replace (if(id = 1, 1.5, amount) as amount) from facts)"))
    with pytest.raises(WeirError, match="No release before 000001"):
        site.rollback()
    assert site.publish() == Outcome("000003", True, ["facts"])
    site.assert_shows()


def test_rollback_refuses_a_damaged_release_but_not_a_copied_one(site: Site) -> None:
    site.publish()
    site.publish_a_change()
    for file in site.published.glob("releases/**/*.parquet"):
        file.touch()
    assert site.rollback("1").release == "000001"
    (site.published / "releases/000002/people/data.parquet").unlink()
    with pytest.raises(WeirError, match="release 000002 is not whole"):
        site.rollback("2")


def test_pruning_spares_the_newest_and_the_pinned(site: Site) -> None:
    pin(site.published, site.publish().release, "model-v1")
    for _ in range(3):
        site.publish_a_change(keep=2)
    assert (site.ids(), pins(site.published)) == ([1, 3, 4], {"model-v1": "000001"})
    assert (site.published / "pins/model-v1/people/data.parquet").exists()
    with pytest.raises(WeirError, match="already holds release 000001"):
        pin(site.published, "4", "model-v1")
    with pytest.raises(WeirError, match="cannot name a pin"):
        pin(site.published, "4", "../current")
    unpin(site.published, "model-v1")
    site.publish(keep=2)
    assert site.ids() == [3, 4]


def test_pruning_spares_what_was_current_in_the_last_ten_minutes(site: Site) -> None:
    def age(id: int, seconds: int) -> None:
        os.utime(site.published / f"releases/{id:06}", (time.time() - seconds,) * 2)

    def change() -> list[int]:
        site.sql("update facts set amount = amount + 1")
        publish(site.store, [FACTS], {}, keep=1)
        return site.ids()

    change()
    age(1, 86400)
    assert (change(), change()) == ([1, 2], [1, 2, 3])
    age(1, 86400)
    site.rollback("1")
    age(2, 601)
    age(3, 540)
    assert change() == [1, 3, 4]


def test_pruning_spares_the_current_release(site: Site) -> None:
    site.publish()
    site.publish_a_change()
    site.rollback()
    site.sql("update facts set amount = 1.5 where id = 1")
    assert site.publish(keep=1) == Outcome("000001", False, [])
    assert site.ids() == [1, 2]


def test_one_writer_at_a_time(site: Site) -> None:
    site.publish()
    with exclusively(site.published):
        for action in (site.publish, lambda: site.rollback("1")):
            with pytest.raises(WeirError, match="Another publish or rollback"):
                action()


def test_commands(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)  # Like dbt, weir looks in the working folder for profiles.yml first.
    (tmp_path / "dbt_project.yml").write_text("profile: p")
    (tmp_path / "profiles.yml").write_text("p: {target: t, outputs: {t: {path: warehouse.duckdb}}}")
    weir = CliRunner(env={"DBT_PROJECT_DIR": str(tmp_path), "DBT_PROFILES_DIR": None, "DBT_TARGET": None})
    assert "Nothing has been published" in weir.invoke(main, "releases").output
    site = Site(tmp_path / "published")
    site.publish()
    pin(site.published, site.publish_a_change().release, "kept")
    assert "Release 000001 is current. Changed: facts." in weir.invoke(main, "rollback").output
    lines = [line.split() for line in weir.invoke(main, "releases").output.splitlines()[2:]]
    assert [[line[0], *line[3:]] for line in lines] == [
        ["000001", "2", "4", "current"],
        ["000002", "2", "4", "kept"],
    ]
    refusal = weir.invoke(main, "rollback 9")
    assert (refusal.exit_code, "Its releases are: 000001, 000002" in refusal.output) == (1, True)
