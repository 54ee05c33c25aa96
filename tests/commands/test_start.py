import runpy
import subprocess
import sys
from pathlib import Path

import pytest

START = Path(__file__).parents[2] / "start.py"


@pytest.mark.parametrize(
    ("version", "platform", "cause"),
    [((3, 10), "linux-x86_64", "this is Python 3.10"), ((3, 12), "win-arm64", "not x64"), ((3, 14), "win-amd64", "")],
)
def test_the_supported_pythons(version, platform, cause):
    message = runpy.run_path(START)["unsupported"](version, platform)
    assert cause in message and bool(message) == bool(cause)


def test_a_python_that_is_too_new_is_told_why_before_anything_is_installed(tmp_path):
    (tmp_path / "start.py").write_bytes(START.read_bytes())
    script = "import runpy, sys; sys.version_info = (3, 15, 0); runpy.run_path('start.py', run_name='__main__')"
    ended = subprocess.run(
        [sys.executable, "-c", script, "demo"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert ended.returncode == 1 and "3.11 to 3.14" in ended.stderr and "no builds for Python 3.15" in ended.stderr
    assert not (tmp_path / ".venv").exists()
