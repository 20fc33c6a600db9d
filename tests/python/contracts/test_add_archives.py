"""Zip archives, and one folder that serves several feeds."""

import io
import json
import zipfile

import pytest
from test_add import add, new_project

from weir.ingest.landing import archives
from weir.ingest.readers import UnreadableError, limits


def packed(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return stream.getvalue()


def day(number, *rows):
    sides = {"__MACOSX/._trips.csv": b"\0\5\26\7", ".DS_Store": b"\0", "./notes/": ""}
    return packed({f"trips_2025-03-0{number}.csv": "\n".join(["trip,km", *rows]), "read me.pdf": "%PDF", **sides})


def test_each_member_is_a_file_and_feeds_can_share_a_folder(tmp_path):
    project = new_project(tmp_path)
    assert "read me.pdf" in add(project, "trips", {"trips_2025-03-01.zip": day(1, "a,4", "b,5")}, "")
    both = packed({"x/cars.csv": "car,seats\nvan,2\n", "x/drivers.csv": "driver\nAda\nBo\n"})
    add(project, "cars", {"fleet.zip": both}, "--files fleet.zip/*cars.csv")
    project.weir("add", "drivers", "data/inbox/cars", "--files", "*.zip/*drivers.csv")
    assert not (project.home / "inbox/drivers").exists()
    project.add_feed("whole", {"n": "integer"}, files="{date}.zip", control={"sidecar": ".ctl", "fields": ["records"]})
    project.deliver("whole/2025-03-01.zip", packed({"n.csv": "n\n1\n2\n"}))
    project.deliver("whole/2025-03-01.ctl", "records: 2")
    project.deliver("whole/2025-03-02.zip", packed({"n.csv": "n\n3\n", "n.ctl": "records: 1"}))
    project.deliver("trips/trips_2025-03-02.zip", day(2, "c,6")[:-30])
    assert "trips/trips_2025-03-02.zip: The archive is damaged" in project.build(expect=1).output

    # Another member changes, and those that stay the same are no new deliveries.
    project.deliver("trips/trips_2025-03-02.zip", day(2, "c,6"))
    project.deliver("whole/2025-03-02.zip", packed({"n.ctl": "records: 1", "n.csv": "n\n3\n", ".x": ""}))
    output = project.build().output
    assert "fleet.zip" not in output and "MACOSX" not in output
    assert project.published("select count(*), sum(km) from trips") == [(3, 15)]
    assert project.published("from cars") == [("van", 2)]
    assert project.published("from drivers order by 1") == [("Ada",), ("Bo",)]
    assert project.published("select sum(n) from whole") == [(6,)]
    assert project.rows("select max(revision) from raw._deliveries") == [(1,)]

    trial = project.write("more.zip", packed({"a/drivers.csv": "driver\nCy\n"}))
    verdict = project.weir("check", "drivers", trial, "--json", "--rows").output.splitlines()[-1]
    assert json.loads(verdict)["rows"] == [{"driver": "Cy"}]


def test_no_member_leaves_its_archive(tmp_path):
    (file := tmp_path / "a.zip").write_bytes(packed({"../../up.csv": "1", "/root.csv": "2", "w\\in.csv": "3"}))
    with archives.unpacked({"a.zip": file}) as files:
        found = {name: path.read_text() for name, path in files.items()}
    assert found == {"a.zip/up.csv": "1", "a.zip/root.csv": "2", "a.zip/w/in.csv": "3"}


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"a.csv": "0" * 3_000_000}, "unpacks to more than the limit"),
        ({"a.csv": "", "./a.csv": ""}, "two members with one name"),
        ({"a.zip": packed({"b.csv": ""})}, "packed twice"),
    ],
)
def test_what_is_refused(tmp_path, monkeypatch, members, words):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    (file := tmp_path / "a.zip").write_bytes(packed(members))
    with pytest.raises(UnreadableError, match=words), next(iter(archives.members(file).values())).on_disk():
        pass


def test_a_member_with_a_wrong_checksum_is_refused(tmp_path):
    with zipfile.ZipFile(file := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "n\n1250\n")
    file.write_bytes(file.read_bytes().replace(b"1250", b"1251"))
    with pytest.raises(UnreadableError, match="damaged"), archives.members(file)["a.csv"].on_disk():
        pass


def test_a_word_in_the_names_of_a_full_extract_is_a_question(tmp_path):
    project, files = new_project(tmp_path), {f"2025-03-01_{word}.csv": f"bin,n\n{word},1\n" for word in ("am", "pm")}
    assert "--files '{date}_{source}.csv'" in add(project, "bins", files, "--extract full", expect=1)
    assert "From the file's path" in add(project, "bins", files, "--extract full --files {date}_{aisle}.csv")
