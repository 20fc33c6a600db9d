"""The random draws that the feeds share: how much is sold and when, and what head office edits."""

import math
from datetime import date

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from weir.scaffold.sample.text import HOUR, Integers, midnight

WEEKDAY_FACTORS = (0.90, 0.88, 0.92, 0.98, 1.12, 1.25, 0.95)
BUSIEST_DAY_OF_YEAR = 345
OPENING_HOUR = 8
HOURLY_TRADE = (2, 4, 6, 8, 10, 9, 7, 7, 8, 10, 9, 6, 3)


def draw(rng: Generator, weights: ArrayLike, count: int) -> Integers:
    """Indices into the weights, each as likely as its weight is large."""
    shares = np.asarray(weights, dtype=np.float64)
    return rng.choice(len(shares), count, p=shares / shares.sum())


def lines_on(rng: Generator, day: date, average: int) -> int:
    """The average, bent by the week and the year, with a little noise. Never less than one."""
    season = 1 + 0.12 * math.cos(math.tau * (day.timetuple().tm_yday - BUSIEST_DAY_OF_YEAR) / 365.25)
    return max(1, round(average * WEEKDAY_FACTORS[day.weekday()] * season * rng.uniform(0.96, 1.04)))


def trading_times(rng: Generator, day: date, count: int) -> Integers:
    """Moments in the day's opening hours, in order."""
    hours = OPENING_HOUR + draw(rng, HOURLY_TRADE, count)
    return np.sort(midnight(day) + hours * HOUR + rng.integers(HOUR, size=count))


def before_opening(rng: Generator, day: date, count: int) -> Integers:
    """Moments in the night, when head office edits its records."""
    return midnight(day) + rng.integers(OPENING_HOUR * HOUR, size=count)


def weekly_changes(rng: Generator, week: int, members: int, share: float) -> tuple[Integers, Integers]:
    """The members that change, and for each a step of 1 or -1 to apply to an attribute.

    Member 0 steps up in the first week and back in the second, so its history reads A, B, A.
    """
    changed = 1 + np.sort(rng.choice(members - 1, max(1, round(members * share)), replace=False))
    steps = rng.choice((-1, 1), len(changed))
    if week in (1, 2):
        return np.append(0, changed), np.append(1 if week == 1 else -1, steps)
    return changed, steps
