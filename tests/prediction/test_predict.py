import csv
import errno
import json
import signal
import struct
from contextlib import closing

import cv2
import numpy as np
import pytest
import trimesh

from experiments import predict
from experiments.command import launch
from portrait_depth.depth_files import read_depth
from portrait_depth.images import read_image, write_image
from portrait_depth.outputs import ENDINGS
from portrait_depth.video import Movie, Video

EVERYTHING = f"outputs=[{','.join(ENDINGS)}]"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, into `out`, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(source, *arguments):
        launch(predict.main, "predict", None, arguments=[f"input={source}", "output_dir=out", *arguments])
        return capsys.readouterr().out

    return run


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="module")
def small(portrait):
    return cv2.resize(portrait.image, (320, 240), interpolation=cv2.INTER_AREA)


@pytest.fixture
def photo(tmp_path, small):
    def photo(name, image=small):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_image(tmp_path / name, image)
        return name

    return photo


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def record(path):
    return json.loads(path.read_text())


def film(path, frames):
    with closing(Movie(path, 25)) as movie:
        for frame in frames:
            movie.append(frame)
    return path


def test_every_output_holds_the_estimators_depth(run, photo, out, estimator, small):
    printed, expected = run(photo("é (1).v2.png"), "focal_px=400", EVERYTHING), estimator(small, focal_px=400)
    assert f"1 face at {expected.faces[0].distance:.2f} m" in printed and "assumed" not in printed
    assert names(out) == sorted(f"é (1).v2{ending}" for ending in (".json", *ENDINGS.values()))
    file = {kind: out / f"é (1).v2{ending}" for kind, ending in ENDINGS.items()}
    depth = np.load(file["npy"])
    np.testing.assert_allclose(depth, expected.depth, atol=1e-4, strict=True)
    np.testing.assert_allclose(read_depth(file["png"]), np.nan_to_num(depth), atol=5.1e-4)
    np.testing.assert_array_equal(read_depth(file["exr"]), np.nan_to_num(depth))
    np.testing.assert_array_equal(read_image(file["mask"])[..., 0] == 255, expected.face)
    assert np.isin(trimesh.load(file["ply"]).vertices[:, 2], depth).all()
    assert read_image(file["normals"])[expected.face, 2].mean() > 200


def test_an_assumed_focal_length_is_stated(run, photo, out):
    assert "distance rests on an assumed 28 mm lens" in run(photo("a.jpg"))
    assert record(out / "a.json")["distance_rests_on_assumed_focal"] is True


def test_a_photo_of_nobody_says_so_and_leaves_no_older_mesh(run, photo, out, small):
    run(photo("a.png"), "outputs=[glb]")
    assert "no face found" in run(photo("a.png", small * 0), EVERYTHING)
    assert np.isnan(np.load(out / "a.npy")).all() and record(out / "a.json")["faces"] == []
    assert not (out / "a.glb").exists() and (out / "a.view.png").exists()


def test_a_bad_file_is_named_and_the_others_are_done(run, photo, out, tmp_path, capsys):
    for name in ("in/a.jpg", "in/z.JPG", "in/sub/a.jpg"):
        photo(name)
    for name in ("bad.jpg", "bad.mp4", "._a.jpg", "notes.txt"):
        (tmp_path / "in" / name).write_text("no")
    with pytest.raises(SystemExit, match="2 of 5 inputs failed"):
        run("in")
    errors = capsys.readouterr().err
    assert "in/bad.jpg: damaged" in errors and "in/bad.mp4: damaged" in errors
    assert [name for name in names(out) if name.endswith("npy")] == ["a.npy", "sub/a.npy", "z.npy"]


def test_inputs_with_one_stem_keep_their_own_outputs_in_one_run_and_across_runs(run, photo, out, tmp_path):
    for name in ("in/a.jpg", "in/a.png", "in/a.png.webp"):
        photo(name)
    run("in")
    for name in ("one/b.jpg", "two/b.jpg", "one/b.jpg", "two/b.jpg"):
        run(photo(name))
    sources = {path.stem: record(path)["source"].removeprefix(f"{tmp_path}/") for path in out.glob("*.json")}
    in_folder = {name: f"in/{name}" for name in ("a.jpg", "a.png", "a.png.webp")}
    assert sources == {**in_folder, "b": "one/b.jpg", "b-2": "two/b.jpg"}


def test_outputs_beside_the_photos_replace_nothing_and_are_not_read_again(run, photo, out):
    photo("out/a.jpg")
    (out / "a.npy").write_text("the truth")
    for _ in range(2):
        run("out", "outputs=[colour]")
        assert names(out) == ["a-2.colour.png", "a-2.json", "a-2.npy", "a.jpg", "a.npy"]
    assert (out / "a.npy").read_text() == "the truth"


def test_a_manifest_gives_each_row_its_camera(run, photo, out, tmp_path):
    rows = [f"{photo('x/a.png')};400;150;110", f"{photo('y/a.png')};800;;", f"{photo('y/b.png')};;;"]
    (tmp_path / "list.csv").write_text("\r\n".join(["My photos", "Image;fx;cx;cy", *rows]))
    assert "for 1 of them" in run("list.csv")
    first, second, third = (record(out / f"{name}.json") for name in ("x/a", "y/a", "b"))
    assert first["intrinsics"] == {"fx": 400, "fy": 400, "cx": 150, "cy": 110}
    assert (second["focal_source"], third["focal_source"]) == ("manifest", "assumed")
    assert second["faces"][0]["distance"] / first["faces"][0]["distance"] == pytest.approx(2, rel=0.04)


