"""The Bosphorus 3D face database (Savran et al. 2008)."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from datamodules.face_regions import face_within
from datamodules.geometry import mapped_warp, shrink_image, warp_depth
from datamodules.readers.public import PublicReader
from datamodules.tree import Tree
from portrait_depth.camera import pinhole, project
from portrait_depth.errors import InputError
from portrait_depth.files import check_size, read_bytes, read_text, reading
from portrait_depth.frame import Frame, Record
from portrait_depth.images import read_image

#: Photos have six times the scan's resolution, and are reduced to this.
SHORT_SIDE = 480
#: The most that a fitted camera may miss the scan's points by, on average, as a share of the photo's width.
WORST_FIT = 0.01
FEWEST_POINTS = 100


@dataclass(frozen=True)
class BosphorusReader(PublicReader):
    title = "Bosphorus"
    expected = "bsNNN/ folders with bsNNN_<class>_<code>_<index>.bnt and .png"
    source = "Bogazici University (http://bosphorus.ee.boun.edu.tr), on application"

    def find(self, tree: Tree) -> Iterator[Record]:
        tree.notes.append("no camera is recorded, so one is fitted to each scan; trust shape more than distance.")
        for folder, files in tree.walk(self.root):
            present = set(files)
            for name in files:
                if found := re.fullmatch(r"((bs\d{3})_(?!IGN)[A-Za-z]+_\w+_\d+)\.bnt", name):
                    stem = f"{folder}/{found[1]}"
                    landmarks = f"{stem}.lm2" if f"{found[1]}.lm2" in present else ""
                    yield Record(found[1], f"{stem}.png", f"{stem}.bnt", landmarks, found[2])

    def read(self, record: Record) -> Frame:
        image, reduction = shrink_image(read_image(record.image), SHORT_SIDE)
        height, width = image.shape[:2]
        points, shares, valid = read_scan(record.depth)
        if valid.sum() < FEWEST_POINTS:
            raise InputError(f"{record.depth}: {valid.sum()} points are too few to fit a camera to")
        pixels = shares * (width, height) - 0.5
        with reading(record.depth, "a scan that one camera could have seen"):
            intrinsics, seen = fit_camera(points[valid], pixels[valid])
            miss = np.linalg.norm(project(seen, intrinsics) - pixels[valid], axis=1).mean()
            if not miss < WORST_FIT * width:
                raise ValueError(f"the best one misses its points by {miss:.1f} pixels")
            on_grid = np.zeros(valid.shape, np.float32)
            on_grid[valid] = seen[:, 2]
            warp = mapped_warp(_grid_under_pixels(pixels, valid, height, width))
        depth = warp_depth(on_grid, intrinsics[0, 0] * valid.shape[1] / width, warp)
        # Without landmarks, the whole scan: its authors cut it to the face.
        face = face_within(depth, _read_landmarks(record.face, reduction)) if record.face else depth > 0
        return Frame(image, depth, intrinsics, record.name, record.subject, face)


def read_scan(path: str | Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A .bnt grid, top row first: (R, C, 3) points, (R, C, 2) places in the photo from 0 to 1, and which are measured.

    Points are metres with x right, y down and z away from the camera, about an origin near the face.
    """
    content = read_bytes(path)
    with reading(path, "a Bosphorus scan"):
        rows, columns, background, name_length = struct.unpack_from("<HHdH", content)
        check_size(path, rows, columns)
        (count,) = struct.unpack_from("<I", content, 14 + name_length)
        if count != 5 * rows * columns:
            raise ValueError(f"{count} values for a grid of {columns}x{rows}")
        planes = np.frombuffer(content, "<f8", count, 18 + name_length).reshape(5, rows, columns)
        grid = planes[:, ::-1].transpose(1, 2, 0)
        with np.errstate(invalid="ignore"):
            valid = (grid[..., 2] != background) & (np.abs(grid) < 1e6).all(axis=-1)
            return grid[..., :3] * (0.001, -0.001, -0.001), grid[..., 3:], valid


def fit_camera(points: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Intrinsics, and the (N, 3) points in that camera's axes, by the direct linear transform to (N, 2) pixels."""
    middle, spread = pixels.mean(axis=0), pixels.std()
    targets = (pixels - middle) / spread
    centred = np.column_stack([(points - points.mean(axis=0)) / points.std(), np.ones(len(points))])
    zeros = np.zeros_like(centred)
    system = np.block([[centred, zeros, -targets[:, :1] * centred], [zeros, centred, -targets[:, 1:] * centred]])
    solution = np.linalg.eigh(system.T @ system)[1][:, 0].reshape(3, 4)
    projection = pinhole(spread, spread, *middle) @ solution * np.sign(solution[2, 3])
    if np.linalg.det(projection[:, :3]) <= 0:
        raise ValueError("the photo would be its mirror image")
    projection /= np.linalg.norm(projection[2, :3])
    # K K^T = M M^T, because the rotation in M = K R cancels.
    gram = projection[:, :3] @ projection[:, :3].T
    upper = np.linalg.cholesky(gram[::-1, ::-1])[::-1, ::-1]
    seen = np.linalg.solve(upper, projection @ centred.T).T * points.std()
    return pinhole(upper[0, 0], upper[1, 1], upper[0, 2], upper[1, 2]), seen


def _grid_under_pixels(pixels: np.ndarray, valid: np.ndarray, height: int, width: int) -> np.ndarray:
    """(H, W, 2) place in the scan's grid of each pixel: the inverse of (R, C, 2) `pixels`, which is nearly affine."""
    cells = np.dstack([*np.indices(valid.shape)[::-1], np.ones(valid.shape)])
    affine = np.linalg.lstsq(cells[valid], pixels[valid], rcond=None)[0]
    bend = np.where(valid[..., None], pixels - cells @ affine, 0).astype(np.float32)
    wanted = np.dstack(np.meshgrid(np.arange(width), np.arange(height))) - affine[2]
    inverse = np.linalg.inv(affine[:2])
    sources = (wanted @ inverse).astype(np.float32)
    for _ in range(3):
        sources = ((wanted - mapped_warp(sources)(bend, bilinear=True)) @ inverse).astype(np.float32)
    return sources


def _read_landmarks(path: str, reduction: np.ndarray) -> np.ndarray:
    with reading(path, "a Bosphorus .lm2 file"):
        numbers = re.split("coordinates:", read_text(path), flags=re.IGNORECASE)[1].split()
        return cv2.transform(np.array(numbers, float).reshape(-1, 1, 2), reduction[:2])[:, 0]
