"""In Chromium: calibrating from people, a second camera, who calls what, and the walk test."""

import re
from datetime import date

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from edge.config import load_site
from edge.demo import SITE_FILE
from edge.demo.source import street_detector
from edge.tools.setup import walkers, watch
from tests.setup.browsing import CROSSING_PX, Hands, record_street, served
from trackers.arrays import Detections

WEST = "  - {name: west, polygon: [[-5, 0], [-3, 0], [-3, 7], [-5, 7]], kerbs: [[[-5, 7], [-3, 7]]]}\n"
GATE = "lines: [{name: gate, points: [[6, -0.5], [6, -3]]}]\n"


def test_a_second_camera_is_calibrated_from_the_first_ones_marks(page, still, tmp_path):
    site_file = tmp_path / "site.yaml"
    site_file.write_text(SITE_FILE.read_text().replace("  fps: 10", f"  fps: 1\n  source: {still}"))
    before = load_site(site_file)
    (tmp_path / "zoomed").mkdir()
    for number in range(3):
        cv2.imwrite(f"{tmp_path}/zoomed/{number}.jpg", cv2.VideoCapture(still).read()[1][135:405, 240:720])
    with served(site_file) as url:
        hands = Hands(page, url, (480, 270))
        hands.press("Add a camera")
        hands.type("Camera's name", "zoom")
        hands.type("Frames a second", 1)
        hands.type("Camera or recording", "zoomed")
        page.reload()
        expect(page.get_by_label("Camera or recording")).to_have_value("zoomed")
        hands.press("Next: calibrate")
        hands.see("The other cameras' marks")
        expect(page.locator("#notice")).to_be_empty()
        for number, (u, v) in enumerate(CROSSING_PX, 1):
            hands.press(f"Place camera-1, point {number}")
            hands.click((u - 240, v - 135))
        hands.see("The camera comes out")
        hands.shoot("2-second")
        hands.press("Draw")
        expect(page.locator("#watchers li").nth(1)).to_have_text(re.compile(r"main, kerb 2camera-1 \d+%zoom \d+%"))
        hands.shoot("3-second")
        hands.press("Watch")
        hands.see("Who calls, and why")
        hands.save()
        assert hands.complaints == []
    after = load_site(site_file)
    assert list(after.views) == ["camera-1", "zoom"] and after.crossings == before.crossings
    assert after.views["camera-1"].calibration == before.calibration
    assert after.views["zoom"].ground.camera.to_ground([120, 255]) == pytest.approx([0, 0], abs=0.1)


def test_a_junction_loses_a_camera_and_nothing_else(page, data, tmp_path):
    site_file = tmp_path / "site.yaml"
    site_file.write_text((data / "junction" / "crossroads" / "site.yaml").read_text())
    before = load_site(site_file)
    with served(site_file) as url:
        hands = Hands(page, url)
        hands.see("Who watches what")
        hands.shoot("1-junction")
        hands.press("Show se")
        hands.press("Remove this one")
        hands.save()
        assert hands.complaints == []
    after = load_site(site_file).model_dump()
    assert after == before.model_dump() | {"cameras": tuple(c.model_dump() for c in before.cameras if c.name != "se")}


def test_strides_outlive_a_click_and_a_reload(page, data, tmp_path, monkeypatch):
    """On the PETS video at the rate that it states. The case's detections are the network's, worked out before."""
    case, made = data / "mot" / "pets-s2l1", []
    rows = np.loadtxt(case / "det.txt", delimiter=",")

    class Stored:
        def detect(self, image, t_s, expected):
            found = rows[rows[:, 0] == round(10 * t_s) + 1]
            return Detections(np.hstack([found[:, 2:4], found[:, 2:4] + found[:, 4:6]]), found[:, 6])

    monkeypatch.setattr(walkers, "_detector", lambda _, size, thermal: made.append(thermal) or Stored())
    with served(tmp_path / "site.yaml", str(case / "video.avi")) as url:
        hands = Hands(page, url, (768, 576))
        hands.see("576 pixels")
        page.get_by_label("Thermal").check()
        hands.press("Calibrate")
        hands.press("Pause")
        hands.press("People")
        hands.see(re.compile(r"From \d+ strides.* if you can\.$"))
        hands.press("People")
        page.reload()
        hands.press("Camera")
        hands.press("Calibrate")
        hands.see(re.compile(r"From \d+ strides"))
        hands.shoot("2-people")
        hands.press("Use this calibration")
        hands.see("The camera comes out")
        assert made == [True] and hands.complaints == []


def test_watch_names_each_caller_and_the_walk_test_ticks(page, tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "create_detector", street_detector)
    site_file = tmp_path / "site.yaml"
    site_file.write_text(SITE_FILE.read_text().replace("\nzones:", f"{WEST}\nzones:") + GATE)
    with served(site_file, str(record_street(tmp_path / "street.avi", 11))) as url:
        page.add_init_script(
            """window.written = new Set();
            const write = CanvasRenderingContext2D.prototype.fillText;
            CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
              written.add(`${this.canvas.parentNode.id} ${text}`);
              write.call(this, text, ...rest);
            };
            window.named = [];  // in each frame in which main is called, whether the caller is shown as one
            new MutationObserver(() => {
              if (/mainCALL: someone/.test(document.querySelector("#panel")?.textContent))
                named.push(document.querySelector("#callers").textContent.includes("calls main"));
            }).observe(document, { subtree: true, childList: true, characterData: true });"""
        )
        hands = Hands(page, url)
        hands.press("Watch")
        expect(page.locator("#callers")).to_contain_text("calls main")
        hands.shoot("4-watch")
        hands.see("CALL: someone waits")
        assert set(page.evaluate("named")) == {True}
        written = set(page.evaluate("[...written]"))
        names = ("main", "west", "bus-stop", "gate", "left to right")
        assert written >= {f"{view} {name}" for view in ("picture", "top") for name in names}
        assert "picture 1 · calls main" in written and not any("calls west" in text for text in written)

        hands.press("Next: walk test")
        hands.press("Start the test")
        hands.see("1 of 18 passed")
        page.reload()
        expect(page.locator("#check")).to_contain_text("walk up from behind")
        hands.shoot("5-test")
        hands.press("Skip")
        expect(page.locator("#check")).to_contain_text("walk up from the right")
        hands.press("Done, but no tick")
        hands.see("walk up from the right failed: ")
        hands.shoot("5-failed")
        with page.expect_download() as download:
            hands.press("Keep the result")
        result = download.value.path().read_text()
        assert hands.complaints == []
    assert f"{date.today()}" in result and "demo-street: failed, 1 skipped" in result
    assert "<circle" in result and "<img" not in result and "base64" not in result
    page.goto("about:blank")
    page.set_content(result)
    hands.shoot("5-result")
