import struct
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from datamodules.readers.biwi import BiwiReader, read_run_lengths
from datamodules.splits import assign_splits
from portrait_depth.errors import InputError
from portrait_depth.pose import rotation_from_pose
from tests.datamodules.readers.layouts import (
    SHIFT,
    TURN,
    assert_same_surface,
    face_middle,
    face_points,
    first_frame,
    records,
    save,
    table,
    whole,
)


def run_lengths(depth):
    flat, parts, start = depth.ravel(), [struct.pack("<ii", *depth.shape[::-1])], 0
    for end in [*(np.flatnonzero((flat[:-1] > 0) & (flat[1:] == 0)) + 1), flat.size]:
        stored = flat[start:end][flat[start:end] > 0]
        parts += [struct.pack("<ii", end - start - len(stored), len(stored)), stored.astype("<i2").tobytes()]
        start = end
    return b"".join(parts)


def write_sequence(folder, head):
    colour, rotation = head.intrinsics * [[0.9], [0.9], [1]], rotation_from_pose(*head.pose)
    for name, (matrix, turn, shift) in {
        "rgb": (colour, TURN, SHIFT),
        "depth": (head.intrinsics, np.eye(3), np.zeros(3)),
    }.items():
        save(folder / f"{name}.cal", "\n".join(map(table, (matrix, [0] * 4, turn, shift * 1000, [640, 480]))))
    save(folder / "frame_00003_rgb.png", head.image)
    save(folder / "frame_00003_depth.bin", run_lengths(whole(head.depth)))
    centre = face_middle(head) + rotation @ (0, 0, 0.04)
    save(folder / "frame_00003_pose.txt", table(rotation) + "\n" + table(centre * 1000))


def test_a_head_comes_back_in_the_colour_camera(head, tmp_path):
    write_sequence(tmp_path / "hpdb/hpdb/01", head)
    frame = first_frame(BiwiReader(tmp_path))
    assert_same_surface(frame, face_points(head) @ TURN.T + SHIFT, 0.3)
    assert np.allclose(rotation_from_pose(*frame.pose), TURN @ rotation_from_pose(*head.pose))
    assert np.array_equal(frame.image, head.image)


def test_the_datasets_own_mask_is_used_where_there_is_one(head, tmp_path):
    write_sequence(tmp_path / "hpdb/01", head)
    mask = np.zeros((480, 640), np.uint8)
    x, y, _ = np.rint(head.intrinsics @ face_middle(head) / face_middle(head)[2]).astype(int)
    mask[y - 20 : y + 20, x - 20 : x + 20] = 1
    save(tmp_path / "head_pose_masks/01/frame_00003_depth_mask.png", mask)
    assert first_frame(BiwiReader(tmp_path / "hpdb")).face.sum() == pytest.approx(1600 * 0.9**2, rel=0.15)


def test_people_recorded_twice_stay_in_one_split(tmp_path):
    for sequence in range(1, 25):
        save(tmp_path / f"faces_0/{sequence:02d}/frame_00003_rgb.png", "")
    found = records(BiwiReader(tmp_path))
    splits, _ = assign_splits(np.array([r.subject for r in found]), np.array([r.split for r in found]))
    assert len({record.subject for record in found}) == 20
    assert all(found[a - 1].subject == found[b - 1].subject for a, b in ((3, 15), (5, 18), (2, 21), (7, 22)))
    assert (np.flatnonzero(splits == "test") + 1).tolist() == [11, 12]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(arrays(np.int16, array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([0, 1, 900, 32767])), st.data())
def test_run_lengths_round_trip_and_damage_is_an_input_error(tmp_path_factory, depth, data):
    path, content = tmp_path_factory.getbasetemp() / "frame.bin", run_lengths(depth)
    path.write_bytes(content)
    assert np.array_equal(np.rint(read_run_lengths(path) * 1000), depth)
    place = data.draw(st.integers(0, len(content) - 1))
    path.write_bytes(content[:place])
    with pytest.raises(InputError):
        read_run_lengths(path)
    path.write_bytes(content[:place] + data.draw(st.binary(min_size=1, max_size=1)) + content[place + 1 :])
    with suppress(InputError):
        assert read_run_lengths(path).min() >= 0


@pytest.mark.parametrize(("numbers", "message"), [((10**5, 10**5), "over the limit"), ((4, 4, 0, 0), "does not fit")])
def test_a_huge_or_endless_file_is_refused(tmp_path, numbers, message):
    with pytest.raises(InputError, match=message):
        read_run_lengths(save(tmp_path / "frame.bin", np.array(numbers, "<i4").tobytes()))


def test_real_frame_4_agrees_with_an_independent_registration(real_data):
    frame = first_frame(BiwiReader(real_data / "biwi"))
    truth, face = (
        cv2.imread(str(real_data / f"faces/{kind}/biwi.png"), cv2.IMREAD_UNCHANGED) for kind in ("depth", "face")
    )
    face = face > 0
    assert frame.depth[face].all()
    assert np.median(np.abs(frame.depth - truth / 10_000)[face]) < 0.002
    assert (frame.face & face).sum() / (frame.face | face).sum() > 0.75
    # The published angles are in the depth camera, which is turned by a degree.
    assert frame.pose == pytest.approx((3.8894, 7.6509, -1.9301), abs=1)
