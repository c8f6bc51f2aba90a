import cv2
import numpy as np
import pytest

from portrait_depth.camera import centred_pinhole
from portrait_depth.estimate import Estimate
from portrait_depth.steadying import Steadier

ROWS, COLUMNS = np.indices((240, 320), dtype=np.float32)


def dome(x, distance):
    """A patterned dome with a sharp nose, 120 pixels wide, on an unknown background."""
    radius = np.hypot(COLUMNS - x, ROWS - 120) / 60
    depth = np.where(radius < 1, distance + 0.05 * radius**2 - 0.02 * (radius < 0.1), np.nan).astype(np.float32)
    grey = np.where(radius < 1, 150 + 40 * np.sin((COLUMNS - x) / 7) + 40 * np.sin(ROWS / 9), 30).astype(np.uint8)
    return Estimate(np.dstack([grey] * 3), depth, False, centred_pinhole(400, 240, 320), "given")


def steadied(truths, noise):
    steadier, factors = Steadier(), np.exp(np.random.default_rng(0).normal(0, noise, len(truths))).astype(np.float32)
    noisy = [
        Estimate(t.image, t.values * f, False, t.intrinsics, "given") for t, f in zip(truths, factors, strict=True)
    ]
    return np.array([steadier.steady(estimate).depth for estimate in noisy]), factors


@pytest.mark.parametrize("speed", [0, 4])
def test_flicker_falls_to_a_third(speed):
    truths = [dome(70 + speed * frame, 0.6) for frame in range(45)]
    depths, factors = steadied(truths, 0.01)
    left = np.nanmedian(depths / [truth.depth for truth in truths], axis=(1, 2))
    assert np.diff(left).std() < np.diff(factors).std() / 3


@pytest.mark.parametrize("speed", [3, 15])
def test_a_moving_face_is_not_smeared(speed):
    truths = [dome(70 + speed * frame, 0.6) for frame in range(12)]
    depths, expected = steadied(truths, 0)[0], np.array([truth.depth for truth in truths])
    assert np.array_equal(np.isnan(depths), np.isnan(expected))
    assert np.nanmean(np.abs(depths - expected)) < 0.001


def test_a_steady_approach_has_no_lag_and_a_cut_no_echo():
    truths = [*(dome(160, 0.8 * 0.995**frame) for frame in range(45)), dome(160, 0.9)]
    depths = steadied(truths, 0)[0]
    np.testing.assert_allclose(depths[-2], truths[-2].depth, atol=0.001)
    np.testing.assert_array_equal(depths[-1], truths[-1].depth)


def test_the_shipped_model_is_steadier_on_a_noisy_drifting_video(estimator, portrait):
    rng, small = np.random.default_rng(0), cv2.resize(portrait.image, (320, 240), interpolation=cv2.INTER_AREA)
    frames = [(np.roll(small, x, axis=1) + rng.normal(0, 5, small.shape)).clip(0, 255).astype("u1") for x in range(30)]
    alone, steady = ([e.faces[0].distance for e in run] for run in (map(estimator, frames), estimator.video(frames)))
    assert np.diff(steady).std() < np.diff(alone).std() / 2
    assert np.mean(steady) == pytest.approx(np.mean(alone), rel=0.01)
