"""Two unsynchronised cameras, through the whole pipeline."""

from dataclasses import replace

import numpy as np
import pytest

from edge.sinks.state import health_of
from edge.trust.faults import Fault
from tests.support.junction import EAST, PIXELS, Junction, blind_to, camera, make_junction, sees
from tests.support.roadside import NORTH, make_site
from tests.trust.unit import BUS
from trackers.arrays import Detections


def path(*waypoints):
    times_s, xs, ys = np.transpose(waypoints)
    first_s, last_s = waypoints[0][0], waypoints[-1][0]
    return lambda t_s: [(np.interp(t_s, times_s, xs), np.interp(t_s, times_s, ys))] * (first_s <= t_s < last_s)


def all_see(*people):
    return lambda name, t_s: sees(name, *(place for person in people for place in person(t_s)))


@pytest.fixture
def site(tmp_path):
    return make_junction(tmp_path)


@pytest.fixture
def split(tmp_path):
    """Both cameras see `north`. Only the far one sees `east`."""
    cameras = [camera("near", ignore=blind_to("near", 7, 12)), camera("far")]
    return make_junction(tmp_path, cameras, crossings=[NORTH, EAST])


@pytest.mark.parametrize("error_m", [(0, 0), (0.4, 0), (-0.3, 0.3)])
def test_two_who_cross_side_by_side_are_counted_once_each(tmp_path, error_m):
    unit = Junction(make_junction(tmp_path, [camera("near"), camera("far", error_m)]))
    unit.play(16, all_see(*(path((3, x_m, -3), (13, x_m, 10)) for x_m in (1.4, 2.6))))
    assert len(unit.ids()) == len(unit.events("crossing_started")) == 2
    assert unit.said("on_crossing", 6.5, 10) == {2} and not any(result.alarms for result in unit.results)


@pytest.mark.parametrize("gap_s", [-2, 0, 1.5])
def test_someone_keeps_their_id_from_camera_to_camera(site, gap_s):
    unit, walker = Junction(site), path((3, -3, -1.5), (11, 7, -1.5))
    unit.play(11, lambda name, t_s: sees(name, *walker(t_s) * (t_s < 6.5 if name == "near" else t_s > 6.5 + gap_s)))
    assert unit.ids(0, 6) == unit.ids(10) == {1}


@pytest.mark.parametrize("error_m", [(0.3, 0), (0.5, 0), (0, 0.5)])
@pytest.mark.parametrize("speed_mps", [0, 1.3])
def test_whom_one_camera_misses_for_a_while_is_still_one_person_when_it_finds_them_again(tmp_path, error_m, speed_mps):
    unit = Junction(make_junction(tmp_path, [camera("near"), camera("far", error_m)]))
    walker = path((0, 2, -2), (9, 2, -2 + 9 * speed_mps))
    unit.play(8.8, lambda name, t_s: sees(name, *walker(t_s) * (name == "far" or not 3 < t_s < 6)))
    assert unit.ids(7.5) == {1}


def test_a_bus_before_one_camera_is_no_fault_and_hides_no_caller(site):
    unit, waiter = Junction(site), path((20, 2, 11), (23, 2, 7.6), (99, 2, 7.6))
    bus = replace(Detections.nobody(), vehicles_ltrb=np.array([BUS]))
    unit.play(40, lambda name, t_s: bus if name == "near" else sees(name, *waiter(t_s)))
    assert unit.said("reason", 2.5, 20) == {"none"} and unit.said("reason", 25) == {"waiting"}


def test_whom_one_camera_loses_behind_a_bus_is_no_ghost_once_the_other_has_seen_them_go(site):
    unit, waiter = Junction(site), path((3, 2, 11), (6, 2, 7.6), (12, 2, 7.6), (19, 2, 16))
    bus = replace(Detections.nobody(), vehicles_ltrb=np.array([BUS]))
    unit.play(30, lambda name, t_s: bus if name == "near" and t_s > 9 else sees(name, *waiter(t_s)))
    assert unit.said("reason", 8, 12) == {"waiting"} and unit.said("reason", 18) == {"none"} and not unit.ids(22)


def test_someone_lying_in_the_road_counts_though_only_one_camera_finds_them(site):
    unit, falls = Junction(site), path((3, 2, -3), (8, 2, 3))
    (left, bottom), (right, top) = PIXELS["near"](1.2, 3), PIXELS["near"](2.8, 3, 0.4)
    heap = sees("near", unexplained_ltrb=np.array([[left, top, right, bottom]]))
    unit.play(40, lambda name, t_s: heap if name == "near" and t_s >= 8 else sees(name, *falls(t_s)))
    assert unit.said("on_crossing", 7) == {1}


