"""Choose the members of a dimension that change in a week."""

import numpy as np
from numpy.random import Generator

from weir.scaffold.sample.text import Integers


def weekly_changes(rng: Generator, week: int, members: int, share: float) -> tuple[Integers, Integers]:
    """The members that change, and for each a step of 1 or -1 to apply to an attribute.

    Member 0 steps up in the first week and back in the second, so its history reads A, B, A.
    """
    changed = 1 + np.sort(rng.choice(members - 1, max(1, round(members * share)), replace=False))
    steps = rng.choice((-1, 1), len(changed))
    if week in (1, 2):
        return np.append(0, changed), np.append(1 if week == 1 else -1, steps)
    return changed, steps
