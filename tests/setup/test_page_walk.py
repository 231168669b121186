"""In Chromium: a whole walk test, by a figure who does on the drawn street what the page asks."""

import re
from collections import deque
from datetime import date
from functools import partial

import numpy as np
import pytest
from playwright.sync_api import expect

from edge.demo import SITE_FILE
from edge.demo.people import Person
from edge.demo.picture import StreetCamera
from edge.demo.simulation import Truth
from edge.demo.source import street_detector
from edge.sources import Source
from edge.sources.frame import Frame
from edge.tools.setup import jobs, watch
from tests.setup.browsing import Hands, served
from tests.support.broker import wait_until

FPS, PACE_MPS = 5, 1.3
MIDDLE, LEFT, RIGHT = 2 - 0.6j, 0.4 - 0.6j, 3.6 - 0.6j


class Technician(Source):
    """A recording that is made as it is read. Time stands still while there is nothing to do."""

    fps = FPS

    def __init__(self, at):
        self.is_blind = lambda at: False
        self._camera, self._moves, self._number = StreetCamera(), deque(), 0
        self._person = Person(1, "crosser", "adult", 1.75, PACE_MPS, 0.0, at, deque())
        self._bound_for = at

    def walk(self, *places, then_stand_s=1.0):
        for place in places:
            steps = round(FPS * abs(place - self._bound_for) / PACE_MPS)
            self._moves.extend(np.linspace(self._bound_for, place, steps + 1)[1:].tolist())
            self._bound_for = place
        self._moves.extend([self._bound_for] * round(FPS * then_stand_s))
        wait_until(lambda: not self._moves)

    def read(self, timeout_s):
        if not self._moves:
            return None
        person, at = self._person, self._moves.popleft()
        step, person.at = at - person.at, at
        person.velocity, person.walked_m = step * FPS, person.walked_m + abs(step)
        person.facing = step / abs(step) if step else 1j
        self._number += 1
        truth = Truth(self._number / FPS, [] if self.is_blind(at) else [person], [], walk=False, traffic_held=False)
        return Frame(self._number, truth.t_s, self._camera.draw(truth))


def kept_result(hands):
    with hands.page.expect_download() as download:
        hands.press("Keep the result")
    assert f"{date.today()}" in download.value.suggested_filename
    return download.value.path().read_text()


def dots_m(result, colour):
    """On the site's ground: the plan has a margin of 6 m, and its y runs down."""
    found = re.findall(rf'<circle cx="(\S+)" cy="(\S+)" r="\S+" fill="{colour}"', result)
    return np.array([complex(float(x) - 6, 13 - float(y)) for x, y in found])


def test_each_check_is_ticked_and_a_blind_spot_is_caught(phone, tmp_path, monkeypatch):
    technician = Technician(-3.6 - 1.2j)
    monkeypatch.setattr(jobs, "open_camera", lambda *_: technician)
    monkeypatch.setattr(jobs, "Order", partial(jobs.Order, one_pass_of=0))  # as fast as it can be drawn
    monkeypatch.setattr(watch, "create_detector", street_detector)
    site_file = tmp_path / "site.yaml"
    site_file.write_text(SITE_FILE.read_text().replace(", [[0, 7], [4, 7]]]", "]").replace("fps: 10", f"fps: {FPS}"))
    with served(site_file, "street.avi") as url:
        hands, in_hand = Hands(phone, url), phone.locator("#check")
        hands.press("Test")
        hands.press("Start the test")
        for title, places, stand_s in [
            ("walk up from the left", [MIDDLE], 2),
            ("walk up from behind", [2 - 3.4j, MIDDLE], 2),
            ("walk up from the right", [5.5 - 1.2j, MIDDLE], 2),
            ("wait at the left end", [LEFT], 12),
            ("wait at the right end", [RIGHT], 12),
            ("cross", [MIDDLE, 2 + 7.6j], 1),
        ]:
            expect(in_hand).to_contain_text(f"kerb 1: {title}")
            technician.walk(*places, then_stand_s=stand_s)
            expect(phone.get_by_role("button", name=f"{title}: passed")).to_be_attached()
        hands.see("Result: passed.")
        hands.shoot("5-passed")
        passed = kept_result(hands)

        technician.is_blind = lambda at: at.real > 3 and at.imag < 0  # something that the site file does not know of
        hands.press("main, kerb 1: wait at the right end: passed")
        expect(in_hand).to_contain_text("Stand still")
        technician.walk(1.5 - 0.6j, RIGHT, then_stand_s=4)
        expect(in_hand).to_contain_text("nobody has been found there")
        hands.press("Done, but no tick")
        hands.see("wait at the right end failed: a blind spot")
        hands.see("Result: failed.")
        hands.press("Map")
        hands.shoot("5-blind")
        failed = kept_result(hands)
        assert hands.complaints == []

    green, red = "#7fd1ae", "#b3261e"
    assert f"{date.today()}" in passed and "demo-street: passed" in passed and not len(dots_m(passed, red))
    assert all(np.abs(dots_m(passed, green) - place).min() < 0.6 for place in (LEFT, RIGHT, 2 - 3j, 2 + 3.5j))
    assert np.abs(dots_m(passed, green) - (6 + 4j)).min() > 2  # where nobody went
    assert "demo-street: failed" in failed and "a blind spot" in failed
    assert dots_m(failed, red) == pytest.approx([3 - 0.6j, RIGHT], abs=0.5)  # last seen, and not found
