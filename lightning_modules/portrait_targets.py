"""What the portrait network should say about a batch, worked out from its depth and face masks."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from portrait_depth.model import focal_length
from portrait_depth.portrait_maps import COARSE_STRIDE
from portrait_depth.sample import Batch

MOST_PEOPLE = 3
#: Where data does not say who is where, a person is whatever lies this far before or behind the face, in metres.
BODY_DEPTHS = (-0.4, 0.4)
#: Square metres of face that must show for a person to be found and measured; a whole face has about 0.018.
LEAST_FACE = 0.003
#: The spread of the peak that marks a face: in metres, and at the least in coarse cells.
PEAK_SPREAD, LEAST_SPREAD = 0.022, 0.6


@dataclass(frozen=True)
class Targets:
    """(B, 1, H, W): person; measured, the people whose face shows; distance, the mean depth of that person's face.

    (B, 1, H / 8, W / 8): centre and log_scale, each with its weight.
    """

    person: Tensor
    measured: Tensor
    distance: Tensor
    centre: Tensor
    centre_weight: Tensor
    log_scale: Tensor
    scale_weight: Tensor


def portrait_targets(batch: Batch) -> Targets:
    depth, face = batch["depth"], batch["face"]
    figure = batch.get("figure")
    if not isinstance(figure, Tensor):
        behind = depth - _mean(depth, face.float())
        near = (behind > BODY_DEPTHS[0]) & (behind < BODY_DEPTHS[1])
        figure = (face | near & batch["valid"] & face.any((2, 3), keepdim=True)).to(torch.int8) - 1
    # One channel for each person.
    bodies = figure == torch.arange(MOST_PEOPLE, device=depth.device).view(1, -1, 1, 1)
    faces = (bodies & face).float()
    distance = _mean(depth, faces)
    scale = (distance / focal_length(batch["intrinsics"])).clamp_min(1e-6)
    shows = faces.sum((2, 3), keepdim=True) * scale.square() > LEAST_FACE
    bodies = (bodies & shows).float()

    face_cells, body_cells = (functional.avg_pool2d(mask, COARSE_STRIDE, ceil_mode=True) for mask in (faces, bodies))
    # Each face counts the same whatever its size, and its body a little.
    weight = sum(share * cells / _total(cells) for share, cells in ((1, face_cells), (0.1, body_cells))) * shows
    scale_weight = weight.sum(1, keepdim=True)
    peaks, spread = _peaks(face_cells, scale)
    peaks = peaks * shows
    centre = peaks.amax(1, keepdim=True)
    return Targets(
        person=figure >= 0,
        measured=bodies.sum(1, keepdim=True) > 0,
        distance=(bodies * distance).sum(1, keepdim=True),
        centre=centre,
        centre_weight=1 - ((peaks > 0.02) * (1 - LEAST_SPREAD / spread)).amax(1, keepdim=True),
        log_scale=(weight * scale.log()).sum(1, keepdim=True) / scale_weight.clamp_min(1e-12),
        scale_weight=scale_weight,
    )


def _peaks(face_cells: Tensor, scale: Tensor) -> tuple[Tensor, Tensor]:
    """A Gaussian of height 1 on the middle of each face, and its spread in cells."""
    y, x = (torch.arange(length, device=scale.device) for length in face_cells.shape[-2:])
    squared = (x - _mean(x, face_cells)).square() + (y[:, None] - _mean(y[:, None], face_cells)).square()
    spread = (PEAK_SPREAD / scale / COARSE_STRIDE).clamp_min(LEAST_SPREAD)
    return ((squared.amin((2, 3), keepdim=True) - squared) / (2 * spread.square())).exp(), spread


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum((2, 3), keepdim=True) / _total(weight)


def _total(weight: Tensor) -> Tensor:
    return weight.sum((2, 3), keepdim=True).clamp_min(1e-6)
