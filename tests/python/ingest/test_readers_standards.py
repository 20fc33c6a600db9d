"""XML, Avro, ORC, Parquet and Protobuf, as their specifications have them."""

import io
from datetime import UTC, date, datetime

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from google.protobuf import descriptor_pb2, text_format
from pyarrow import orc
from test_readers import load, refusal, save


@pytest.mark.parametrize(
    ("declared", "codec", "word"),
    [
        ("Shift_JIS", "shift_jis", "東京表"),
        ("Windows-31J", "cp932", "①㈱"),
        ("GB2312", "gb2312", "北京"),
        ("euc-kr", "euc_kr", "서울"),
        ("UTF-16", "utf-16", "Łódź"),
        ("utf-16", "utf-8", "Łódź"),
    ],
)
def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path, declared, codec, word):
    text = f"<?xml version='1.0' encoding='{declared}'?><a><b><town>{word}</town></b></a>"
    assert load(save(tmp_path, "f.xml", text.encode(codec))).rows == [[word]]


def test_xml_nil_is_null_under_any_prefix(tmp_path):
    text = """<a xmlns:i="http://www.w3.org/2001/XMLSchema-instance" xmlns:own="urn:own">
        <b><x i:nil="true"/><y own:nil="kept"/></b><b><x>1</x></b></a>"""
    assert load(save(tmp_path, "f.xml", text)).records == [{"x": None, "y.nil": "kept"}, {"x": "1", "y.nil": None}]


def avro(folder, types, *rows):
    schema = {"type": "record", "name": "r", "fields": [{"name": name, "type": types[name]} for name in types]}
    fastavro.writer(stream := io.BytesIO(), schema, [dict(zip(types, row, strict=True)) for row in rows], "deflate")
    return save(folder, "f.avro", stream.getvalue())


def test_an_avro_float_has_no_extra_digits_wherever_it_stands(tmp_path):
    point = {"type": "record", "name": "point", "fields": [{"name": "x", "type": {"type": "float"}}]}
    types = {
        "list": {"type": "array", "items": "float"},
        "map": {"type": "map", "values": ["null", "float"]},
        "union": ["null", "string", "float"],
        "one": point,
        "points": {"type": "array", "items": "point"},
        "double": "double",
    }
    file = avro(tmp_path, types, ([1.1], {"k": 2.2}, 3.3, {"x": 4.4}, [{"x": 0.1}], 1.100000023841858))
    assert load(file).rows == [["[1.1]", '{"k":2.2}', "3.3", "4.4", '[{"x":0.1}]', "1.100000023841858"]]


# The type in Avro and in Arrow, a count, and its text.
FAR = [
    ("int", "date", pa.date32(), 2**31 - 1, "+5881580-07-11"),
    ("int", "date", pa.date32(), -719163, "+000000-12-31"),
    ("long", "timestamp-micros", pa.timestamp("us", "UTC"), 2**63 - 1, "+294247-01-10T04:00:54.775807+00:00"),
    ("long", "local-timestamp-millis", pa.timestamp("ms"), 253402300800000, "+010000-01-01T00:00:00"),
    ("int", "time-millis", pa.time32("ms"), -1, "-00:00:00.001"),
    ("long", "time-micros", pa.time64("us"), 90_000 * 10**6, "25:00:00"),
]


@pytest.mark.parametrize(("kind", "logical", "arrow", "count", "text"), FAR)
def test_a_time_out_of_range_touches_only_its_row(tmp_path, kind, logical, arrow, count, text):
    pq.write_table(pa.table({"n": [1, 2, 3], "at": pa.array([0, count, None], arrow)}), tmp_path / "f.parquet")
    types = {"n": "int", "at": ["null", {"type": kind, "logicalType": logical}]}
    for file in tmp_path / "f.parquet", avro(tmp_path, types, (1, 0), (2, count), (3, None)):
        first, *others = load(file, columns=("n", "at")).rows
        assert first[1].startswith(("1970-01-01", "00:00:00"))
        assert others == [["2", text], ["3", None]]
        assert load(file).rows == [first, f'{{"n":"2","at":"{text}"}}', ["3", None]]


