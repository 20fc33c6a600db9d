"""`weir contract diff`: each edit of one contract, and whom it breaks."""

import textwrap

import pytest
from click.testing import CliRunner

from weir.cli import main

OLD = textwrap.dedent("""
    sources:
      - name: raw
        tables: [{name: t, config: {meta: {files: [a.csv], key: id, owner: x}}}]
    models:
      - name: stg_t
        columns:
          - {name: id, data_type: integer}
          - {name: note, data_type: varchar, config: {meta: {aliases: [remark]}}}
          - {name: kind, data_type: varchar, data_tests: [accepted_values: {arguments: {values: [a, b]}}]}
          - {name: amount, data_type: "decimal(9, 2)", data_tests: [not_null, weir.in_range: {arguments: {min: 0}}]}
""")
NOTE = "      - {name: note, data_type: varchar, config: {meta: {aliases: [remark]}}}\n"


def compare(folder, old, new):
    (folder / "old.yml").write_text(old)
    (folder / "new.yml").write_text(new)
    return CliRunner().invoke(main, ["contract", "diff", str(folder / "old.yml"), str(folder / "new.yml")])


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        ("owner: x", "owner: y", ""),
        ("[a.csv]", "[a.csv, b.csv]", ""),
        ("[a.csv]", "[b.csv]", "sender"),
        ("key: id", "key: [id, kind]", "sender reader"),
        ("owner: x", "decimal: ','", "sender"),
        ("owner: x", "for_files: [{files: a.csv, encoding: cp1252}]", "sender"),
        ("owner: x", "deleted_when: kind = 'b'", "reader"),
        ("key: id", "when_repeated: count", "sender reader"),
        ("owner: x", "renamed_from: s", ""),
        (NOTE, "", "sender reader"),
        (NOTE, NOTE + "      - {name: more, data_type: date}\n", "sender"),
        (NOTE, NOTE + "      - {name: more, data_type: date, meta: {optional: true}, tests: [unique]}\n", ""),
        (NOTE, NOTE + "      - {name: more, data_type: date, meta: {optional: true}, tests: [not_null]}\n", "sender"),
        (NOTE, "      - {name: memo, data_type: varchar, meta: {aliases: [note, remark]}}\n", "reader"),
        ("[remark]", "[remark, memo]", ""),
        ("[remark]", "[]", "sender"),
        ("[remark]", "[remark], personal: true", "reader"),
        ("integer", "bigint", ""),
        ("integer", "smallint", "sender reader"),
        ("integer", "varchar", "reader"),
        ("(9, 2)", "(12, 3)", ""),
        ("(9, 2)", "(9, 3)", "sender reader"),
        ("[a, b]", "[a, b, c]", ""),
        ("[a, b]", "[a]", "sender"),
        ("min: 0", "min: -1", ""),
        ("min: 0", "min: 1", "sender"),
        ("min: 0", "above: 0", "sender"),
        ("min: 0", "min: 0, max: 9", "sender"),
        ("not_null, ", "", "reader"),
        ("not_null, ", "not_null: {config: {severity: warn}}, ", "reader"),
        ("not_null, ", "not_null, unique: {config: {severity: warn}}, ", ""),
        ("    columns:", "    data_tests: [weir.max_reject_ratio: {arguments: {ratio: 0.1}}]\n    columns:", ""),
        ("    columns:", "    data_tests: [weir.max_reject_ratio: {arguments: {ratio: 0}}]\n    columns:", "sender"),
    ],
)
def test_an_edit_breaks_those_it_should(tmp_path, old, new, broken):
    assert old in OLD
    result = compare(tmp_path, OLD, OLD.replace(old, new))
    assert "change(s)" in result.output
    assert " ".join(who for who in ("sender", "reader") if f"a {who}" in result.output) == broken
    assert result.exit_code == bool(broken)


def test_another_spelling_of_the_same_terms_is_no_change(tmp_path):
    same = OLD.replace("integer}", "INT, tests: [not_null]}").replace("[a, b]", "[b, a]").replace("[a.csv]", "a.csv")
    result = compare(tmp_path, OLD, same)
    assert (result.exit_code, result.output) == (0, "The terms are the same.\n")
