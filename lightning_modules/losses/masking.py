"""Weighted statistics that stay finite on an empty mask and never wait for the device."""

import functools

import torch
from torch import Tensor

TINY = 1e-12
PIXELS = (1, 2, 3)


def mean(values: Tensor, weight: Tensor) -> Tensor:
    """Over the whole batch; 0 where nothing counts."""
    return (values * weight).sum() / weight.sum().clamp_min(TINY)


def frame_mean(values: Tensor, weight: Tensor) -> Tensor:
    """(B, 1, 1, 1): over each frame."""
    return (values * weight).sum(PIXELS, keepdim=True) / weight.sum(PIXELS, keepdim=True).clamp_min(TINY)


def over_frames(values: Tensor, weight: Tensor) -> Tensor:
    """Mean of (B, 1, 1, 1) values over the frames in which any pixel counts."""
    return mean(values, weight.sum(PIXELS, keepdim=True).sign())


def root(values: Tensor) -> Tensor:
    """A square root with a finite slope at 0."""
    return (values + TINY).sqrt() - TINY**0.5


def fit_scale_and_shift(values: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """`values` after each frame's least-squares fit to `target`. The scale is kept positive, so that an inside-out
    face is an error and not a fit."""
    centred, centre = values - frame_mean(values, weight), frame_mean(target, weight)
    scale = frame_mean(centred * (target - centre), weight) / (frame_mean(centred.square(), weight) + TINY)
    return scale.abs() * centred + centre


def shifts(values: Tensor, window: int, axis: int) -> list[Tensor]:
    """The `window` views of `values` that a filter along `axis` reads, without padding. Empty if it cannot fit."""
    length = max(values.shape[axis] - window + 1, 0)
    return [values.narrow(axis, min(start, values.shape[axis]), length) for start in range(window)]


def whole_windows(weight: Tensor, window: int) -> Tensor:
    """(B, 1, H - window + 1, W - window + 1): the weight at each window's centre, or 0 if it holds any hole."""
    whole = weight > 0
    for axis in (-2, -1):
        whole = functools.reduce(torch.logical_and, shifts(whole, window, axis))
        weight = shifts(weight, window, axis)[window // 2]
    return weight * whole
