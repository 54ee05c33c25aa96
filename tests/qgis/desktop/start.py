"""What QGIS runs at its start. A run's `steps` yields what it waits for, so QGIS's own event loop runs throughout."""

import os
import sys
from importlib import import_module
from pathlib import Path

sys.dont_write_bytecode = True
sys.path[:0] = [str(Path(os.environ["RUN_HERE"], "desktop")), os.environ["RUN_HERE"]]
import_module("driver").driver.start(os.environ["RUN_NAME"])
