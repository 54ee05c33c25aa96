import subprocess
import sys
from contextlib import suppress

import joblib
import psutil
import pytest

PARENT = """
import os, time
from cbr_gis.study.workers import run_jobs

def wait():
    print(os.getpid(), flush=True)
    time.sleep(120)

run_jobs([wait, wait])
"""


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="one core needs no workers")
def test_workers_end_when_their_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.kill()
        alive = workers
        for _ in range(60):
            alive = [each for each in psutil.wait_procs(alive, 0.5)[1] if running(each)]
            if not alive:
                break
        for each in alive:
            each.kill()
    assert alive == []
