from dataclasses import replace

import numpy as np
import pytest

from datamodules.geometry import shrink, view
from datamodules.transforms import Augmentation, TrainTransform, cut_depth
from portrait_depth.errors import InputError
from portrait_depth.pose import rotation_from_pose
from tests.datamodules.known_scene import BALL, RADIUS, WALL, inner, rays, scene, trace

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

COLOUR = {"brightness": 0.2, "contrast": 0.2, "gamma": 20, "hue": 20, "saturation": 30, "value": 20}
RECIPES = {
    "none": {},
    "flip": {"flip": 1},
    "rotation": {"rotation": 25},
    "crop": {"crop": 0.6},
    "geometry": {"flip": 0.5, "rotation": 10, "crop": 0.8},
    "everything": {"flip": 0.5, "rotation": 10, "crop": 0.8, "channel_swap": 0.5, "cutdepth": 0.5, **COLOUR},
}


def samples(frame, size, recipe, count=8):
    transform = TrainTransform(size, Augmentation.of(recipe))
    return [transform(frame, np.random.default_rng(seed)) for seed in range(count)]


def axes_from_pose(before, after, flipped):
    """How the camera's axes changed, worked out from the two poses alone."""
    mirror = np.diag([-1 if flipped else 1, 1, 1])
    return rotation_from_pose(*after.pose) @ mirror @ rotation_from_pose(*before.pose).T


@pytest.mark.parametrize("size", [(120, 120), (96, 160), (160, 144)])
@pytest.mark.parametrize("name", RECIPES)
def test_image_depth_face_intrinsics_and_pose_agree_after_augmentation(name, size):
    frame = replace(scene(120, 160), stereo_offset=(0.5, 0.0, 0.0))
    frame = replace(frame, views={"stereo": frame.image})
    for sample in samples(frame, size, RECIPES[name]):
        axes = axes_from_pose(frame, sample, flipped=sample.stereo_offset[0] < 0)
        depth, on_ball = trace(sample.intrinsics, *size, axes @ BALL, axes @ WALL)
        valid = sample.depth > 0
        assert sample.image.shape == (*size, 3)
        assert np.allclose(sample.stereo_offset, axes @ frame.stereo_offset)
        for region in (inner(on_ball, 8) & inner(valid, 3), inner(~on_ball & valid, 4)):
            assert np.abs(sample.depth - depth)[region].max() < 2e-4
        assert (sample.face != on_ball)[valid].mean() < 0.015
        if name == "everything":
            continue
        distance = depth * np.linalg.norm(rays(sample.intrinsics, *size), axis=-1)
        smooth = (inner(on_ball, 4) | inner(~on_ball, 4)) & inner(valid)
        assert np.abs(sample.image[..., 1] - distance * 150)[smooth].max() < 1.6
        assert ((sample.image[..., 0] > 127) != sample.face).mean() < 0.005
        assert not sample.image[~valid].any()
        assert np.array_equal(sample.views["stereo"], sample.image)


@pytest.mark.parametrize("size", [(64, 64), (48, 72)])
def test_a_close_up_centres_the_face_at_its_span_and_keeps_geometry(size):
    ball = np.array([0.25, -0.12, 0.7])
    frame = replace(scene(360, 520, 300, ball), stereo_offset=(0.5, 0.0, 0.0))
    for sample in samples(frame, size, {"close_up": 1, "flip": 0.5, "rotation": 10}):
        axes = axes_from_pose(frame, sample, flipped=sample.stereo_offset[0] < 0)
        depth, on_ball = trace(sample.intrinsics, *size, axes @ ball, axes @ WALL)
        assert np.abs(sample.depth - depth)[inner(on_ball, 5) | inner(~on_ball, 3)].max() < 5e-4
        assert (sample.face != on_ball).mean() < 0.03
        assert ((sample.image[..., 0] > 127) != on_ball).mean() < 0.01
        assert np.linalg.norm((axes @ ball)[:2]) < 0.04
        assert on_ball.sum() == pytest.approx(np.pi * (RADIUS / 0.26 * min(size)) ** 2, rel=0.45)
    [unmarked] = samples(replace(frame, face=None), size, {"close_up": 1}, 1)
    assert unmarked.pose == frame.pose


def test_a_flip_negates_yaw_and_roll_and_copies_pixels():
    frame = scene()
    [sample] = samples(frame, (60, 80), {"flip": 1}, 1)
    assert sample.pose == (-20, -10, -5)
    assert np.array_equal(sample.image, frame.image[:, ::-1])
    assert np.array_equal(sample.depth, frame.depth[:, ::-1])
    assert sample.intrinsics[0, 2] == pytest.approx(79 - frame.intrinsics[0, 2])


@pytest.mark.parametrize("size", [(30, 30), (30, 64), (90, 90)])
def test_samples_have_the_scale_at_which_frames_are_scored(size):
    frame = scene(80, 60)
    assert samples(frame, size, {}, 1)[0].intrinsics[0, 0] == pytest.approx(frame.intrinsics[0, 0] * size[0] / 60)


def test_resampling_never_blends_across_holes_or_silhouettes():
    frame = scene(120, 160)
    frame.depth[np.random.default_rng(0).random(frame.depth.shape) < 0.1] = 0
    for result in (shrink(frame, 47), view(frame, (200, 200), np.array([80, 60]), 1.7, roll=13)):
        depth = result.depth[result.depth > 0]
        assert depth.min() > BALL[2] - RADIUS - 1e-4
        assert not ((depth > BALL[2]) & (depth < 1.05)).any()


def test_shrinking_keeps_geometry():
    small = shrink(scene(240, 320), 67)
    depth, on_ball = trace(small.intrinsics, 67, 89)
    assert np.abs(small.depth - depth)[inner(on_ball) | inner(~on_ball)].max() < 1e-4
    assert ((small.image[..., 0] > 127) != on_ball).mean() < 0.002


def test_colour_changes_leave_depth_alone_and_come_at_their_rates():
    frame = scene()
    changed = samples(frame, (60, 80), COLOUR, 200)
    assert all(np.array_equal(sample.depth, frame.depth) for sample in changed)
    assert 12 < sum(np.array_equal(sample.image, frame.image) for sample in changed) < 42
    swapped = samples(frame, (60, 80), {"channel_swap": 1}, 40)
    assert len({sample.image.tobytes() for sample in swapped}) == 6
    assert all(np.array_equal(np.sort(sample.image), np.sort(frame.image)) for sample in swapped)


def test_cutdepth_pastes_one_full_height_strip_of_depth():
    frame, widths = scene(), []
    for seed in range(300):
        image = cut_depth(frame.image, frame.depth, 0.75, np.random.default_rng(seed))
        columns = np.flatnonzero((image != frame.image).any(axis=(0, 2)))
        assert np.array_equal(columns, np.arange(columns[0], columns[-1] + 1))
        assert np.abs(image[:, columns] - (frame.depth / frame.depth.max() * 255)[:, columns, None]).max() < 0.501
        widths.append(len(columns))
    assert np.mean(widths) == pytest.approx(80 * 0.75 / 4, rel=0.12)


@pytest.mark.parametrize(
    ("recipe", "message"), [({"flop": 1}, "flop.*flip"), ({"flip": 2}, "augment.flip"), ({"crop": "a"}, "augment.crop")]
)
def test_bad_recipes_are_named(recipe, message):
    with pytest.raises(InputError, match=message):
        Augmentation.of(recipe)
