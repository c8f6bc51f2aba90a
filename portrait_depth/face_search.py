"""Finds the faces in a photo with the portrait network, and measures each in a close view."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from portrait_depth.camera import mean_focal, resize_matrix
from portrait_depth.close_view import CLOSE_SPAN, CloseView
from portrait_depth.portrait_maps import COARSE_STRIDE, INPUT_STRIDE, PortraitMaps

#: From (1, 3, H, W) float32 RGB in [0, 1] to maps with a leading axis of 1.
Network = Callable[[np.ndarray], PortraitMaps[np.ndarray]]

#: The longer sides at which a photo is searched, in close views' sides. Each finds faces down to 1/20 of that side.
SEARCH_SIDES = (1.0, 3.2, 8.0)
#: Tried last where those find nobody: a turned or half-hidden face can slip between them.
RETRY_SIDES = (1.25, 2.0)
#: A finer search runs where the photo has this many times its pixels a side, or where no face has been found yet.
FINER_SEARCH_MARGIN = 1.5
CANDIDATE_CONFIDENCE, FACE_CONFIDENCE = 0.2, 0.6
MOST_CANDIDATES = 100
#: Added to the logit: the network is less sure of real hair and clothes than of generated ones.
PERSON_BIAS = 1.0
#: Two sightings nearer than this across the line of sight, in metres, are one face.
SAME_FACE = 0.07
#: A close view is aimed again if the face is this far from its middle (metres) or from its distance (share).
AIM_TOLERANCE, DISTANCE_TOLERANCE = 0.025, 0.13
MOST_AIMS = 3
#: No part of a face is farther than this from its middle, in metres.
FACE_REACH = 0.125


@dataclass(frozen=True)
class Overview:
    """The network's maps of the whole photo, shrunk to `size` (height, width) and seen through `intrinsics`."""

    maps: PortraitMaps[np.ndarray]
    intrinsics: np.ndarray
    size: tuple[int, int]


@dataclass(frozen=True)
class Sighting:
    """point: (3,) middle of the face in the photo's camera frame. distance: its mean z in `view`."""

    point: np.ndarray
    confidence: float
    view: CloseView
    maps: PortraitMaps[np.ndarray]
    distance: float


