"""A simulated job with two strips, logs, levels, borrow areas and a decision of each kind.

The road runs east for 2 km and is 10 m wide. Its left is clay of CBR 2, and its right is gravel of CBR 12. By hand:
2,000 m × 5 m × 0.6 m = 6,000 m³ treats the left, and the soft spot is 100 m × 5 m × 1.5 m = 750 m³.
"""

import numpy as np
import pandas as pd

import cbr_gis
from tests.jobs import straight_road

TITLE_BLOCK = {
    "firm": "O'Neil & <b>Partners</b>",
    "client": "County (roads)",
    "drawing_number": "HE551234-ACM-HGT-A9_ML-DR-CE-0001",
    "revision": "P02",
    "drawn_by": "=A1",
    "checked_by": "C. Decker",
    "approved_by": "E. Fofana",
    "status": "For construction",
    "date": "1 March",
}
DECISIONS = """format_version = 1
reject = [{ hole = "R9", reason = "A stone lay under the plunger" }, { hole = "Gone", reason = "From an old file" }]
boundary = [{ at = "1+500", strip = "left", reason = "Bridge" }]
adopt = [{ from = "0+000", to = "0+600", strip = "right", cbr = 6, reason = "As the last contract", by = "AB" }]
soft_spot = [{ from = "1+200", to = "1+300", strip = "left", depth = 1.5, reason = "Silted pond" }]
"""


def designed_map(folder, **options):
    chainage = np.arange(50, 2000, 100)
    scatter = np.resize([1.0, 1.1, 0.9], 20)
    pits = pd.concat(
        pd.DataFrame({"Pit": [f"{name}{n}" for n in range(1, 21)], "Chainage": chainage, "Offset": offset}).assign(
            **{"Soaked CBR": (cbr * scatter).round(1).astype(str), "Depth": 0.8, "soil": soil}
        )
        for name, offset, cbr, soil in (("L", -4, 2, "Firm brown CLAY"), ("R", 4, 12, "Dense sandy GRAVEL"))
    ).set_index("Pit")
    tests = pits.drop(columns="soil")
    tests.loc["L4", "Soaked CBR"], tests.loc["R9", "Soaked CBR"] = "<8", "41"
    tests.loc["Beyond"] = [9000, 0, "too soft to test", 0.8]
    tests.to_csv(folder / "tests.csv")

    logs = pits[["Chainage", "Offset"]].assign(**{"Ground level": 100 + pits["Chainage"] / 200, "Water depth": 1.9})
    topsoil = logs.assign(**{"Depth from": 0, "Depth to": 0.2, "Description": "TOPSOIL"})
    below = logs.assign(**{"Depth from": 0.2, "Depth to": 2.5, "Description": pits["soil"]})
    pd.concat([topsoil, below]).sort_values(["Pit", "Depth from"]).to_csv(folder / "logs.csv")
    (folder / "borrow.csv").write_text(
        "Borrow area,Chainage,Side,Lead (km),Quantity (m3),Soaked CBR\n"
        "BA1,0+400,LHS,1.5,45000,20\nBA2,1+800,RHS,3,8000,15\n"
    )
    (folder / "formation.csv").write_text("Chainage,Existing level,Design level\n0,100,100\n2000,110,110.2\n")
    (folder / "decisions.toml").write_text(DECISIONS)
    return cbr_gis.map_corridor(
        [folder / name for name in ("tests.csv", "logs.csv", "borrow.csv")],
        straight_road(2000),
        by="side",
        formation=folder / "formation.csv",
        decisions=folder / "decisions.toml",
        treatment=["3=600", "5=300"],
        next_tests=3,
        **TITLE_BLOCK | options,
    )
