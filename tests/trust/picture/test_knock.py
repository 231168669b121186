import json
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config import CameraSite
from edge.trust.picture import PictureChecks, knock
from edge.trust.picture.marks import choose, find_edges, search, shrink
from tests.support import spoil
from tests.trust.picture.scenery import NOBODY, Footage, changes, demo_street, restarted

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


@pytest.mark.parametrize("what", KNOCKS)
def test_a_knock_is_caught_within_30_s_and_ends_when_put_right(footage, what):
    *earlier, (ended_s, none) = changes(footage.site, footage.play(45, KNOCKS[what], 5, 30))
    raised_s = min(t_s for t_s, faults in earlier if "camera_moved" in faults)
    assert not none
    assert raised_s < 30 < ended_s


@pytest.mark.parametrize("spoiler", [spoil.swaying(), spoil.knocked(0.006, -0.006), spoil.relit(1), spoil.thermal])
def test_sway_and_other_light_are_no_knock(footage, spoiler):
    assert not changes(footage.site, footage.play(30, spoiler, 5))


def test_a_lorry_parked_across_part_of_the_view_is_no_knock(street):
    assert not changes(street.site, street.play(30, lambda image, t_s: spoil.bus(0, 1, 0.5, 1.5)(image, 1.15), 5))


def test_a_slow_sag_is_not_learned(street):
    watch = knock.KnockWatch()
    for step in range(150):
        watch.update(60.0 * step, spoil.knocked(down=0.00015 * step)(street.images[step % 30], 0), 0.0)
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
    recalibrated = CameraSite.model_validate({key: document[key] for key in ("site", "calibration", "crossings")})
    sight = restarted(street.site, state)
    sight.reconfigure(recalibrated)
    assert not changes(sight, street.play(25, nudge))


def test_state_with_a_reference_alone_opens(street):
    state = {"version": 1, "geometry": "0123456789abcdef", "view": saved(street)["view"] | {"checks": 2000}}
    [(_, faults)] = changes(restarted(street.site, state), street.play(22, KNOCKS["a nudge aside"]))
    assert faults == {"camera_moved"}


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
    assert len(places & places_in_negative) > 0.7 * len(places)


def plain_view(street, drain):
    """Glints on a flooded road: detail everywhere, and none that stays, unless there is a `drain`."""
    random = np.random.default_rng(0)
    images = [np.full((360, 640, 3), 90, np.uint8) for _ in range(100)]
    for image in images:
        for centre in random.integers(0, (640, 360), (300, 2)).tolist():
            cv2.circle(image, centre, 6, (160, 160, 160), -1)
    for image in images if drain else ():
        image[60:100, 80:130] = 30
    return Footage(street.site, images)


def test_one_drain_cover_is_enough_to_show_a_knock(street):
    view = plain_view(street, True)
    *at_first, (raised_s, faults) = changes(view.site, view.play(75, KNOCKS["a nudge aside"], 50))
    assert all(t_s < 30 for t_s, _ in at_first) and faults == {"camera_moved"} and raised_s > 50


def test_a_view_with_no_edge_is_a_fault_until_it_has_one(street):
    sight, bare = PictureChecks(street.site), plain_view(street, False)
    [(raised_s, faults)] = changes(sight, bare.play(18, spoil.noisy()))
    assert faults == {"no_landmarks"} and raised_s <= 15
    sight = restarted(street.site, sight.learned())
    (again_s, _), (ended_s, none) = changes(sight, plain_view(street, True).play(20, spoil.noisy()))
    assert (again_s, none) == (0, set()) and ended_s <= 18


def test_edges_that_all_run_one_way_are_no_landmarks(street):
    stripes = np.zeros_like(street.images[0]) + np.uint8(80 + 90 * (np.arange(360) // 17 % 2))[:, None, None]
    [(_, faults)] = changes(street.site, Footage(street.site, [stripes]).play(16, spoil.noisy()))
    assert faults == {"no_landmarks"}


def test_what_is_learned_stays_the_same_while_the_street_does(street):
    sight, states = PictureChecks(street.site), []
    for step in range(300):
        sight.update(5.0 * step, street.images[step % 30], NOBODY)
        states.append(sight.learned())
    assert all(state == states[-1] for state in states[50:])


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4),
)


@cache
def sound_state():
    return json.dumps(saved(demo_street(), seconds=3))


@given(
    st.sampled_from(["size", "marks", "checks", "moved", "one mark", "view", "mist", "range", "patches", "frozen"]),
    JSON,
)
def test_damaged_state_does_no_harm(key, junk):
    street = demo_street()
    state = json.loads(sound_state())
    if key == "one mark":
        state["view"]["marks"][0] = junk
    else:
        next(part for part in (state, state["view"], state["mist"]) if key in part)[key] = junk
    sight = PictureChecks(street.site)
    sight.restore(state)
    assert not changes(sight, street.play(1)) or (key, junk) in [("moved", True), ("frozen", True)] or key == "patches"
    json.dumps(sight.learned(), allow_nan=False)


def test_the_search_against_a_plain_one(street):
    edges = find_edges(shrink(street.images[0], None), 0.0)
    marks = choose(edges)
    scores, counts = search(edges, marks)
    columns, rows = marks[:, :2].T.astype(int)
    directions = marks[:, 2:].T / np.hypot(*marks[:, 2:].T)
    assert counts.sum() == len(marks)
    for across, down in [(0, 0), (-10, 10), (3, -7)]:
        plain = (edges[:, rows + down, columns + across] * directions).sum()
        assert scores[:, knock.REACH + down, knock.REACH + across].sum() == pytest.approx(plain, abs=0.01)
