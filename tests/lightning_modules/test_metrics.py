import numpy as np
import pytest
import torch
from torchmetrics.functional import r2_score

from lightning_modules.metrics import DepthMetrics
from lightning_modules.scores import SCORES
from portrait_depth.camera import pinhole, pixel_rays

INTRINSICS = pinhole(60, 50, 10, 14)
SHAPE = (24, 20)


def batch_of(truth, face=None):
    truth = torch.as_tensor(truth, dtype=torch.float32).reshape(-1, 1, *SHAPE)
    valid = truth > 0
    face = valid if face is None else valid & torch.as_tensor(face).reshape(-1, 1, *SHAPE)
    intrinsics = torch.tensor(INTRINSICS, dtype=torch.float32).expand(len(truth), 3, 3)
    return {"depth": truth, "valid": valid, "face": face, "intrinsics": intrinsics}


def score(prediction, truth, face=None, **options):
    metrics = DepthMetrics(**options)
    metrics.update(torch.as_tensor(prediction, dtype=torch.float32).reshape(-1, 1, *SHAPE), batch_of(truth, face))
    return {key: value.item() for key, value in metrics.compute().items()}


def plane(degrees):
    """Through (0, 0, 0.6), turned about an axis that is neither x nor y."""
    angle = np.radians(degrees)
    normal = np.array([0.6 * np.sin(angle), 0.8 * np.sin(angle), np.cos(angle)])
    return 0.6 * normal[2] / (pixel_rays(INTRINSICS, *SHAPE) @ normal)


def reference(p, t):
    ratio = np.median(p / t)
    return {
        "shape_mm": 1000 * np.abs(p / ratio - t).mean(),
        "plane_shape_mm": 1000 * np.abs(1 / np.median(1 / t) - t).mean(),
        "distance_pct": 100 * abs(ratio - 1),
        "abs_rel": (np.abs(p - t) / t).mean(),
        "sq_rel": ((p - t) ** 2 / t).mean(),
        "rmse": np.sqrt(((p - t) ** 2).mean()),
        "rmse_log": np.sqrt(((np.log(p) - np.log(t)) ** 2).mean()),
        "nrmse": np.sqrt(((p - t) ** 2).mean()) / np.ptp(t),
        "r2": r2_score(torch.tensor(p), torch.tensor(t)).item(),
        **{f"delta{k}": (np.maximum(p / t, t / p) < 1.25**k).mean() for k in (1, 2, 3)},
    }


def test_scores_are_means_over_frames_of_their_definitions():
    rng = np.random.default_rng(0)
    truth = rng.uniform(0.3, 1, (3, *SHAPE))
    prediction = truth * rng.lognormal(0.1, 0.3, truth.shape)
    truth[rng.random(truth.shape) < np.array([0.1, 0.5, 0.3])[:, None, None]] = 0
    face = rng.random(truth.shape) < 0.5
    scores = score(prediction, truth, face, crop=0.5)
    for region, mask in {"full": truth > 0, "face": face & (truth > 0), "crop": (truth > 0) & (truth <= 0.5)}.items():
        frames = [reference(p[m], t[m]) for p, t, m in zip(prediction, truth, mask, strict=True)]
        for name in frames[0]:
            assert scores[f"{region}/{name}"] == pytest.approx(np.mean([row[name] for row in frames]), rel=1e-4), name


def test_a_scaled_truth_has_the_right_shape_at_the_wrong_distance():
    scores = score(plane(30) * 1.07, plane(30))
    assert scores["face/distance_pct"] == pytest.approx(7, abs=1e-3)
    assert scores["face/shape_mm"] == pytest.approx(0, abs=1e-3)
    assert scores["face/normal_deg"] == pytest.approx(0, abs=0.01)
    assert set(scores) == {f"{region}/{name}" for region in ("face", "full") for name in (*SCORES, "frames")}


def test_a_flat_prediction_scores_what_a_plane_does():
    scores = score(np.full(SHAPE, 2.0), plane(30))
    assert scores["face/shape_mm"] == pytest.approx(scores["face/plane_shape_mm"], rel=1e-5)


def test_the_normal_error_is_the_angle_between_two_planes_whatever_the_holes():
    truth = plane(40)
    truth[5:9, 5:9] = 0
    face = np.zeros(SHAPE, bool)
    face[12:, 7:] = True
    scores = score(plane(15), truth, face)
    assert (scores["full/normal_deg"], scores["face/normal_deg"]) == pytest.approx((25, 25), abs=0.01)


def test_a_region_of_one_pixel_has_a_depth_but_no_normal():
    scores = score(plane(0) + 0.1, plane(0), np.arange(24 * 20) == 30)
    assert scores["face/rmse"] == pytest.approx(0.1, rel=1e-5)
    assert "face/normal_deg" not in scores


def test_only_finite_predictions_are_scored_and_the_rest_lower_the_coverage():
    prediction = np.stack([plane(30) + 0.01, np.full(SHAPE, np.nan)])
    prediction[0, :6] = np.inf
    scores = score(prediction, np.stack([plane(30)] * 2))
    assert scores["face/rmse"] == pytest.approx(0.01, rel=1e-4)
    assert scores["face/coverage"] == pytest.approx(0.75 / 2)
    assert score(prediction[1], plane(30), np.zeros(SHAPE, bool)) == {"full/coverage": 0, "full/frames": 1}


def test_a_frame_or_a_score_with_nothing_to_measure_is_left_out():
    scores = score(np.ones((2, *SHAPE)), np.stack([np.full(SHAPE, 0.7), np.zeros(SHAPE)]))
    assert (scores["full/frames"], scores["full/rmse"]) == (1, pytest.approx(0.3))
    assert "full/r2" not in scores and "full/nrmse" not in scores


def test_batching_changes_nothing():
    truth = np.stack([plane(angle) for angle in (10, 20, 30)])
    metrics = DepthMetrics()
    for part in (truth[:2], truth[2:]):
        metrics.update(batch_of(part**2)["depth"], batch_of(part))
    assert {key: value.item() for key, value in metrics.compute().items()} == pytest.approx(score(truth**2, truth))


def test_relative_output_is_aligned_in_inverse_depth_and_marked():
    truth = plane(30)
    scores = score(300 / truth - 600, truth, relative=True)
    assert scores["face/rmse"] == pytest.approx(0, abs=1e-5)
    assert scores["face/aligned"] == scores["full/aligned"] == scores["full/coverage"] == 1
    assert "face/distance_pct" not in scores


@pytest.mark.parametrize("output", [-1 / plane(30), np.ones(SHAPE)], ids=["inside out", "constant"])
def test_alignment_gives_a_useless_output_no_more_than_a_plane(output):
    scores = score(output, plane(30), relative=True)
    assert scores["face/shape_mm"] == pytest.approx(scores["face/plane_shape_mm"], rel=1e-4)
