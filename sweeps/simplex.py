"""Loss weights that add up to 1, and the draws from which Optuna makes them."""

import math
from collections.abc import Iterable, Mapping, Sequence

Weights = dict[str, float]

# Above 0, whose logarithm is infinite.
LEAST_DRAW = 1e-3


def from_draws(draws: Mapping[str, float]) -> Weights:
    """Uniform draws up to 1 give weights that are uniform on the simplex. Dividing by their sum would shun corners."""
    return _normalised({term: abs(math.log(draw)) for term, draw in draws.items()})


def to_draws(weights: Weights) -> dict[str, float]:
    return {term: math.exp(-weight) for term, weight in weights.items()}


def starting_points(terms: Sequence[str], rows: Iterable[Weights]) -> list[Weights]:
    """The rows' weights of these terms, then equal weights, then each term alone; each point once."""
    points = []
    for row in (*rows, dict.fromkeys(terms, 1.0), *({term: 1.0} for term in terms)):
        own = {term: float(row.get(term, 0)) for term in terms}
        if any(own.values()) and (point := _normalised(own)) not in points:
            points.append(point)
    return points


def _normalised(weights: Weights) -> Weights:
    """Rounded, so that 0.28 comes back from its draw as 0.28."""
    total = sum(weights.values())
    return {term: round(weight / total, 12) if total else 1 / len(weights) for term, weight in weights.items()}
