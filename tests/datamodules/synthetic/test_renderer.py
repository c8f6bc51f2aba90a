from dataclasses import replace

import numpy as np
import pytest

from datamodules.synthetic.lighting import LIGHTS, sample_lighting
from datamodules.synthetic.mesh import Surface, sheets, unit_sphere
from datamodules.synthetic.renderer import render
from portrait_depth.camera import pinhole

SIZE = (90, 120)
INTRINSICS = pinhole(150, 140, 55.0, 47.5)
CENTRE, RADIUS = np.array([0.04, -0.02, 0.6]), 0.1
UP = np.array([0, -1.0, 0])


def matt(points):
    return Surface(np.full((3, 1), 0.5, np.float32), 0.5, gloss=0.0)


def rays():
    column, row = np.meshgrid(np.arange(SIZE[1]), np.arange(SIZE[0]))
    return np.dstack([(column - 55.0) / 150, (row - 47.5) / 140, np.ones(SIZE)])


def wall(depth, slope_x=0.0, slope_y=0.0):
    x, y = np.meshgrid([-3.0, 3], [-3.0, 3])
    return sheets(np.dstack([x, y, depth + slope_x * x + slope_y * y])[None], matt)


@pytest.fixture(scope="module")
def ball():
    directions = unit_sphere(150, 300)[None]
    return sheets(CENTRE + RADIUS * directions, matt, normals=directions)


def sun(direction):
    lighting = sample_lighting("sun", CENTRE, UP, np.random.default_rng(0))
    dark, white = np.zeros_like(lighting.sky_colours), np.ones((3, 1), np.float32)
    return replace(lighting, position=CENTRE + 1000 * direction, colour=white, radius=0.0, sky_colours=dark)


def test_depth_is_that_of_an_analytic_sphere_and_plane_to_a_tenth_of_a_millimetre(ball):
    rendering = render([ball], [wall(2.0, 0.3, -0.2)], sun(UP), INTRINSICS, SIZE)
    ray = rays()
    square, along = (ray**2).sum(-1), ray @ CENTRE
    gap = along**2 - square * (CENTRE @ CENTRE - RADIUS**2)
    inside, outside = gap > 0.03 * RADIUS**2, gap < 0
    assert inside.sum() > 1500 and outside.sum() > 8000
    sphere = (along - np.sqrt(gap.clip(0))) / square
    plane = 2.0 / (1 - 0.3 * ray[..., 0] + 0.2 * ray[..., 1])
    assert np.abs(rendering.depth - sphere)[inside].max() < 1e-4
    assert np.abs(rendering.depth - plane)[outside].max() < 1e-4
    assert (rendering.mesh[inside] == 0).all() and (rendering.mesh[outside] == -1).all()


def test_a_matt_surface_follows_lamberts_law_and_the_shadow_falls_where_geometry_puts_it(ball):
    to_sun = np.array([-0.8, 0, -0.6])
    rendering = render([ball], [wall(0.8)], sun(to_sun), INTRINSICS, SIZE)
    points, green = rays() * rendering.depth[..., None], rendering.radiance[..., 1]
    facing = (points - CENTRE) @ to_sun / RADIUS
    lit = (rendering.mesh == 0) & (facing > 0.6)
    assert np.median(np.abs(green - 0.5 * facing)[lit]) < 0.002

    off_axis = np.linalg.norm(np.cross(points - CENTRE, to_sun), axis=-1)
    on_wall = (rendering.mesh < 0) & (points[..., 0] > 0.21)
    shadow, open_wall = on_wall & (off_axis < RADIUS - 0.02), on_wall & (off_axis > RADIUS + 0.02)
    assert shadow.sum() > 200 and open_wall.sum() > 200
    assert green[shadow].max() < 0.002
    np.testing.assert_allclose(green[open_wall], 0.5 * 0.6, atol=0.005)


@pytest.mark.parametrize("kind", LIGHTS)
def test_every_kind_of_light_reaches_its_target(ball, kind):
    lighting = sample_lighting(kind, CENTRE, UP, np.random.default_rng(1))
    rendering = render([ball], [wall(2.0)], lighting, INTRINSICS, SIZE)
    assert np.isfinite(rendering.radiance).all()
    assert rendering.radiance[rendering.mesh == 0].mean() > 0.05
