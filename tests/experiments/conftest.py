import csv
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import torch

from experiments import run
from experiments.settings import compose
from portrait_depth.camera import centred_pinhole, pixel_rays
from portrait_depth.checkpoint import load_model
from portrait_depth.depth_files import write_depth
from portrait_depth.images import write_image
from portrait_depth.pictures import lit_surface

PROJECT = Path(__file__).parents[2]
SPLITS = {"train": 16, "val": 3, "test": 5}


def write_spheres(root, scale=1.0, faces=True):
    """Lit balls of a head's size before a wall, all `scale` times larger and farther."""
    root.mkdir(parents=True)
    rng, rows = np.random.default_rng(0), []
    for split, count in SPLITS.items():
        for name in (f"{split}{index}" for index in range(count)):
            focal = rng.uniform(120, 150)
            intrinsics = centred_pinhole(focal, 64, 64)
            rays = pixel_rays(intrinsics, 64, 64)
            centre = np.array([*rng.uniform(-0.03, 0.03, 2), rng.uniform(0.5, 0.7)])
            along, square = rays @ centre, (rays**2).sum(-1)
            inside = along**2 - square * (centre @ centre - 0.1**2)
            depth = scale * np.where(inside > 0, (along - np.sqrt(inside.clip(0))) / square, 1.2).astype(np.float32)
            write_image(root / f"{name}.png", lit_surface(depth, intrinsics))
            write_image(root / f"{name}-face.png", inside > 0.002)
            write_depth(root / f"{name}.npy", depth)
            face = f"{name}-face.png" if faces else ""
            rows.append([f"{name}.png", f"{name}.npy", face, name, split, focal, focal, 31.5, 31.5])
    with (root / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["image", "depth", "face", "subject", "split", "fx", "fy", "cx", "cy"], *rows])
    return root


@pytest.fixture(scope="session")
def make_spheres():
    return write_spheres


@pytest.fixture(scope="session")
def spheres(tmp_path_factory):
    """Overrides that choose the dataset, for `run` and `evaluate` alike."""
    root = write_spheres(tmp_path_factory.mktemp("data") / "têtes rondes (1)")
    return ["data=folder", f"data.root={root}", "budget=smoke", "trainer.accelerator=cpu"]


@pytest.fixture(scope="session")
def tiny(spheres):
    """Overrides of a run that takes about a second."""
    return [*spheres, "model.encoder=test_resnet", "budget.image_size=[32,32]", "wandb.mode=disabled"]


@pytest.fixture(scope="session")
def train(tiny):
    def train(folder, *overrides, callbacks=()):
        return run.train(compose("run", [*tiny, f"output_dir={folder}", *overrides]), callbacks)

    return train


@pytest.fixture(scope="session")
def finished(train, tmp_path_factory):
    """An unbroken run of three epochs. Leave it unchanged."""
    return train(tmp_path_factory.mktemp("finished"), "budget.epochs=3")


@pytest.fixture(scope="session")
def same_weights():
    def same_weights(first, second):
        first, second = (load_model(path).state_dict() for path in (first, second))
        return all(torch.equal(first[name], second[name]) for name in first)

    return same_weights


@pytest.fixture
def start(tmp_path):
    """Starts `python -m ...` in a process group of its own, which ends with the test. `process.output()` is its log."""
    processes = []

    def start(*arguments, until=None, **environment):
        log = tmp_path / f"process-{len(processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [sys.executable, "-m", *map(str, arguments)],
                stdout=file,
                stderr=file,
                env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(PROJECT)} | environment,
                start_new_session=True,
            )
        process.output = log.read_text
        processes.append(process)
        deadline = time.monotonic() + 300
        while until and not until.exists():
            assert process.poll() is None and time.monotonic() < deadline, process.output()
            time.sleep(0.02)
        return process

    yield start
    for process in processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
