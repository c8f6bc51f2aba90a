import pytest
import torch

from experiments.depth_range import HEADROOM, fit_range
from portrait_depth.errors import InputError
from portrait_depth.model import ModelSpec, build_model

AUTO = dict.fromkeys(("canonical_focal", "max_depth", "start_depth"), "auto")


def batch(scale=1.0, focals=(100, 100, 200)):
    """Faces at 0.5 m before a wall at 2 m, as a focal length of 100 would show them."""
    focal = torch.tensor(focals, dtype=torch.float32)
    face = torch.zeros(3, 1, 32, 32, dtype=torch.bool)
    face[..., 8:20, 8:20] = True
    depth = torch.where(face, 0.5, 2.0) * scale * focal.view(3, 1, 1, 1) / 100
    intrinsics = torch.diag_embed(torch.stack([focal, focal, torch.ones(3)], dim=1))
    return {"depth": depth, "valid": depth > 0, "face": face, "intrinsics": intrinsics}


@pytest.mark.parametrize("scale", [0.2, 1, 40])
def test_a_new_network_starts_at_the_faces_and_can_reach_the_wall(scale):
    frames = batch(scale)
    fitted = fit_range(AUTO, lambda: [frames])
    assert fitted == pytest.approx(
        {"canonical_focal": 100, "max_depth": HEADROOM * 2 * scale, "start_depth": scale / 2}
    )
    focal = fitted.pop("canonical_focal")
    torch.manual_seed(0)
    model = build_model(ModelSpec("leddepth", fitted | {"encoder": "test_resnet"}, (32, 32), focal), pretrained=False)
    ratio = model(torch.rand(3, 3, 32, 32), frames["intrinsics"]) / frames["depth"]
    assert 0.5 < ratio[frames["face"]].median() < 2


def test_without_a_canonical_focal_the_range_is_in_true_metres():
    assert fit_range(AUTO | {"canonical_focal": None}, lambda: [batch()])["max_depth"] == HEADROOM * 4


def test_a_trained_range_stays_unless_the_data_outgrows_it():
    trained = ModelSpec("leddepth", {"max_depth": 5.0, "start_depth": 0.7}, (32, 32), 200.0)
    kept = {"canonical_focal": 200, "max_depth": 5, "start_depth": 0.7}
    assert fit_range(AUTO, lambda: [batch()], trained) == kept
    assert fit_range(AUTO, lambda: [batch(2)], trained) == kept | {"max_depth": HEADROOM * 8}


def test_a_max_depth_that_cannot_reach_the_data_is_reported(capsys):
    with pytest.raises(InputError, match=r"max_depth=1 cannot reach 86% .* run to 2 m"):
        fit_range(AUTO | {"max_depth": 1}, lambda: [batch()])
    fitted = fit_range(AUTO | {"canonical_focal": None, "max_depth": 3}, lambda: [batch()])
    assert fitted == {"start_depth": 0.5}
    assert "cannot reach 29%" in capsys.readouterr().err


def test_data_with_no_depth_is_refused():
    with pytest.raises(InputError, match="no training frame has a valid depth"):
        fit_range(AUTO, lambda: [batch(0)])
