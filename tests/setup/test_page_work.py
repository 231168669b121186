"""In Chromium: the page saves nothing wrong, and loses no work."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from edge.config import load_site
from edge.demo import SITE_FILE
from tests.setup.browsing import CROSSING_PX, Hands, served

FIRST, SECOND = "Side 1\u20132, metres", "Side 2\u20133, metres"
CROSSING_M = ((0, 0), (4, 0), (4, 7), (0, 7))
STREET = SITE_FILE.read_text().replace("  fps: 10\n", "  fps: 1\n")


def use_rectangle(hands, first, second):
    hands.press("Rectangle")
    hands.type(FIRST, first)
    hands.type(SECOND, second)
    hands.press("Use this rectangle")
    hands.settle()


def test_a_crossing_stays_on_its_corners_and_no_click_is_lost(page, still, tmp_path):
    site_file = tmp_path / "site.yaml"
    with served(site_file, still) as url:
        hands = Hands(page, url)
        hands.see("540 pixels")
        page.get_by_label("Detector", exact=True).select_option("foreground")
        hands.press("Calibrate")
        hands.click(*CROSSING_PX[:2])
        hands.press("Undo")
        hands.see("Click corner 2 of 4")
        hands.click(*CROSSING_PX[1:3])
        for wrong in ("0", "-4", "4 cubits"):
            hands.type(FIRST, wrong)
            hands.see("Type a length above 0")
        for typed, read in [("7,500 mm", "7.5 m"), ("24'-7\"", "7.493 m"), ("7,25", "7.25 m"), ("25 ft", "7.62 m")]:
            hands.type(SECOND, typed)
            hands.see(read)
        hands.shoot("2-rectangle")
        hands.press("Save")
        hands.see("there is no crossing")
        hands.see("Rectangle: is not used yet")
        hands.press("Calibrate")
        page.reload()
        hands.see("Click corner 4 of 4")
        expect(page.get_by_label(FIRST, exact=True)).to_have_value("4 cubits")
        hands.press("Undo")  # the history is still there too
        expect(page.get_by_label(SECOND, exact=True)).to_have_value("")
        assert hands.draft()["model"] == "foreground"
        hands.click(CROSSING_PX[3])

        use_rectangle(hands, 4, 700)
        hands.see("is a decimal point missing")
        for name, mistake, doubt in [("swapped", (7, 4), "two swapped"), ("centimetres ", (400, 700), "in metres?")]:
            use_rectangle(hands, *mistake)
            hands.see(doubt)
            use_rectangle(hands, "4 m", "700cm")
            expect(page.locator(".findings p")).to_have_count(0)
            hands.press("Save")
            hands.type("Site name", name)
            hands.save()
            assert load_site(site_file).crossings[0].polygon == CROSSING_M
            hands.press("Calibrate")
        hands.press("Start again")
        use_rectangle(hands, 8, 14)
        hands.press("Fix the scale")
        hands.click(*CROSSING_PX[:2])
        hands.type("Its length, metres", 4)
        hands.press("Use this length")
        u, v = np.transpose(CROSSING_PX)
        for degrees, size_px, turned_px in [
            (90, (540, 960), (540 - v, u)),
            (270, (540, 960), (v, 960 - u)),
            (180, (960, 540), (960 - u, 540 - v)),
        ]:
            hands.press("Camera")
            page.get_by_label("Rotation").select_option(str(degrees))
            hands.see("{} \u00d7 {} pixels".format(*size_px))
            hands.save()
            site = load_site(site_file)
            corners_m = site.crossings[0].polygon
            assert (site.camera.rotation, site.calibration.image_size) == (degrees, size_px)
            assert np.array(corners_m) == pytest.approx(np.array(CROSSING_M), abs=0.1)
            assert site.ground.camera.to_pixel(corners_m) == pytest.approx(np.transpose(turned_px), abs=2)
        assert hands.complaints == []


def test_shapes_come_out_as_they_were_clicked(page, still, tmp_path):
    site_file = tmp_path / "site.yaml"
    shop = "  - {name: shop, polygon: [[7, -2], [8, -2], [8, -1]]}  # the baker's\n"
    site_file.write_text(STREET.replace("linger: true}\n", f"linger: true}}  # route 9\n{shop}"))
    with served(site_file, still) as url:
        hands = Hands(page, url)
        hands.see("540 pixels")
        hands.press("Draw")
        for name in ("Zone bus-stop", "Crossing main"):
            hands.press(name)
            hands.press("Delete")
        hands.press("Zone shop")
        hands.type("Name", "baker")

        hands.press("Crossing")
        hands.click(*CROSSING_PX[:3])
        hands.press("Crossing")  # a second press does not start again
        hands.press("Next: watch it work")
        hands.press("Save")
        hands.see("New crossing: is not finished")
        hands.press("Draw")
        page.reload()
        hands.see("Click another corner, or press Finish")
        hands.click(CROSSING_PX[3], np.add(CROSSING_PX[0], (7, 0)))
        hands.see("Kerb 2")
        hands.press("Remove kerb 1")
        hands.see("has only one kerb")
        hands.press("Remove kerb 1")
        hands.see("has no kerb, so nobody could call")
        hands.press("Delete")

        hands.press("Crossing")
        hands.click(*CROSSING_PX[:2], (540, 262), *CROSSING_PX[2:], (310, 300))
        page.keyboard.press("Enter")
        hands.see("Click the ends of the other kerb")
        hands.click(np.add(CROSSING_PX[2], 6), np.subtract(CROSSING_PX[3], 6))
        hands.shoot("3-kerb")
        hands.press("Finish")
        hands.drag(CROSSING_PX[2], (490, 200))
        hands.press("Add a waiting area")
        hands.click(*CROSSING_PX[:2], (660, 400), (390, 460), CROSSING_PX[0])
        hands.see("Waiting area 1")

        for post in (
            [(700, 100), (704, 100), (704, 180), (700, 180)],
            [(800, 100), (800, 180), (804, 180), (804, 100)],
        ):
            hands.press("Occluder")
            hands.click(*post)
            hands.press("Finish")
            hands.click(post[2])
        hands.press("Solid")
        hands.click((300, 250), (500, 225), (490, 210), (290, 235))
        hands.press("Finish")
        hands.see(re.compile("kerb 2: .* of the ground where people wait is behind an occluder"))
        hands.shoot("3-fault")
        hands.press("Delete")
        hands.save()
        assert hands.complaints == []
    site = load_site(site_file)
    [crossing] = site.crossings
    assert len(crossing.polygon) == 6 and crossing.kerbs == (crossing.polygon[:2], crossing.polygon[3:5])
    assert crossing.polygon[3][0] > 4.4 and crossing.waiting[0][:2] == crossing.kerbs[0]
    assert [len(each.outline) for each in site.occluders[3:]] == [4, 4]
    assert shop.replace("shop", "baker") in site_file.read_text() and "route 9" not in site_file.read_text()


def test_saved_means_saved(page, browser, still, tmp_path):
    site_file = tmp_path / "site.yaml"
    site_file.write_text(STREET)
    with served(site_file, still) as url, browser.new_context() as elsewhere:
        hands = Hands(page, url)
        hands.see("540 pixels")
        hands.press("Draw")
        page.context.set_offline(True)
        hands.press("Line")
        hands.click((700, 330), (800, 400))
        hands.press("Finish")
        hands.press("Save")
        hands.see("Your changes are not saved")
        hands.shoot("6-offline")
        expect(page.get_by_text("Saved in")).to_have_count(0)
        page.context.set_offline(False)
        hands.save()
        assert len(load_site(site_file).lines) == 1

        hands.type("Port", "88 83")
        hands.see("Port: must be a whole number")
        expect(page.get_by_text("Saved in")).to_have_count(0)
        expect(page.get_by_role("button", name="Save the site file")).to_be_disabled()
        hands.type("Port", "1884")
        hands.settle()

        page.context.set_offline(True)
        hands.type("Site name", "stale")
        other = Hands(elsewhere.new_page(), url)
        other.press("Save")
        other.type("Site name", "newer")
        other.save()
        other.page.close()
        page.context.set_offline(False)
        hands.see("changed on another page")
        expect(page.get_by_label("Site name")).to_have_value("newer")
        hands.press("Undo")
        expect(page.get_by_label("Site name")).to_have_value("stale")

        site_file.write_text(site_file.read_text().replace("site: newer", "site: by-hand"))
        hands.press("Save the site file")
        hands.see("someone has changed the same lines")
        hands.see("Keep only mine")
        hands.shoot("6-conflict")
        hands.press("Keep only theirs")
        expect(page.get_by_label("Site name")).to_have_value("by-hand")
        hands.see("Saved in")
        assert (load_site(site_file).site, load_site(site_file).mqtt.port) == ("by-hand", 1884)

        site_file.write_text(theirs := site_file.read_text().replace("site: by-hand", "site: theirs"))
        hands.type("Site name", "mine")
        hands.press("Keep only mine")
        hands.see("Saved in")
    assert load_site(site_file).site == "mine" and (tmp_path / "site.yaml.previous").read_text() == theirs
