import numpy as np
import pytest

from sweeps.simplex import LEAST_DRAW, from_draws, starting_points, to_draws

THESIS = {"l1": 0.28, "ssim": 0.22, "gradient": 0.30, "normal": 0.20}


def test_uniform_draws_reach_the_corners_as_often_as_a_uniform_simplex_does():
    draws = np.random.default_rng(0).uniform(LEAST_DRAW, 1, (10000, 3))
    weights = np.array([list(from_draws(dict(zip("abc", row, strict=True))).values()) for row in draws])
    assert weights.sum(1) == pytest.approx(1)
    # Three corners, each of area 0.2 squared.
    assert (weights.max(1) > 0.8).mean() == pytest.approx(3 * 0.2**2, abs=0.01)


@pytest.mark.parametrize("weights", [THESIS, {"l1": 0.0, "ssim": 1.0}])
def test_weights_come_back_exactly_from_their_draws(weights):
    assert from_draws(to_draws(weights)) == weights


def test_starting_points_are_the_rows_cut_to_the_terms_each_once():
    rows = [THESIS, {"l1": 1}, {"ssim": 1}, {"l1": 3, "silog": 1}]
    assert [list(point.values()) for point in starting_points(["l1", "silog"], rows)] == [
        [1, 0],
        [0.75, 0.25],
        [0.5, 0.5],
        [0, 1],
    ]
