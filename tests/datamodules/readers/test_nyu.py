import cv2
import h5py
import numpy as np
import pytest
from scipy.io import savemat

from datamodules.readers.nyu import NyuReader
from datamodules.tree import Tree
from portrait_depth.errors import InputError
from tests.datamodules.readers.layouts import first_frame, records, save, whole


def listed(reader):
    return [(record.subject, record.split) for record in records(reader)]


def test_the_labelled_file_is_transposed_and_its_split_counts_from_one(head, tmp_path):
    with h5py.File(tmp_path / "nyu_depth_v2_labeled.mat", "w") as file:
        file["images"] = np.stack([head.image.T] * 2)
        file["rawDepths"], file["depths"] = np.stack([head.depth.T, head.depth.T * 2]), np.ones((2, 640, 480))
        for room in ("kitchen_0004", "office_0003"):
            file[f"#refs#/{room}"] = np.array([[ord(letter)] for letter in room], np.uint16)
        file.create_dataset("scenes", data=[[room.ref for room in file["#refs#"].values()]], dtype=h5py.ref_dtype)
    reader, tree = NyuReader(tmp_path), Tree()
    frame = reader.read(reader.list_frames(tree)[1])
    assert np.array_equal(frame.depth, head.depth * 2) and np.array_equal(frame.image, head.image)
    assert "not the published one" in tree.notes[0]
    savemat(tmp_path / "splits.mat", {"trainNdxs": [[2]], "testNdxs": [[1]]})
    assert listed(reader) == [("kitchen_0004", "test"), ("office_0003", "train")]


def test_the_bts_layout_and_its_lists(head, tmp_path):
    for folder in (
        "sync/kitchen_0028a",
        "sync/kitchen_0028b",
        "official_splits/test/den",
        "official_splits/train/loft",
    ):
        save(tmp_path / "nyu" / folder / "rgb_00045.jpg", head.image)
        save(tmp_path / "nyu" / folder / "sync_depth_00045.png", whole(head.depth))
    assert listed(NyuReader(tmp_path)) == [("test/den", "test"), ("kitchen_0028", ""), ("kitchen_0028", "")]
    assert np.allclose(first_frame(NyuReader(tmp_path)).depth, head.depth, atol=5.1e-4)
    train = save(tmp_path / "train.txt", "/kitchen_0028b/rgb_00045.jpg /kitchen_0028b/sync_depth_00045.png 518.8579\n")
    assert listed(NyuReader(tmp_path, lists=(("train", train),))) == [("kitchen_0028", "train")]
    train.write_text("/hall/rgb_00001.jpg /hall/sync_depth_00001.png")
    with pytest.raises(InputError, match=r"hall/rgb_00001\.jpg.*is not there"):
        records(NyuReader(tmp_path, lists=(("train", train),)))


def test_the_densedepth_layout_has_two_units(head, tmp_path):
    save(tmp_path / "data/nyu2_train/living_room_0038_out/37.jpg", head.image)
    save(tmp_path / "data/nyu2_train/living_room_0038_out/37.png", np.rint(head.depth * 25.5).astype(np.uint8))
    save(tmp_path / "data/nyu2_test/00000_colors.png", head.image)
    save(tmp_path / "data/nyu2_test/00000_depth.png", whole(head.depth))
    reader = NyuReader(tmp_path)
    assert listed(reader) == [("test", "test"), ("living_room_0038", "train")]
    for record, step in zip(records(reader), (0.001, 10 / 255), strict=True):
        assert np.allclose(reader.read(record).depth, head.depth, atol=step * 0.51)


def test_real_frames_decode_and_are_scored_within_the_eigen_crop(real_data):
    reader = NyuReader(real_data / "nyu")
    assert len(records(reader)) == 3
    frame = first_frame(reader)
    stored = cv2.imread(str(real_data / "nyu/depth/sync_depth_00000.png"), cv2.IMREAD_UNCHANGED)
    assert np.allclose(frame.depth, stored / 1000) and 1 < np.median(frame.depth) < 5
    assert np.count_nonzero(reader.for_scoring(frame).depth) == np.count_nonzero(stored[45:471, 41:601])
