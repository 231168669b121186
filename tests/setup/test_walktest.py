"""The walk test's judgement, on the real pipeline with a detector that may have a blind spot."""

import numpy as np
import pytest

from edge.pipeline import Pipeline
from edge.sources.frame import Frame
from edge.tools.setup.walktest.session import WalkTest
from tests.support.junction import camera, make_junction, sees

FPS, PACE_MPS = 10, 1.3


def do(tmp_path, title, blind=lambda xy_m, t_s: False):
    """Does one check as the page says, and then says that it is done. Returns the check and the whole report."""
    site = make_junction(tmp_path, [camera("near")])
    pipeline, test = Pipeline(site), WalkTest(site)
    [index] = [index for index, check in enumerate(test.checks) if check.title == f"north, kerb 1: {title}"]
    check = test.checks[index]
    walk_s = max(np.linalg.norm(check.end_m - check.start_m) / PACE_MPS, 0.1)
    test.command("start", index)
    for number in range(18 * FPS):
        t_s = number / FPS
        xy_m = check.start_m + (check.end_m - check.start_m) * np.clip((t_s - 1.5) / walk_s, 0, 1)
        people = [] if t_s < 1 or blind(xy_m, t_s) else [xy_m]
        test.observe(pipeline.step(Frame(number + 1, t_s, None, sees("near", *people), camera="near")))
        if test.report()["current"] != index:
            break
    test.command("done", index)
    return test.report()["checks"][index], test.report()


@pytest.mark.parametrize("title", ["walk up from the left", "walk up from the right", "wait at the left end", "cross"])
def test_what_is_seen_is_ticked(tmp_path, title):
    check, report = do(tmp_path, title)
    assert check["status"] == "passed", check
    assert report["found_m"] and not report["lost_m"] and report["verdict"] == "not finished"


def test_left_is_that_of_someone_who_faces_the_road(tmp_path):
    check, _ = do(tmp_path, "wait at the left end")
    assert check["path_m"][0] == pytest.approx([0.4, -0.6])


def test_a_blind_end_of_a_kerb_fails(tmp_path):
    check, report = do(tmp_path, "wait at the right end", lambda xy_m, t_s: xy_m[0] > 3)
    assert (check["status"], report["verdict"]) == ("failed", "failed") and "blind spot" in check["note"]
    assert report["lost_m"] == [pytest.approx([3.6, -0.6])]


def test_a_waiter_who_is_lost_fails_though_the_call_is_held(tmp_path):
    check, _ = do(tmp_path, "wait at the right end", lambda xy_m, t_s: t_s > 7)
    assert check["status"] == "failed" and "lost" in check["note"]


def test_where_a_crosser_was_lost_is_mapped(tmp_path):
    check, report = do(tmp_path, "cross", lambda xy_m, t_s: xy_m[1] > 3)
    assert check["status"] == "failed" and report["lost_m"] == [pytest.approx([2, 3], abs=0.5)]