@pytest.mark.parametrize(("broken", "fault"), [(None, "no_frames"), (Detections.not_looked(blind=True), "cannot_see")])
@pytest.mark.parametrize("down", ["near", "far"])
def test_a_camera_that_is_down_is_an_alarm_and_faults_only_what_it_alone_saw(split, down, broken, fault):
    unit, waiter = Junction(split), path((3, 2, -3), (5, 2, -0.6), (99, 2, -0.6))
    unit.play(30, lambda name, t_s: broken if name == down and 10 <= t_s < 20 else sees(name, *waiter(t_s)))
    assert unit.said("reason", 7) == {"waiting"} and unit.ids() == {1}
    assert unit.said("reason", 12.2, 22, "east") == {"fault" if down == "far" else "none"}
    assert unit.said("reason", 2.5, 10, "east") == unit.said("reason", 25, crossing="east") == {"none"}
    health = health_of(unit.between(15)[0])
    assert health["alarms"] == [{"alarm": "camera_down", "camera": down, "detail": fault}] and not health["faults"]
    assert health["crossing_faults"] == ({"east": "camera_down"} if down == "far" else {})
    assert [event["crossing"] for event in unit.events("fault")] == ["east"] * (down == "far")


def test_with_every_camera_down_the_unit_is_and_a_first_one_back_vouches_only_for_its_own(split):
    unit = Junction(split)
    unit.play(30, lambda name, t_s: None if t_s >= 5 and (name == "far" or t_s < 15) else sees(name))
    assert unit.between(10)[0].verdict.unit == {Fault.NO_FRAMES} and unit.said("reason", 7.5, 17) == {"fault"}
    assert unit.said("reason", 20) == {"none"} and unit.said("reason", 7.5, crossing="east") == {"fault"}


def test_a_camera_that_never_starts_is_never_taken_to_see(split):
    unit = Junction(split)
    unit.play(10, lambda name, t_s: None if name == "far" else sees(name))
    assert unit.said("reason", 2.5) == {"none"} and unit.said("reason", 0, crossing="east") == {"fault"}


@pytest.mark.parametrize(("fault", "reason"), [("covered", "waiting"), ("frozen", "none"), ("camera_moved", "none")])
def test_whom_only_a_faulty_camera_finds_calls_unless_it_misplaces_people(site, fault, reason):
    unit = Junction(site, faults={"far": frozenset({Fault(fault)})})
    unit.play(15, lambda name, t_s: sees(name, *[(2, -0.6)] * (name == "far")))
    assert unit.said("reason", 4) == {reason}


@pytest.mark.parametrize(("error_m", "alarm"), [(0.4, False), (2.0, True)])
def test_cameras_that_plainly_disagree_raise_an_alarm_until_one_is_calibrated_again(tmp_path, error_m, alarm):
    unit = Junction(make_junction(tmp_path, [camera("near"), camera("far", (error_m, 0))]))
    walkers = all_see(*(path((t_s, 1, -3), (t_s + 10, 1, 10)) for t_s in range(0, 36, 12)))
    assert [each["alarm"] for each in unit.play(36, walkers).alarms] == ["cameras_disagree"] * alarm
    assert not unit.pipeline.reconfigure(make_junction(tmp_path)).alarms


def test_a_reload_adds_a_camera_to_a_lone_one_and_takes_it_away_with_the_call_and_the_id_kept(tmp_path):
    lone = make_site(tmp_path, calibration=camera("near")["calibration"])
    unit, waiter = (
        Junction(lone, {"": (10, 0, 0), "near": (10, 0, 0), "far": (7, 0, 0.3)}),
        path((3, 2, -3), (5, 2, -0.6), (99, 2, -0.6)),
    )
    for site in (make_junction(tmp_path), lone, lone):
        unit.play(10, lambda name, t_s: sees(name or "near", *waiter(t_s)))
        unit.pipeline.reconfigure(site)
    assert unit.said("call", 7) == {True} and unit.ids() == {1} and len(unit.events("intent")) == 1


@pytest.mark.parametrize("seed", range(10))
def test_whatever_either_camera_does_a_waiter_is_called_for_and_a_crosser_is_counted(split, seed):
    random = np.random.default_rng(seed)
    timing = {
        name: (int(random.choice([5, 10, 15])), *random.uniform(0, (0.1, 0.8)).tolist()) for name in ("near", "far")
    }
    unit, (x_m, crossing) = Junction(split, timing), [(2, "north"), (8, "east")][seed % 2]
    person = path((3, x_m, -3), (5, x_m, -0.6), (30, x_m, -0.6), (37, x_m, 7.6))
    troubles = {name: random.choice(["", "", "silent", "blind"], 12) for name in timing}  # for 4 s each

    def found(name, t_s):
        trouble = troubles[name][int(t_s / 4)] if t_s > 8 else ""
        seen = sees(name, *person(t_s) * (crossing == "north" or name == "far"))
        return {"silent": None, "blind": Detections.not_looked(blind=True)}.get(trouble, seen)

    unit.play(37, found)
    assert unit.said("call", 7, 30, crossing) == {True}
    # A silence that starts as they step off takes 2 s to be known for one.
    assert 0 not in unit.said("on_crossing", 33.5, 36, crossing)
