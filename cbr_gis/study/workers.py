"""Share jobs among the cores, and report progress."""

import gc
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import TypeVar

import psutil
from joblib import Parallel, cpu_count, delayed, parallel_config
from sklearn import config_context
from threadpoolctl import threadpool_limits

from cbr_gis.messages import progress

MOST_WORKERS = 8  # each holds its own copy of the libraries
_Result = TypeVar("_Result")


@dataclass
class Stage:
    """A part of the study that runs between two fractions of the whole. It reports every 2%, or every ten seconds."""

    start: float
    end: float
    said: float = -1.0
    said_at: float = 0.0

    def report(self, done: float, text: str) -> None:
        fraction = self.start + (self.end - self.start) * min(done, 1)
        if fraction >= self.said + 0.02 or time.monotonic() > self.said_at + 10:
            self.said, self.said_at = fraction, time.monotonic()
            progress(fraction, text)


@contextmanager
def sharing(parallel: bool) -> Iterator[None]:
    """Keep each job to one thread. Unless `parallel`, all jobs run in this process."""
    with threadpool_limits(1), nullcontext() if parallel else parallel_config(backend="sequential"):
        yield


def run_jobs(jobs: Sequence[Callable[[], _Result]], stage: Stage | None = None, text: str = "") -> list[_Result]:
    """The result of each job, in order. Results do not depend on the number of cores."""
    results: list[_Result] = []
    workers = min(cpu_count(), MOST_WORKERS) if len(jobs) > 1 else 1
    parallel = Parallel(
        workers,
        return_as="generator",
        batch_size=1,
        max_nbytes=None,
        initializer=_start_worker,
        initargs=(os.getpid(),),
    )
    if stage:
        stage.report(0, text)
    for result in parallel(delayed(_run_quietly)(job) for job in jobs):
        results.append(result)
        if stage:
            stage.report(len(results) / len(jobs), f"{text}: {len(results)} of {len(jobs)}")
    return results


def _start_worker(parent: int) -> None:
    """Leave Ctrl+C to the main process, which stops the workers, and do not outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    gc.set_threshold(200_000, 20, 20)  # jobs make few reference cycles, and looking for them is slow

    def watch() -> None:
        # On Windows an orphan keeps its parent's id, so the process itself is watched.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _run_quietly(job: Callable[[], _Result]) -> _Result:
    # Libraries warn of searches that end at a bound, which the held-out scores judge better than a user could.
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
        return job()
