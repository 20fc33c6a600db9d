"""One table, saved in every format and staged by one contract."""

import gzip
from datetime import date, datetime
from decimal import Decimal

from google.protobuf import descriptor_pb2, message_factory
from test_readers import EXTENSIONS, sample

from harness import Project
from weir.ingest.readers import FORMATS

COLUMNS = {
    "id": "varchar",
    "day": "date",
    "seen_at": ("timestamp", {"meta": {"aliases": ["at"]}}),
    "paid": "boolean",
    "amount": "decimal(9, 2)",
    "rate": "double",
    "shop_city": "varchar",
}
ROW = ("007", date(2024, 1, 5), datetime(2024, 1, 5, 10, 0, 0, 500_000), True, Decimal("12.25"), 1e-7, "Köln")


def protobuf():
    """A descriptor set, and the table's row as a message of it."""
    values = {"id": "007", "day": "2024-01-05", "at": "2024-01-05T10:00:00.5", "paid": True, "amount": 12.25}
    values |= {"rate": 1e-7, "shop_city": "Köln"}
    types = {str: "TYPE_STRING", bool: "TYPE_BOOL", float: "TYPE_DOUBLE"}
    fields = [{"name": n, "number": i, "type": types[type(v)]} for i, (n, v) in enumerate(values.items(), 1)]
    files = descriptor_pb2.FileDescriptorSet(
        file=[{"name": "row.proto", "syntax": "proto3", "message_type": [{"name": "Row", "field": fields}]}]
    )
    message = message_factory.GetMessages(files.file)["Row"](**values).SerializeToString()
    return files.SerializeToString(), bytes([len(message)]) + message


def test_one_table_gives_the_same_staged_rows_in_every_format(tmp_path):
    project = Project.empty(tmp_path)
    descriptor, message = protobuf()
    project.write("row.desc", descriptor)
    files = {f"t.{extension}": sample(extension, 2) for extension in EXTENSIONS} | {"t.pb": message * 2}
    assert len(files) == len(FORMATS)
    packed = {f"{name}.gz": gzip.compress(content) for name, content in files.items()}
    for feed in ("plain", "packed"):
        project.add_feed(feed, COLUMNS, files="*", descriptor="row.desc", message="Row")

    # A column's own spelling is about its text. It must not change what a file stores as a number or a date.
    spelled = {
        "day": ("date", {"meta": {"date_format": "%d.%m.%Y"}}),
        "amount": ("decimal(9, 2)", {"meta": {"decimal": ","}}),
    }
    project.add_feed("spelled", COLUMNS | spelled, files="*", descriptor="row.desc", message="Row")
    typed = {name: content for name, content in files.items() if not name.endswith((".csv", ".xml"))}
    typed["t.csv"] = sample("csv", 2).replace(b"12.25", b'"12,25"').replace(b"2024-01-05,", b"05.01.2024,")

    feeds = {"plain": files, "packed": packed, "spelled": typed}
    for feed, delivered in feeds.items():
        for name, content in delivered.items():
            project.deliver(f"{feed}/{name}", content)
    project.build()
    for feed, delivered in feeds.items():
        staged = project.rows(
            f"select path, {', '.join(COLUMNS)} from stg_{feed} "
            "join audit.deliveries on delivery_id = _delivery_id order by path"
        )
        assert staged == [(f"{feed}/{name}", *ROW) for name in sorted(delivered) for _ in range(2)]
