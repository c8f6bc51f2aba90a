"""Each term against a value that is worked out another way, in float64 where NumPy can."""

import kornia
import numpy as np
import pytest
import torch
from scipy import ndimage, special
from scipy.spatial import KDTree
from torch.nn import functional

from lightning_modules.losses import TERMS, sampled
from lightning_modules.losses.filters import separable
from portrait_depth.camera import pixel_rays


def frames(prediction, truth, valid):
    return [(p[v], t[v]) for p, t, v in zip(prediction, truth, valid, strict=True)]


def whole(valid, window):
    return ndimage.binary_erosion(valid, np.ones((1, window, window)))


def slopes(maps):
    return [np.stack([ndimage.sobel(frame, axis) / 8 for frame in maps]) for axis in (1, 0)]


def berhu(p, t, v):
    error = np.abs(p - t)[v]
    c = 0.2 * error.max()
    return (error[error <= c].sum() + ((error[error > c] ** 2 + c**2) / (2 * c)).sum()) / error.size


def eigen(d, focus):
    return (d**2).sum() / d.size - focus * d.sum() ** 2 / d.size**2


def scale_shift_invariant(*maps):
    return np.mean([np.mean((np.polyval(np.polyfit(p, t, 1), p) - t) ** 2) / 2 for p, t in frames(*maps)])


def local_mean_removed(p, t, v):
    def removed(values):
        values = np.where(v, values, np.nan)
        return values - ndimage.generic_filter(values, np.nanmean, (1, 5, 5), mode="constant", cval=np.nan)

    return np.nanmean(np.abs(removed(p) - removed(t)))


def ssim(p, t, v, span=10.0, divisor=10.0):
    similarity = kornia.metrics.ssim(torch.tensor(p[:, None]), torch.tensor(t[:, None]), 11, max_val=span)
    return (1 - similarity[:, 0].numpy()[whole(v, 11)].mean()) / divisor


def normal(p, t, v):
    first, second = (np.stack([-x, -y, np.ones_like(x)]) for x, y in (slopes(p), slopes(t)))
    cosine = (first * second).sum(0) / np.linalg.norm(first, axis=0) / np.linalg.norm(second, axis=0)
    return (1 - cosine)[whole(v, 3)].mean()


def gradient_matching(p, t, v):
    error = np.where(v, p - t, np.nan)
    return sum(np.nanmean(np.abs(np.diff(error[:, ::s, ::s], axis=a))) for s in (1, 2, 4, 8) for a in (1, 2)) / 4


REFERENCES = {
    "l1": lambda p, t, v: np.abs(p - t)[v].mean(),
    "l2": lambda p, t, v: ((p - t)[v] ** 2).mean(),
    "huber": lambda p, t, v: special.huber(0.01, (p - t)[v]).mean() / 0.01,
    "berhu": berhu,
    "scale_invariant": lambda *maps: np.mean([eigen(np.log(p / t), 0.5) for p, t in frames(*maps)]),
    "silog": lambda p, t, v: np.sqrt(eigen(np.log(p[v] / t[v]), 0.95)),
    "scale_shift_invariant": scale_shift_invariant,
    "global_mean_removed": lambda *maps: np.hstack([abs(p - p.mean() - t + t.mean()) for p, t in frames(*maps)]).mean(),
    "local_mean_removed": local_mean_removed,
    "ssim": ssim,
    "gradient": lambda p, t, v: sum(np.abs(slope) for slope in slopes(p - t))[whole(v, 3)].mean(),
    "gradient_matching": gradient_matching,
    "normal": normal,
}


def arrays(prediction, batch):
    return prediction[:, 0].double().numpy(), batch["depth"][:, 0].double().numpy(), batch["valid"][:, 0].numpy()


def test_every_term_has_a_reference():
    assert set(TERMS) == set(REFERENCES) | {name for name in TERMS if f"test_{name}" in globals()}


@pytest.mark.parametrize("name", REFERENCES)
def test_term_matches_its_reference(name, scene, only):
    prediction, batch = scene()
    assert only(name)(prediction, batch)[0].item() == pytest.approx(REFERENCES[name](*arrays(prediction, batch)), 1e-4)


def test_silog_per_image(scene, only):
    prediction, batch = scene()
    prediction[1] *= 2
    expected = 10 * np.mean([np.sqrt(eigen(np.log(p / t), 0.85)) for p, t in frames(*arrays(prediction, batch))])
    loss = only("silog", {"per_image": True, "variance_focus": 0.85, "scale": 10})
    assert loss(prediction, batch)[0].item() == pytest.approx(expected, 1e-4)


def test_ssim_with_a_range_the_size_of_a_face(scene, only):
    prediction, batch = scene()
    loss = only("ssim", {"data_range": 0.1, "divisor": 2})
    assert loss(prediction, batch)[0].item() == pytest.approx(ssim(*arrays(prediction, batch), 0.1, 2), 1e-3)


