"""Fill in templates, and write a set of new files whole or not at all."""

import filecmp
import re
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from weir.errors import WeirError
from weir.state.files import backdate

BRACE = "{{ '{' }}"
DESCRIPTOR = ".desc"
"""Of the files that are copied, the only kind that is code and not data."""


def render(template: str, **values: object) -> str:
    """Templates use << value >> and <% statement %>, which leaves the braces to dbt."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
    )
    environment.filters["yaml"] = as_yaml
    return environment.get_template(f"{template}.jinja").render(values)


def as_text(text: str) -> str:
    """Jinja that gives the text back."""
    return re.sub(r"\{(?=[{%#])", BRACE, text)


def as_yaml(value: object) -> str:
    """One line of YAML from which dbt gets the value back, although it renders strings as Jinja."""
    if isinstance(value, list):
        return f"[{', '.join(map(as_yaml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_yaml(item)}" for key, item in value.items()) + "}"
    style = None
    if isinstance(value, str):
        value = as_text(value)
        style = None if re.fullmatch(r"\w[\w ./-]*", value) else '"'
    return yaml.safe_dump([value], default_style=style, default_flow_style=True, allow_unicode=True, width=2**30)[1:-2]


def write_new(files: Mapping[Path, str | Path]) -> None:
    """Write each text, or copy each path. Nothing is overwritten, and a copy already in place is left as it is."""
    new = {path: content for path, content in files.items() if not _is_copy(path, content)}
    for path in new:
        if path.exists() or path.is_symlink():
            raise WeirError(f"{path} already exists, so nothing was written. Move it away, or choose another name.")
    with ExitStack() as undo:
        for path, content in new.items():
            for folder in reversed(path.parents):
                if not folder.is_dir():
                    folder.mkdir()
                    undo.callback(folder.rmdir)
            # A build that runs meanwhile passes over the draft, and so never lands half a file.
            draft = path.with_name(".weir.part")
            undo.callback(draft.unlink, missing_ok=True)
            if isinstance(content, Path):
                _copy(content, draft, is_private=path.suffix != DESCRIPTOR)
                backdate(draft)
            else:
                draft.write_text(content, encoding="utf-8")
            undo.callback(draft.rename(path).unlink)
        undo.pop_all()


def _copy(file: Path, to: Path, is_private: bool) -> None:
    to.unlink(missing_ok=True)
    to.touch(0o600 if is_private else 0o666)
    shutil.copyfile(file, to)


def _is_copy(path: Path, content: str | Path) -> bool:
    return isinstance(content, Path) and path.is_file() and filecmp.cmp(path, content, shallow=False)
