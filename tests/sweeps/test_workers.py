"""Kills of the real command, several workers, and DDP within a trial."""

import os
import signal

import optuna
from filelock import FileLock

from experiments.reporting.study_file import read_study
from experiments.run_folder import RunFolder

SEARCH = ["sweep=loss_weights", "sweep.terms=[l1,gradient]", "sweep.seeds=1"]


def test_a_sweep_killed_in_mid_trial_ends_as_an_unbroken_one_does(sweep, arguments, start, rows, tmp_path):
    settings = [*SEARCH, "sweep.trials=5", "budget.epochs=5", "sweep.prune=false"]
    folder = tmp_path / "killed"
    # Trial 4 is the first that the sampler draws.
    lost = RunFolder(folder / "search" / "004")
    command = start("sweeps.run", *arguments(folder, *settings), until=lost.last)
    # The command alone: its trial must end by itself, and free its folder.
    os.kill(command.pid, signal.SIGKILL)
    command.wait()
    with FileLock(lost.path / ".lock", timeout=10):
        assert not lost.metrics.exists()
    assert [row["state"] for row in rows(folder)] == ["complete"] * 4 + ["running"]
    before = {path: path.stat().st_mtime_ns for path in folder.glob("search/00[0-3]/*")}

    resumed = sweep(folder, *settings)
    assert before == {path: path.stat().st_mtime_ns for path in before}
    assert "Resuming" in (lost.path / "output.log").read_text()
    assert [row["epoch"] for row in rows(lost.path, "log.csv")] == list("12345")
    assert len({row["weight/l1"] for row in resumed}) == 5
    unbroken = sweep(tmp_path / "unbroken", *settings)
    assert [row | {"seconds": 0} for row in resumed] == [row | {"seconds": 0} for row in unbroken]


def test_two_workers_run_each_variant_on_each_seed_once_and_at_the_same_time(sweep, tmp_path, capsys):
    models = ["sweep=architectures", "sweep.vary=model", "sweep.values=[densedepth,midas]"]
    trials = sweep(tmp_path, *models, "sweep.seeds=2", "sweep.workers=2")
    assert [(row["variant"], row["seed"], row["state"]) for row in trials] == [
        (model, seed, "complete") for seed in "01" for model in ("densedepth", "midas")
    ]
    said = capsys.readouterr().err
    assert said.index("midas, seed 0: started") < said.index(": complete")
    for row in trials:
        record = RunFolder(tmp_path / row["folder"]).record()
        assert (record["settings"]["model"]["network"], record["settings"]["seed"]) == (
            row["variant"],
            int(row["seed"]),
        )
        assert read_study(tmp_path).costs[row["variant"]].parameters == record["parameters"]
    tables = (tmp_path / "report" / "tables.md").read_text()
    assert "Latency (ms)" in tables and "† | not comparable" in tables
    assert "error against latency" in (tmp_path / "report" / "index.html").read_text()


def test_ddp_within_a_trial_trains_one_model_and_every_rank_is_pruned_together(sweep, rows, tmp_path, monkeypatch):
    # As in a task of a SLURM job, of which a trial is no rank.
    for name, value in {"SLURM_NTASKS": "4", "SLURM_PROCID": "3", "SLURM_JOB_NAME": "sweep", "RANK": "3"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(optuna.Trial, "should_prune", lambda trial: trial.number == 1)
    trials = sweep(tmp_path, *SEARCH, "sweep.trials=2", "trainer.devices=2", "wandb.mode=offline")
    assert [(row["state"], row["epochs"]) for row in trials] == [("complete", "2"), ("pruned", "1")]
    for row in (*trials, *rows(tmp_path, "retest.csv")):
        folder = tmp_path / row["folder"]
        assert "on 2 x cpu" in (folder / "output.log").read_text()
        assert len(rows(folder, "log.csv")) == int(row["epochs"])
        assert len(list(folder.glob("wandb/offline-run-*"))) == 1
