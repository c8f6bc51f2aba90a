"""What a dataset holds, in numbers and in one picture."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from datamodules.cache import Cache
from datamodules.checks import check_survey
from datamodules.frames import Frames
from datamodules.geometry import shrink, view
from datamodules.listing import list_frames
from datamodules.readers.base import Reader
from datamodules.splits import SPLITS, assign_splits, spread
from portrait_depth.frame import Frame
from portrait_depth.pictures import colour_depth, depth_range

TILE_HEIGHT, CAPTION_HEIGHT, SHEET_WIDTH = 300, 20, 2000
EDGE_COLOUR, FACE_COLOUR = (0, 255, 0), (255, 0, 255)
#: The share by which depth must jump between two pixels to be drawn.
EDGE_STEP = 0.08


@dataclass(frozen=True)
class Summary:
    """
    subjects: for each split, every subject's number of frames.
    measured: for each split, the frames that were read, with their survey.
    """

    subjects: dict[str, Counter[str]]
    measured: dict[str, Frames]
    notes: list[str]

    def examples(self, count: int) -> list[Frame]:
        keys = [(frames, position) for frames in self.measured.values() for position in range(len(frames))]
        return [frames[position] for frames, position in map(keys.__getitem__, spread(np.arange(len(keys)), count))]


def summarise(name: str, reader: Reader, cache: Cache, max_frames: int | None) -> Summary:
    """Counts every frame, and reads at most `max_frames` of each split."""
    listing = list_frames(reader, cache)
    splits, notes = assign_splits(listing.subjects, listing.splits)
    subjects, measured = {}, {}
    for split in SPLITS:
        if len(indices := np.flatnonzero(splits == split)):
            subjects[split] = Counter(listing.subjects[indices].tolist())
            measured[split] = frames = Frames(reader, listing, spread(indices, max_frames), cache)
            frames.prepare(f"{name} ({split})", keep={frames.entry})
    notes += check_survey(name, reader, np.concatenate([frames.survey for frames in measured.values()]))
    return Summary(subjects, measured, [*listing.notes.tolist(), *notes])


def depth_edges(frame: Frame) -> np.ndarray:
    """(H, W) bool: the nearer side of each silhouette, and the rim of each hole that is more than a few pixels wide."""
    window = np.ones((3, 3), np.uint8)
    depth = np.where(frame.depth > 0, frame.depth, cv2.morphologyEx(frame.depth, cv2.MORPH_CLOSE, window, iterations=4))
    farthest = cv2.dilate(np.where(depth > 0, depth, np.inf), window)
    return (depth > 0) & (farthest > depth * (1 + EDGE_STEP))


def edge_sheet(frames: Sequence[Frame]) -> np.ndarray:
    """For each frame, its photo under its depth's edges and its face's outline, and beside it the depth."""
    rows: list[list[np.ndarray]] = [[]]
    for tile in map(_tile, frames):
        if rows[-1] and sum(other.shape[1] for other in rows[-1]) + tile.shape[1] > SHEET_WIDTH:
            rows.append([])
        rows[-1].append(tile)
    strips = [np.hstack(row) for row in rows]
    width = max(strip.shape[1] for strip in strips)
    return np.vstack([np.pad(strip, ((0, 0), (0, width - strip.shape[1]), (0, 0))) for strip in strips])


def _tile(frame: Frame) -> np.ndarray:
    frame = shrink(frame, TILE_HEIGHT)
    height, width = frame.depth.shape
    scale = min(TILE_HEIGHT / height, SHEET_WIDTH / 2 / width)
    size = (TILE_HEIGHT, max(1, round(width * scale)))
    frame = view(frame, size, (np.array([width, height]) - 1) / 2, scale)
    photo = frame.image.copy()
    photo[depth_edges(frame)] = EDGE_COLOUR
    shown = frame.depth
    if frame.face is not None and frame.depth[frame.face].any():
        photo[frame.face & (cv2.erode(frame.face.view(np.uint8), np.ones((3, 3), np.uint8)) == 0)] = FACE_COLOUR
        shown = frame.depth[frame.face]
    near, far = depth_range(shown)
    caption = np.zeros((CAPTION_HEIGHT, 2 * size[1], 3), np.uint8)
    text = f"{'' if shown is frame.depth else 'face '}{near:.2f}-{far:.2f} m  {frame.name[-48:]}"
    cv2.putText(caption, text, (4, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255), 1, cv2.LINE_AA)
    margin = 0 if shown is frame.depth else far - near
    return np.vstack([caption, np.hstack([photo, colour_depth(frame.depth, (near, far + margin))])])
