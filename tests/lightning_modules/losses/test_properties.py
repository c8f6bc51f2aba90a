"""What must hold for every registered term."""

import pytest
import torch

from lightning_modules.losses import TERMS, WeightedLoss

# These do not measure a distance from the truth.
NEVER_ZERO = {"smoothness", "ranking", "adversarial"}

every_term = pytest.mark.parametrize("name", TERMS)
every_mode = pytest.mark.parametrize(
    "mode", [{}, {"space": "inverse"}, {"relative": True}, {"relative": True, "space": "inverse"}], ids=str
)


def value_and_gradient(loss, prediction, batch):
    torch.manual_seed(0)
    prediction = prediction.clone().requires_grad_()
    value, _ = loss(prediction, batch)
    value.backward()
    assert value.shape == ()
    assert value.dtype == torch.float32
    assert value.isfinite()
    assert prediction.grad.isfinite().all()
    assert all(parameter.grad.isfinite().all() for parameter in loss.parameters() if parameter.requires_grad)
    return value.item(), prediction.grad


@every_term
@every_mode
def test_an_empty_mask_gives_zero(name, mode, scene, only):
    value, gradient = value_and_gradient(only(name, **mode), *scene(holes=2))
    assert value == 0
    assert not gradient.any()


@every_term
@every_mode
def test_a_perfect_prediction(name, mode, scene, only):
    _, batch = scene()
    perfect = 3 / batch["depth"] - 7 if mode.get("relative") else batch["depth"]
    value, _ = value_and_gradient(only(name, **mode), perfect, batch)
    assert name in NEVER_ZERO or value == pytest.approx(0, abs=1e-5)


@every_term
@every_mode
def test_values_under_holes_change_nothing(name, mode, scene, only):
    loss = only(name, **mode, face_weight=3.0, background_weight=0.5, background_gap=0.02)
    for seed, junk in enumerate([float("nan"), float("inf"), -5.0, 1e30]):
        prediction, batch = scene(seed, holes=0.004 * 3**seed)
        holes = ~batch["valid"]
        value, gradient = value_and_gradient(loss, prediction, batch)
        spoilt = batch | {"depth": batch["depth"].masked_fill(holes, junk)}
        same_value, same_gradient = value_and_gradient(loss, prediction.masked_fill(holes, junk), spoilt)
        assert value == same_value
        assert torch.equal(gradient, same_gradient)
        assert not gradient[holes].any()


@pytest.mark.parametrize("name", ["ssim", "gradient", "normal", "camera_normal", "local_mean_removed", "smoothness"])
def test_a_border_of_holes_equals_cutting_it_off(name, scene, only):
    """The constant that fills a hole must not count as an edge."""
    prediction, batch = scene(holes=0)
    cut = {key: value if key == "intrinsics" else value[..., :25, :30] for key, value in batch.items()}
    batch["valid"] = torch.zeros_like(batch["valid"])
    batch["valid"][..., :25, :30] = True
    loss = only(name)
    assert loss(prediction, batch)[0].item() == pytest.approx(loss(prediction[..., :25, :30], cut)[0].item(), 1e-5)


@pytest.mark.parametrize("name", sorted(set(TERMS) - {"ranking", "chamfer"}))
def test_an_empty_frame_does_not_dilute_the_batch(name, scene, only):
    prediction, batch = scene()
    batch["valid"][1] = batch["face"][1] = False
    loss, first = only(name), {key: value[:1] for key, value in batch.items()}
    assert loss(prediction, batch)[0].item() == pytest.approx(loss(prediction[:1], first)[0].item(), 1e-4)


@every_term
def test_autocast_changes_nothing(name, scene, only):
    loss = only(name)
    value, gradient = value_and_gradient(loss, *scene())
    prediction, batch = scene()
    torch.manual_seed(0)
    with torch.autocast("cpu"):
        assert loss(prediction, batch)[0].item() == pytest.approx(value, 1e-6)
    assert gradient.any()


@every_term
@pytest.mark.parametrize("size", [(1, 1), (2, 9), (7, 3)])
def test_an_image_smaller_than_a_window(name, size, scene, only):
    assert value_and_gradient(only(name), *scene(size=size))[0] >= 0


@every_term
def test_a_constant_relative_prediction(name, scene, only):
    prediction, batch = scene()
    assert value_and_gradient(only(name, relative=True), torch.zeros_like(prediction), batch)[0] >= 0


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_no_term_waits_for_cuda(scene):
    prediction, batch = scene()
    options = {"perceptual": {"encoder": "test_resnet"}}
    loss = WeightedLoss(dict.fromkeys(TERMS, 1.0), options, face_weight=2, background_weight=0.5, pretrained=False)
    expected = loss(prediction, batch)[1]
    loss, prediction = loss.cuda(), prediction.cuda().requires_grad_()
    batch = {key: value.cuda() for key, value in batch.items()}
    torch.cuda.set_sync_debug_mode("error")
    try:
        total, terms = loss(prediction, batch)
        total.backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    for name in set(TERMS) - {"ranking", "chamfer"}:
        assert terms[name].item() == pytest.approx(expected[name].item(), 0.01)
