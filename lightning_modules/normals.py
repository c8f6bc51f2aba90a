"""Surface normals of a depth map, for the losses and the metrics."""

import torch
from torch import Tensor

Vector = tuple[Tensor, Tensor, Tensor]


def normal_from_slopes(inverse: Tensor, across: Tensor, down: Tensor, intrinsics: Tensor) -> Vector:
    """The x, y and z of normals of any length, pointing away from the camera.

    `inverse` is (B, 1, H, W) inverse depth, and the slopes per pixel are those of its (H - 2, W - 2) interior. The
    inverse depth of a plane is linear in the pixel, so this is exact on one.
    """
    fx, fy, cx, cy = (intrinsics[:, row, column].view(-1, 1, 1, 1) for row, column in ((0, 0), (1, 1), (0, 2), (1, 2)))
    rows, columns = (torch.arange(size, device=inverse.device)[1:-1] for size in inverse.shape[-2:])
    return fx * across, fy * down, inverse[..., 1:-1, 1:-1] - (columns - cx) * across - (rows[:, None] - cy) * down
