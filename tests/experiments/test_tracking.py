import json
import os
import signal
import subprocess
import sys

import pytest
import pytorch_lightning as pl
import wandb

from experiments.settings import compose, plain
from experiments.tracking import Tracker


@pytest.fixture(autouse=True)
def own_wandb_service(tmp_path, monkeypatch):
    for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    yield
    wandb.teardown()


def records(folder):
    """Everything that `wandb sync` would upload."""
    [directory] = folder.glob("wandb/offline-run-*")
    command = [sys.executable, "-m", "wandb", "leet", "inspect", "--json", str(directory)]
    return [json.loads(line) for line in subprocess.check_output(command, text=True).splitlines()]


def pictures(folder):
    return list(folder.glob("wandb/offline-run-*/files/media/**/*.png"))


def test_a_run_logs_everything_but_a_users_pictures(train, tmp_path):
    folder = train(tmp_path, "wandb.mode=offline", "wandb.group=study", "wandb.tags=[first]", "wandb.checkpoint=true")
    logged = json.dumps(records(tmp_path))
    [name] = folder.results()
    for text in (
        *("train/loss", "train/silog", "learning_rate", "val/face/shape_mm", "trainer/global_step"),
        *(f"test/{name}/face/shape_mm", "best/face/shape_mm", "parameters", "study", "first", "best.ckpt"),
    ):
        assert text in logged
    assert not pictures(tmp_path) and "pictures/" not in logged
    assert folder.record()["wandb"].startswith("wandb sync ")


@pytest.mark.parametrize(("private", "asked"), [(True, True), (False, False)])
def test_generated_pictures_go_to_wandb_and_private_ones_when_asked(finished, tmp_path, private, asked):
    tracker = Tracker()
    tracker.start(plain(compose("run", [f"wandb.private_pictures={asked}"])), tmp_path, "id", private=private)
    tracker.log_picture("validation", finished.pictures / "validation.png")
    tracker.finish(failed=False)
    assert len(pictures(tmp_path)) == 1


@pytest.mark.parametrize(
    ("logged_in", "tried", "remark"),
    [(False, ["offline"], ""), (True, ["online", "offline"], "W&B cannot be reached")],
)
def test_the_mode_is_chosen_without_a_prompt(tmp_path, monkeypatch, capsys, logged_in, tried, remark):
    modes, real_init = [], wandb.init

    def init(mode, **options):
        modes.append(mode)
        if mode == "online":
            raise wandb.errors.CommError("no route")
        return real_init(mode=mode, **options)

    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.delenv("WANDB_API_KEY", raising=False)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    if logged_in:
        monkeypatch.setattr(wandb, "login", lambda prompt, verify: not prompt and not verify)
    monkeypatch.setattr(wandb, "init", init)
    tracker = Tracker()
    tracker.start(plain(compose("run")), tmp_path, "id", private=False)
    assert modes == tried
    assert tracker.location.startswith("wandb sync ")
    assert remark in capsys.readouterr().err
    tracker.finish(failed=False)


def test_training_goes_on_when_wandbs_service_dies(train, finished, tmp_path, capsys, same_weights):
    class KillService(pl.Callback):
        def on_train_start(self, trainer, module):
            listed = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,comm="], text=True).splitlines()
            children = [line.split() for line in listed if line.split()[1] == str(os.getpid())]
            [service] = [int(child[0]) for child in children if "wandb-core" in child[-1]]
            os.kill(service, signal.SIGKILL)

    folder = train(tmp_path, "wandb.mode=offline", "budget.epochs=3", callbacks=[KillService()])
    assert capsys.readouterr().err.count("W&B failed") == 1
    assert len(folder.log.read_text().splitlines()) == 1 + 3
    assert same_weights(folder.last, finished.last)
    assert folder.results() == finished.results()
