import numpy as np
import pytest
import torch

from datamodules.portraits import PortraitsDataModule
from datamodules.retake import retake
from portrait_depth.camera import centred_pinhole, pixel_rays

CPU = torch.device("cpu")


def ball_views(count, side=88):
    """A white ball, which is a face, before a black wall."""
    intrinsics = centred_pinhole(200, side, side)
    rays = pixel_rays(intrinsics, side, side)
    square, along = (rays**2).sum(-1), 0.6 * rays[..., 2]
    gap = along**2 - square * (0.6**2 - 0.08**2)
    depth = np.where(gap > 0, (along - np.sqrt(gap.clip(0))) / square, 2).astype(np.float32)
    view = {
        "picture": np.dstack([(gap > 0) * np.uint8(255)] * 3),
        "depth": depth,
        "labels": (gap > 0) * np.uint8(3),
        "intrinsics": intrinsics.astype(np.float32),
    }
    return {name: torch.from_numpy(np.stack([values] * count)) for name, values in view.items()}


def test_image_depth_and_intrinsics_agree_after_a_retake():
    batch = retake(ball_views(40), (80, 80), torch.Generator().manual_seed(0))
    shown = [index for index in range(40) if batch["face"][index].any()]
    assert len(shown) > 33
    for index in shown:
        face, valid = batch["face"][index, 0].numpy(), batch["valid"][index, 0].numpy()
        points = pixel_rays(batch["intrinsics"][index].numpy(), 80, 80) * batch["depth"][index, 0, ..., None].numpy()
        # The nearest pixel is up to 2 mm away.
        assert np.abs(np.linalg.norm(points[face] - (0, 0, 0.6), axis=-1) - 0.08).max() < 0.0025
        grey = batch["image"][index].mean(0).numpy()
        assert np.corrcoef(grey[valid], face[valid])[0, 1] > 0.85
    assert torch.equal(batch["figure"] == 0, batch["face"])


@pytest.fixture
def stream():
    def stream():
        synthetic = {"frames": 20, "subjects": 10, "height": 32, "width": 32, "framing": "head", "generator_seed": 0}
        return PortraitsDataModule(views=6, epochs=1, reuse=4, pool=3, batch_size=4, image_size=(32, 32), **synthetic)

    return stream


def test_a_stream_resumed_at_any_step_gives_the_unbroken_streams_batches(stream):
    unbroken = stream()
    batches = [unbroken.transfer_batch_to_device(fresh, CPU, 0) for fresh in unbroken.train_dataloader()]
    assert len(batches) == 6 and batches[0]["image"].shape == (4, 3, 32, 32)
    assert not torch.equal(batches[0]["depth"], batches[5]["depth"])
    for step in (1, 4):
        resumed = stream()
        batch = resumed.transfer_batch_to_device(resumed.train_dataloader().dataset[step], CPU, 0)
        assert torch.equal(batch["image"], batches[step]["image"]) and torch.equal(
            batch["depth"], batches[step]["depth"]
        )
