"""Turn whole columns of numbers into CSV fields, without a Python loop over rows."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Columns = dict[str, pa.Array]

HOUR = 3600
DAY = 24 * HOUR


def midnight(day: date) -> int:
    """The start of the day in seconds since 1970, which is how the sample keeps time."""
    return (day - date(1970, 1, 1)).days * DAY


def timestamps(seconds: Integers) -> pa.Array:
    return pa.array(seconds, pa.timestamp("s")).cast(pa.string())


def digits(numbers: Integers, width: int = 1) -> pa.Array:
    return pc.utf8_lpad(pa.array(numbers).cast(pa.string()), width, "0")


def join(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    return pc.binary_join_element_wise(*parts, separator)


def money(units: Integers, places: int = 2) -> pa.Array:
    """Write a count of the smallest unit as a decimal: 1250 is 12.50."""
    whole, fraction = np.divmod(np.abs(units), 10**places)
    return join(pc.if_else(units < 0, "-", ""), digits(whole), ".", digits(fraction, places))


def pick(words: Sequence[str], indices: Integers) -> pa.Array:
    """Look each index up, wrapping round at the end of the words."""
    return pa.array(words).take(indices % len(words))


def blank(values: pa.Array, where: NDArray[np.bool_]) -> pa.Array:
    return pc.if_else(where, "", values)
