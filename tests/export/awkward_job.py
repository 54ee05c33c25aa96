"""A simulated job with everything that makes a map awkward."""

import numpy as np
import pandas as pd

import cbr_gis
from tests.jobs import pits

NAMES = ["O'Neil <b>1</b>", "=1+1", "</script><img src=x onerror=alert(1)>", "{{ 7 * 7 }} &amp; <!--"]
SPUR = 'Spur <i>"A"</i>'

# Main runs east for 8 km, and 2+000 becomes 5+000. The spur runs north for 1 km. There is no CRS.
LANDXML = """<LandXML xmlns="http://www.landxml.org/schema/LandXML-1.2" version="1.2">
<Units><Metric linearUnit="meter"/></Units><Alignments>
<Alignment name="Main" length="8000" staStart="0">
  <CoordGeom><Line><Start>1000 1000</Start><End>1000 9000</End></Line></CoordGeom>
  <StaEquation staInternal="2000" staBack="2000" staAhead="5000"/>
</Alignment>
<Alignment name="Spur &lt;i>&quot;A&quot;&lt;/i>" length="1000" staStart="0">
  <CoordGeom><Line><Start>1300 3000</Start><End>2300 3000</End></Line></CoordGeom>
</Alignment>
</Alignments></LandXML>"""


def awkward_map(folder):
    """Main is weak from 0 to 1+000, on high fill from 5+200 to 5+800, and unsampled in its second half."""
    (folder / "road.xml").write_text(LANDXML)
    chainage = np.r_[50:2000:100, 5050:7000:100].astype(float)
    main = pits(chainage, np.where(chainage < 1000, 0.95, 0.2)).assign(route="Main")
    main.loc[[0, 3, 6, 9], "sample_id"] = NAMES
    spur = pits(np.arange(50.0, 1000, 100), np.full(10, 0.3)).assign(route=SPUR)
    samples = pd.concat([main, spur.assign(sample_id="S" + spur["sample_id"])], ignore_index=True).assign(depth=0.5)
    samples.loc[21, "depth"] = 9  # a CBR test below the depth window
    samples.loc[22, "offset"] = 900  # set aside
    samples.loc[13, "in-situ CBR"] = 12
    cut = {"route": "Main", "chainage": [0, 5190, 5200, 5800, 5810, 11000], "cut": [0, 0, -4, -4, 0, 0]}
    pd.DataFrame(cut).to_csv(folder / "formation.csv", index=False)
    return cbr_gis.map_corridor(
        samples, folder / "road.xml", crs="local", formation=folder / "formation.csv", title="<b>Job</b> & co"
    )
