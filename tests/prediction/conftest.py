import numpy as np
import pytest
import torch

from datamodules.synthetic.generator import GeneratorSettings, render_frame
from portrait_depth import DepthEstimator
from portrait_depth.camera import centred_pinhole, pixel_rays
from portrait_depth.checkpoint import save_model
from portrait_depth.model import build_model
from portrait_depth.spec import ModelSpec


@pytest.fixture(scope="session")
def estimator():
    return DepthEstimator(threads=1)


@pytest.fixture(scope="session")
def portrait():
    """A generated frame whose head is turned by under 20 degrees."""
    frames = (render_frame(GeneratorSettings(7, 48, 64), index) for index in range(100))
    index = next(int(frame.name) for frame in frames if np.abs(frame.pose).max() < 20)
    return render_frame(GeneratorSettings(7, 480, 640), index)


@pytest.fixture(scope="session")
def untrained(tmp_path_factory):
    """Checkpoints of a metric model and of a relative one."""
    folder = tmp_path_factory.mktemp("untrained")
    torch.manual_seed(0)
    for network in ("leddepth", "midas"):
        model = build_model(ModelSpec(network, {"encoder": "test_resnet"}, (48, 64), 80.0), pretrained=False)
        # Fresh batch statistics would leave the output all but flat.
        for _ in range(30):
            model.network(torch.rand(2, 3, 32, 32)).detach()
        save_model(model, folder / f"{network}.ckpt")
    return {network: folder / f"{network}.ckpt" for network in ("leddepth", "midas")}


@pytest.fixture(scope="session")
def ball():
    """Depth and intrinsics of a ball of radius 0.1 m at (0, 0, 0.6), before a wall at 1 m."""
    intrinsics = centred_pinhole(300, 150, 200)
    square = (pixel_rays(intrinsics, 150, 200) ** 2).sum(-1)
    inside = 0.6**2 - square * (0.6**2 - 0.1**2)
    return np.where(inside > 0, (0.6 - np.sqrt(inside.clip(0))) / square, 1).astype(np.float32), intrinsics
