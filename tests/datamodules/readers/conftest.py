from dataclasses import replace

import numpy as np
import pytest

from datamodules.synthetic.generator import GeneratorSettings, render_frame


@pytest.fixture(scope="session")
def head():
    """A rendered head at 640x480 that faces the camera, though not squarely, without its background."""
    small = (render_frame(GeneratorSettings(height=48, width=64, framing="head"), index) for index in range(200))
    index = next(
        index for index, frame in enumerate(small) if 2 < min(np.abs(frame.pose)) < max(np.abs(frame.pose)) < 25
    )
    frame = render_frame(GeneratorSettings(height=480, width=640, framing="head"), index)
    near = frame.depth < np.median(frame.depth[frame.face]) + 0.25
    return replace(frame, depth=np.where(near, frame.depth, 0))
