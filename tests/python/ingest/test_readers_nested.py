"""JSON, JSON Lines, XML and Protobuf."""

import io

import pytest
from google.protobuf import descriptor_pb2, message_factory, proto, text_format, timestamp_pb2
from test_readers import load, refusal, save

from weir.ingest.readers import limits


def test_json_numbers_keep_their_digits(tmp_path):
    text = '[{"a":1234567890123456.78,"b":1.10,"c":1e3,"d":[1.10,{"e":"é"}],"f":1e999999,"g":null}]'
    assert load(save(tmp_path, "f.json", text)).rows == [
        ["1234567890123456.78", "1.10", "1000", '[1.10,{"e":"é"}]', "1E+999999", None]
    ]


@pytest.mark.parametrize("name", ["f.jsonl", "f.json"])
@pytest.mark.parametrize("bad", ['{"a":', "7", '{"a":1,"a":2}', '{"a.b":1,"a":{"b":2}}', r'{"a":"\ud800"}'])
def test_a_bad_line_is_a_malformed_record_in_its_place(tmp_path, name, bad):
    assert load(save(tmp_path, name, f'{{"a":1}}\r\n\n{bad}\n{{"a":"\u2028b"}}')).rows == [
        ["1"],
        bad,
        ["\u2028b"],
    ]
    assert load(save(tmp_path, name, f'{bad}\n{{"a":1}}\n')).rows == [bad, ["1"]]


@pytest.mark.parametrize("batch_rows", [1, 100])
def test_a_null_object_is_no_column_but_a_null_value_is(tmp_path, monkeypatch, batch_rows):
    monkeypatch.setattr(limits, "BATCH_ROWS", batch_rows)
    path = save(tmp_path, "f.jsonl", '{"id":1,"geo":null,"note":null}\n{"id":2,"geo":{"lat":5}}')
    assert load(path).records == [
        {"id": "1", "geo.lat": None, "note": None},
        {"id": "2", "geo.lat": "5", "note": None},
    ]


@pytest.mark.parametrize("piece", [1, 7, 1000])
def test_json_records_are_found_by_their_path(tmp_path, monkeypatch, piece):
    monkeypatch.setattr(limits, "BATCH_BYTES", piece)
    text = '{"n":12345.678,"tags":[true],\n"data":{"rows":[{"a":"é\\u00e9"}, 123456789012.5 ,{"a":2}]},"z":null}'
    assert load(save(tmp_path, "f.json", text), records="data.rows").rows == [["éé"], "123456789012.5", ["2"]]


def test_xml_attributes_and_children_are_columns(tmp_path):
    text = """<?xml version="1.0" encoding="windows-1252"?>
    <x:export xmlns:x="urn:x"><made>today</made><orders>
      <order id="1"><sum unit="€">5</sum><to><city>A &amp; B</city></to><tag>a</tag><tag>b</tag></order>
      <order id="2"><x:sum><![CDATA[<6>]]></x:sum><to/></order>
    </orders></x:export>"""
    for records in "export.orders.order", "orders.order":
        table = load(save(tmp_path, "f.xml", text.encode("cp1252")), records=records)
        assert table.header == ["id", "sum", "sum.unit", "to.city", "tag"]
        assert table.rows == [["1", "5", "€", "A & B", '["a","b"]'], ["2", "<6>", None, None, None]]


def test_an_empty_xml_container_is_a_delivery_of_no_records(tmp_path):
    assert load(save(tmp_path, "f.xml", "<a><made/><orders/></a>"), records="a.orders.order").rows == []


@pytest.mark.parametrize(
    ("name", "text", "records", "words"),
    [
        ("f.json", '{"page":{"rows":[{"a":"secret"}]}}', None, "`records: page.rows`"),
        ("f.json", '{"rows":[{"a":"secret"}]}', "items", "`records: items`"),
        ("f.json", '[\n{"a":1},\n{"a":secret}]', None, "Line 3"),
        ("f.json", '[\n{"a":"secret"}\n', None, "cut short"),
        ("f.jsonl", '[\n{"a":"secret"}\n]', None, "`format: json`"),
        ("f.xml", "<a><b><c><d>secret</d></c><c><d>2</d></c></b></a>", None, "`records: a.b.c`"),
        ("f.xml", "<a><b>secret</b><c/></a>", None, "`records:`"),
        ("f.xml", "<a><b>secret</b></a>", "a.c", "`records: a.c`"),
        ("f.xml", '<!DOCTYPE a [<!ENTITY e "secret">]><a><b>&e;</b></a>', None, "entities"),
        ("f.xml", '<!DOCTYPE a SYSTEM "a.dtd"><a><b>&e;</b></a>', None, "entities"),
    ],
)
def test_a_refusal_names_the_place_or_the_setting_and_no_value(tmp_path, name, text, records, words):
    message = refusal(save(tmp_path, name, text), records=records)
    assert words in message
    assert "secret" not in message


ORDER = """
name: "order.proto" package: "shop" syntax: "proto3" dependency: "google/protobuf/timestamp.proto"
enum_type { name: "State" value { name: "OPEN" number: 0 } value { name: "PAID" number: 1 } }
message_type { name: "Place" field { name: "city" number: 1 type: TYPE_STRING } }
message_type {
  name: "Order"
  field { name: "id" number: 1 type: TYPE_INT64 }
  field { name: "rate" number: 2 type: TYPE_FLOAT }
  field { name: "state" number: 3 type: TYPE_ENUM type_name: ".shop.State" }
  field { name: "at" number: 4 type: TYPE_MESSAGE type_name: ".google.protobuf.Timestamp" }
  field { name: "to" number: 5 type: TYPE_MESSAGE type_name: ".shop.Place" }
  field { name: "tags" number: 6 type: TYPE_STRING label: LABEL_REPEATED }
}
"""


def test_protobuf(tmp_path):
    files = descriptor_pb2.FileDescriptorSet()
    timestamp_pb2.DESCRIPTOR.CopyToProto(files.file.add())
    text_format.Parse(ORDER, files.file.add())
    settings = {
        "descriptor": save(tmp_path, "order.desc", files.SerializeToString()),
        "message": "shop.Order",
    }
    order = message_factory.GetMessages(files.file)["shop.Order"]
    full = order(id=2**62, rate=1.1, state=1, at={"nanos": 50}, to={"city": "x" * 200}, tags=["a"])
    proto.serialize_length_prefixed(full, stream := io.BytesIO())
    broken, with_new_field = b"\x01\xff", b"\x02\x38\x09"
    path = save(tmp_path, "f.pb", stream.getvalue() + broken + with_new_field)

    table = load(path, **settings)
    assert table.header == ["id", "rate", "state", "at", "to.city", "tags", "field 7"]
    assert table.rows == [
        [str(2**62), "1.1", "PAID", "1970-01-01T00:00:00.00000005+00:00", "x" * 200, '["a"]', None],
        "\\xff",
        ["0", "0", "OPEN", None, None, "[]", "[9]"],
    ]
    assert "shop.Order" in refusal(path, **settings | {"message": "Other"})
    assert "`descriptor:`" in refusal(path)
    assert "cut short" in refusal(save(tmp_path, "f.pb", stream.getvalue()[:-1]), **settings)


def test_a_record_of_nulls_is_still_a_record(tmp_path):
    file = tmp_path / "a.jsonl"
    file.write_text('{"a": 1}\n{"a": null}\n\n{}\n')
    assert load(file).rows == [["1"], [None], [None]]
