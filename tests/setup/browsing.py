"""The product's commands as processes, and a technician's hands in Chromium."""

import contextlib
import shutil
import subprocess
import sys

import cv2
from playwright.sync_api import expect, sync_playwright

from edge.demo.source import FPS, StreetSource

PATIENCE_MS = 180_000  # the first run compiles kernels
OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
OFFLINE += ["--disable-component-update", "--disable-sync"]
STREET_PX = 960, 540
CROSSING_PX = [(359, 390), (599, 343), (463, 203), (297, 224)]

expect.set_options(timeout=PATIENCE_MS)


def record_street(path, seconds):
    street = StreetSource(seconds)
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), FPS, STREET_PX)
    for _ in range(street.length):
        video.write(street.read(0).image)
    video.release()
    return path


@contextlib.contextmanager
def kerbwatch(*arguments):
    """Gives the address that the command prints. It must end cleanly when told to."""
    command = [sys.executable, "-m", "edge", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.split()[1] for line in process.stdout if line.startswith("Open "))
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()


@contextlib.contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "the setup page's tests need Chromium: see tests/apt-packages.txt"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


class Hands:
    def __init__(self, page, url, size_px=STREET_PX):
        self.page, self.size_px, self.complaints = page, size_px, []
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.complaints.append(error.stack))
        page.on("console", lambda message: message.type == "error" and self.complaints.append(message.text))
        page.on("request", lambda request: request.url.startswith(url) or self.complaints.append(request.url))
        page.goto(url)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(str(text))

    def see(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def spot(self, pixel):
        """Where a pixel of the unzoomed picture is on the page."""
        box = self.page.locator("#picture canvas").bounding_box()
        scale = min(box["width"] / self.size_px[0], box["height"] / self.size_px[1])
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return [centre + (value - side / 2) * scale for centre, value, side in zip(middle, pixel, self.size_px)]

    def click(self, *pixels):
        for pixel in pixels:
            self.page.mouse.click(*self.spot(pixel))

    def drag(self, start, end):
        self.page.mouse.move(*self.spot(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.spot(end), steps=3)
        self.page.mouse.up()
