"""The page in Chromium: from end to end, with real cameras' faults, and on a phone."""

import re
import ssl
import subprocess
import sys

import cv2
import numpy as np
import pytest
from aiohttp import web
from playwright.sync_api import expect

from edge.config import load_site
from edge.demo import SITE_FILE
from edge.demo.source import StreetSource
from tests.setup.browsing import CROSSING_PX, Hands, kerbwatch, record_street, served
from tests.support import netcam, picamera
from tests.support.broker import running_broker, wait_until
from tests.support.rtsp import RtspServer
from tests.support.web import web_server

MARKUP = "<img src=x onerror=alert(1)>"


def touch(page, *moves):
    """Each move gives every finger's place."""
    screen = page.context.new_cdp_session(page)
    for kind, fingers in zip(["touchStart", *["touchMove"] * (len(moves) - 1), "touchEnd"], [*moves, []]):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in fingers]})


def test_from_no_file_to_a_call(page, tmp_path):
    record_street(tmp_path / "street.avi", 8)
    site_file = tmp_path / "site.yaml"
    with running_broker(tmp_path) as broker:
        with kerbwatch("setup", site_file, "--port", 0) as url:
            hands = Hands(page, url)
            hands.shoot("1-empty")
            page.get_by_label("Detector", exact=True).select_option("foreground")
            hands.type("Camera or recording", "street.avi ")
            hands.press("Next: calibrate")
            hands.see("Click corner 1 of 4")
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
            hands.press("Next: watch it work")
            expect(page.locator("#events")).to_contain_text("means to cross main")
            hands.see(MARKUP)
            assert not site_file.exists()
            hands.press("Save")
            hands.type("Site name", "0123")
            hands.type("MQTT broker", "127.0.0.1")
            hands.type("Port", broker.port)
            hands.press("Save the site file")
            hands.see("systemctl restart kerbwatch")
            hands.shoot("6-save")
            assert hands.complaints == [] and page.locator("img").count() == 1
            page.close()
        site = load_site(site_file)
        assert (site.site, [zone.name for zone in site.zones]) == ("0123", [MARKUP])
        assert site.ground.camera.position_m == pytest.approx(load_site(SITE_FILE).ground.camera.position_m, abs=1.5)

        heard = broker.subscribe()
        subprocess.run([sys.executable, "-m", "edge", "run", site_file], check=True, timeout=180)
        heard.catch_up()
        assert "approaching" in {event["reason"] for event in heard.payloads("events/intent")}
        assert all(state["call"] for state in heard.payloads("crossing/main"))  # its background is new