def test_far_times_in_lists_and_long_durations_are_text(tmp_path):
    days, spans = pa.array([[3_000_000]], pa.list_(pa.date32())), pa.array([3600 * 10**14 + 1], pa.duration("s"))
    pq.write_table(pa.table({"days": days, "span": spans}), tmp_path / "f.parquet")
    assert load(tmp_path / "f.parquet").rows == [['["+010183-09-21"]', "100000000000000:00:01"]]


def test_avro_nanoseconds_are_timestamps(tmp_path):
    types = {name: {"type": "long", "logicalType": f"{name}timestamp-nanos".lstrip("_")} for name in ("_", "local-")}
    file = avro(tmp_path, dict(zip("ab", types.values(), strict=True)), (86_400 * 10**9 + 5, -1))
    assert load(file).rows == [["1970-01-02T00:00:00.000000005+00:00", "1969-12-31T23:59:59.999999999"]]


def test_orc_timestamps_reach_from_the_year_1_to_9999(tmp_path):
    last, first = datetime(9999, 12, 31, 23, 59, 59, 500_000), datetime(1, 1, 1, tzinfo=UTC)
    table = {
        "lease": [{"day": date(2024, 2, 29), "until": last}, None],
        "near": pa.array([5, None], pa.timestamp("ns")),
        "since": [first, datetime(2024, 7, 1, 9, tzinfo=UTC)],
        "all": [[last], []],
        "n": [1, 2],
    }
    orc.write_table(pa.table(table), tmp_path / "f.orc")
    end = "9999-12-31T23:59:59.5"
    assert load(tmp_path / "f.orc").rows == [
        ["2024-02-29", end, "1970-01-01T00:00:00.000000005", "0001-01-01T00:00:00+00:00", f'["{end}"]', "1"],
        [None, None, None, "2024-07-01T09:00:00+00:00", "[]", "2"],
    ]


def test_each_orc_stripe_keeps_its_own_rows(tmp_path):
    seconds = [253402300800 if n == 4000 else n for n in range(5000)]
    table = pa.table({"n": range(5000), "at": pa.array(seconds, pa.timestamp("s"))})
    orc.write_table(table, tmp_path / "f.orc", stripe_size=1024)
    assert orc.ORCFile(tmp_path / "f.orc").nstripes > 2
    rows = load(tmp_path / "f.orc").rows
    assert rows.pop(4000) == '{"n":"4000","at":"+010000-01-01T00:00:00"}'
    assert rows == [[str(n), datetime.fromtimestamp(n, UTC).isoformat()[:19]] for n in range(5000) if n != 4000]


DEPOT = """
name: "depot.proto" package: "depot" syntax: "proto2"
message_type {
  name: "Van"
  nested_type {
    name: "Stop"
    field { name: "id" number: 1 type: TYPE_INT32 label: LABEL_OPTIONAL }
    field { name: "crates" number: 2 type: TYPE_INT32 label: LABEL_OPTIONAL default_value: "6" }
    extension_range { start: 10 end: 15 }
  }
}
extension { name: "gate" number: 10 type: TYPE_STRING label: LABEL_OPTIONAL extendee: ".depot.Van.Stop" }
extension { name: "id" number: 11 type: TYPE_INT32 label: LABEL_REPEATED extendee: ".depot.Van.Stop" }
"""


def test_protobuf_nested_types_defaults_and_extensions(tmp_path):
    files = descriptor_pb2.FileDescriptorSet()
    text_format.Parse(DEPOT, files.file.add())
    settings = {"descriptor": save(tmp_path, "d.desc", files.SerializeToString()), "message": "depot.Van.Stop"}
    plain, extended = b"\x02\x10\x00", b"\x07\x08\x07\x52\x01B\x58\x09"
    assert load(save(tmp_path, "f.pb", plain + extended), **settings).records == [
        {"id": None, "crates": "0", "gate": None, "[depot.id]": None},
        {"id": "7", "crates": "6", "gate": "B", "[depot.id]": "[9]"},
    ]
    file = save(tmp_path, "f.pb", plain)
    assert load(file, **settings, columns=("id", "crates")).header == ["id", "crates"]
    assert load(file, **settings, columns=("id", "crates", "gate")).header == ["id", "crates", "gate"]
    assert "depot.Van.Stop" in refusal(file, **settings | {"message": "Stop"})
