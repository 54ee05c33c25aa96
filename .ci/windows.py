"""What .ci/wine runs on Windows: python windows.py UNPACKED_PLUGIN PYTEST_ARGUMENTS...

There is no QGIS under Wine, so the few classes that the plugin's engine package takes from it are stood in for.
"""

import os
import subprocess
import sys
import tempfile
import winreg
from pathlib import Path
from unittest.mock import MagicMock

TEST_TOOLS = ("hypothesis", "openpyxl", "pypdf", "pytest", "pytest-xdist", "xlwt")


def main(plugin: str, *pytest_arguments: str) -> int:
    """Set up the engine as the plugin's button does, run jobs through it, and then run the tests in it."""
    sys.modules.update({name: MagicMock() for name in ("qgis", "qgis.core", "qgis.PyQt", "qgis.PyQt.QtGui")})
    sys.modules["qgis.core"].QgsProcessingMultiStepFeedback = lambda _, feedback: feedback
    sys.path.insert(0, plugin)
    from cbr_corridor.engine import install, libraries, pythons, run_engine

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, r"Software\Python\PythonCore\3.13\InstallPath") as key:
        winreg.SetValueEx(key, "ExecutablePath", 0, winreg.REG_SZ, r"D:\Tools\python.exe")
    assert Path(r"D:\Tools\python.exe") in pythons.candidates(sys.platform, os.environ, sys.prefix, sys.executable)

    feedback = MagicMock(isCanceled=lambda: False, pushInfo=print, pushWarning=print, setProgressText=print)
    home = install.engine_home(r"C:\Users\Zoë B\AppData\Roaming\QGIS\QGIS3\profiles\default", sys.platform, os.environ)
    python = install.build_engine(home, "", feedback)
    print(f"{python}: {sum(file.stat().st_size for file in home.rglob('*')) / 1e6:,.0f} MB")

    job = Path(tempfile.mkdtemp(prefix="Étude urgente! "))
    for _ in range(2):  # the second run replaces the outputs of the first
        print(*run_engine(["demo", "--quiet", f"--out={job}"], feedback, python)["summary"], sep="\n")
    (job / "pit.csv").write_text("chainage,cbr\n12+300,8\n")
    model = Path("tests/alignment/files/wkt_crs.ifc").absolute()
    print(*run_engine(["check", str(job / "pit.csv"), f"--alignment={model}"], feedback, python)["summary"])

    libraries.install_extra(python, "study", feedback)
    pip = [python, "-m", "pip", "install", "--quiet", "--no-compile", "--constraint", "constraints.txt"]
    subprocess.run([*pip, *TEST_TOOLS], check=True)
    # Adds the checkout, for tests that start the program in another folder; drops a function that Wine 8 lacks.
    start_up = f"{Path.cwd()}\nimport _winapi; vars(_winapi).pop('CopyFile2', None)\n"
    Path(python).parents[1].joinpath("Lib", "site-packages", "checkout.pth").write_text(start_up)
    return subprocess.run([python, "-m", "pytest", "-q", "-p", "no:cacheprovider", *pytest_arguments]).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
