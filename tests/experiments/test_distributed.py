"""Lightning starts the other ranks from the command line, so each of these starts the real command."""

import os
import signal
import socket
import subprocess
import time

import pytest
import torch

from experiments.evaluate import evaluate
from experiments.run_folder import RunFolder
from experiments.settings import compose
from portrait_depth.checkpoint import read_checkpoint


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def alive_in_group(group):
    listed = subprocess.check_output(["ps", "-A", "-o", "pgid=,stat="], text=True).splitlines()
    return [line for line in listed if line.split()[0] == str(group) and "Z" not in line]


def succeed(*processes):
    for process in processes:
        assert process.wait(300) == 0, process.output()


def assert_scores_as_one_process(folder, checkpoint, spheres, tmp_path):
    """The five test frames do not divide between two ranks."""
    alone = evaluate(compose("evaluate", [*spheres, f"checkpoint={checkpoint}", f"output_dir={tmp_path / 'alone'}"]))
    [(name, scores)] = folder.results().items()
    assert scores["face/frames"] == 5
    assert scores == pytest.approx(alone.results()[name], rel=1e-4)


def test_two_processes_train_stop_on_sigterm_resume_and_score_as_one(start, tiny, spheres, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = RunFolder(tmp_path / "outputs" / "leddepth-1")
    command = ["experiments.run", *tiny, "trainer.devices=2", "budget.epochs=8", "wandb.mode=offline"]
    stopped = start(*command, until=folder.last)
    os.killpg(stopped.pid, signal.SIGTERM)
    assert stopped.wait(20) == 143, stopped.output()
    assert not folder.metrics.exists()

    resumed = start(*command)
    succeed(resumed)
    assert "Resuming" in resumed.output()
    assert resumed.output().count("Shape error (mm)") == 1
    assert list((tmp_path / "outputs").iterdir()) == [folder.path]
    # Sixteen frames make two steps of two batches of four.
    assert read_checkpoint(folder.last)["global_step"] == 8 * 2
    assert len(folder.log.read_text().splitlines()) == 1 + 8
    assert [file.name for file in folder.path.glob("wandb/offline-*/*.wandb")] == [
        f"run-{folder.record()['id']}.wandb"
    ] * 2
    assert_scores_as_one_process(folder, folder.best, spheres, tmp_path)


def test_sigterm_to_rank_zero_alone_ends_every_rank(start, tiny, tmp_path):
    folder = RunFolder(tmp_path / "run")
    overrides = ["trainer.devices=2", "budget.epochs=1000", f"output_dir={folder.path}"]
    process = start("experiments.run", *tiny, *overrides, until=folder.last)
    process.terminate()
    assert process.wait(20) == 143
    assert "Traceback" not in process.output()
    deadline = time.monotonic() + 20
    while alive_in_group(process.pid):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_two_processes_evaluate_as_one(start, spheres, finished, tmp_path):
    folder = RunFolder(tmp_path / "two")
    overrides = [f"checkpoint={finished.best}", "trainer.devices=2", f"output_dir={folder.path}"]
    succeed(start("experiments.evaluate", *spheres, *overrides))
    assert_scores_as_one_process(folder, finished.best, spheres, tmp_path)


def test_two_torchrun_nodes_train_one_run(start, tiny, spheres, tmp_path):
    folder = RunFolder(tmp_path / "run")
    launcher = ["torch.distributed.run", "--nnodes=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    command = ["-m", "experiments.run", *tiny, f"output_dir={folder.path}"]
    succeed(*[start(*launcher, f"--node-rank={node}", *command) for node in (0, 1)])
    assert read_checkpoint(folder.last)["global_step"] == 2 * 2
    assert_scores_as_one_process(folder, folder.best, spheres, tmp_path)


def test_two_slurm_tasks_train_one_run(start, tiny, tmp_path):
    """With the variables that srun sets; no scheduler takes part."""
    folder = RunFolder(tmp_path / "run")
    job = {"SLURM_JOB_ID": "1", "SLURM_NTASKS": "2", "SLURM_NTASKS_PER_NODE": "1", "SLURM_NODELIST": "127.0.0.1"}
    job |= {"SLURM_LOCALID": "0", "MASTER_PORT": str(free_port())}
    command = ["experiments.run", *tiny, "trainer.num_nodes=2", f"output_dir={folder.path}"]
    succeed(*[start(*command, **job, SLURM_PROCID=rank, SLURM_NODEID=rank) for rank in "01"])
    assert read_checkpoint(folder.last)["global_step"] == 2 * 2


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_cuda_devices_train_one_run(start, tiny, tmp_path):
    folder = RunFolder(tmp_path / "run")
    succeed(
        start("experiments.run", *tiny, "trainer.accelerator=cuda", "trainer.devices=2", f"output_dir={folder.path}")
    )
    [scores] = folder.results().values()
    assert scores["face/frames"] == 5
