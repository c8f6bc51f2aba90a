"""Work on many frames, on every core, with a progress bar."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

import cv2
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from threadpoolctl import threadpool_limits

from portrait_depth.overlap import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")
#: Fewer items than this per process are done sooner than a process starts.
WORTH_A_PROCESS = 16

_work: Callable[[Any], Any]


def map_frames(work: Callable[[Item], Result], items: Sequence[Item], description: str) -> Iterator[Result]:
    """Results in order. The first error stops the work and is raised here as it was raised there."""
    processes = min(usable_cores(), len(items) // WORTH_A_PROCESS)
    with ExitStack() as stack:
        results: Iterator[Result] = map(work, items)
        if processes > 1:
            pool = ProcessPoolExecutor(processes, initializer=_start_worker, initargs=(work,))
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(_call, items, chunksize=8)
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        progress = stack.enter_context(Progress(*columns, console=console, disable=not processes))
        yield from progress.track(results, total=len(items), description=description)


def use_one_thread(worker: int = 0) -> None:
    """For worker processes, of which there is already one to a core."""
    cv2.setNumThreads(0)
    threadpool_limits(1, user_api="blas")


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    use_one_thread()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def exit_with_parent() -> None:
    """A worker left behind by a killed run would hold the cache's lock for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(item: Any) -> Any:
    return _work(item)
