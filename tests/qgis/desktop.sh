#!/bin/sh
# A whole job in the real desktop, from a clean profile and the zip, with a screenshot of each step.
# Usage: tests/qgis/desktop.sh ENGINE_PYTHON NEW_FOLDER SAMPLES ALIGNMENT [WHEELS]
# It runs the `qgis` on PATH. Without a folder of WHEELS, the engine's set-up downloads them.
set -eu

mkdir "$2"
RUN_FOLDER=$(realpath "$2") RUN_SAMPLES=$(realpath "$3") RUN_ALIGNMENT=$(realpath "$4") RUN_WHEELS=${5:+$(realpath "$5")}
export RUN_FOLDER RUN_SAMPLES RUN_ALIGNMENT RUN_WHEELS PROJ_NETWORK=OFF
here=$(dirname "$(realpath "$0")")

mkdir -p "$RUN_FOLDER/profiles/default/QGIS"
cp "$here/QGIS3.ini" "$RUN_FOLDER/profiles/default/QGIS/"
"$1" -m cbr_gis qgis zip --out "$RUN_FOLDER/cbr_corridor.zip"
# Debian's QGIS takes the first Python on PATH for its own.
PATH=$(dirname "$(command -v qgis)"):$PATH QT_QPA_PLATFORM=xcb xvfb-run -a -s "-screen 0 1600x1000x24 -dpi 96" \
    qgis --nologo --noversioncheck --profiles-path "$RUN_FOLDER" --code "$here/desktop_steps.py" || status=$?
cat "$RUN_FOLDER/report.txt"
grep -qx passed "$RUN_FOLDER/report.txt"
exit "${status:-0}"
