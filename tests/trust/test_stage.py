"""Trust's verdicts, through the whole pipeline."""

import json
from dataclasses import replace

import numpy as np
import pytest

from edge import InputError
from edge.detectors import DetectorFailed
from edge.pipeline import Pipeline
from edge.sinks.state import health_of
from edge.sources.frame import Frame
from edge.trust.faults import Fault
from edge.trust.latch import Latch
from tests.support.roadside import NORTH, make_site, pixel
from tests.trust.unit import BUS, NOBODY, Unit, people, vehicles
from trackers.arrays import Detections

WEST = {"name": "west", "polygon": [[-4, 0], [-2, 0], [-2, 7], [-4, 7]], "kerbs": [[[-4, 7], [-2, 7]]]}
ROAD = np.random.default_rng(0).integers(90, 190, (36, 64, 3), np.uint8).repeat(10, 0).repeat(10, 1)
FAULT_STATE = {"call": True, "reason": "fault"} | dict.fromkeys(("waiting", "on_crossing", "clear_in_s"))


def road(t_s):
    return ROAD + np.random.default_rng(round(100 * t_s)).integers(0, 5, ROAD.shape, np.uint8)


@pytest.fixture
def site(tmp_path):
    return make_site(tmp_path)


def test_a_fault_ends_only_after_two_seconds_without_its_sign():
    latch = Latch()
    signs = {0: [Fault.DARK], 1: [], 2.9: [], 3: [Fault.DARK, Fault.STALE], 4: [Fault.DARK], 5: [], 6: [], 7: []}
    assert [len(latch.update(t_s, now)) for t_s, now in signs.items()] == [1, 1, 1, 2, 2, 2, 1, 0]


def test_it_calls_before_the_first_frame_for_two_seconds_of_frames_and_after_the_end_with_no_event(site):
    unit = Unit(site)
    first = unit.pipeline.last_word()
    assert first.states["crossing/north"].items() >= FAULT_STATE.items()
    assert health_of(first) == {"ok": False, "faults": ["starting"], "crossing_faults": {}, "alarms": []}
    assert health_of(unit.play(3))["ok"]
    assert (unit.reasons(0, 2), unit.reasons(2), unit.story()) == ({"fault"}, {"none"}, [])
    last = unit.pipeline.finish()
    assert last.states["crossing/north"]["reason"] == "fault" and health_of(last)["faults"] == ["stopped"]


WALL = {"footprint": [[-1, 6], [5, 6], [5, 6.4], [-1, 6.4]], "height": 3}
KIOSK = {"footprint": [[0.2, 6], [1.6, 6], [1.6, 6.4], [0.2, 6.4]], "height": 3}
POSTER = {"outline": [pixel(-1, 6.5), pixel(5, 6.5), pixel(5, 9, 2), pixel(-1, 9, 2)]}


@pytest.mark.parametrize(
    ("sections", "found"),
    [
        ({"area": [[-5, -4], [9, -4], [9, 6], [-5, 6]]}, NOBODY),
        ({"area": [[1.2, -4], [9, -4], [9, 12], [1.2, 12]]}, NOBODY),
        ({"occluders": [WALL]}, NOBODY),
        ({"occluders": [KIOSK]}, NOBODY),
        ({"ignore": [POSTER]}, NOBODY),
        ({"crossings": [NORTH | {"waiting": [[[0, -9], [4, -9], [4, -6], [0, -6]]]}]}, NOBODY),
        ({}, replace(NOBODY, smallest_px=50.0)),
    ],
)
def test_a_waiting_area_that_cannot_be_seen_is_a_standing_fault(tmp_path, sections, found):
    unit = Unit(make_site(tmp_path, **sections))
    assert health_of(unit.play(5, found))["crossing_faults"] == {"north": "kerb_unwatched"}
    assert unit.story() == [(0, "north", "kerb_unwatched")] and unit.reasons(0) == {"fault"}


def test_a_post_is_no_fault_but_pictures_too_small_for_the_far_kerb_are(tmp_path):
    post = {"footprint": [[2, 6], [2.15, 6], [2.15, 6.15], [2, 6.15]], "height": 4}
    unit = Unit(make_site(tmp_path, occluders=[post]))
    assert health_of(unit.play(3, image=road))["ok"]
    small = unit.play(1, image=lambda t_s: road(t_s)[::3, ::3].copy())
    assert Fault.KERB_UNWATCHED in small.verdict.crossings["north"]


def test_a_roadway_outside_the_area_is_a_standing_fault(tmp_path):
    near_end = NORTH | {"kerbs": NORTH["kerbs"][:1]}
    unit = Unit(make_site(tmp_path, crossings=[near_end], area=[[-5, -4], [9, -4], [9, 1], [-5, 1]]))
    unit.play(3)
    assert unit.story() == [(0, "north", "roadway_unwatched")]


