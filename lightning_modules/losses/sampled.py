"""Terms on pixels drawn at random, each in proportion to its weight."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lightning_modules.losses.filters import sobel
from lightning_modules.losses.masking import mean, over_frames
from lightning_modules.losses.term import Comparison, check_count, check_range, register

# Pixels from an edge to the points on either side of it.
NEAREST, FARTHEST = 2, 30
# A share of the image's strongest edge.
EDGE_THRESHOLD = 0.1


def draw(chance: Tensor, count: int) -> Tensor:
    """(B, count) flat pixel indices, with replacement; uniform in a frame where no pixel has a chance."""
    chance = chance.flatten(1)
    return torch.multinomial(chance + (chance.sum(1, keepdim=True) == 0), count, replacement=True)


def _at(values: Tensor, pixels: Tensor) -> Tensor:
    return values.flatten(1).gather(1, pixels)


@register("ranking")
class Ranking(nn.Module):
    """Structure-guided ranking (Xian et al. 2020), on `pairs` pairs across image edges and as many at random.

    With s the predicted difference: s^2 for a pair whose true depths are within a ratio of 1 + `tolerance`, and
    otherwise log(1 + exp(-s)), with the sign of s taken so that the true order is positive.
    """

    def __init__(self, pairs: int = 3000, tolerance: float = 0.03) -> None:
        super().__init__()
        check_count("pairs", pairs)
        check_range("tolerance", tolerance, 0)
        self.pairs, self.tolerance = pairs, tolerance

    def forward(self, pair: Comparison) -> Tensor:
        first, second = (torch.cat([ends, draw(pair.weight, self.pairs)], dim=1) for ends in self.edge_pairs(pair))
        step = _at(pair.prediction, first) - _at(pair.prediction, second)
        order = (_at(pair.target, first) - _at(pair.target, second)).sign()
        ratio = _at(pair.true_depth, first) / _at(pair.true_depth, second)
        level = torch.maximum(ratio, 1 / ratio) <= 1 + self.tolerance
        costs = torch.where(level, step.square(), functional.softplus(-order * step))
        return mean(costs, (_at(pair.weight, first) * _at(pair.weight, second)).sign())

    def edge_pairs(self, pair: Comparison) -> tuple[Tensor, Tensor]:
        """Four points on a line across an edge, two on each side, make three pairs of neighbours."""
        height, width = pair.weight.shape[-2:]
        across, down = sobel(functional.pad(pair.image.mean(1, keepdim=True), (1, 1, 1, 1), mode="replicate"))
        strength = torch.hypot(across, down) * pair.weight.sign()
        edges = draw(
            (strength >= EDGE_THRESHOLD * strength.amax((2, 3), keepdim=True)) * pair.weight, -(-self.pairs // 3)
        )
        angle = torch.atan2(_at(down, edges), _at(across, edges))
        reach = torch.randint(NEAREST, FARTHEST + 1, (4, *edges.shape), device=edges.device)
        reach = torch.cat([-reach[:2], reach[2:]]).sort(0).values
        rows = (edges // width + reach * angle.sin()).round().clamp(0, height - 1).long()
        columns = (edges % width + reach * angle.cos()).round().clamp(0, width - 1).long()
        points = (rows * width + columns).transpose(0, 1)
        return points[:, :3].flatten(1), points[:, 1:].flatten(1)


@register("chamfer")
class Chamfer(nn.Module):
    """Mean squared distance (m^2) from each of `points` points to the nearest on the other surface, both ways."""

    def __init__(self, points: int = 1024) -> None:
        super().__init__()
        check_count("points", points)
        self.points = points

    def forward(self, pair: Comparison) -> Tensor:
        pixels, width = draw(pair.weight, self.points), pair.weight.shape[-1]
        camera = pair.intrinsics[..., None]
        x = (pixels % width - camera[:, 0, 2]) / camera[:, 0, 0]
        y = (pixels // width - camera[:, 1, 2]) / camera[:, 1, 1]
        rays = torch.stack([x, y, torch.ones_like(x)], dim=-1)
        predicted, true = (rays * _at(depth, pixels)[..., None] for depth in (pair.predicted_depth, pair.true_depth))
        # The quicker form by matrix product is off by a fraction of a millimetre in float32.
        distances = torch.cdist(predicted.detach(), true, compute_mode="donot_use_mm_for_euclid_dist")
        to_true = predicted - true.take_along_dim(distances.argmin(2)[..., None], dim=1)
        to_predicted = true - predicted.take_along_dim(distances.argmin(1)[..., None], dim=1)
        per_frame = (to_true.square() + to_predicted.square()).sum(-1).mean(1)
        return over_frames(per_frame.view(-1, 1, 1, 1), pair.weight)
