"""Set up cbr-gis in .venv beside this file, then run the demo or the tests. Needs only Python 3.11 to 3.14.

python start.py demo [--out DIR]
python start.py test [PYTEST OPTIONS]
"""

from __future__ import annotations  # so that an old Python gets as far as the message

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parent
PROGRAMS = PROJECT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
QGIS_PYTHON = "/usr/bin/python3"
OLDEST, NEWEST = (3, 11), (3, 14)


def unsupported(version: tuple[int, int], platform: str) -> str:
    """Why the tested libraries cannot be installed in such a Python, or nothing. pip's own error does not say."""
    supported, this = "{}.{} to {}.{}".format(*OLDEST, *NEWEST), "{}.{}".format(*version)
    if version < OLDEST:
        cause = f"this is Python {this}"
    elif version > NEWEST:
        cause = f"the tested versions of its libraries have no builds for Python {this}"
    elif platform in ("win32", "win-arm64"):
        cause = "its libraries have only x64 builds for Windows, and this Python is not x64"
    else:
        return ""
    return f"cbr-gis needs a 64-bit Python {supported}: {cause}. Install one from python.org, and run start.py with it."


def run(*command: object, folder: Path | None = PROJECT) -> None:
    """Run a program, and stop with its status if it fails."""
    status = subprocess.run([str(part) for part in command], cwd=folder).returncode
    if status:
        sys.exit(status)


def install(target: str) -> None:
    """Install the checkout, with the tested version of each library."""
    # An environment that an unsupported Python made is made again.
    probe = [str(PROGRAMS / "python"), "-c", f"import sys; sys.exit(not {OLDEST} <= sys.version_info[:2] <= {NEWEST})"]
    if not shutil.which("pip", path=PROGRAMS) or subprocess.run(probe).returncode:
        venv.create(PROGRAMS.parent, clear=True, with_pip=True)
    print("Installing into .venv. The first time, this takes a few minutes.", flush=True)
    run(PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", target)
    run(PROGRAMS / "python", "-m", "compileall", "-q", "cbr_gis")  # as pip does for any other install


def has_qgis() -> bool:
    """Whether the system's Python has QGIS, as on Debian and Ubuntu."""
    probe = [QGIS_PYTHON, "-c", "import qgis.core"]
    return Path(QGIS_PYTHON).exists() and subprocess.run(probe, capture_output=True).returncode == 0


if __name__ == "__main__":
    action, options = sys.argv[1:2], sys.argv[2:]
    if action not in (["demo"], ["test"]):
        sys.exit(__doc__)
    cause = unsupported(sys.version_info[:2], sysconfig.get_platform())
    if cause:
        sys.exit(cause)
    if action == ["demo"]:
        install(".")
        run(PROGRAMS / "cbr-gis", "demo", *options, folder=None)
    else:
        install(".[test,lint]")
        run(PROGRAMS / "python", "-m", "pytest", "--numprocesses", "2", "--dist", "loadfile", *options)
        if has_qgis():
            run("sh", ".ci/qgis", PROGRAMS / "python")
        else:
            print("The plugin's tests were skipped, since QGIS was not found. See docs/qgis.md.")
