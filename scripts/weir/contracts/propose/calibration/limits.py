"""Raise a test's limit above the feed's own noise, and never so far that it takes a fault for noise."""

import math
from collections import defaultdict
from collections.abc import Iterable

from weir.contracts.propose.calibration.history import Score

PATTERNS = {"repeated_period", "stuck_value", "null_rise", "missing_segment"}
"""Their findings are no matter of degree, so their limits stay. What is usual for a feed is in its baselines."""
LEVELS = {"scale_shift", "level_shift", "segment_shift"}
UNIT = 25
"""A level that is off by this factor may be in another unit, however little it scores in a noisy column."""
UNBOUNDED = LEVELS | {"volume_anomaly", "value_anomaly"}
"""The other tests judge a share, which can only rise so far. A limit above every score so far might be out of reach."""
MOST = 2
"""No limit is more than this many times its default. A score that needs more is a fault's, and does not count."""
RARE, FEWEST_RARE = 0.02, 1
"""A warning's limit passes over the highest scores: this share of the periods, and at least this many."""
MARGIN = 1.25
"""The future will bring a worse ordinary period than any so far."""


def choose(scores: Iterable[Score]) -> dict[str, int]:
    """The limits that must be above their defaults."""
    series = defaultdict(list)
    for score in scores:
        series[score.name].append(score)
    limits = {name: _limit(name.rpartition(".")[2], each) for name, each in sorted(series.items())}
    return {name: z for name, z in limits.items() if z > series[name][0].z}


def _limit(test: str, scores: list[Score]) -> int:
    peaks = sorted(_peaks([score for score in scores if not (test in LEVELS and _is_other_unit(score))]), reverse=True)
    ordinary = [peak for peak in peaks if MARGIN * peak <= MOST * scores[0].z]
    rare = 0 if scores[0].blocks else max(FEWEST_RARE, int(RARE * len(scores)))
    needed = MARGIN * max(ordinary[rare:], default=0)
    if test in PATTERNS or needed <= scores[0].z:
        return 0
    return math.ceil(needed) if test in UNBOUNDED else min(math.ceil(needed), math.floor(peaks[0]))


def _is_other_unit(score: Score) -> bool:
    return bool(score.observed and score.expected and not 1 / UNIT < score.observed / score.expected < UNIT)


def _peaks(scores: list[Score]) -> list[float]:
    """Findings in a row are one event."""
    peaks, was_found = [0.0], False
    for score in sorted(scores, key=lambda score: score.period):
        is_found = score.score >= score.z
        peaks.append(max(score.score, peaks.pop()) if is_found and was_found else score.score)
        was_found = is_found
    return peaks
