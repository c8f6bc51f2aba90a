"""A ball in front of a tilted wall, whose depth and colour can be worked out for any camera."""

import cv2
import numpy as np

from portrait_depth.frame import Frame

BALL, RADIUS = np.array([0.03, -0.02, 0.6]), 0.09
# The wall is the points P with WALL . P = 1.
WALL = np.array([0.15, -0.1, 1.0]) / 1.2


def rays(intrinsics, height, width):
    y, x = np.indices((height, width))
    return np.dstack([x, y, np.ones_like(x)]) @ np.linalg.inv(intrinsics).T


def trace(intrinsics, height, width, ball=BALL, wall=WALL):
    """Depth, and where it is the ball's."""
    directions = rays(intrinsics, height, width)
    a, b = (directions**2).sum(-1), directions @ ball
    root = b**2 - a * (ball @ ball - RADIUS**2)
    return np.where(root > 0, (b - np.sqrt(root.clip(0))) / a, 1 / (directions @ wall)), root > 0


def scene(height=60, width=80, focal=None, ball=BALL):
    """Red marks the ball; green rises with a point's distance from the camera, which no flip or roll changes."""
    focal = focal or 1.4 * width
    intrinsics = np.array([[focal, 0, width / 2 + 1.5], [0, focal * 1.02, height / 2 - 2], [0, 0, 1]])
    depth, on_ball = trace(intrinsics, height, width, ball)
    distance = depth * np.linalg.norm(rays(intrinsics, height, width), axis=-1)
    image = np.dstack([on_ball * 255, np.rint(distance * 150), np.full_like(depth, 40)]).astype(np.uint8)
    return Frame(image, depth.astype(np.float32), intrinsics, "ball", "ball", on_ball, (20.0, -10.0, 5.0))


def inner(mask, pixels=2):
    return cv2.erode(mask.astype(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8), borderValue=0) > 0


def write_pairs(root, names, size=(30, 40)):
    """rgb/ and depth/ in millimetres, each frame with the ball at its own distance."""
    for number, name in enumerate(names):
        frame = scene(*size, ball=BALL + np.array([0, 0, 0.002 * number]))
        for folder, values in (("rgb", frame.image[..., ::-1]), ("depth", np.rint(frame.depth * 1000).astype("u2"))):
            path = root / folder / f"{name}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(cv2.imencode(".png", values)[1])
    return root


def people(count, frames=2):
    return [f"person{person}/{frame}" for person in range(count) for frame in range(frames)]
