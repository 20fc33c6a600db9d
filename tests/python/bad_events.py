"""Events that no feed of `COLUMNS` may take, each with the rule that it breaks."""

import json

COLUMNS = {"id": "integer", "seq": "integer", "amount": "decimal(12, 2)", "note": "varchar"}
SETTINGS = {"extract": "events", "key": "id", "latest_by": "seq", "decimal": "."}


def event(id, seq=1, **fields):
    return json.dumps({"id": id, "seq": seq, "amount": 1} | fields).encode()


BAD = [
    (b"not json", "malformed"),
    (b"", "malformed"),
    (b" \n ", "malformed"),
    (b'{"id": 1, "seq": 9, "note": "\xff"}', "malformed"),
    ('{"id": 1}'.encode("utf-16"), "malformed"),
    (b'{"id": 1, "seq": 9, "note": "\\ud800"}', "malformed"),
    (b'[{"id": 1}]', "malformed"),
    (b'{"id": 1, "seq": 9, "note": "a\nb"}', "malformed"),
    (event(1, 9) + b"\n" + event(2, 9), "malformed"),
    (event(1, 9) + b"\r" + event(2, 9), "malformed"),
    (b'{"id": 1, "ID": 2}', "malformed"),
    (b'{"id": 1, "note": ' + b"[" * 70 + b"]" * 70 + b"}", "malformed"),
    (b'{"id":\n' + b'{"a":' * 5_000 + b"1" + b"}" * 5_001, "malformed"),
    (event(1, 9, note="x" * 2**20), "malformed"),
    (b'{"id": 1, "note": [' + b"1e400," * 50_000 + b"1]}", "malformed"),
    (event(1, 9, **{"k" * 100_000: dict.fromkeys(range(20_000), 1)}), "malformed"),
    (event(1, 9, amount="lots"), "type"),
    (event(1, 9, amount=[1]), "type"),
    (event(1, 9, amount={"cents": 1}), "presence unknown_field"),
    (event(1, 9, **{f"f{n}": n for n in range(2_500)}), "unknown_field"),
    (event(1, 9, **{"": 1, "\0": 2, "_malformed": 3, "weir_other_fields": 4}), "unknown_field"),
    (b'{"id": 1, "seq": 9}', "presence"),
    (b"{}", "presence presence presence"),
]
