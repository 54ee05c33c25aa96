"""Base maps, from a tile server that the test runs on this machine."""

import io
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from playwright.sync_api import expect

from cbr_gis.export import html


class Tiles(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Referer"]))
        self.send_response(404 if self.path.startswith("/gone/") else 200)
        self.end_headers()
        if not self.path.startswith("/gone/"):
            tile = io.BytesIO()
            Image.new("RGB", (256, 256), "green").save(tile, "png")
            self.wfile.write(tile.getvalue())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        server.asked, server.address = (
            [],
            lambda name: f"http://127.0.0.1:{server.server_port}/{name}/{{z}}/{{x}}/{{y}}.png",
        )
        monkeypatch.setitem(html._OPEN_TOPO_MAP, "address", server.address("topo"))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def with_tiles(result, address):
    return replace(result, settings=result.settings.updated(tiles=address))


@pytest.mark.parametrize(("label", "folder"), [("Office's own", "office"), ("OpenTopoMap", "topo")])
def test_tiles_are_fetched_only_once_their_base_map_is_chosen(show, small_map, server, label, folder):
    page = show(with_tiles(small_map, server.address("office")))
    assert server.asked == []
    page.get_by_label("Base map").select_option(label=label)
    expect(page.locator(".leaflet-tile-loaded").first).to_be_visible()
    assert {(path.split("/")[1], referer) for path, referer in server.asked} == {(folder, None)}
    assert ("© OpenStreetMap" in page.locator(".leaflet-control-attribution").text_content()) == (folder == "topo")
    page.get_by_label("Base map").select_option(label="No base map")
    expect(page.locator(".leaflet-tile")).to_have_count(0)


def test_a_base_map_that_fails_says_so(show, small_map, server):
    page = show(with_tiles(small_map, server.address("gone")))
    page.get_by_label("Base map").select_option(label="Office's own")
    expect(page.locator("#map-note")).to_contain_text("did not load")
