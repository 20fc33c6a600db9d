"""What holds for every format, and the helpers that the other reader tests share."""

import gzip
import io
import json
import random
import sys
import zipfile
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

from harness import REPOSITORY
from weir.ingest.readers import FORMATS, Settings, UnreadableError, limits, read


@dataclass
class Table:
    header: list
    rows: list
    """A list of values for each record, or the text of a malformed one."""
    trailer: list | None

    @property
    def records(self):
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]

    def total(self, name):
        return sum(Decimal(record[name]) for record in self.records if record[name])


def save(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def load(path, **settings):
    batches = list(read(path, Settings(**settings)))
    header, rows = batches[-1].header, []
    for batch in batches:
        assert batch.header == header[: len(batch.header)]
        assert all(column.type == pa.string() for column in batch.columns)
        columns = [column.to_pylist() for column in batch.columns]
        for text, *values in zip(batch.malformed.to_pylist(), *columns, strict=True):
            assert text is None or not any(values)
            rows.append(text or values + [None] * (len(header) - len(values)))
    return Table(header, rows, batches[-1].trailer)


def refusal(path, **settings):
    with pytest.raises(UnreadableError) as caught:
        load(path, **settings)
    return str(caught.value)


HEADER = ["id", "day", "at", "paid", "amount", "rate", "shop.city"]
TEXT = ["007", "2024-01-05", "2024-01-05T10:00:00.5", "true", "12.25", "0.0000001", "Köln"]
TYPED = ["007", date(2024, 1, 5), datetime(2024, 1, 5, 10, 0, 0, 500_000), True, Decimal("12.25"), 1e-7]
RECORD = dict(zip(HEADER, TYPED, strict=False)) | {"shop": {"city": "Köln"}}
JSON = '{"id":"007","day":"2024-01-05","at":"2024-01-05T10:00:00.5","paid":true,"amount":12.25,"rate":1e-7,'
JSON += '"shop":{"city":"Köln"}}'
AVRO_TYPES = {
    "id": "string",
    "day": {"type": "int", "logicalType": "date"},
    "at": {"type": "long", "logicalType": "local-timestamp-micros"},
    "paid": "boolean",
    "amount": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
    "rate": "float",
    "shop": ["null", {"type": "record", "name": "shop", "fields": [{"name": "city", "type": "string"}]}],
}
EXTENSIONS = ["csv", "json", "jsonl", "xml", "parquet", "orc", "avro", "xlsx"]


def sample(extension, count=1):
    """The bytes of a file that holds the same record `count` times."""
    stream = io.BytesIO()
    match extension:
        case "csv":
            return "\n".join(map(",".join, [HEADER, *[TEXT] * count])).encode()
        case "json":
            return f"[{','.join([JSON] * count)}]".encode()
        case "jsonl":
            return "\n".join([JSON] * count).encode()
        case "xml":
            fields = "".join(f"<{n}>{v}</{n}>" for n, v in zip(HEADER[:-1], TEXT, strict=False))
            return ("<rows>" + f'<row>{fields}<shop city="Köln"/></row>' * count + "</rows>").encode()
        case "parquet" | "orc":
            table = pa.Table.from_pylist([RECORD] * count, pa.Table.from_pylist([RECORD]).schema)
            (orc if extension == "orc" else pq).write_table(table, stream)
        case "avro":
            fields = [{"name": name, "type": kind} for name, kind in AVRO_TYPES.items()]
            fastavro.writer(stream, {"type": "record", "name": "row", "fields": fields}, [RECORD] * count)
        case "xlsx":
            workbook = openpyxl.Workbook()
            for row in [HEADER, *[[*TYPED, "Köln"]] * count]:
                workbook.active.append(row)
            workbook.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_one_table_reads_the_same_in_every_format(tmp_path, monkeypatch, extension):
    monkeypatch.setattr(limits, "BATCH_ROWS", 2)
    monkeypatch.setattr(limits, "BATCH_BYTES", 100)
    content = sample(extension, 5)
    for path in (
        save(tmp_path, f"f.{extension}", content),
        save(tmp_path, f"f.{extension}.gz", gzip.compress(content)),
    ):
        assert load(path) == Table(HEADER, [TEXT] * 5, None)
        assert len(list(read(path, Settings()))) > 1


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_file_of_no_records_keeps_what_header_it_has(tmp_path, extension):
    header = [] if extension in ("json", "jsonl", "xml") else HEADER
    assert load(save(tmp_path, f"f.{extension}", sample(extension, 0))) == Table(header, [], None)


@pytest.mark.parametrize("extension", ["json", "jsonl", "parquet", "orc", "avro", "xlsx"])
def test_stored_numbers_take_the_declared_decimal_mark(tmp_path, extension):
    [row] = load(save(tmp_path, f"f.{extension}", sample(extension)), decimal=",").rows
    assert row == [*TEXT[:4], "12,25", "0,0000001", "Köln"]


@pytest.mark.parametrize("extension", ["json", "xml", "parquet", "orc", "avro", "xlsx"])
def test_a_file_cut_short_is_refused(tmp_path, extension):
    content = sample(extension, 3)
    for length in [0, len(content) - 1, *random.Random(0).sample(range(len(content)), 5)]:
        assert "Köln" not in refusal(save(tmp_path, f"f.{extension}", content[:length]))


def test_a_declared_format_overrides_the_extension(tmp_path):
    path = save(tmp_path, "export.dat", sample("parquet"))
    assert "`format:`" in refusal(path)
    assert load(path, format="parquet").rows == [TEXT]


def test_a_missing_file_is_refused(tmp_path):
    assert "cannot be opened" in refusal(tmp_path / "gone.csv")


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    path = save(tmp_path, "f.avro", sample("avro"))
    monkeypatch.setitem(sys.modules, "fastavro", None)
    assert "weir[avro]" in refusal(path)


def test_typed_values_have_one_spelling(tmp_path):
    noon = datetime(2024, 1, 5, 12, tzinfo=UTC)
    cases = [
        (pa.array([noon], pa.timestamp("ms", "Asia/Tokyo")), "2024-01-05T12:00:00+00:00"),
        (pa.array([[1]], pa.list_(pa.timestamp("ns"))), '["1970-01-01T00:00:00.000000001"]'),
        (pa.array([[1.1, None]], pa.list_(pa.float32())), "[1.1,null]"),
        (pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())), '{"k":1}'),
        (pa.array([Decimal("0E-10")]), "0.0000000000"),
        (pa.array([1e21]), "1000000000000000000000"),
        (pa.array([float("nan")]), "NaN"),
        (pa.array([b"\xff"]), "\\xff"),
        (pa.array([90_061], pa.duration("s")), "25:01:01"),
        (pa.array(["a"]).dictionary_encode(), "a"),
    ]
    pq.write_table(pa.table({str(n): array for n, (array, _) in enumerate(cases)}), tmp_path / "f.parquet")
    assert load(tmp_path / "f.parquet").rows == [[text for _, text in cases]]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("f.csv", ",".join(f"c{n}" for n in range(2001)), "2,000"),
        ("f.jsonl", json.dumps({f"c{n}": 1 for n in range(2001)}), "2,000"),
        ("f.jsonl", '{"a":' * 65 + "1" + "}" * 65, "64 levels"),
        ("f.json", "[" * 100_000, "64 levels"),
        ("f.xml", "<a>" * 65, "64 levels"),
    ],
    ids=lambda value: value[:10],
)
def test_too_wide_or_too_deep_is_refused(tmp_path, name, content, words):
    assert words in refusal(save(tmp_path, name, content))