def test_a_network_camera_that_wants_a_password_drops_and_returns(page, tmp_path, monkeypatch):
    picture = cv2.resize(StreetSource().read(0).image, (640, 360))  # JPEG over RTP counts pixels in eights
    cv2.imwrite(str(tmp_path / "street.jpg"), picture)
    pictures = (
        f"filesrc location={tmp_path}/street.jpg ! jpegdec ! imagefreeze is-live=true ! video/x-raw,framerate=5/1"
    )
    site_file, heard, respond = tmp_path / "site.yaml", [], web.json_response
    monkeypatch.setattr(web, "json_response", lambda answer: heard.append(str(answer)) or respond(answer))
    site_file.write_text(SITE_FILE.read_text())
    (tmp_path / "notes.onnx").write_text("no model")
    with RtspServer(pictures) as camera, served(site_file) as url:
        hands, source = Hands(page, url), page.get_by_label("Camera or recording")
        page.get_by_label("Detector", exact=True).select_option("")
        for path, message in [("a.onnx", "no model file at"), ("notes.onnx", "is not a YOLOX"), ("", "type the path")]:
            hands.type("Model file", path)
            hands.see(message)
        expect(page.get_by_label("Model file")).to_be_visible()
        page.get_by_label("Detector", exact=True).select_option("foreground")

        hands.press("Pause")
        source.fill("missing.avi")
        source.press("Enter")
        hands.see("No such file")
        expect(source).to_have_value("missing.avi")
        source.fill(f"rtsp://127.0.0.1:{camera.port}/stream")
        hands.type("User", camera.user)
        hands.type("Password", "wrong")
        hands.press("Connect")
        expect(page.locator("#panel .bad")).to_contain_text("password")
        hands.shoot("1-password")
        source.fill("")
        source.fill(f"rtsp://127.0.0.1:{camera.port}/stream")
        hands.type("Password", camera.password)
        page.reload()  # before the edit has been sent
        hands.see("Not connected yet")
        expect(source).to_have_attribute("placeholder", "rtsp://127.0.0.1\u2026")
        expect(page.get_by_label("Password")).to_have_attribute("placeholder", "as typed")
        assert camera.password not in page.evaluate("JSON.stringify(sessionStorage)") + str(hands.draft())
        hands.shoot("1-reloaded")
        page.get_by_label("Password").press("Enter")
        hands.see("360 pixels")
        page.get_by_label("Thermal").check()

        hands.press("Watch")
        hands.see("Who calls, and why")
        camera.stop()
        hands.see("No picture")
        hands.see(re.compile("Fault: .*no frames"))
        hands.shoot("4-dropped")
        camera.start()
        expect(page.locator("#notice")).to_be_empty()
        expect(page.get_by_text(re.compile("Fault: .*no frames"))).to_have_count(0)
        hands.press("Test")
        hands.see("Nothing is ticked while there is a fault")  # the background is new
        hands.save()
        assert heard and not any(camera.password in answer for answer in heard)
        page.reload()
        assert camera.password not in page.evaluate("JSON.stringify(sessionStorage)") and hands.complaints == []
    saved = load_site(site_file).camera
    assert saved.address() == camera.url and saved.thermal


