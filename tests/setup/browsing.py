"""The product's commands as processes, and a technician's hands in Chromium."""

import contextlib
import os
import re
import shutil
import subprocess
import sys

import cv2
from playwright.sync_api import expect, sync_playwright

from edge.demo.source import FPS, StreetSource
from edge.tools.setup.board import Board
from edge.tools.setup.desk import Desk
from edge.tools.setup.editor import Editor
from edge.tools.setup.server import serving

PATIENCE_MS = int(os.environ.get("SETUP_PATIENCE_MS", 180_000))  # the first run compiles kernels
OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
OFFLINE += ["--disable-component-update", "--disable-sync"]
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 800}
STREET_PX = 960, 540
CROSSING_PX = [(359, 390), (599, 343), (463, 203), (297, 224)]

expect.set_options(timeout=PATIENCE_MS)


def record_street(path, seconds, fps=FPS):
    street = StreetSource(seconds)
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), fps, STREET_PX)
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
def served(site_file, source=None):
    """The page's address, from this process, which saves loading the kernels again."""
    board = Board()
    with contextlib.closing(Desk(Editor(site_file), board, source)) as desk, serving(board, desk.actions) as url:
        yield url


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

    def settle(self):
        """Until the server has every edit."""
        expect(self.page.locator("body")).to_have_attribute("data-sent", "true")

    def draft(self):
        self.settle()
        return self.page.evaluate("fetch('api/state', {method: 'POST', body: '{}'}).then(got => got.json())")["draft"]

    def save(self):
        self.press("Save")
        self.press("Save the site file")
        self.see(re.compile("Saved in"))

    def shoot(self, name):
        """With SETUP_SHOTS naming a folder, the page as it now is, at both sizes, for a person to look at."""
        if folder := os.environ.get("SETUP_SHOTS"):
            before = self.page.viewport_size
            for size, kind in ((DESKTOP, "desktop"), (PHONE, "phone")):
                self.page.set_viewport_size(size)
                self.page.wait_for_timeout(400)
                self.page.screenshot(path=f"{folder}/{name}-{kind}.png")
            self.page.set_viewport_size(before)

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
