"""The estimator's time beside LedDepth's and MediaPipe's, and the predict command's time and memory.

python -m benchmarks.prediction [--mediapipe PYTHON]    prints the speed tables of docs/prediction.md
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
import torch

from datamodules.synthetic.generator import GeneratorSettings, render_frame
from portrait_depth import DepthEstimator
from portrait_depth.images import write_image
from portrait_depth.networks import build_network
from portrait_depth.overlap import usable_cores
from portrait_depth.video import Movie

SIZE = (480, 640)
PHOTOS, ROUNDS = 20, 9
COUNTS = (100, 1000)
# A child of this process would inherit its peak memory, so a small one stands between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def milliseconds(contenders: dict[str, Sequence[Callable[[], Any]]]) -> dict[str, float]:
    """For each, the mean over its calls of each call's median, so that a photo that needs a second look counts in full.

    They take turns, as a machine's speed drifts.
    """
    seconds = {name: np.empty((ROUNDS, len(calls))) for name, calls in contenders.items()}
    for turn, (name, calls) in itertools.product(range(ROUNDS), contenders.items()):
        # The last one's threads spin for a moment.
        time.sleep(0.2)
        calls[-1]()
        for number, call in enumerate(calls):
            start = time.perf_counter()
            call()
            seconds[name][turn, number] = time.perf_counter() - start
    return {name: 1000 * float(np.median(values, axis=0).mean()) for name, values in seconds.items()}


def leddepth_pass() -> Callable[[], Any]:
    """In the published layer order, and with a fixed size, which suits ONNX Runtime best."""
    network, image = build_network("leddepth", {"reordered": False}, pretrained=False), torch.rand(1, 3, *SIZE)
    program = torch.onnx.export(network.eval(), (image,), verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString(), options)
    return partial(session.run, None, {"image": image.numpy()})


def face_mesh_ms(python: str, photos: list[np.ndarray], folder: Path) -> float:
    np.save(folder / "photos.npy", photos)
    command = [python, Path(__file__).with_name("face_mesh.py"), folder / "photos.npy"]
    return float(subprocess.run(command, check=True, capture_output=True).stdout)


def predict(source: Path) -> tuple[float, float]:
    """Seconds and peak MB of the command, from a cold start."""
    with tempfile.TemporaryDirectory(dir=source.parent) as output:
        command = [sys.executable, "-m", "experiments.predict", f"input={source}", f"output_dir={output}"]
        printed = subprocess.run([sys.executable, "-c", MEASURE, *command], check=True, capture_output=True).stdout
    seconds, megabytes = map(float, printed.split())
    return seconds, megabytes


def write_folder(path: Path, photos: list[np.ndarray], count: int) -> Path:
    path.mkdir()
    for number, photo in zip(range(count), itertools.cycle(photos)):
        write_image(path / f"{number}.jpg", photo)
    return path


def write_video(path: Path, photos: list[np.ndarray], count: int) -> Path:
    """Each photo in turn, drifting sideways."""
    path, shot = path.with_suffix(".mp4"), count // len(photos)
    with closing(Movie(path, 30)) as movie:
        for number in range(count):
            movie.append(np.roll(photos[number // shot], number % shot, axis=1))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mediapipe", metavar="PYTHON", help="an interpreter that has mediapipe==0.10.21")
    options = parser.parse_args()
    photos = [render_frame(GeneratorSettings(0, *SIZE), index).image for index in range(PHOTOS)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = sorted(write_folder(folder / "photos", photos, PHOTOS).iterdir())
        write_image(folder / "large.jpg", cv2.resize(photos[0], (4000, 3000)))
        estimator = DepthEstimator()
        rows = milliseconds(
            {
                "LedDepth's forward pass on ONNX Runtime": [leddepth_pass()],
                "`DepthEstimator`, pixels to depth map": [partial(estimator, photo) for photo in photos],
                "`DepthEstimator`, JPEG file to depth map": [partial(estimator, file) for file in files],
            }
        )
        baseline, own, _ = rows.values()
        if options.mediapipe:
            rows["MediaPipe Face Mesh, pixels to landmarks"] = face_mesh_ms(options.mediapipe, photos, folder)
        found = sum(bool(estimator(photo).faces) for photo in photos)
        print(f"{usable_cores()} cores; a face was found in {found} of {PHOTOS} generated photos\n")
        print("| One 640x480 photo | ms | Times LedDepth's speed |\n| --- | ---: | ---: |")
        for label, value in rows.items():
            print(f"| {label} | {value:.1f} | {baseline / value:.1f} |")

        print("\n| `experiments.predict`, start included | Seconds | Share of the estimator's rate | Peak MB |")
        print("| --- | ---: | ---: | ---: |")
        for label, file in (("One 640x480 photo", files[0]), ("One 12-megapixel photo", folder / "large.jpg")):
            seconds, megabytes = map(statistics.median, zip(*(predict(file) for _ in range(3)), strict=True))
            print(f"| {label} | {seconds:.2f} | | {megabytes:.0f} |")
        for (label, write), count in itertools.product((("Folder", write_folder), ("Video", write_video)), COUNTS):
            seconds, megabytes = predict(write(folder / f"{label}{count}", photos, count))
            print(f"| {label} of {count} | {seconds:.2f} | {own * count / 1000 / seconds:.0%} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
