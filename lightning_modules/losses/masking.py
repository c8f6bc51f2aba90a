"""Weighted statistics that stay finite on an empty mask and never wait for the device."""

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
