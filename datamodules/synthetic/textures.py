"""Noise, patterns and colours, all computed: the generator ships no photographs."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

TILE = 256
PATTERN_COUNT = 96
_ROW = 1024  # cv2.remap takes maps of under 32,767 columns.


def smoothstep(low: np.ndarray | float, high: np.ndarray | float, value: np.ndarray) -> np.ndarray:
    t = np.minimum(np.maximum((value - low) / (high - low), 0), 1)
    return t * t * (3 - 2 * t)


def mix(first: np.ndarray | float, second: np.ndarray | float, amount: np.ndarray | float) -> np.ndarray:
    return np.asarray(first + (second - first) * amount)


def rgb(red: float, green: float, blue: float) -> np.ndarray:
    return np.array([[red], [green], [blue]], dtype=np.float32)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def tint(rng: Generator, spread: float) -> np.ndarray:
    return np.exp(rng.normal(0, spread, (3, 1))).astype(np.float32)


def random_colour(rng: Generator) -> np.ndarray:
    """(3, 1) linear albedo; most things are nearly grey."""
    return np.minimum(tint(rng, (0.05, 0.3, 0.8)[rng.integers(3)]) * (0.015 + 0.75 * rng.random() ** 2), 0.85)


def noise(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """(4, N) independent smooth fields of unit variance, whose blobs are about one unit wide."""
    return _look_up(_noise_tile(), u * 4, v * 4)


def pattern(index: np.ndarray | int, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """(3, N) values in [0, 1] of one of the patterns, which repeats every unit."""
    u, v = ((w - np.floor(w)) * (TILE - 1) for w in (u, v))
    return _look_up(_pattern_atlas(), u, v + index * TILE) / np.float32(255)


def _look_up(texture: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    maps = np.zeros((2, (len(x) // _ROW + 1) * _ROW), dtype=np.float32)
    maps[0, : len(x)], maps[1, : len(x)] = x, y
    columns, rows = maps.reshape(2, -1, _ROW)
    values = cv2.remap(texture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return np.ascontiguousarray(values.reshape(-1, texture.shape[2])[: len(x)].T)


def _clouds(rng: Generator, channels: int, slope: float, finest: float, stretch: float = 1) -> np.ndarray:
    """Tileable noise whose amplitude falls as frequency ** -slope."""
    frequency = np.hypot(np.fft.fftfreq(TILE)[:, None] * stretch, np.fft.rfftfreq(TILE))
    amplitude = np.maximum(frequency, 1 / TILE) ** -slope * np.exp(-((frequency * finest) ** 2))
    amplitude[0, 0] = 0
    field = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((channels, TILE, TILE))) * amplitude)
    return np.ascontiguousarray((field / field.std()).transpose(1, 2, 0), dtype=np.float32)


@cache
def _noise_tile() -> np.ndarray:
    return _clouds(np.random.default_rng(0), 4, slope=0, finest=7)


@cache
def _pattern_atlas() -> np.ndarray:
    rng = np.random.default_rng(1)
    makers = (_scattered_shapes, _stripes, _mottle, _scattered_shapes, _panels, _lettering)
    tiles = [makers[index % len(makers)](rng) for index in range(PATTERN_COUNT)]
    return cv2.GaussianBlur(np.vstack(tiles).clip(0, 255).astype(np.uint8), (3, 3), 0.7)


def _ink(rng: Generator) -> list[float]:
    return (random_colour(rng)[:, 0] ** 0.5 * 255).tolist()


def _mottle(rng: Generator) -> np.ndarray:
    field = _clouds(rng, 2, rng.uniform(0.6, 1.8), 2, stretch=rng.choice([1, 1, 8]))
    field = np.tanh(field * rng.choice([0.4, 0.8, 3])) / 2 + 0.5
    return mix(mix(np.array(_ink(rng)), np.array(_ink(rng)), field[..., :1]), 200, field[..., 1:] * 0.5)


def _scattered_shapes(rng: Generator) -> np.ndarray:
    """Overlapping shapes of power-law size, which have the edge statistics of photographs."""
    tile = np.full((TILE, TILE, 3), _ink(rng), dtype=np.uint8)
    smallest = rng.uniform(3, 14)
    for size in np.sort(np.minimum(smallest / np.sqrt(rng.random(int(1200 / smallest))), 80))[::-1]:
        centre, kind = rng.integers(0, TILE, 2), rng.random()
        corners = (centre + rng.normal(0, size, (4, 2))).astype(np.int32)
        if kind < 0.4:
            axes = (int(size), int(size * rng.uniform(0.3, 1)))
            cv2.ellipse(tile, centre.tolist(), axes, rng.uniform(0, 180), 0, 360, _ink(rng), -1)
        elif kind < 0.6:
            cv2.rectangle(tile, corners[0].tolist(), corners[1].tolist(), _ink(rng), -1)
        elif kind < 0.8:
            cv2.fillPoly(tile, [corners], _ink(rng))
        else:
            cv2.polylines(tile, [corners], False, _ink(rng), int(rng.integers(1, 4)))
    return tile * (0.6 + _mottle(rng) / 255 * 0.7)


def _stripes(rng: Generator) -> np.ndarray:
    inks = np.array([_ink(rng) for _ in range(3)] + [[230, 230, 230]])
    band = np.resize(np.repeat(inks, rng.integers(2, 20, len(inks)), axis=0), (TILE, 3))
    return mix(band[None], band[:, None], rng.choice([0, 0.5, 0.5, 1]))


def _panels(rng: Generator) -> np.ndarray:
    """Bricks, tiles, shelves and cupboard doors."""
    height, width = 2 ** rng.integers(4, 8, 2)
    y, x = np.mgrid[:TILE, :TILE]
    x = x + (y // height % 2) * (width // 2) * rng.integers(2)
    shades = np.array(_ink(rng)) * np.exp(rng.normal(0, rng.uniform(0, 0.5), (17, 17, 1))) + 40
    joints = (x % width < 2) | (y % height < 2)
    return np.where(joints[..., None], _ink(rng), shades[y // height, x // width])


def _lettering(rng: Generator) -> np.ndarray:
    tile = np.full((TILE, TILE, 3), _ink(rng), dtype=np.uint8)
    for _ in range(rng.integers(3, 14)):
        text = "".join(map(chr, rng.integers(48, 123, 10)))
        origin = rng.integers(-40, TILE, 2).tolist()
        cv2.putText(tile, text, origin, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.5, 2.5), _ink(rng), 2)
    return tile
