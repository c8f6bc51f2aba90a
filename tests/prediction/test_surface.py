import cv2
import numpy as np
import pytest
import trimesh

from portrait_depth import surface
from portrait_depth.camera import project
from portrait_depth.colour_scale import ColourScale, _ticks
from portrait_depth.estimate import Estimate
from portrait_depth.outputs import save
from portrait_depth.people import Face
from portrait_depth.pictures import MISSING
from portrait_depth.surface import surface_of, without_rim
from portrait_depth.turned_view import turned_view

CENTRE = np.array([0, 0, 0.6])


def painted(depth, intrinsics):
    """Red is the column and green the row."""
    rows, columns = np.indices(depth.shape, dtype=np.uint8)
    image = np.dstack([columns, rows, np.full_like(rows, 255)])
    return Estimate(image, depth, False, intrinsics, "given", [Face(99.5, 74.5, 0.6, 1)])


def off_the_scene(points):
    return np.minimum(np.abs(np.linalg.norm(points - CENTRE, axis=1) - 0.1), np.abs(points[:, 2] - 1))


@pytest.mark.parametrize(("blur", "most_points"), [(0, 10**6), (1.0, 10**6), (0, 8000)])
def test_nothing_is_left_between_a_ball_and_its_wall(ball, blur, most_points, monkeypatch):
    monkeypatch.setattr(surface, "MOST_POINTS", most_points)
    depth, intrinsics = ball
    mesh = surface_of(cv2.GaussianBlur(depth, (0, 0), blur) if blur else depth, intrinsics)
    assert off_the_scene(mesh.points).max() < (0.004 if blur else 1e-5)
    assert off_the_scene(mesh.points[mesh.triangles].mean(axis=1)).max() < 0.004
    assert 0.85 < len(mesh.points) / min(depth.size, 7500 if most_points == 8000 else np.inf) <= 1
    np.testing.assert_allclose(project(mesh.points, intrinsics), mesh.pixels, atol=1e-3)


def test_the_margin_around_a_face_is_left_out_and_the_neck_is_not(ball):
    depth, intrinsics = ball
    face, neck = depth < 1, np.zeros(depth.shape, bool)
    neck[100:, 80:120] = True
    person = neck | cv2.dilate(face.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))).view(bool)
    depth = np.where(person, np.float32(0.6), np.nan)
    kept = np.isfinite(without_rim(Estimate(None, depth, False, intrinsics, "given", [], person, face)))
    assert np.array_equal(kept[:100], face[:100]) and kept[100:, 85:115].all()


def test_the_point_cloud_is_coloured_and_in_the_cameras_axes(ball, tmp_path):
    save(painted(*ball), "ply", tmp_path / "ball.ply")
    cloud = trimesh.load(tmp_path / "ball.ply")
    assert off_the_scene(cloud.vertices).max() < 1e-5
    np.testing.assert_allclose(project(cloud.vertices, ball[1]), cloud.colors[:, :2], atol=1e-2)


def test_the_mesh_is_upright_textured_and_faces_the_camera(ball, tmp_path):
    save(painted(*ball), "glb", tmp_path / "ball.glb")
    [mesh] = trimesh.load(tmp_path / "ball.glb").geometry.values()
    points = mesh.vertices * (1, -1, -1)
    assert off_the_scene(points).max() < 1e-5 and ((mesh.face_normals * mesh.triangles_center).sum(1) < 0).all()
    colours = trimesh.visual.uv_to_color(mesh.visual.uv, mesh.visual.material.baseColorTexture)
    assert np.abs(project(points, ball[1]) - colours[:, :2]).mean() < 1.5


@pytest.mark.parametrize("degrees", [0, 30, -40])
def test_the_turned_view_shows_the_side_of_the_ball(ball, degrees):
    depth, intrinsics = ball
    view = turned_view(painted(np.where(depth < 1, depth, np.nan), intrinsics), degrees)
    angle = np.radians(degrees)
    facing = CENTRE + 0.1 * np.array([np.sin(angle), 0, -np.cos(angle)])
    assert view.shape == (576, 2 * 768, 3) and (view[0, 0] == MISSING).all()
    np.testing.assert_allclose(view[288, 384, :2], project(facing, intrinsics), atol=1.5)
    assert (view[238:338, 334:434, 2] == 255).all()


def test_the_scale_marks_each_centimetre_with_its_own_colour():
    ramp = np.tile(np.linspace(0.5, 0.6, 640, dtype=np.float32), (10, 1))
    scale = ColourScale(ramp, 640)
    picture, ticks = scale.picture(ramp).astype(int), _ticks(*scale.limits)
    assert [label for _, label in ticks] == ["52", "54", "56", "58"]
    for share, label in ticks:
        in_map, in_bar = picture[0, round((int(label) - 50) * 63.9)], picture[22, round(32 + share * 575)]
        assert np.abs(in_map - in_bar).max() < 12 and (picture[37, round(32 + share * 575)] == 255).all()
