"""The search and the stitching, with a stand-in network that reads perfect maps from a colour-coded picture."""

import cv2
import numpy as np
import pytest

from portrait_depth.camera import pinhole, pixel_rays
from portrait_depth.close_view import CloseView
from portrait_depth.people import estimate_people
from portrait_depth.portrait_maps import PortraitMaps

RADIUS = 0.08
INTRINSICS = pinhole(420, 420, 319.5, 239.5)


def balls(*centres):
    """White balls on black, and their depth."""
    rays, depth = pixel_rays(INTRINSICS, 480, 640).astype(float), np.full((480, 640), np.nan)
    for centre in np.array(centres):
        square, along = (rays**2).sum(-1), rays @ centre
        gap = along**2 - square * (centre @ centre - RADIUS**2)
        depth = np.where(gap > 0, (along - np.sqrt(gap.clip(0))) / square, depth)
    return np.dstack([np.isfinite(depth) * np.uint8(255)] * 3), depth


def ball_network(image):
    """Takes each white blob for a ball seen from afar along the view's axis."""
    white = image[0, 0]
    y, x = np.indices(white.shape, dtype=np.float32)
    cells = white[::8, ::8].shape
    relief, centre, log_scale = np.zeros_like(white), np.full(cells, -9, np.float32), np.zeros(cells, np.float32)
    count, _, stats, middles = cv2.connectedComponentsWithStats((white > 0.5).view(np.uint8))
    nearest = np.full(white.shape, np.inf)
    for (middle_x, middle_y), area in zip(middles[1:count], stats[1:count, cv2.CC_STAT_AREA], strict=True):
        scale = RADIUS / np.sqrt(area / np.pi)
        away = np.hypot(x - middle_x, y - middle_y) * scale
        own, nearest = away < nearest, np.minimum(nearest, away)
        relief[own] = (2 / 3 * RADIUS - np.sqrt((RADIUS**2 - away**2).clip(0)))[own]
        log_scale[own[4::8, 4::8]] = np.log(scale)
        centre[int(middle_y // 8), int(middle_x // 8)] = 9
    mask = (white - 0.5) * 20
    return PortraitMaps(*(values[None] for values in (relief, mask, mask, centre, log_scale)))


def test_a_close_view_looks_straight_at_its_point():
    point = np.array([0.3, -0.2, 0.6])
    view = CloseView.of(point, 65)
    np.testing.assert_allclose(view.to_rays @ (32, 32, 1), point / 0.7, atol=1e-12)
    assert view.depth_ratio()[32, 32] == pytest.approx(0.6 / 0.7)
    assert 65 * 0.7 / view.intrinsics[0, 0] == pytest.approx(0.26)


def test_faces_off_the_axis_keep_their_shape_and_each_its_own_distance():
    centres = [(-0.55, 0.25, 1.1), (0.8, -0.4, 1.8)]
    image, truth = balls(*centres)
    people = estimate_people(ball_network, image, INTRINSICS, 160)
    assert len(people.faces) == 2
    for face, centre, half in zip(people.faces, centres, (np.s_[:, :320], np.s_[:, 320:]), strict=True):
        assert (face.x, face.y) == pytest.approx((INTRINSICS @ centre / centre[2])[:2], abs=2.5)
        inside = cv2.erode(np.isfinite(truth[half]).view(np.uint8), np.ones((7, 7))) > 0
        found, expected = people.depth[half][inside], truth[half][inside]
        # The stand-in measures a ball at its outline, two thirds of a radius behind its mean depth.
        ratio = np.median(found / expected)
        assert ratio == pytest.approx(1 + 2 / 3 * RADIUS / np.linalg.norm(centre), abs=0.02)
        # A rectangle cut from the photo would be tilted by 28 degrees, and off by 14 mm.
        assert np.abs(found / ratio - expected).mean() < 0.003
        assert people.face[half][inside].all()
    assert np.array_equal(np.isfinite(people.depth), people.person)
    # Depth covers the whole outline, and goes no more than its margin beyond it.
    assert people.person[np.isfinite(truth)].all()
    assert not people.person[cv2.dilate(np.isfinite(truth).view(np.uint8), np.ones((11, 11))) == 0].any()


def test_a_photo_of_nobody_has_no_depth():
    people = estimate_people(ball_network, np.zeros((480, 640, 3), np.uint8), INTRINSICS, 160)
    assert people.faces == [] and np.isnan(people.depth).all() and not people.person.any()
