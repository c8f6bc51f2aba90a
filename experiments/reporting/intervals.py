"""Means and differences over seeds, each with the half-width of its confidence interval."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import stdtrit

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Interval:
    """margin: None where a single seed leaves the noise unknown."""

    centre: float
    margin: float | None


def mean_interval(values: Sequence[float]) -> Interval:
    """Student's."""
    if len(values) < 2:
        return Interval(values[0], None)
    return Interval(statistics.fmean(values), _critical(len(values) - 1, 1) * math.sqrt(_variance_of_mean(values)))


def difference_interval(values: Sequence[float], baseline: Sequence[float], comparisons: int) -> Interval:
    """Welch's, widened as Bonferroni's so that all `comparisons` such intervals hold together.

    Unwidened, one of ten equally good losses would seem to differ from the baseline in up to two studies of five.
    """
    difference = statistics.fmean(values) - statistics.fmean(baseline)
    if min(len(values), len(baseline)) < 2:
        return Interval(difference, None)
    first, second = _variance_of_mean(values), _variance_of_mean(baseline)
    if not first + second:
        return Interval(difference, 0.0)
    freedom = (first + second) ** 2 / (first**2 / (len(values) - 1) + second**2 / (len(baseline) - 1))
    return Interval(difference, _critical(freedom, comparisons) * math.sqrt(first + second))


def _variance_of_mean(values: Sequence[float]) -> float:
    return statistics.variance(values) / len(values)


def _critical(freedom: float, comparisons: int) -> float:
    return float(stdtrit(freedom, 1 - (1 - CONFIDENCE) / (2 * comparisons)))
