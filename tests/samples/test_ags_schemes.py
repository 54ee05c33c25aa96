"""Fourteen real ground investigations, against their own groups as the csv module reads them."""

import csv
import zipfile

import pandas as pd
import pytest

from cbr_gis.samples import read_samples
from cbr_gis.samples.kinds import CbrKind

SCHEMES = (
    *("a585", "cairnshill", "corriegarth", "dalziel", "forth_a", "forth_b", "forth_c", "lammermoor", "m56", "m77"),
    *("muir_street", "peterhead", "waverley", "wigan"),
)
# The tests whose remarks say "unsoaked". None of these files mentions a soak.
UNSOAKED = {"forth_c": 2, "m77": 9}


def raw_group(text: str, *names: str) -> pd.DataFrame:
    """A group with its headings less their prefixes. Continuation lines are left out."""
    headings, rows, inside = [], [], False
    for line in filter(str.strip, text.splitlines()):
        if line.startswith(('"**', '"GROUP"')):
            inside = line.replace("GROUP", "").strip('"*?, ') in names and line.count(",") < 2
        elif inside:
            cells = next(csv.reader([line]))
            if cells[0] == "HEADING" or cells[0].startswith("*"):
                headings += [
                    cell.partition("_")[2] if "SAMP_" not in cell else cell.strip("*?") for cell in cells if cell
                ]
            elif cells[0] not in ("UNIT", "TYPE", "<UNITS>", "<CONT>", "") and len(cells) == len(headings):
                rows.append(cells)
    return pd.DataFrame(rows, columns=headings).rename(columns={"BOT": "BASE"})


def results(table: pd.DataFrame, *kinds: str) -> list[tuple[str, float, float]]:
    """Hole, depth and CBR of each result of these kinds. Too soft to test is 0."""
    found = []
    for kind in kinds:
        rows = table[table[f"cbr_{kind}"].notna() | (table[f"cbr_{kind}_bound"] != "")]
        found += zip(rows["hole"], rows["depth"], rows[f"cbr_{kind}"].fillna(0), strict=True)
    return sorted(found)


@pytest.mark.parametrize("name", SCHEMES)
def test_counts_kinds_and_depths(real_data, tmp_path, name):
    with zipfile.ZipFile(real_data / "uk/more_schemes.zip") as archive:
        data = archive.read(next(each for each in archive.namelist() if each.endswith(f"{name}.ags")))
    (tmp_path / "job.ags").write_bytes(data)
    samples, text = read_samples(tmp_path / "job.ags"), data.decode("latin-1")
    table = samples.table

    assert set(raw_group(text, "HOLE", "LOCA")["ID"].str.strip()) == set(samples.holes["hole"])
    strata = raw_group(text, "GEOL")
    # The parts of a stratum that a vane has split share its row.
    assert sorted(strata["TOP"].astype(float)) == pytest.approx(sorted(samples.strata.groupby("row")["depth"].min()))

    general, tests = raw_group(text, "CBRG"), raw_group(text, "CBRT")
    in_field = set(general.loc[general["METH"] == "In-situ Test", "SAMP_REF"])
    ends = tests[["TOP", "BASE"]].apply(lambda cells: pd.to_numeric(cells.str.strip("<> "), errors="coerce"))
    lowest = ends.mask((ends == 0) & (ends.max(axis=1) > 2).to_numpy()[:, None]).min(axis=1)
    specimens = list(zip(tests["ID"], tests["SAMP_TOP"].astype(float), lowest, strict=True))
    laboratory = [each for each, sample in zip(specimens, tests["SAMP_REF"], strict=True) if sample not in in_field]
    assert results(table, CbrKind.AS_TESTED, CbrKind.UNSOAKED) == sorted(laboratory)
    assert (table["cbr_soaked"].count(), table["cbr_unsoaked"].count()) == (0, UNSOAKED.get(name, 0))

    in_situ = {(hole, cbr) for hole, _, cbr in set(specimens) - set(laboratory)}
    if len(field := raw_group(text, "ICBR")):
        in_situ |= set(zip(field["ID"], field["ICBR"].astype(float), strict=True))
    assert {(hole, cbr) for hole, _, cbr in results(table, CbrKind.IN_SITU)} == in_situ
    assert len(results(table, CbrKind.IN_SITU)) == max(len(field), len(specimens) - len(laboratory))

    layers = table.dropna(subset="cbr_dcp").merge(samples.holes, on="hole_id", suffixes=("", "_of_hole"))
    readings = raw_group(text, "DCPT")
    assert set(layers["hole"]) == set(readings["ID"] if len(readings) else ())
    assert (layers.groupby("hole_id")["depth"].transform("min") < layers["depth_of_hole"]).all()


def test_the_a9s_logs_and_probes(real_data):
    samples = read_samples(real_data / "uk/a9.ags")
    assert (samples.strata["row"].nunique(), samples.holes["peat_depth"].count()) == (1122, 1076)
    assert samples.strata.query("hole == 'TPKD098' and soil == 'peat'")["depth_to"].max() == 1.3
