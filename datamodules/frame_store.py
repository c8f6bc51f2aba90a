"""Frames kept in the cache as raw arrays, one to a file, so that reading one decodes nothing."""

import json
import zlib
from pathlib import Path

import numpy as np

from portrait_depth.frame import Frame, Record

HEADER_BYTES = 512


def stored_bytes(height: int, width: int) -> int:
    return HEADER_BYTES + 8 * height * width


def pack(frame: Frame) -> bytes:
    """A checksum and a JSON header, then depth, image and face."""
    face = np.zeros(frame.depth.shape, bool) if frame.face is None else frame.face
    pose = frame.pose and [float(angle) for angle in frame.pose]
    header = json.dumps([frame.depth.shape, frame.intrinsics.tolist(), pose, frame.face is not None]).encode()
    body = b"".join([header.ljust(HEADER_BYTES - 4), frame.depth.tobytes(), frame.image.tobytes(), face.tobytes()])
    return zlib.crc32(body).to_bytes(4) + body


def load(path: Path, record: Record) -> Frame | None:
    """None where the file is absent or is not what was written."""
    try:
        content = np.fromfile(path, np.uint8)
    except OSError:
        return None
    if len(content) < HEADER_BYTES or zlib.crc32(content[4:].data) != int.from_bytes(content[:4].tobytes()):
        return None
    (height, width), intrinsics, pose, has_face = json.loads(content[4:HEADER_BYTES].tobytes())
    pixels, arrays = height * width, content[HEADER_BYTES:]
    return Frame(
        image=arrays[4 * pixels : 7 * pixels].reshape(height, width, 3),
        depth=arrays[: 4 * pixels].view(np.float32).reshape(height, width),
        face=arrays[7 * pixels :].view(bool).reshape(height, width) if has_face else None,
        intrinsics=np.array(intrinsics),
        pose=pose and tuple(pose),
        name=record.name,
        subject=record.subject,
    )
