import json
from dataclasses import replace

import numpy as np
import pytest

from datamodules.summary import EDGE_COLOUR, depth_edges
from experiments import inspect
from experiments.settings import compose
from portrait_depth.depth_files import read_depth, write_depth
from portrait_depth.images import read_image
from tests.datamodules.known_scene import inner, people, scene, write_pairs


def test_counts_ranges_holes_and_a_sheet(tmp_path, capsys):
    root = write_pairs(tmp_path / "data", people(4, 3))
    for path in root.glob("depth/*/*.png"):
        write_depth(path, read_depth(path) * (np.arange(40) >= 4))
    inspect.main(
        compose("inspect", ["data=folder", f"data.root={root}", "data.max_frames=2", f"output_dir={tmp_path}"])
    )
    splits = json.loads((tmp_path / "folder.json").read_text())["splits"]
    counts = {split: (facts["frames"], facts["subjects"], facts["frames_read"]) for split, facts in splits.items()}
    assert counts == {"train": (6, 2, 2), "val": (3, 1, 2), "test": (3, 1, 2)}
    assert splits["train"]["holes"] == pytest.approx(0.1)
    assert splits["train"]["nearest_m"] == pytest.approx(0.52, abs=0.015)
    assert splits["train"]["farthest_m"] == pytest.approx(scene(30, 40).depth[:, 4:].max(), abs=0.001)
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("person2 (3)", "10.0%", "state no focal length"))
    assert (read_image(tmp_path / "folder.png") == EDGE_COLOUR).all(axis=2).sum() > 6 * 300


def test_edges_lie_on_the_outline_and_move_with_a_misalignment():
    frame = scene(120, 160)
    outline = frame.face & ~inner(frame.face, 1)
    assert np.array_equal(depth_edges(frame), outline)
    shifted = depth_edges(replace(frame, depth=np.roll(frame.depth, 5, axis=1)))
    assert (shifted & outline).sum() < 0.25 * outline.sum()