@pytest.mark.parametrize(("watching", "holds_s"), [(False, 2), (True, 10)])
@pytest.mark.parametrize("looked", [[], [[0, 160, 640, 360]]])
def test_a_long_run_of_frames_with_no_look_at_a_kerb_is_a_fault(site, watching, holds_s, looked):
    unit = Unit(site)
    unit.play(3)
    unit.play(15, replace(NOBODY, looked_ltrb=np.reshape(looked, (-1, 4)), watching=watching))
    unit.play(3)
    (began_s, *fault), (ended_s, _) = unit.story()
    assert fault == ["north", "not_looked_at"] and began_s == pytest.approx(3 + holds_s, abs=0.15) and ended_s == 20


def test_a_crossing_is_not_vouched_for_until_it_has_been_looked_at(site):
    unit = Unit(site)
    unit.play(4, replace(Detections.not_looked(), watching=True))
    unit.play(3)
    assert (unit.reasons(0, 6), unit.reasons(6), unit.story()) == ({"fault"}, {"none"}, [])


def test_a_parked_bus_is_a_fault_for_its_own_crossing_only(tmp_path):
    unit = Unit(make_site(tmp_path, crossings=[NORTH, WEST]))
    unit.play(30, lambda t_s: vehicles(BUS) if 3 <= t_s < 20 and t_s != 8 else NOBODY)
    assert unit.story() == [(pytest.approx(13, abs=0.15), "north", "kerb_hidden"), (22, "north")]
    assert unit.reasons(2, crossing="west") == {"none"}


def test_a_kerb_that_is_hidden_from_the_start_is_never_vouched_for(site):
    unit = Unit(site)
    unit.play(12, vehicles(BUS))
    assert unit.reasons(0) == {"fault"}


def test_passing_buses_low_cars_and_vehicles_behind_the_kerb_are_no_fault(site):
    unit, car, beyond = Unit(site), [*pixel(0, 3, 1.4), *pixel(4.5, 1)], [*pixel(-1, 12, 3.2), *pixel(9, 12)]
    unit.play(40, lambda t_s: vehicles(car, beyond, *[BUS] * (t_s % 8 >= 4)))
    assert unit.story() == [] and unit.reasons(2) == {"none"}


def test_seeing_nobody_for_too_long_is_a_fault_through_a_restart_until_someone_is_seen(tmp_path):
    unit = Unit(make_site(tmp_path, signal={"nobody_seen_s": 10}))
    assert unit.play(11).alarms == [{"alarm": "nobody_seen"}]
    unit.restart()
    unit.play(4)
    assert unit.reasons(2, 10) == {"none"} and unit.reasons(10.2) == {"fault"}
    assert health_of(unit.play(3, people((7, 3))))["ok"]


def test_someone_hidden_at_a_restart_is_called_for_until_any_signal_has_served_them(tmp_path):
    board = {"footprint": [[4.3, 6.6], [5.6, 6.6], [5.6, 6.8], [4.3, 6.8]], "height": 3}
    unit = Unit(make_site(tmp_path, occluders=[board]), fps=2)
    unit.play(6, lambda t_s: people((3.4 + max(t_s - 4, 0) / 2, 7.6)))
    assert unit.play(40).states["crossing/north"]["reason"] == "waiting"
    for _ in range(2):
        unit.pipeline.finish()
        unit.restart()
        assert unit.play(10).verdict.crossings["north"] == {Fault.SOMEONE_HIDDEN}
    assert unit.play(295).states["crossing/north"]["reason"] == "none"
    assert unit.reasons(46, 356) == {"fault"}


@pytest.mark.parametrize("how", ["reload", "restart"])
def test_someone_hidden_is_still_called_for_after_a_new_calibration(tmp_path, how):
    board = {"footprint": [[4.3, 6.6], [5.6, 6.6], [5.6, 6.8], [4.3, 6.8]], "height": 3}
    site = make_site(tmp_path, occluders=[board])
    unit, calibration = Unit(site, fps=2), site.calibration.model_dump()
    unit.play(6, lambda t_s: people((3.4 + max(t_s - 4, 0) / 2, 7.6)))
    assert unit.play(20).holding_unseen == {"north"}
    calibration["points"][0]["pixel"] = np.add(calibration["points"][0]["pixel"], 0.5).tolist()
    moved = make_site(tmp_path, occluders=[board], calibration=json.loads(json.dumps(calibration)))
    (unit.restart if how == "restart" else unit.pipeline.reconfigure)(moved)
    unit.play(60)
    assert unit.reasons(26) == {"fault"}


def test_a_camera_that_only_stutters_stays_a_fault(site):
    unit = Unit(site)
    unit.play(3)
    for _ in range(4):
        unit.go_without_frames(2.5)
        unit.play(0.2)
    unit.play(3)
    (began_s, _, fault), (ended_s, _) = unit.story()
    assert (fault, began_s) == ("no_frames", pytest.approx(5, abs=0.15)) and 15.5 < ended_s < 16.5


def test_a_late_picture_grows_stale_while_the_next_is_waited_for(site):
    unit = Unit(site)
    unit.play(3, delay_s=1.8)
    assert [unit.pipeline.wait(5, age_s).verdict.unit for age_s in (1.9, 2.1)] == [set(), {Fault.STALE}]