def test_smoothness(scene, only):
    prediction, batch = scene()
    p, _, v = arrays(prediction, batch)
    inverse = np.where(v, 1 / p, np.nan)
    inverse /= np.nanmean(inverse, (1, 2), keepdims=True)
    edges = [np.abs(np.diff(batch["image"].numpy(), axis=axis)).mean(1) for axis in (-2, -1)]
    expected = sum(np.nanmean(abs(np.diff(inverse, axis=axis)) * np.exp(-edges[axis])) for axis in (-2, -1))
    assert only("smoothness")(prediction, batch)[0].item() == pytest.approx(expected, 1e-4)


def test_camera_normal(scene, only):
    _, batch = scene()
    rays = torch.tensor(pixel_rays(batch["intrinsics"][0].numpy(), *batch["depth"].shape[-2:]))
    normals = functional.normalize(torch.tensor([[0.5, -0.3, 1.0], [-0.2, 0.4, 1.0]]), dim=1)
    first, second = (
        (distance / (rays @ n)).expand(2, 1, -1, -1) for distance, n in zip((0.5, 2), normals, strict=True)
    )
    value, _ = only("camera_normal")(first, batch | {"depth": second})
    assert value.item() == pytest.approx(1 - (normals[0] @ normals[1]).item(), 1e-4)


def test_chamfer(scene, only, monkeypatch):
    prediction, batch = scene(holes=0, size=(12, 15))
    monkeypatch.setattr(sampled, "draw", lambda chance, count: torch.arange(12 * 15).expand(2, -1))
    rays, expected = pixel_rays(batch["intrinsics"][0].numpy(), 12, 15).reshape(-1, 3), []
    for depths in frames(*arrays(prediction, batch)):
        first, second = (rays * depth[:, None] for depth in depths)
        expected.append(np.mean(KDTree(first).query(second)[0] ** 2 + KDTree(second).query(first)[0] ** 2))
    assert only("chamfer")(prediction, batch)[0].item() == pytest.approx(np.mean(expected), 1e-4)


def test_pixels_are_drawn_by_their_weight():
    torch.manual_seed(0)
    shares = sampled.draw(torch.tensor([[[[0.0, 1.0], [3.0, 0.0]]]]), 20000)[0].bincount(minlength=4) / 20000
    assert shares[0] == shares[3] == 0
    assert shares[2] == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("space", ["depth", "inverse"])
@pytest.mark.parametrize("step", [0.4, -0.4])
def test_ranking(step, space, scene, only):
    """A step down the middle is spanned by a third of the edge pairs, and by half of the random ones."""
    _, batch = scene(holes=0, size=(20, 80))
    right = (torch.arange(80) >= 40).float().expand(2, 1, 20, 80)
    batch |= {"image": right.expand(2, 3, 20, 80), "depth": 1 + right}
    loss = only("ranking", {"pairs": 30000}, space=space, max_depth=1.0)
    gap = step if space == "depth" else 1 - 1 / (1 + step)
    assert loss(1 + step * right, batch)[0].item() == pytest.approx((1 / 3 + 1 / 2) / 2 * np.log1p(np.exp(-gap)), 0.01)


def test_ranking_of_a_flat_wall_is_the_squared_difference(scene, only):
    prediction, batch = scene(holes=0)
    prediction = 1 + torch.rand_like(prediction)
    value, _ = only("ranking", {"pairs": 30000})(prediction, batch | {"depth": torch.ones_like(prediction)})
    # Twice the variance of a uniform draw; a few edge pairs fall on one pixel.
    assert value.item() == pytest.approx(2 / 12, 0.1)


def test_perceptual(scene, only):
    prediction, batch = scene(holes=0, size=(32, 40))
    loss = only("perceptual").train()
    encoder, truth = loss.terms["perceptual"].encoder, batch["depth"]
    deviation, centre = torch.std_mean(truth, (1, 2, 3), correction=0, keepdim=True)
    views = [encoder(((depth - centre) / (4 * deviation) + 0.5).repeat(1, 3, 1, 1)) for depth in (prediction, truth)]
    expected = sum(functional.mse_loss(*pair) for pair in zip(*views, strict=True)) / 3
    assert loss(prediction, batch)[0].item() == pytest.approx(expected.item(), 1e-4)
    assert not encoder.training
    assert not any(parameter.requires_grad for parameter in loss.parameters())


def test_adversarial(scene, only):
    """One backward pass gives each network what the usual two would."""
    prediction, batch = scene(holes=0)
    loss = only("adversarial")
    judge = loss.terms["adversarial"].discriminator

    def entropy(depth, label):
        verdict = judge(torch.cat([2 * batch["image"] - 1, depth.log()], dim=1)).sigmoid()
        return functional.binary_cross_entropy(verdict, torch.full_like(verdict, label))

    generator_loss = entropy(prediction.requires_grad_(), 1.0)
    expected = torch.autograd.grad(generator_loss, prediction)
    expected += torch.autograd.grad(entropy(batch["depth"], 1.0) + entropy(prediction, 0.0), list(judge.parameters()))
    value, _ = loss(prediction, batch)
    assert value.item() == pytest.approx(generator_loss.item(), 1e-5)
    torch.testing.assert_close(torch.autograd.grad(value, [prediction, *judge.parameters()]), expected)


def test_filter_gradient_matches_finite_differences():
    values = torch.rand(1, 1, 6, 7, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: separable(x, (0.2, 0.0, -0.7), (1.0, 2.0, 3.0, 4.0)), values)
