import pytest
import torch

from lightning_modules.losses import WeightedLoss
from portrait_depth.camera import pinhole

SMALL = {"perceptual": {"encoder": "test_resnet"}, "adversarial": {"width": 4}, "chamfer": {"points": 64}}


@pytest.fixture(scope="session")
def scene():
    """Gives (prediction, batch): two bumpy frames at different distances, with a face and a few holes."""

    def make(seed=0, size=(37, 45), holes=0.004):
        random = torch.Generator().manual_seed(seed)

        def noise(channels=1):
            return torch.rand(2, channels, *size, generator=random)

        depth = torch.tensor([0.5, 0.9]).view(2, 1, 1, 1) + 0.1 * noise()
        prediction = depth * (0.9 + 0.3 * noise())
        valid = noise() >= holes
        face = torch.zeros_like(valid)
        face[..., 8:24, 10:30] = True
        intrinsics = torch.tensor(pinhole(70, 80, 20, 15), dtype=torch.float32).expand(2, 3, 3)
        batch = {"image": noise(3), "depth": depth * valid, "valid": valid, "face": face & valid}
        return prediction, batch | {"intrinsics": intrinsics}

    return make


@pytest.fixture(scope="session")
def only():
    """Gives a loss of one term, whose own network is small and the same each time."""

    def make(name, options=None, **settings):
        torch.manual_seed(0)
        return WeightedLoss({name: 1.0}, {name: SMALL.get(name, {}) | (options or {})}, pretrained=False, **settings)

    return make
