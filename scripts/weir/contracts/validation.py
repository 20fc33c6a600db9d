"""Put what pydantic finds in words that name the place and the fix."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from weir.contracts.pull import SOURCES
from weir.contracts.reading import ForFiles
from weir.contracts.schema import Control, NotRecords, OlderVersion, Schedule, Totals
from weir.errors import WeirError

Model = TypeVar("Model", bound=BaseModel)

NESTED: dict[str, type[BaseModel]] = {
    "schedule": Schedule,
    "control": Control,
    "not_records": NotRecords,
    "totals": Totals,
    "older_versions": OlderVersion,
    "for_files": ForFiles,
}


@contextmanager
def mistakes_of(subject: str) -> Iterator[None]:
    try:
        yield
    except WeirError as error:
        raise WeirError(f"{subject}: {error}") from None


def validate(model: type[Model], settings: Mapping[str, Any], place: str) -> Model:
    """A field's description, if it has one, is the advice for any wrong value."""
    try:
        return model.model_validate(settings)
    except ValidationError as errors:
        # A misspelt key is also a missing one; the misspelling is what to report.
        error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in error["loc"] if "[" not in str(part))
    name = key.partition(".")[0]
    if name == "pull" and error["type"] != "missing":
        raise WeirError(_of_pull(error, place))
    if error["type"] == "extra_forbidden":
        holder = NESTED.get(key.split(".")[-2], NESTED.get(name, model)) if "." in key else model
        raise WeirError(f"unknown key '{key}' in {place}. {choices(str(error['loc'][-1]), holder.model_fields)}")
    if error["type"] == "missing":
        raise WeirError(f"{place} lacks '{key}'. Add it.")
    if key and (advice := model.model_fields[name].description):
        raise WeirError(f"'{name}' in {place} is {settings[name]!r}: {advice}.")
    problem = error["msg"].removeprefix("Value error, ")
    raise WeirError(f"'{key}' in {place} is {error['input']!r}: {problem}." if key else problem)


def _of_pull(error: Mapping[str, Any], place: str) -> str:
    """The value is not shown, as a password may have been put there."""
    kind, *path = error["loc"][1:] or [None]
    key = ".".join(["pull", *map(str, path)])
    if kind is None:
        return f"pull in {place} needs a type, as in {{type: sql, ...}}. Use one of: {', '.join(SOURCES)}."
    if error["type"] == "extra_forbidden":
        advice = choices(str(path[0]), SOURCES[kind].model_fields) if len(path) == 1 else "Remove it."
        return f"unknown key '{key}' in {place}. {advice}"
    return f"'{key}' in {place}: {error['msg'].removeprefix('Value error, ')}."


def is_like(key: object, known: Iterable[str]) -> bool:
    """Whether a key is one of these, or a slip of the pen away from one."""
    return bool(get_close_matches(str(key).lower().replace("-", "_"), list(known), n=1, cutoff=0.8))


def choices(name: str, known: Iterable[str]) -> str:
    guess = "".join(f"Did you mean '{close}'? " for close in get_close_matches(name, list(known), n=1))
    return f"{guess}Use one of: {', '.join(known)}."
