"""Frames of one head each, which depend only on the settings and the frame's index."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from datamodules.synthetic.figure import build_figure
from datamodules.synthetic.identity import Identity, sample_identity
from datamodules.synthetic.scene import photograph, sample_pose, sample_torso
from datamodules.synthetic.template import TEMPLATE_FILE
from portrait_depth.camera import centred_pinhole
from portrait_depth.errors import InputError, unknown_name
from portrait_depth.frame import Frame
from portrait_depth.pose import rotation_from_pose

# How many metres, at the face, the image's shorter side spans, and how far away the face is.
FRAMINGS = {
    "scene": {"span": (0.34, 0.8), "distance": (0.3, 1.0)},
    "head": {"span": (0.25, 0.3), "distance": (0.45, 0.8)},
}
HEAD_SPAN = 0.24
SIDE_LIMITS = (16, 4096)
_IDENTITY_STREAM, _FRAME_STREAM = 0, 1


@dataclass(frozen=True)
class GeneratorSettings:
    """Frame i shows identity i % subjects. Different seeds share no identity."""

    seed: int = 0
    height: int = 256
    width: int = 256
    framing: str = "scene"
    subjects: int = 100

    def __post_init__(self) -> None:
        if self.framing not in FRAMINGS:
            raise unknown_name("framing", self.framing, FRAMINGS)
        limits = {"seed": (0, 2**32 - 1), "height": SIDE_LIMITS, "width": SIDE_LIMITS, "subjects": (1, 10**9)}
        for name, (low, high) in limits.items():
            value = getattr(self, name)
            if not isinstance(value, int) or not low <= value <= high:
                raise InputError(f"the generator's {name} must be a whole number from {low} to {high}, not {value!r}")


def subject_name(settings: GeneratorSettings, index: int) -> str:
    return f"s{settings.seed}-{index % settings.subjects:04d}"


def identity_of(settings: GeneratorSettings, index: int) -> Identity:
    return sample_identity(np.random.default_rng([settings.seed, _IDENTITY_STREAM, index % settings.subjects]))


def render_frame(settings: GeneratorSettings, index: int) -> Frame:
    rng = np.random.default_rng([settings.seed, _FRAME_STREAM, index])
    size = settings.height, settings.width
    intrinsics, centre = _aim_camera(settings, rng)
    pose = sample_pose(rng)
    figure = build_figure(identity_of(settings, index), rotation_from_pose(*pose), sample_torso(pose, rng), centre, rng)
    photo = photograph([figure], intrinsics, size, rng)
    subject = subject_name(settings, index)
    return Frame(photo.image, photo.depth, intrinsics, f"{index:06d}", subject, photo.face, tuple(pose.tolist()))


@cache
def generator_fingerprint() -> str:
    """Changes whenever the generator's code or assets do, so that a cache never serves another version's frames."""
    files = [*sorted(Path(__file__).parent.glob("*.py")), TEMPLATE_FILE]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def _aim_camera(settings: GeneratorSettings, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Intrinsics, and where the face is: anywhere that keeps the head in view."""
    framing = FRAMINGS[settings.framing]
    distance = rng.uniform(*framing["distance"])
    least, most = framing["span"]
    # No lens is wider than about 65 degrees across the shorter side.
    span = rng.uniform(least, np.clip(1.25 * distance, least, most))
    metres_per_pixel = span / min(settings.height, settings.width)
    room = np.array([settings.width, settings.height]) * metres_per_pixel - HEAD_SPAN
    offset = rng.uniform(-0.35, 0.35, 2) * room
    return centred_pinhole(distance / metres_per_pixel, settings.height, settings.width), np.array([*offset, distance])
