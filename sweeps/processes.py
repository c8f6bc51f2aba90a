"""A task in processes of its own, so that neither a crash nor a leak outlives a trial.

They are forked from a server that has imported torch and Lightning once, which would cost each trial seconds.
"""

import multiprocessing
import os
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import forkserver
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from sweeps.child import Ending, Kind, Place, run_task

# Seconds that a rank may take to close its W&B run and end.
GRACE = 30
_CONTEXT = multiprocessing.get_context("forkserver")


def start_server() -> None:
    """Returns at once; the imports go on in the background."""
    _CONTEXT.set_forkserver_preload(["sweeps.preload"])
    forkserver.ensure_running()


@dataclass(frozen=True)
class _Rank:
    process: Any
    connection: Connection


class Processes:
    """Runs the function named `task` on `argument`, in a process for each rank.

    log: where their output goes, or None for this process's own.
    slot: which of a command's `workers` they belong to.
    """

    def __init__(
        self, task: str, argument: Any, log: Path | None = None, ranks: int = 1, slot: int = 0, workers: int = 1
    ) -> None:
        start_server()
        port = _free_port() if ranks > 1 else 0
        self._ranks: list[_Rank] = []
        for rank in range(ranks):
            ours, theirs = _CONTEXT.Pipe()
            place = Place(rank, ranks, port, slot, workers, log, dict(os.environ))
            process = _CONTEXT.Process(target=run_task, args=(task, argument, place, theirs))
            process.start()
            theirs.close()
            self._ranks.append(_Rank(process, ours))
        self._awaited = list(self._ranks)

    @property
    def waitables(self) -> list[Any]:
        return [waitable for rank in self._awaited for waitable in (rank.connection, rank.process.sentinel)]

    def poll(self, answer: Callable[[Any], Any] | None = None) -> Ending | None:
        """Replies to a waiting question with `answer`'s result. Once the task has ended, so have its processes."""
        endings = []
        for rank in list(self._awaited):
            message = _receive(rank)
            if isinstance(message, Ending):
                self._awaited.remove(rank)
                if message.kind != Kind.DONE or rank is self._ranks[0]:
                    endings.append(message)
            elif message is not None and answer:
                reply = answer(message)
                with suppress(BrokenPipeError):
                    rank.connection.send(reply)
        if not endings:
            return None
        # One rank's end makes the others crash, so a crash is the last thing to blame.
        ending = min(endings, key=lambda ending: ending.kind == Kind.CRASHED)
        self.close(GRACE if ending.kind in (Kind.DONE, Kind.DIVERGED) else 0)
        return ending

    def finish(self) -> Ending:
        try:
            while not (ending := self.poll()):
                wait(self.waitables)
            return ending
        finally:
            self.close()

    def close(self, grace: float = 0) -> None:
        for rank in self._ranks:
            rank.process.join(grace)
            rank.process.kill()
        for rank in self._ranks:
            rank.process.join()
            rank.connection.close()


def _receive(rank: _Rank) -> Any:
    # Asked first: a process that has ended by now has sent all that it will.
    ended = not rank.process.is_alive()
    try:
        if rank.connection.poll():
            return rank.connection.recv()
    except (EOFError, OSError):
        ended = True
    if not ended:
        return None
    rank.process.join()
    number = -rank.process.exitcode if rank.process.exitcode < 0 else rank.process.exitcode - 128
    if number == signal.SIGTERM:
        return Ending(Kind.TERMINATED)
    if number == signal.SIGKILL:
        return Ending(Kind.KILLED, "killed, which the system does to a process that runs out of memory")
    return Ending(Kind.CRASHED, f"its process ended with status {rank.process.exitcode}")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