@pytest.mark.parametrize(
    ("name", "opening"), [("f.csv", 'a\n"'), ("f.json", '["'), ("f.jsonl", '"'), ("f.xml", "<a><b>")]
)
def test_an_endless_record_is_refused(tmp_path, name, opening):
    assert "16 MiB" in refusal(save(tmp_path, name, opening + "x" * (17 * limits.MIB)))


def test_a_file_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MIB)
    zeros = bytes(4 * limits.MIB)
    with zipfile.ZipFile(tmp_path / "f.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", zeros)
    assert "unpacks" in refusal(tmp_path / "f.xlsx")
    assert "unpacks" in refusal(save(tmp_path, "f.csv.gz", gzip.compress(zeros)))
    orc.write_table(pa.table({"a": [zeros]}), tmp_path / "f.orc", compression="zstd")
    assert "unpacks" in refusal(tmp_path / "f.orc")
    with (tmp_path / "f.avro").open("wb") as stream:
        schema = {"type": "record", "name": "row", "fields": [{"name": "a", "type": "bytes"}]}
        fastavro.writer(stream, schema, [{"a": zeros}], codec="deflate")
    assert "unpacks" in refusal(tmp_path / "f.avro")


def test_every_format_is_documented():
    manual = (REPOSITORY / "docs/formats.md").read_text()
    assert [name for name in FORMATS if f"| `{name}` |" not in manual] == []
