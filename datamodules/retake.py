"""Makes a rendered view look newly taken, on the training device: another framing, lens, sensor and print."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from datamodules.synthetic.crowds import MARGIN

#: The resolutions, as shares of the sample's, that distant faces are seen at. Each goes to a tenth of a batch.
LOW_RESOLUTIONS = (0.7, 0.55, 0.42, 0.28)
MARKS = 3
#: These samples are folded beyond recognition and show nobody: skin, hair and eyes alone do not make a face.
SCRAMBLED_SHARE = 0.04


class _Draws:
    """Random numbers of shape (B, channels, 1, 1)."""

    def __init__(self, count: int, generator: torch.Generator) -> None:
        self.count, self.options = count, {"generator": generator, "device": generator.device}

    def uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        return torch.rand(self.count, channels, 1, 1, **self.options) * (high - low) + low  # type: ignore[call-overload]

    def normal(self, spread: float, channels: int = 1, size: tuple[int, ...] = (1, 1)) -> Tensor:
        return torch.randn(self.count, channels, *size, **self.options) * spread  # type: ignore[call-overload]

    def chance(self, probability: float, channels: int = 1) -> Tensor:
        return self.uniform(0, 1, channels) < probability


def unpack(views: dict[str, Tensor]) -> dict[str, Any]:
    """Stored views as a `Batch`, with `figure`: (B, 1, H, W), the number of the person at each pixel, or -1."""
    image = views["picture"].permute(0, 3, 1, 2) / 255
    return _batch(image, views["depth"][:, None], views["labels"][:, None], views["intrinsics"])


def retake(views: dict[str, Tensor], size: tuple[int, int], generator: torch.Generator) -> dict[str, Any]:
    """As `unpack`, at `size` (height, width) and augmented."""
    draw = _Draws(len(views["picture"]), generator)
    grid, intrinsics = _reframe(views["intrinsics"], views["depth"].shape[-1], size, draw)
    shown = _crop(grid, draw)
    image = views["picture"].permute(0, 3, 1, 2) / 255
    scrambled = draw.chance(SCRAMBLED_SHARE)
    jumble = functional.interpolate(draw.normal(0.4, 2, (5, 5)) * draw.uniform(0.3, 1.2), size, mode="bicubic")
    source = torch.where(scrambled, jumble.permute(0, 2, 3, 1), grid)
    image = functional.grid_sample(image, source, padding_mode="border", align_corners=False)
    truth = torch.stack([views["depth"], views["labels"].float()], dim=1)
    truth = functional.grid_sample(truth, grid, mode="nearest", align_corners=False) * (shown & ~scrambled)
    image = _degrade(_regrade(_mark(image, draw), draw), draw).clamp(0, 1) * shown
    return _batch(image, truth[:, :1], truth[:, 1:].byte(), intrinsics)


def _batch(image: Tensor, depth: Tensor, labels: Tensor, intrinsics: Tensor) -> dict[str, Any]:
    return {
        "image": image,
        "depth": depth,
        "valid": depth > 0,
        "face": (labels & 1).bool(),
        "figure": (labels >> 1).to(torch.int8) - 1,
        "intrinsics": intrinsics,
        "pose": depth.new_full((len(depth), 3), math.nan),
        "name": [""] * len(depth),
        "subject": [""] * len(depth),
    }


def _reframe(intrinsics: Tensor, side: int, size: tuple[int, int], draw: _Draws) -> tuple[Tensor, Tensor]:
    """A flip, roll, zoom and shift, none of which changes z: the sampling grid and the new intrinsics."""
    height, width = size
    step = (side / MARGIN / max(size) * draw.normal(0.06).exp())[:, 0]
    roll, flip = draw.normal(math.radians(7))[:, 0], draw.uniform(-1, 1).sign()[:, 0]
    shift_x, shift_y = draw.normal(0.03 * max(size), 2).unbind(1)
    x = (torch.arange(width, device=step.device) - (width - 1) / 2 - shift_x) * flip
    y = torch.arange(height, device=step.device)[:, None] - (height - 1) / 2 - shift_y
    cos, sin = (turn * step * 2 / side for turn in (roll.cos(), roll.sin()))
    moved = intrinsics / step
    moved[:, 0, 2], moved[:, 1, 2] = shift_x[:, 0, 0] + (width - 1) / 2, shift_y[:, 0, 0] + (height - 1) / 2
    moved[:, 2, 2].fill_(1)
    return torch.stack([cos * x - sin * y, sin * x + cos * y], dim=-1), moved


def _crop(grid: Tensor, draw: _Draws) -> Tensor:
    """(B, 1, H, W): what a photo that ends at the face, or short of the view, still shows."""
    x, y = (torch.linspace(-1, 1, length, device=grid.device) for length in (grid.shape[2], grid.shape[1]))
    cut = draw.chance(0.05, 4) | draw.chance(0.12) & draw.chance(0.8, 4)
    left, right, top, bottom = torch.where(cut, draw.uniform(0.45, 1, 4), 2).split(1, dim=1)
    inside = (x > -left) & (x < right) & ((y[:, None] > -top) & (y[:, None] < bottom))
    return inside & (grid.abs().amax(-1) < 1)[:, None]


def _mark(image: Tensor, draw: _Draws) -> Tensor:
    """Paint, tattoos, glare and dappled light: they change the colour and leave the shape."""
    size = image.shape[-2:]
    x, y = (torch.linspace(-1, 1, length, device=image.device) for length in size[::-1])
    for _ in range(MARKS):
        across, down = x - draw.uniform(-0.7, 0.7), y[:, None] - draw.uniform(-0.7, 0.7)
        radii = draw.uniform(math.log(0.012), math.log(0.16), 2).exp()
        reach = ((across + down * draw.normal(0.7)) / radii[:, :1]).square() + (down / radii[:, 1:]).square()
        opacity = (1.5 - reach).clamp(0, 1) * (draw.uniform(0.2, 1) * draw.chance(0.15))
        image = torch.lerp(image, draw.uniform(0, 1) + draw.normal(0.15, 3), opacity)
    dapple = functional.interpolate(draw.normal(1, 1, (5, 5)) + draw.normal(0.25, 3, (5, 5)), size, mode="bilinear")
    # The next sample's edges stand in for the textures of real skin that the generator lacks.
    texture = (image - _soften(image)).roll(1, 0) * (draw.uniform(0, 0.8) * draw.chance(0.3))
    return image * (1 + dapple * draw.uniform(0, 0.07)) + texture


def _regrade(image: Tensor, draw: _Draws) -> Tensor:
    grey = (image * draw.normal(0.7, 3).softmax(1)).sum(1, keepdim=True)
    image = torch.lerp(grey, image * draw.normal(0.05, 3).exp(), draw.normal(0.3).exp() * draw.chance(0.9))
    image = (image * draw.normal(0.13).exp()).clamp(1e-4, 1) ** draw.normal(0.22).exp()
    return (image - 0.45) * draw.normal(0.16).exp() + 0.45


def _degrade(image: Tensor, draw: _Draws) -> Tensor:
    size, share = image.shape[-2:], len(image) // 10
    # Positive blurs, and negative sharpens as phones do.
    image = torch.lerp(image, _soften(image), draw.uniform(-1.3, 0.7))
    noise = draw.uniform(0, 0.17).square()
    groups = []
    for group, (part, level) in enumerate(zip(*(_groups(values, share) for values in (image, noise)), strict=True)):
        if group < len(LOW_RESOLUTIONS) and share:
            low = [round(length * LOW_RESOLUTIONS[group]) for length in size]
            part = functional.interpolate(part, low, mode="bilinear", antialias=True)
        grain = torch.randn(part.shape, **draw.options)  # type: ignore[call-overload]
        part = part + (0.8 * grain[:, :1] + 0.4 * grain) * level
        groups.append(part if part.shape[-2:] == size else functional.interpolate(part, size, mode="bilinear"))
    return torch.cat(groups)


def _groups(values: Tensor, share: int) -> tuple[Tensor, ...]:
    return values.tensor_split([share * (group + 1) for group in range(len(LOW_RESOLUTIONS))])


def _soften(image: Tensor) -> Tensor:
    return functional.avg_pool2d(image, 3, 1, 1, count_include_pad=False)