class FaceSearch:
    """image: (H, W, 3) uint8 RGB. side: of the close views that the network was trained on."""

    def __init__(self, network: Network, image: np.ndarray, intrinsics: np.ndarray, side: int) -> None:
        self._network, self._intrinsics, self._side = network, intrinsics, side
        self._size = image.shape[0], image.shape[1]
        self._halvings = [image]

    def run(self) -> tuple[list[Sighting], Overview]:
        """The faces, nearest first, and the overview in which the first of them were found."""
        sightings: list[Sighting] = []
        longer = max(self._size)
        for level, multiple in enumerate(SEARCH_SIDES + RETRY_SIDES):
            side = multiple * self._side
            if sightings and multiple in RETRY_SIDES:
                break
            if level and side * (FINER_SEARCH_MARGIN if sightings else 0.6) > longer:
                continue
            searched = self._overview(side / longer)
            if not sightings:
                overview = searched
            for candidate in _candidates(searched):
                if _is_new(candidate, sightings):
                    sighting = self._measure(candidate)
                    if sighting and _is_new(sighting.point, sightings):
                        sightings.append(sighting)
        return sorted(sightings, key=lambda sighting: sighting.point[2]), overview

    def _overview(self, scale: float) -> Overview:
        height, width = size = (max(round(self._size[0] * scale), 1), max(round(self._size[1] * scale), 1))
        shrunk = cv2.resize(self._halved(1 / scale), (width, height), interpolation=cv2.INTER_LINEAR)
        padded = cv2.copyMakeBorder(shrunk, 0, -height % INPUT_STRIDE, 0, -width % INPUT_STRIDE, cv2.BORDER_CONSTANT)
        return Overview(self._look(padded), resize_matrix(self._size, size) @ self._intrinsics, size)

    def _measure(self, point: np.ndarray) -> Sighting | None:
        for _ in range(MOST_AIMS):
            view = CloseView.of(point, self._side)
            sighting = _read(view, self._look(self._picture(view, point)))
            if sighting is None:
                return None
            aimed, point = point, sighting.point
            if _apart(point, aimed) < AIM_TOLERANCE and abs(math.log(point[2] / aimed[2])) < DISTANCE_TOLERANCE:
                break
        return sighting if sighting and sighting.confidence >= FACE_CONFIDENCE else None

    def _picture(self, view: CloseView, point: np.ndarray) -> np.ndarray:
        source = self._halved(self._intrinsics[0, 0] / point[2] * CLOSE_SPAN / self._side)
        to_source = resize_matrix(self._size, source.shape[:2]) @ self._intrinsics @ view.to_rays
        return cv2.warpPerspective(source, to_source, (view.side,) * 2, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    def _halved(self, reduction: float) -> np.ndarray:
        """The photo, halved until bilinear sampling can do the rest of `reduction` without aliasing."""
        count = max(math.floor(math.log2(reduction) + 0.2), 0)
        while len(self._halvings) <= count:
            last = self._halvings[-1]
            half = (max(last.shape[1] // 2, 1), max(last.shape[0] // 2, 1))
            self._halvings.append(cv2.resize(last, half, interpolation=cv2.INTER_LINEAR))
        return self._halvings[count]

    def _look(self, picture: np.ndarray) -> PortraitMaps[np.ndarray]:
        image = np.array([cv2.split(picture)]) * np.float32(1 / 255)
        maps = PortraitMaps(*(values[0] for values in self._network(image)))
        return maps._replace(person=maps.person + PERSON_BIAS)


def _candidates(overview: Overview) -> list[np.ndarray]:
    """The middle of each likely face, in the photo's camera frame, likeliest first."""
    heat = _probability(overview.maps.centre)
    rows, columns = np.nonzero((heat > CANDIDATE_CONFIDENCE) & (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8))))
    order = np.argsort(-heat[rows, columns])[:MOST_CANDIDATES]
    to_rays, padded = np.linalg.inv(overview.intrinsics), cv2.copyMakeBorder(heat, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    points = []
    for row, column in zip(rows[order], columns[order], strict=True):
        near = padded[row : row + 3, column : column + 3]
        cell = np.array([column + near.sum(0) @ (-1, 0, 1) / near.sum(), row + near.sum(1) @ (-1, 0, 1) / near.sum()])
        distance = mean_focal(overview.intrinsics) * math.exp(overview.maps.log_scale[row, column])
        points.append(to_rays @ (*((cell + 0.5) * COARSE_STRIDE - 0.5), 1) * distance)
    return points


def _read(view: CloseView, maps: PortraitMaps[np.ndarray]) -> Sighting | None:
    """The face nearest to the view's middle; a neighbour's may show at its edge."""
    cells = maps.centre.shape[0]
    pixel = (np.arange(cells) + 0.5) * COARSE_STRIDE - 0.5
    metres = (pixel - view.intrinsics[0, 2]) * CLOSE_SPAN / view.side
    heat = _probability(maps.centre)
    row, column = np.unravel_index((heat * np.exp(-(metres**2 + metres[:, None] ** 2) / 0.1**2)).argmax(), heat.shape)
    own = np.hypot(metres - metres[column], metres[:, None] - metres[row]) < FACE_REACH
    weight = cv2.resize((maps.face > 0).astype(np.float32), (cells, cells), interpolation=cv2.INTER_AREA) * own
    total = weight.sum()
    if total < 1 or heat[row, column] < CANDIDATE_CONFIDENCE:
        return None
    distance = view.intrinsics[0, 0] * math.exp((weight * maps.log_scale).sum() / total)
    point = view.to_rays @ (weight.sum(0) @ pixel / total, weight.sum(1) @ pixel / total, 1) * distance
    confidence = float((heat * own).max())
    return Sighting(point, confidence, view, maps, distance) if point[2] > 0 else None


def _is_new(point: np.ndarray, sightings: list[Sighting]) -> bool:
    return all(_apart(point, sighting.point) > SAME_FACE for sighting in sightings)


def _apart(point: np.ndarray, known: np.ndarray) -> float:
    """Metres from `known` to the line of sight through `point`."""
    return math.sqrt(max(known @ known - (known @ point) ** 2 / (point @ point), 0))


def _probability(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
