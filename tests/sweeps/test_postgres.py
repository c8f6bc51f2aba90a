"""Against a real PostgreSQL server, which these tests start on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import pytest

from sweeps.storage import open_storage

PASSWORD = "hunter2 @:/%é"
GRID = ["sweep=setting", "sweep.vary=budget.learning_rate", "sweep.values=[0.001,0.002]", "sweep.seeds=3"]


@pytest.fixture(scope="module")
def url():
    # Debian keeps the server's programs off the PATH.
    places = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    initdb = shutil.which("initdb", path=os.pathsep.join(places))
    if not initdb:
        (pytest.fail if "CI" in os.environ else pytest.skip)("PostgreSQL's server is not installed")
    # The server refuses to run as root, and no other user may enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as home, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(home, "password").write_text(PASSWORD, encoding="utf-8")
        if user:
            for path in (home, Path(home, "password")):
                shutil.chown(path, user)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=home, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "me", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "start", "-w", "-l", "log", "-o", options)
        try:
            yield f"postgresql://me:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.mark.parametrize("shared", [False, True])
def test_a_lock_is_held_by_one_at_a_time(url, tmp_path, shared):
    with ExitStack() as stack:
        first, second = (stack.enter_context(open_storage(url if shared else None, tmp_path)) for _ in range(2))
        release = first.lock("a")
        assert not first.lock("a") and not second.lock("a")
        second.lock("b")()
        release()
        second.lock("a", wait=True)()


def test_two_commands_share_a_study_and_one_takes_over_the_trial_of_the_other(
    url, sweep, arguments, start, rows, tmp_path, capfd
):
    """Their folders differ, as those of machines with no shared disk do."""
    settings = [*GRID, "sweep.study=shared", f"sweep.storage={url}", "wandb.mode=offline", "budget.epochs=4"]
    theirs, ours = tmp_path / "theirs", tmp_path / "ours"
    other = start("sweeps.run", *arguments(theirs, *settings), until=theirs / "runs/001-0.002-seed0/log.csv")
    # Frozen, it is alive: its trial must be left alone until it is killed.
    os.kill(other.pid, signal.SIGSTOP)

    def kill_once_the_rest_is_done():
        while other.poll() is None:
            states = [row["state"] for row in rows(ours)] if (ours / "trials.csv").exists() else []
            if states.count("complete") == 5:
                seen.append(states)
                os.killpg(other.pid, signal.SIGKILL)
                return
            threading.Event().wait(0.05)

    seen = []
    threading.Thread(target=kill_once_the_rest_is_done, daemon=True).start()
    trials = sweep(ours, *settings)
    assert seen == [["complete", "running", *["complete"] * 4]]
    assert [(row["variant"], row["seed"], row["state"]) for row in trials] == [
        (rate, seed, "complete") for seed in "012" for rate in ("0.001", "0.002")
    ]
    assert not (ours / trials[0]["folder"]).exists() and trials[0]["test/synthetic/face/shape_mm"]
    assert {row["seeds"] for row in rows(ours / "report", "tables.csv")} == {"3", ""}

    assert list(theirs.rglob("*.wandb"))
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
    assert "hunter2" not in str(capfd.readouterr())

    with pytest.raises(SystemExit, match="epochs was 4"):
        sweep(tmp_path / "third", *settings, "budget.epochs=5")
    with pytest.raises(SystemExit, match="kept in another"):
        sweep(ours, *settings, "sweep.storage=null")


def test_a_refused_password_is_one_line_that_does_not_show_it(url, sweep, tmp_path):
    bare = "postgresql://me@" + url.rpartition("@")[2]
    for wrong in (url.replace("hunter2", "hunter2x"), f"{bare}?password=hunter2x"):
        with pytest.raises(SystemExit, match="password authentication failed") as stopped:
            sweep(tmp_path, f"sweep.storage={wrong}")
        assert "hunter2" not in stopped.value.code and "\n" not in stopped.value.code
