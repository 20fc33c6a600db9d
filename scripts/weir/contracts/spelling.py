"""The settings that say how values are written. docs/values.md describes them."""

import re
import zoneinfo
from typing import Annotated, Literal

from pydantic import AfterValidator, FiniteFloat, StrictInt

from weir.contracts.strict import Names, Strict

NUMBERED_DATES = ("epoch_seconds", "epoch_milliseconds", "spreadsheet_1900", "spreadsheet_1904")


def _known_zone(name: str) -> str:
    if name not in zoneinfo.available_timezones():
        raise ValueError("not a time zone; use a name such as Europe/London")
    return name


def _sound_date_format(date_format: str) -> str:
    known, used = [f"%{letter}" for letter in "YymdbBaAHIMSfpz"], set(re.findall("%.?", date_format))
    is_sound = used <= set(known) and used & {"%Y", "%y"} and ("%I" in used) == ("%p" in used)
    if not is_sound and date_format not in NUMBERED_DATES:
        raise ValueError(
            f"use {', '.join(NUMBERED_DATES)}, or a format made of {' '.join(known)} "
            "that has a year, and %p if and only if it has %I"
        )
    return date_format


class Spelling(Strict):
    """How values are written. A column's settings override its feed's."""

    nulls: list[str | StrictInt] | None = None
    missing: list[FiniteFloat] | None = None
    decimal: Literal[".", ","] | None = None
    currency: Names | None = None
    negative: Literal["CR", "DR"] | None = None
    percent: Literal["fraction", "points"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    date_format: Annotated[str, AfterValidator(_sound_date_format)] | None = None
    nanoseconds: Literal["drop"] | None = None
    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None
