"""The page in headless Chromium, opened from a file. No request can leave the machine."""

import shutil
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from playwright.sync_api import sync_playwright

import cbr_gis
from cbr_gis.export import html
from tests.export.page.browsing import LAPTOP
from tests.jobs import EAST, NORTH, pits

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens a file. A script error, a dialog or a request to another machine fails the test."""
    faults, pages = [], []

    def visit(path, device=LAPTOP, **options):
        page = browser.new_page(**device, **options)
        page.on(
            "request", lambda sent: sent.url.startswith(("file:", "data:", "http://127.0.0.1")) or faults.append(sent)
        )
        page.on("console", lambda message: "127.0.0.1" in message.location["url"] or faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def show(visit, tmp_path):
    """Opens the page of a result."""

    def show(result, device=LAPTOP, **options):
        html.write(result, tmp_path / "map.html")
        return visit(tmp_path / "map.html", device, **options)

    return show


@pytest.fixture(scope="session")
def network_map():
    """Three simulated roads of 4 km that run east, 600 m apart, with 200 stretches on each and a row set aside."""
    names, chainage = ["North", "Middle", "South"], np.arange(50.0, 4000, 200)
    lines = [shapely.LineString([(EAST, NORTH - down), (EAST + 4000, NORTH - down)]) for down in (0, 600, 1200)]
    tables = [
        pits(chainage, np.where(chainage < 1000, 0.95, 0.2), seed=seed).assign(route=name)
        for seed, name in enumerate(names)
    ]
    samples = pd.concat(tables, ignore_index=True)
    samples["sample_id"] = samples["route"] + samples["sample_id"]
    result = cbr_gis.map_corridor(
        samples, gpd.GeoDataFrame({"route": names}, geometry=lines, crs=32630), treatment="5=300"
    )

    number = np.arange(600)
    start, route = number % 200 * 20.0, np.repeat(names, 200)
    stretches = (
        result.low_stretches.iloc[[0] * 600]
        .reset_index(drop=True)
        .assign(
            route=route,
            distance_from=start,
            distance_to=start + 10,
            chainage_from=start,
            chainage_to=start + 10,
            length=10.0,
            reason=[f"Pit P{each}P" for each in number],
            min_cbr=1 + number / 1000,
            min_result=[f"1.{each:03}" for each in number],
        )
    )
    samples = result.samples.copy()
    samples.loc[59, ["status", "note"]] = "set_aside", "Lost in transit"
    samples["sample_id"] += "_a_long_laboratory_reference" * 4
    return replace(result, low_stretches=stretches, samples=samples)
