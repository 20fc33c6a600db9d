"""A published folder that was copied with its links followed, as `cp -rL`, zip and object storage do."""

import shutil
from pathlib import Path

import pytest

from publishing import Site
from weir.errors import WeirError
from weir.publish.releases import current_id, find_pinned, pin, pins, unpin


@pytest.fixture
def copy(site: Site, tmp_path: Path) -> Site:
    pin(site.published, site.publish().release, "model.v1")
    pin(site.published, site.publish_a_change().release, "other")
    copy = Site(shutil.copytree(site.published, tmp_path / "copy", copy_function=shutil.copyfile))
    copy.sql("update facts set amount = amount + 1 where id = 1")
    return copy


def assert_keeps_its_pins(copy: Site) -> None:
    assert pins(copy.published) == {"model.v1": "000001", "other": "000002"}
    for name in pins(copy.published):
        release = find_pinned(copy.published, name)
        assert (copy.published / "pins" / name).resolve() == release.folder and not release.damaged_files()


def test_it_lists_publishes_and_keeps_its_pins(copy: Site) -> None:
    assert (copy.ids(), current_id(copy.published), len(pins(copy.published))) == ([1, 2], "000002", 2)
    assert not copy.publish(keep=1).is_new
    copy.publish_a_change(keep=1)
    copy.publish_a_change(keep=1)
    copy.assert_shows()
    assert copy.ids() == [1, 2, 4]
    assert_keeps_its_pins(copy)


def test_it_rolls_back(copy: Site) -> None:
    assert copy.rollback().release == copy.current.resolve().name == "000001"
    assert copy.read("select sum(amount) from facts") == [(7.5,)]
    assert_keeps_its_pins(copy)


def test_it_unpins(copy: Site) -> None:
    unpin(copy.published, "other")
    assert (pins(copy.published), copy.ids()) == ({"model.v1": "000001"}, [1, 2])


@pytest.mark.parametrize("lost", ["000001", "000001/people"])
def test_a_copy_stands_in_for_a_release_that_did_not_arrive_whole(copy: Site, lost: str) -> None:
    shutil.rmtree(copy.published / "releases" / lost)
    copy.publish_a_change()
    assert_keeps_its_pins(copy)


def test_no_pin_is_lost_between_the_folder_and_the_link(copy: Site, monkeypatch: pytest.MonkeyPatch) -> None:
    def fail(*_: object) -> None:
        raise OSError("Stopped")

    with monkeypatch.context() as patch, pytest.raises(WeirError, match="Stopped"):
        patch.setattr(Path, "replace", fail)
        copy.publish()
    assert not copy.publish(keep=1).is_new
    assert_keeps_its_pins(copy)


def test_a_folder_that_is_no_release_is_left_alone(copy: Site) -> None:
    (copy.current / "manifest.json").unlink()
    with pytest.raises(WeirError, match="Move it elsewhere"):
        copy.publish()
    assert (copy.current / "people/data.parquet").exists()
