"""One simulated corridor, saved in each format that offices bring."""

import csv
from itertools import pairwise
from pathlib import Path

import ezdxf
import numpy as np
import pandas as pd
import shapely
import tomli_w

from benchmarks.corridors import Corridor


def write_formats(corridor: Corridor, folder: Path) -> None:
    """The samples as CSV, a workbook, coordinates and AGS4, and the road as LandXML, DXF and KML."""
    corridor.write(folder)
    line, samples = corridor.alignment.geometry[0], corridor.samples
    vertices = shapely.get_coordinates(line)
    samples.to_excel(folder / "samples.xlsx", index=False)
    along = 10.0 * np.arange(len(vertices))
    east, north = (np.interp(samples["chainage"], along, axis).round(2) for axis in vertices.T)
    placed = samples.drop(columns="chainage").assign(easting=east + 5, northing=north)
    placed.to_csv(folder / "coordinates.csv", index=False)
    _ags(placed, folder / "samples.ags")

    _logs_sides_and_decisions(samples, folder)

    corners = [f"{y:.4f} {x:.4f}" for x, y in vertices[::10]]
    lines = "".join(f"<Line><Start>{start}</Start><End>{end}</End></Line>" for start, end in pairwise(corners))
    (folder / "alignment.xml").write_text(
        '<LandXML><Units><Metric linearUnit="meter"/></Units><Alignments><Alignment name="R1" staStart="0">'
        f"<CoordGeom>{lines}</CoordGeom></Alignment></Alignments></LandXML>"
    )
    drawing = ezdxf.new(units=ezdxf.units.M)
    drawing.modelspace().add_lwpolyline(vertices[::10].tolist())
    drawing.saveas(folder / "alignment.dxf")
    corridor.alignment.to_crs(4326).to_file(folder / "alignment.kml", driver="KML")


def with_logs(samples: pd.DataFrame, strata: int) -> pd.DataFrame:
    """The samples, each in a hole of so many strata."""
    pits = samples.rename(columns={"sample_id": "hole"}).assign(depth=0.5)
    tops = np.tile(0.2 * np.arange(strata), len(pits)).round(1)
    soils = np.random.default_rng(0).choice(["Firm CLAY", "Stiff sandy CLAY", "Dense SAND", "Dense GRAVEL"], len(tops))
    logs = pits[["hole", "chainage"]].loc[pits.index.repeat(strata)]
    return pd.concat([pits, logs.assign(depth=tops, depth_to=(tops + 0.2).round(1), description=soils)])


def _logs_sides_and_decisions(samples: pd.DataFrame, folder: Path) -> None:
    """The samples with logs, the samples on two sides, and 500 decisions."""
    with_logs(samples, 10).to_csv(folder / "logged.csv", index=False)
    samples.assign(side=np.resize(["left", "right"], len(samples))).to_csv(folder / "sides.csv", index=False)

    places = np.linspace(0, samples["chainage"].max() - 200, 127)[1:-1].round(-1)
    decisions = {
        "reject": [{"sample": name} for name in samples.dropna(subset="cbr")["sample_id"][:125]],
        "boundary": [{"at": at + 150} for at in places],
        "adopt": [{"from": at, "to": at + 50, "cbr": 4} for at in places],
        "soft_spot": [{"from": at + 60, "to": at + 100, "depth": 1} for at in places],
    }
    entries = {kind: [each | {"reason": "Simulated"} for each in listed] for kind, listed in decisions.items()}
    (folder / "decisions.toml").write_text(tomli_w.dumps({"format_version": 1} | entries))


def _ags(samples: pd.DataFrame, path: Path) -> None:
    key = {"LOCA_ID": "sample_id", "SAMP_TOP": "depth"}
    groups = {
        "LOCA": {"LOCA_ID": "sample_id", "LOCA_NATE": "easting", "LOCA_NATN": "northing"},
        "LLPL": key | {"LLPL_LL": "ll", "LLPL_PL": "pl", "LLPL_PI": "pi"},
        "GRAG": key | {"GRAG_GRAV": "gravel", "GRAG_SAND": "sand", "GRAG_FINE": "fines"},
        "CBRT": key | {"CBRT_TOP": "cbr"},
    }
    with path.open("w", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        for group, headings in groups.items():
            rows = samples.assign(depth=0.5)[list(headings.values())].dropna()
            writer.writerows(
                [["GROUP", group], ["HEADING", *headings], *(["DATA", *row] for row in rows.to_numpy()), []]
            )


def add_terrain(design: Path, megabytes: int) -> Path:
    """A copy of a LandXML file with a terrain surface of about this size before its alignments."""
    points = "".join(f'<P id="{n}">{1_500_000 + n:.3f} {400_000 + n:.3f} 100.000</P>' for n in range(20_000))
    before, after = design.read_text().split("<Alignments>")
    path = design.with_stem("with_terrain")
    with path.open("w") as file:
        file.write(f"{before}<Surfaces><Surface><Definition><Pnts>")
        file.writelines([points] * round(megabytes * 1e6 / len(points)))
        file.write(f"</Pnts></Definition></Surface></Surfaces><Alignments>{after}")
    return path
