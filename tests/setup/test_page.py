"""The page in Chromium, served by the real commands."""

import contextlib
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from edge.config import load_site
from edge.demo import SITE_FILE
from edge.tools.setup.board import Board
from edge.tools.setup.desk import Desk
from edge.tools.setup.editor import Editor
from edge.tools.setup.server import serving
from tests.setup.browsing import CROSSING_PX, Hands, chromium, kerbwatch, record_street
from tests.support import picamera
from tests.support.broker import running_broker, wait_until

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        yield context.new_page()


def test_from_no_file_to_a_call(page, tmp_path):
    record_street(tmp_path / "street.avi", 8)
    site_file = tmp_path / "site.yaml"
    with running_broker(tmp_path) as broker:
        with kerbwatch("setup", site_file, "--port", 0) as url:
            hands = Hands(page, url)
            hands.type("Camera or recording", "street.avi")
            hands.press("Connect")
            hands.see("540 pixels")
            page.get_by_label("Detector", exact=True).select_option("foreground")
            hands.press("Next: calibrate")
            hands.click(*CROSSING_PX)
            hands.type("Side 1\u20132, metres", 4)
            hands.type("Side 2\u20133, metres", "7,0")
            hands.press("Use this rectangle")
            hands.see("The camera comes out")
            hands.press("Next: draw")
            hands.press("Zone")
            hands.click((600, 190), (760, 165), (730, 150))
            hands.press("Finish")
            hands.type("Name", MARKUP)
            hands.press("Line")
            hands.click((700, 330), (800, 400))
            hands.press("Finish")
            hands.press("Undo")
            hands.press("Next: watch it work")
            expect(page.locator("#events")).to_contain_text("means to cross main")
            hands.see(MARKUP)
            assert not site_file.exists()
            hands.press("Next: save")
            hands.type("Site name", "0123")
            hands.type("MQTT broker", "127.0.0.1")
            hands.type("Port", broker.port)
            hands.press("Save the site file")
            hands.see("systemctl restart kerbwatch")
            assert hands.complaints == [] and page.locator("img").count() == 1
            page.close()
        site = load_site(site_file)
        assert (site.site, [zone.name for zone in site.zones], site.lines) == ("0123", [MARKUP], ())
        assert site.ground.camera.position_m == pytest.approx(load_site(SITE_FILE).ground.camera.position_m, abs=1.5)

        heard = broker.subscribe()
        subprocess.run([sys.executable, "-m", "edge", "run", site_file], check=True, timeout=180)
        heard.catch_up()
        assert "approaching" in {event["reason"] for event in heard.payloads("events/intent")}
        assert all(state["call"] for state in heard.payloads("crossing/main"))  # its background is new


def test_mending_a_site_on_a_phone(page, tmp_path):
    page.set_viewport_size({"width": 390, "height": 800})
    site_file, before = tmp_path / "site.yaml", SITE_FILE.read_text().replace("[-2.2, 3.5]", "[-2.2, 5.5]")
    site_file.write_text(before)
    with kerbwatch("setup", site_file, "--port", 0, "--source", record_street(tmp_path / "street.avi", 1)) as url:
        hands = Hands(page, url)
        hands.see("540 pixels")
        hands.press("Calibrate")
        hands.see("point 5: this point is probably wrong")
        expect(page.locator("tr.bad")).to_contain_text("5")
        expect(page.locator("tr.bad")).to_contain_text(" cm")
        hands.type("y of point 5", 3.5)
        expect(page.locator("tr.bad")).to_have_count(0)
        hands.press("Draw")
        hands.press("Crossing main")
        hands.drag(CROSSING_PX[1], (650, 333))
        hands.press("Solid")
        hands.click((300, 250), (500, 225), (490, 210), (290, 235))
        hands.press("Finish")
        hands.see("Crossing main, kerb 2: 100% of the ground where people wait is behind an occluder")
        hands.press("Delete")
        hands.press("Save")
        hands.press("Save the site file")
        hands.see("The previous file is kept")
        assert hands.complaints == []
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    [crossing] = load_site(site_file).crossings
    assert crossing.polygon[1] == crossing.kerbs[0][1] == pytest.approx((5, 0), abs=0.2)
    changed = set(site_file.read_text().splitlines()) - set(SITE_FILE.read_text().splitlines())
    assert sorted(line.split(":")[0].strip() for line in changed) == ["kerbs", "polygon", "source"]
    assert (tmp_path / "site.yaml.previous").read_text() == before


def test_a_held_camera_is_explained_and_then_calibrated_by_touch(browser, tmp_path, monkeypatch):
    pi, board, editor = picamera.Board(), Board(), Editor(tmp_path / "site.yaml")
    pi.held = True
    for name, module in pi.modules().items():
        monkeypatch.setitem(sys.modules, name, module)
    with (
        contextlib.closing(Desk(editor, board, "picamera2")) as desk,
        serving(board, desk.actions) as url,
        browser.new_context(viewport={"width": 390, "height": 800}, has_touch=True) as phone,
    ):
        hands = Hands(phone.new_page(), url, (1280, 720))
        hands.see("sudo systemctl stop kerbwatch")
        pi.held = False
        hands.see("720 pixels")
        hands.press("Calibrate")
        hands.press("Points")
        (x, y), screen = hands.spot((640, 360)), phone.new_cdp_session(hands.page)
        for kind, apart in [("touchStart", 30), ("touchMove", 60), ("touchMove", 120), ("touchEnd", 0)]:
            fingers = [{"x": x + side * apart, "y": y} for side in (-1, 1) if apart]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        hands.page.touchscreen.tap(*hands.spot((1040, 360)))
        hands.type("x of point 1", 1)
        hands.type("y of point 1", 2)
        wait_until(lambda: editor.draft["calibration"]["points"])
        assert editor.draft["calibration"]["points"] == [{"pixel": pytest.approx([740, 360], abs=3), "ground": [1, 2]}]
        assert hands.complaints == []
    wait_until(lambda: not any(camera.is_open for camera in pi.opened))


def test_the_demo_can_be_watched_and_not_edited(page):
    with kerbwatch("demo", "--web") as url:
        hands = Hands(page, url)
        hands.see("on the crossing")
        hands.see("bus-stop")
        assert hands.complaints == [] and page.locator("nav button").count() == 0
        assert page.request.post(f"{url}api/save", data="{}").status == 404
