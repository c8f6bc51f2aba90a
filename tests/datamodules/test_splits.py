import numpy as np
import pytest

from datamodules.splits import assign_splits
from portrait_depth.errors import InputError


def split(subjects, stated=None):
    splits, notes = assign_splits(np.array(subjects), np.array(stated or [""] * len(subjects)))
    return splits.tolist(), notes


@pytest.mark.parametrize(("count", "held_out"), [(3, 1), (9, 1), (100, 10)])
def test_no_subject_is_in_two_splits_whatever_the_order_of_the_rows(count, held_out):
    subjects = [f"p{index % count}" for index in range(3 * count)]
    splits, notes = split(subjects)
    assert len(set(zip(subjects, splits, strict=True))) == count
    assert splits.count("val") == splits.count("test") == 3 * held_out
    assert split(subjects[::-1])[0] == splits[::-1]
    assert not notes


@pytest.mark.parametrize(("subject", "cause"), [("", "no subjects are named"), ("me", "too few subjects")])
def test_without_subjects_to_keep_apart_the_last_frames_are_held_out_and_the_user_is_told(subject, cause):
    splits, [note] = split([subject] * 20)
    assert splits == ["train"] * 16 + ["val"] * 2 + ["test"] * 2
    assert cause in note and "val and test" in note


def test_of_two_subjects_one_is_kept_for_the_test():
    splits, [note] = split(["a"] * 10 + ["b"] * 10)
    assert sorted([splits[:10], splits[10:]]) == [["test"] * 10, ["train"] * 8 + ["val"] * 2]
    assert "for val." in note


def test_stated_splits_are_kept_and_cover_their_subject():
    splits, _ = split(["a", "a", "b", "c", "d"], ["test", "", "train", "train", "train"])
    assert splits[:2] == ["test", "test"]
    assert sorted(splits[2:]) == ["train", "train", "val"]


def test_a_stated_split_that_shares_a_subject_is_refused():
    with pytest.raises(InputError, match="'a' is in both train and test"):
        split(["a", "a", "b"], ["train", "test", "val"])
