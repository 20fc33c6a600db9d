"""Compiled macros are kept between builds, and what is kept never changes an answer."""

from types import SimpleNamespace

import pytest
from dbt_common.clients.jinja import MacroFuzzEnvironment
from dbt_common.exceptions import CompilationError

from weir.dbt.templates import StoredTemplates


def call(folder, body):
    """As a new process would."""
    macro = SimpleNamespace(name="m", macro_sql=f"{{% macro m(x) %}}{body}{{% endmacro %}}")
    return StoredTemplates(folder).get_node_template(macro).make_module({"y": 3}).dbt_macro__m(2)


def test_a_macro_is_compiled_once_until_it_is_edited(tmp_path, monkeypatch):
    assert call(tmp_path, "{{ x + y }}") == "5"
    assert call(tmp_path, "{{ x * y }}") == "6"
    monkeypatch.setattr(MacroFuzzEnvironment, "compile", None)
    assert call(tmp_path, "{{ x + y }}") == "5"


@pytest.mark.parametrize("length", [0, 20, 200])
def test_a_damaged_entry_is_compiled_again(tmp_path, length):
    call(tmp_path, "{{ x + y }}")
    [entry] = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:length])
    assert call(tmp_path, "{{ x + y }}") == "5"


def test_a_folder_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    assert call(tmp_path / "file/macros", "{{ x + y }}") == "5"


def test_a_broken_macro_is_an_error_of_dbt(tmp_path):
    with pytest.raises(CompilationError, match="No filter named 'absent'"):
        call(tmp_path, "{{ x | absent }}")
