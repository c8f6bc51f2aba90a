"""Which frames train, validate and test. Nothing here depends on the training seed."""

import hashlib

import numpy as np

from portrait_depth.errors import InputError

SPLITS = ("train", "val", "test")
HELD_OUT_SHARE = 0.1


def assign_splits(subjects: np.ndarray, stated: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each frame's split, and notes on where subjects could not be kept apart.

    subjects, stated: (N,) strings, empty where not known. Stated splits are kept. Test and validation, where no frame
    is stated to be in them, each take a tenth of the other subjects, or of the stated training subjects.
    """
    names, codes = np.unique(subjects, return_inverse=True)
    splits = stated.astype("U5")
    _spread_over_subjects(names, codes, splits)
    pool = splits == "" if (splits == "").any() else splits == "train"
    splits[splits == ""] = "train"

    # Ordered by hash, so that a new subject moves few others.
    candidates = sorted(
        (code for code in np.unique(codes[pool]) if names[code]),
        key=lambda code: hashlib.sha256(names[code].encode(errors="replace")).digest(),
    )
    subjects_each, frames_each = (max(1, round(count * HELD_OUT_SHARE)) for count in (len(candidates), pool.sum()))
    shared = []
    for split in ("test", "val"):
        if (splits == split).any():
            continue
        if len(candidates) > subjects_each:
            splits[np.isin(codes, candidates[:subjects_each])] = split
            del candidates[:subjects_each]
        elif len(left := np.flatnonzero(pool & (splits == "train"))) > 1:
            # One unbroken run, because neighbouring frames of a video are nearly the same picture.
            splits[left[-min(frames_each, len(left) - 1) :]] = split
            shared.append(split)
    if not shared:
        return splits, []
    cause = "there are too few subjects to keep them apart" if names[-1] else "no subjects are named"
    return splits, [
        f"{cause}, so the last frames in order are held out for {' and '.join(reversed(shared))}. People there may "
        "also be in training, which makes those scores better than they would be on new people."
    ]


def _spread_over_subjects(names: np.ndarray, codes: np.ndarray, splits: np.ndarray) -> None:
    """Gives a subject's stated split to all their frames, in place."""
    members = {split: np.unique(codes[(splits == split) & (names != "")[codes]]) for split in SPLITS}
    for first, second in (("train", "val"), ("train", "test"), ("val", "test")):
        if len(both := np.intersect1d(members[first], members[second])):
            raise InputError(f"subject '{names[both[0]]}' is in both {first} and {second}; give a subject one split")
    for split, found in members.items():
        splits[np.isin(codes, found)] = split


def spread(indices: np.ndarray, limit: int | None) -> np.ndarray:
    """At most `limit` of them, evenly spaced."""
    if limit is None or len(indices) <= limit:
        return indices
    return indices[np.linspace(0, len(indices) - 1, limit).round().astype(int)]