def test_a_relative_model_is_never_written_as_metres(run, photo, out, untrained):
    assert "not metres" in run(photo("a.png"), f"checkpoint={untrained['midas']}", "outputs=[colour]")
    assert names(out) == ["a.colour.png", "a.json", "a.relative.npy"]
    with pytest.raises(SystemExit, match="not metres, so it cannot give ply"):
        run("a.png", f"checkpoint={untrained['midas']}", "outputs=[ply]")


def test_a_full_disk_keeps_the_earlier_outputs(run, photo, out, monkeypatch):
    def full(path, _):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    run(photo("a.png"))
    before = {name: (out / name).read_bytes() for name in names(out)}
    monkeypatch.setattr("portrait_depth.outputs.write_image", full)
    with pytest.raises(SystemExit, match=r"No space left on device: 'out/a\.\*'"):
        run("a.png", "focal_px=900", "outputs=[colour]")
    assert {name: (out / name).read_bytes() for name in names(out)} == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jpg"], "missing.jpg: no such file or folder"),
        (["empty"], "holds no photo or video"),
        (["a.png", "outputs=[obj]"], "unknown output 'obj'; choose from: colour, "),
        (["a.png", "focal_px=-5"], "focal_px must be a positive number"),
        (["a.png", "focal_px=4.2"], "a.png: a focal length of 4.2 cannot be in the pixels"),
        (["a.png", "checkpoint=none.ckpt"], "none.ckpt: no such checkpoint"),
        (["a.png", "device=abacus"], "device 'abacus' cannot be used"),
        (["a.png", "output_dir=a.png"], "exists"),
    ],
)
def test_a_mistake_is_one_line(run, photo, out, tmp_path, arguments, message):
    photo("a.png")
    (tmp_path / "empty").mkdir()
    with pytest.raises(SystemExit, match=message) as stop:
        run(*arguments)
    assert "\n" not in stop.value.code and not out.exists()


def test_a_video_keeps_one_colour_range_as_the_face_recedes(run, out, tmp_path, small):
    zooms = [cv2.getRotationMatrix2D((160, 120), 0, 0.98**frame) for frame in range(12)]
    frames = [cv2.warpAffine(small, zoom, (320, 240)) for zoom in zooms]
    printed = run(film(tmp_path / "clip.mp4", [*frames, small * 0]), "focal_px=400", "outputs=[colour,normals,png]")
    assert "13 frames, 1 with no face" in printed
    depth = np.load(out / "clip.npy")
    assert depth.shape == (13, 240, 320) and np.isnan(depth[12]).all()
    np.testing.assert_allclose(read_depth(out / "clip.frames/000003.depth.png"), np.nan_to_num(depth[3]), atol=5.1e-4)
    rows = list(csv.DictReader((out / "clip.faces.csv").read_text().splitlines()))
    assert float(rows[11]["distance"]) / float(rows[0]["distance"]) == pytest.approx(0.98**-11, rel=0.05)

    colours = Video(out / "clip.colour.mp4")
    assert (colours.fps, colours.length) == (25, 13)
    colours = np.array(list(colours)).astype(int)
    shared = np.nanmedian(depth[6])
    first, second = (np.median(colours[n, :240][np.abs(depth[n] - shared) < 0.003], axis=0) for n in (4, 8))
    assert np.abs(first - second).max() < 25 and np.abs(colours[0, 240:] - colours[11, 240:]).mean() < 3


def test_a_phones_turned_video_is_read_upright(tmp_path, small):
    path = film(tmp_path / "clip.mp4", [np.ascontiguousarray(np.rot90(small))] * 2)
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 2**16, 0, -(2**16), 0)
    path.write_bytes(data)
    assert np.abs(next(iter(Video(path))).astype(int) - small).mean() < 8


def test_a_cut_video_is_named_and_its_frames_are_kept(run, out, tmp_path, small):
    writer = cv2.VideoWriter(path := tmp_path / "cut.avi", cv2.VideoWriter.fourcc(*"MJPG"), 25, (320, 240))
    for _ in range(12):
        writer.write(small)
    writer.release()
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(SystemExit, match=r"cut short after \d of 12 frames; those frames were written"):
        run(path)
    assert 4 <= len(np.load(out / "cut.npy")) == record(out / "cut.json")["frames"]


def test_a_webcam_stops_at_ctrl_c_or_max_frames_and_keeps_every_recording(run, out, small, estimator, monkeypatch):
    class Camera:
        def __init__(self, number):
            self.number, self.count = number, 0

        def isOpened(self):
            return self.number == 1

        def read(self):
            self.count += 1
            if self.count == 6:
                signal.raise_signal(signal.SIGINT)
            return True, small[..., ::-1].copy()

        def get(self, _):
            return -1.0

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    run("webcam:1")
    run("webcam:1", "max_frames=3")
    first, second = np.load(out / "webcam.npy"), np.load(out / "webcam-2.npy")
    assert (len(first), len(second)) == (5, 3)
    np.testing.assert_allclose(first[4], estimator(small).depth, atol=1e-4)
    with pytest.raises(SystemExit, match="webcam 0: not found"):
        run("webcam")