@pytest.mark.parametrize("fps", [0.5, 1, 1.6])
def test_a_slow_camera_is_a_fault_within_3_s(site, fps):
    pipeline = Pipeline(site)
    times_s = np.r_[np.arange(0, 5, 0.1), np.arange(5, 15, 1 / fps), np.arange(15, 20, 0.1)]
    began, ended = (event for t_s in times_s for event in pipeline.step(Frame(1, t_s, None, NOBODY)).events)
    assert began["faults"] == ["low_frame_rate"] and began["t"] <= 8 and 15 < ended["t"] <= 18


def test_2_fps_and_a_hiccup_are_enough(site):
    pipeline = Pipeline(site)
    times_s = np.r_[np.arange(0, 10, 0.5), np.arange(10, 12, 0.1), np.arange(13, 15, 0.1)]
    times_s += np.random.default_rng(0).uniform(0, 0.06, len(times_s))
    assert not any(pipeline.step(Frame(1, t_s, None, NOBODY)).events for t_s in times_s)


class Failing:
    def detect(self, image, t_s, expected):
        raise DetectorFailed


@pytest.mark.parametrize(
    ("fault", "during"),
    [
        ("stale", {"delay_s": 2.5}),
        ("cannot_see", {"found": Detections.not_looked(blind=True)}),
        ("detector_failed", {"found": None, "image": road}),
        ("wrong_aspect", {"image": ROAD[:200]}),
    ],
)
def test_whoever_came_during_a_fault_is_found_before_it_ends(site, fault, during):
    unit = Unit(site, fps=2, detector=Failing())
    unit.play(3)
    unit.play(20, **during)
    unit.play(4, people((2, -0.6)))
    assert unit.story() == [(3, None, fault), (25, None)]
    assert unit.reasons(3, 25) == {"fault"} and unit.reasons(25) == {"waiting"}


def test_the_wrong_aspect_from_the_first_frame_is_bad_input(site):
    with pytest.raises(InputError, match="another aspect"):
        Unit(site).play(1, image=ROAD[:200])


def test_a_reload_ends_no_fault_and_a_redrawn_crossing_calls_until_it_is_known_again(site, tmp_path):
    unit = Unit(site)
    unit.play(14, lambda t_s: vehicles(BUS) if t_s > 2 else NOBODY)
    unit.pipeline.reconfigure(make_site(tmp_path, crossings=[NORTH, WEST], intent={"threshold": 0.8}))
    assert unit.play(3, vehicles(BUS)).verdict.crossings == {"north": {Fault.KERB_HIDDEN}, "west": set()}
    assert unit.reasons(14, 16, "west") == {"fault"}

    unit.play(4, people((2, -0.6)))
    reloaded = unit.pipeline.reconfigure(make_site(tmp_path, crossings=[NORTH | {"kerbs": [[[0, 0], [3.5, 0]]]}]))
    unit.play(4, people((2, -0.6)))
    assert reloaded.states["crossing/north"]["call"] and unit.reasons(13) == {"fault", "waiting"}


def test_what_was_learned_is_dropped_when_a_point_or_the_lens_file_changes(tmp_path):
    def through(bend, east_m=0):
        lens = f"camera_matrix: [520, 0, 320, 0, 520, 180, 0, 0, 1]\ndistortion_coefficients: [{bend}, 0, 0, 0, 0]\n"
        (tmp_path / "lens.yaml").write_text(lens)
        points = [{"pixel": pixel(x, y), "ground": [x + east_m, y]} for x in (-2, 6) for y in (-3, 2, 8)]
        return make_site(tmp_path, calibration={"image_size": [640, 360], "points": points, "lens": "lens.yaml"})

    unit = Unit(through(0))
    unit.play(7, lambda t_s: people((2, min(-4 + 1.3 * t_s, 3))))
    learned = unit.pipeline.learned()
    assert learned["rules"]["crossings"]["north"]["cells"]
    for bend, east_m, kept in [(0, 0, True), (-0.01, 0, False), (0, 0.1, False)]:
        restarted, reloaded = Pipeline(through(bend, east_m)), Pipeline(unit.pipeline.site)
        restarted.restore(learned)
        reloaded.restore(learned)
        reloaded.reconfigure(restarted.site)
        assert [each.learned()["rules"] == learned["rules"] for each in (restarted, reloaded)] == [kept, kept]


@pytest.mark.parametrize("looks_meanwhile", [False, True])
def test_after_an_outage_nobody_is_left_and_no_path_is_worked_out(tmp_path, looks_meanwhile):
    unit = Unit(make_site(tmp_path, occluders=[WALL]))
    unit.play(3, people((5.3, 7)))
    tracker = unit.pipeline.channels[""].tracker
    for t_s in np.arange(3, 8 * 3600, 20.0) if looks_meanwhile else ():
        tracker.predict(t_s)
        tracker.update(Detections.not_looked())
    assert len(tracker.predict(8 * 3600.0)) == 0