def test_a_self_signed_camera_needs_its_certificate(page, still, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out camera.pem"
    subprocess.run([*command.split(), "-subj", "/CN=camera"], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "camera.pem", tmp_path / "key")
    pictures, site_file = b"".join(netcam.encode("mjpeg", range(30))), tmp_path / "site.yaml"
    site_file.write_text(SITE_FILE.read_text())

    def answer(request):
        request.begin(Content_Type="multipart/x-mixed-replace; boundary=f")
        request.wfile.write(pictures)

    with (
        web_server(answer) as plain,
        netcam.encrypted(int(plain.rpartition(":")[2]), context) as camera,
        served(site_file) as url,
    ):
        hands, certificate = Hands(page, url), "Certificate file, if it is self-signed"
        for half_typed in ("https://me:hunter2", "https://me:x@hunter2.b", "https://a.b/?key=hunter2", "me:hunter2"):
            hands.type("Camera or recording", half_typed)
            assert "hunter2" not in str(hands.draft())
        hands.type("Camera or recording", f"https://127.0.0.1:{camera.port}/stream")
        hands.press("Connect")
        hands.see("not trusted")
        hands.type(certificate, "key")
        hands.press("Connect")
        hands.see("'Certificate file' holds no certificate")
        hands.type(certificate, "camera.pem ")
        hands.settle()
        page.reload()
        hands.press("Connect")
        hands.see(re.compile(r"\d pixels"))
        expect(page.get_by_label(certificate)).to_have_attribute("placeholder", "as stored")
        hands.save()
        assert load_site(site_file).camera.certificate_file == str(tmp_path / "camera.pem")

        hands.press("Camera")
        for label, text in [("User", "me"), (certificate, "other.pem"), ("Camera or recording", still)]:
            hands.type(label, text)  # the first two are then hidden, and must not be in the way
        hands.save()
        assert "certificate_file" not in site_file.read_text() and hands.complaints == []


def test_mending_a_site_on_a_phone(phone, still, tmp_path):
    site_file = tmp_path / "site.yaml"
    site_file.write_text(before := SITE_FILE.read_text().replace("[-2.2, 3.5]", "[-2.2, 350]"))
    with served(site_file, still) as url:
        hands = Hands(phone, url)
        hands.see("540 pixels")
        hands.press("Calibrate")
        expect(phone.get_by_text(re.compile("point 5: .* decimal point"))).to_be_in_viewport(ratio=1)
        expect(phone.locator("tr.bad")).to_contain_text("5")
        hands.shoot("2-points")
        hands.type("y of point 5", "3.5 ells")
        expect(phone.get_by_text("point 5: needs its x and y")).to_be_in_viewport(ratio=1)
        field, findings = (phone.locator(each).bounding_box() for each in ("input:focus", ".findings"))
        assert field["y"] + field["height"] <= findings["y"]
        hands.type("y of point 5", "4.5")  # a slip of one metre
        expect(phone.get_by_text("needs its x and y")).to_have_count(0)
        expect(phone.locator("tr.bad")).to_contain_text("5")
        hands.type("y of point 5", "3.5 m")
        expect(phone.locator("tr.bad, .findings p")).to_have_count(0)
        expect(phone.get_by_label("y of point 5", exact=True)).to_have_attribute("inputmode", "decimal")
        hands.shoot("2-mended")
        phone.touchscreen.tap(*hands.spot((700, 400)))  # only to check the figure
        assert len(hands.draft()["cameras"][0]["marks"]) == 6

        picture = phone.locator("#picture").bounding_box()
        for box in (
            button.bounding_box() for button in phone.locator("#controls button, tr:nth-child(6) button").all()
        ):
            assert min(box["width"], box["height"]) >= 44 and box["y"] >= picture["y"] + picture["height"]
        hands.press("Draw")
        hands.press("Crossing main")
        x, y = np.add(hands.spot(CROSSING_PX[1]), (0, 15))  # a finger lands beside what it takes
        touch(phone, [(x, y)], [(x + 10, y - 2)], [(x + 21, y - 4)])
        hands.save()
        hands.see("The previous file is kept")
        assert hands.complaints == [] and phone.evaluate("document.documentElement.scrollWidth") == 390
    [crossing] = load_site(site_file).crossings
    assert crossing.polygon[1] == crossing.kerbs[0][1] == pytest.approx((5, 0), abs=0.2)
    changed = set(site_file.read_text().splitlines()) - set(SITE_FILE.read_text().splitlines())
    assert sorted(line.split(":")[0].strip() for line in changed) == ["kerbs", "polygon", "source"]
    assert (tmp_path / "site.yaml.previous").read_text() == before


def test_a_held_camera_is_explained_and_then_calibrated_by_touch(phone, tmp_path, monkeypatch):
    pi = picamera.Board()
    pi.held = True
    for name, module in pi.modules().items():
        monkeypatch.setitem(sys.modules, name, module)
    with served(tmp_path / "site.yaml", "picamera2") as url:
        hands = Hands(phone, url, (1280, 720))
        hands.see("sudo systemctl stop kerbwatch")
        pi.held = False
        hands.see("720 pixels")
        hands.press("Calibrate")
        hands.press("Points")
        x, y = hands.spot((640, 360))
        touch(phone, *([(x - apart, y), (x + apart, y)] for apart in (30, 60, 120)))
        phone.touchscreen.tap(*hands.spot((1040, 360)))
        hands.type("x of point 1", 1)
        hands.press("Change the sign of x of point 1")
        [mark] = hands.draft()["cameras"][0]["marks"]
        assert (mark["pixel"], mark["x"]) == (pytest.approx([740, 360], abs=3), -1) and hands.complaints == []
    wait_until(lambda: not any(camera.is_open for camera in pi.opened))


def test_the_demo_explains_itself_and_cannot_be_edited(page):
    with kerbwatch("demo", "--web") as url:
        hands = Hands(page, url)
        hands.see("asks the signal for the walk phase")
        expect(page.locator(".card.warn")).to_contain_text(re.compile("CALL.*Signal: don't walk"))
        expect(page.locator(".card.good")).to_contain_text("Signal: WALK")
        hands.shoot("7-demo")
        assert hands.complaints == [] and page.locator("nav button").count() == 0
        assert page.request.post(f"{url}api/save", data="{}").status == 404
