"""Print the measured tables of the manual: python -m benchmarks [PART ...]"""

import argparse
import logging
import os
import warnings
from importlib import import_module

import pandas as pd

REAL = ("real_roads", "schemes", "real_soils", "soil", "descriptions", "study")
"""The parts that need the real files."""
SIMULATED = ("accuracy", "design", "properties", "works", "stability", "ablation")
PARTS = (*REAL, *SIMULATED, "speed", "outputs", "features", "faults")


def markdown(table: pd.DataFrame) -> str:
    """A table whose cells are already text."""
    rows = [table.columns, ["---"] * table.shape[1], *table.fillna("").to_numpy()]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Any of {', '.join(PARTS)}. Default: all.")
    logging.getLogger("cbr_gis").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    for part in parser.parse_args().parts or PARTS:
        if part not in PARTS:
            parser.error(f"there is no part {part!r}")
        if part in REAL and "CBR_GIS_DATA" not in os.environ:
            print(f"Skipping {part}: set CBR_GIS_DATA to the folder of real files.\n")
            continue
        for title, table in import_module(f"benchmarks.{part}").tables():
            print(f"### {title}\n\n{markdown(table)}\n", flush=True)
