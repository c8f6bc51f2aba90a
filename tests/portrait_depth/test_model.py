import pytest
import torch

from portrait_depth.model import ModelSpec, build_model


def model_of(canonical_focal):
    spec = ModelSpec("leddepth", {"encoder": "test_resnet"}, (32, 32), canonical_focal)
    return build_model(spec, pretrained=False).eval()


def camera(focal):
    return torch.diag(torch.tensor([focal, focal, 1.0]))[None]


@pytest.mark.parametrize(("canonical_focal", "factor"), [(80.0, 2), (None, 1)])
def test_twice_the_focal_length_is_twice_the_distance(canonical_focal, factor):
    model, image = model_of(canonical_focal), torch.rand(1, 3, 32, 32)
    torch.testing.assert_close(model(image, camera(100)), factor * model(image, camera(50)))


def test_a_larger_photo_of_the_same_view_has_the_same_depth():
    model, grey = model_of(80.0), torch.full((1, 3, 96, 144), 0.4)
    large = model.estimate(grey, camera(150))
    assert large.shape == (1, 1, 96, 144)
    torch.testing.assert_close(large[..., 1::3, 1::3], model(grey[..., :32, :48], camera(50)))
