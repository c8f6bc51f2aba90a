import numpy as np

from datamodules.readers.synthhuman import SynthHumanReader
from tests.datamodules.readers.layouts import assert_same_surface, face_points, first_frame, records, save, table


def test_a_head_comes_back_in_metres_and_bodies_are_left_out(head, tmp_path):
    for number in ("0098039", "0098040"):
        folder = tmp_path / "SynthHuman_0019"
        save(folder / f"rgb_{number}.png", head.image)
        save(folder / f"alpha_{number}.png", np.where(head.depth > 0, 250, 20).astype(np.uint8))
        save(folder / f"depth_{number}.exr", np.where(head.depth > 0, head.depth * 100, 65504))
        save(folder / f"cam_{number}.txt", table(head.intrinsics))
    frame = first_frame(SynthHumanReader(tmp_path))
    assert np.allclose(frame.depth, head.depth, atol=1e-6)
    assert_same_surface(frame, face_points(head), 0.01)
    assert len(records(SynthHumanReader(tmp_path))) == 1
    everything = SynthHumanReader(tmp_path, "all")
    assert everything.read(records(everything)[1]).face is None
