#!/bin/sh
# Drives the real desktop under Xvfb, from a clean profile, with a screenshot of each step.
# Usage: [SCREEN=1366x768] tests/qgis/desktop.sh ENGINE_PYTHON NEW_FOLDER RUN [ARGUMENTS...]
# RUN is a script in tests/qgis/desktop/, whose first lines give its arguments. It runs the `qgis` on PATH.
set -eu

engine=$1 RUN_NAME=$3
mkdir "$2"
RUN_FOLDER=$(realpath "$2")
shift 3
RUN_ARGUMENTS=$(printf '%s\n' "$@") RUN_HERE=$(dirname "$(realpath "$0")")
export RUN_NAME RUN_FOLDER RUN_ARGUMENTS RUN_HERE PROJ_NETWORK=OFF

mkdir -p "$RUN_FOLDER/profiles/default/QGIS"
cp "$RUN_HERE/QGIS3.ini" "$RUN_FOLDER/profiles/default/QGIS/"
if [ "$RUN_NAME" = first_use ]; then
    "$engine" -m cbr_gis qgis zip --out "$RUN_FOLDER/cbr_corridor.zip"
else
    "$engine" -m cbr_gis qgis install --profile "$RUN_FOLDER/profiles/default"
fi
# Debian's QGIS takes the first Python on PATH for its own.
PATH=$(dirname "$(command -v qgis)"):$PATH QT_QPA_PLATFORM=xcb xvfb-run -a -s "-screen 0 ${SCREEN:-1600x1000}x24 -dpi 96" \
    qgis --nologo --noversioncheck --profiles-path "$RUN_FOLDER" --code "$RUN_HERE/desktop/start.py" || status=$?
cat "$RUN_FOLDER/report.txt"
grep -qx passed "$RUN_FOLDER/report.txt"
exit "${status:-0}"
