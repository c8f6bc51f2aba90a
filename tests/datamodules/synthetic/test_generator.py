import numpy as np
import pytest

from datamodules.synthetic import figure
from datamodules.synthetic.expression import EXPRESSIONS, express
from datamodules.synthetic.generator import GeneratorSettings, identity_of, render_frame, subject_name
from datamodules.synthetic.identity import sample_identity
from datamodules.synthetic.regions import regions
from datamodules.synthetic.scene import sample_pose
from datamodules.synthetic.template import joint, load_template
from portrait_depth.errors import InputError
from portrait_depth.pose import rotation_from_pose

SETTINGS = GeneratorSettings(height=96, width=128, subjects=5)


@pytest.fixture(scope="module")
def frames():
    return [render_frame(SETTINGS, index) for index in range(24)]


def test_a_frame_depends_only_on_its_seed_and_index(frames):
    again, other = render_frame(SETTINGS, 7), render_frame(GeneratorSettings(1, 96, 128, subjects=5), 7)
    for name in ("image", "depth", "face", "intrinsics"):
        np.testing.assert_array_equal(getattr(again, name), getattr(frames[7], name))
    assert other.subject != again.subject and not np.array_equal(other.depth, again.depth)


def test_a_subject_keeps_their_shape_and_no_other_has_it():
    assert subject_name(SETTINGS, 2) == subject_name(SETTINGS, 7) != subject_name(SETTINGS, 3)
    np.testing.assert_array_equal(identity_of(SETTINGS, 2).vertices, identity_of(SETTINGS, 7).vertices)
    assert np.abs(identity_of(SETTINGS, 2).vertices - identity_of(SETTINGS, 3).vertices).mean() > 0.001


def test_faces_have_a_human_size_at_the_thesiss_distances(frames):
    areas = []
    for frame in frames:
        assert frame.image.shape == (96, 128, 3) and frame.image.dtype == np.uint8 and frame.depth.dtype == np.float32
        assert frame.depth.min() > 0.1 and frame.depth.max() < 10
        assert 0.25 < np.median(frame.depth[frame.face]) < 1.05
        areas.append(((frame.depth[frame.face] / frame.intrinsics[0, 0]) ** 2).sum())
    # An ellipse of 14 by 18 cm has 0.020 square metres; turned or partly hidden faces show less.
    assert 0.012 < np.median(areas) < 0.022
    focals = [frame.intrinsics[0, 0] for frame in frames]
    assert max(focals) > 1.8 * min(focals)


def test_adults_have_the_surveyed_distance_between_their_pupils():
    people = [sample_identity(np.random.default_rng(seed)) for seed in range(200)]
    apart = [(joint(p.vertices, "l-eye") - joint(p.vertices, "r-eye"))[0] * 1000 for p in people if p.age > 18]
    assert np.mean(apart) == pytest.approx(63, abs=1) and 2.5 < np.std(apart) < 4.5
    assert min(p.age for p in people) < 16 and max(p.age for p in people) > 75
    assert min(p.tone for p in people) < 0.1 and max(p.tone for p in people) > 0.9


def test_poses_fill_the_thesiss_ranges():
    rng = np.random.default_rng(0)
    poses = np.array([sample_pose(rng) for _ in range(3000)])
    np.testing.assert_allclose(poses.max(0), (80, 70, 55), atol=2)
    np.testing.assert_allclose(poses.min(0), (-80, -70, -55), atol=2)


@pytest.mark.parametrize(
    ("pose", "nose"), [((0, 0, 0), (0, 0, -1)), ((60, 0, 0), (-0.87, 0, -0.5)), ((0, 30, 0), (0, -0.5, -0.87))]
)
def test_the_nose_points_where_the_pose_says(pose, nose):
    head, centre = rotation_from_pose(*pose), np.array([0, 0, 0.6])
    body = figure.build_figure(identity_of(SETTINGS, 0), head, head, centre, np.random.default_rng(0)).meshes[0]
    areas = regions()
    level = (np.abs(areas.y + 35) < 8) & (np.abs(areas.x) < 1) & (load_template().masks["mouth"] == 0)
    tip, nape = (body.vertices[np.where(level, sign * areas.z, -np.inf).argmax()] for sign in (1, -1))
    assert (tip - nape) @ nose / np.linalg.norm(tip - nape) > 0.98


def test_a_smile_lifts_the_mouths_corners_and_sadness_lowers_them():
    rest, areas = load_template().rest, regions()
    corners = (load_template().masks["lips"] > 0.5) & (np.abs(areas.x) > 21)
    lift = {
        name: (express(rest, weights, np.random.default_rng(0)) - rest)[corners, 1].mean()
        for name, weights in EXPRESSIONS.items()
    }
    assert set(lift) == {"neutral", "happy", "sad", "angry", "scared"}
    assert lift["neutral"] == 0 and lift["happy"] > 0.002 and lift["sad"] < -0.001


@pytest.mark.parametrize(
    ("setting", "message"), [({"framing": "wide"}, "head, scene"), ({"height": 9000}, "height"), ({"seed": -1}, "seed")]
)
def test_a_wrong_setting_is_named(setting, message):
    with pytest.raises(InputError, match=message):
        GeneratorSettings(**setting)
