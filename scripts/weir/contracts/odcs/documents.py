"""Open a contract file of either kind."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from weir.contracts.odcs import dbt_yaml
from weir.contracts.odcs.importing import Reading
from weir.contracts.schema import Contract, plain
from weir.contracts.strict import Record
from weir.errors import WeirError


def standard() -> Any:
    """The standard's own model of a contract."""
    try:
        from open_data_contract_standard.model import OpenDataContractStandard
    except ImportError:
        raise WeirError("The Open Data Contract Standard needs an extra. Install `weir[odcs]`.") from None
    return OpenDataContractStandard


def read(file: Path) -> tuple[list[Contract], list[str]]:
    """The file's feeds, and what it says that weir has no words for."""
    document = _load(file)
    try:
        feeds, lost = (list(dbt_yaml.read(document, str(file))), []) if "sources" in document else _odcs(document, file)
    except (AttributeError, KeyError, TypeError, ValidationError) as error:
        raise WeirError(f"{file} is not laid out as a contract ({error!r}). See docs/odcs.md.") from None
    if not feeds:
        raise WeirError(f"{file} describes no table. Give a feed's YAML file, or an ODCS contract with a schema.")
    return feeds, lost


def _load(file: Path) -> Record:
    try:
        document = plain(yaml.safe_load(file.read_bytes()))
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise WeirError(f"{file} is not valid YAML: {error}") from None
    return document if isinstance(document, dict) else {}


def _odcs(document: Record, file: Path) -> tuple[list[Contract], list[str]]:
    if not str(document.get("apiVersion")).startswith("v3."):
        raise WeirError(f"{file} is neither ODCS version 3 (apiVersion: v3.x.x) nor a feed's YAML file (sources:).")
    try:
        standard().model_validate(document)
    except ValidationError as errors:
        error = errors.errors()[0]
        place = ".".join(map(str, error["loc"]))
        raise WeirError(f"{file} does not follow the standard at {place}: {error['msg']}. Correct it.") from None
    reading = Reading(document, str(file))
    return reading.feeds, reading.lost
