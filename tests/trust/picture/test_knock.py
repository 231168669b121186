import json
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config import Site
from edge.trust.picture import PictureChecks, knock
from tests.support import spoil
from tests.trust.picture.scenery import changes, demo_street

KNOCKS = {
    "a nudge aside": spoil.knocked(right=0.02),
    "a nudge down": spoil.knocked(down=0.02),
    "a shove": spoil.knocked(-0.2, 0.03),
    "a roll": spoil.knocked(roll_deg=3),
    "a zoom": spoil.knocked(zoom=1.08),
}


def saved(footage, spoiler=None, seconds=8):
    sight = PictureChecks(footage.site)
    changes(sight, footage.play(seconds, spoiler, 6))
    return json.loads(json.dumps(sight.learned()))


def restarted(site, state):
    sight = PictureChecks(site)
    sight.restore(state)
    return sight


@pytest.mark.parametrize("what", KNOCKS)
def test_a_knock_is_caught_within_30_s_and_ends_when_put_right(footage, what):
    (raised_s, faults), *_, (ended_s, none) = changes(footage.site, footage.play(45, KNOCKS[what], 5, 30))
    assert (faults, none) == ({"camera_moved"}, set())
    assert raised_s < 30 < ended_s


@pytest.mark.parametrize("spoiler", [spoil.swaying(), spoil.knocked(0.006, -0.006), spoil.relit(1), spoil.thermal])
def test_sway_and_other_light_are_no_knock(footage, spoiler):
    assert not changes(footage.site, footage.play(30, spoiler, 5))


def test_a_lorry_parked_across_part_of_the_view_is_no_knock(street):
    assert not changes(street.site, street.play(30, lambda image, t_s: spoil.bus(0, 1, 0.5, 1.5)(image, 1.15), 5))


def test_a_slow_sag_is_not_learned(street):
    watch = knock.KnockWatch()
    for step in range(150):
        watch.update(60.0 * step, spoil.knocked(down=0.00015 * step)(street.images[step % 30], 0))
    assert watch.moved


def test_a_bus_in_the_very_first_picture_is_not_kept(street):
    first_sight = spoil.knocked(0.4, 0.2, 40)
    assert not changes(street.site, street.play(30, first_sight, 0, 1))


def test_a_knock_while_switched_off_is_caught(footage):
    state = saved(footage)
    assert not changes(restarted(footage.site, state), footage.play(25, spoil.relit()))
    [(raised_s, faults)] = changes(restarted(footage.site, state), footage.play(25, KNOCKS["a nudge aside"]))
    assert faults == {"camera_moved"} and raised_s <= 20


def test_a_restart_does_not_end_the_fault_but_a_new_calibration_does(street):
    nudge = KNOCKS["a nudge aside"]
    state = saved(street, nudge, 30)
    assert changes(restarted(street.site, state), street.play(15, nudge)) == [(0, {"camera_moved"})]
    document = street.site.model_dump()
    document["calibration"]["points"] = [
        {**point, "pixel": (point["pixel"][0] + 19, point["pixel"][1])} for point in document["calibration"]["points"]
    ]
    recalibrated = Site.model_validate({key: document[key] for key in ("site", "calibration", "crossings")})
    sight = restarted(street.site, state)
    sight.reconfigure(recalibrated)
    assert not changes(sight, street.play(25, nudge))


def test_the_reference_serves_at_another_resolution(street):
    sight = restarted(street.site, saved(street))
    assert not changes(sight, street.play(22, lambda image, t_s: cv2.resize(image, (1280, 720))))


def test_the_reference_holds_no_picture(street):
    state, negative = saved(street), type(street)(street.site, [255 - image for image in street.images])
    assert 50 < len(state["view"]["marks"]) <= 192 and len(json.dumps(state)) < 5000
    # Even which side of an edge is the bright one is lost.
    places, places_in_negative = (
        {tuple(mark[:2]) for mark in each["view"]["marks"]} for each in (state, saved(negative))
    )
    assert len(places & places_in_negative) > 0.8 * len(places)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4),
)


@cache
def sound_state():
    return json.dumps(saved(demo_street(), seconds=3))


@given(st.sampled_from(["size", "marks", "checks", "moved", "one mark", "view"]), JSON)
def test_damaged_state_does_no_harm(key, junk):
    street = demo_street()
    state = json.loads(sound_state())
    if key == "one mark":
        state["view"]["marks"][0] = junk
    else:
        (state if key == "view" else state["view"])[key] = junk
    sight = restarted(street.site, state)
    assert not changes(sight, street.play(1)) or (key, junk) == ("moved", True)
    json.dumps(sight.learned(), allow_nan=False)


def test_the_search_against_a_plain_one(street):
    edges = knock._edges(knock._small(street.images[0], None))
    marks = knock._choose(edges)
    scores, counts = knock._search(edges, marks)
    columns, rows = marks[:, :2].T.astype(int)
    directions = marks[:, 2:].T / np.hypot(*marks[:, 2:].T)
    assert counts.sum() == len(marks)
    for across, down in [(0, 0), (-10, 10), (3, -7)]:
        plain = (edges[:, rows + down, columns + across] * directions).sum()
        assert scores[:, knock.REACH + down, knock.REACH + across].sum() == pytest.approx(plain, abs=0.01)
