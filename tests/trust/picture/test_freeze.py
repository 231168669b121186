"""Frozen pictures."""

import shutil
from itertools import pairwise

import cv2
import numpy as np
import pytest

from edge.trust.picture import PictureChecks
from tests.support import spoil
from tests.trust.picture.scenery import changes
from trackers.arrays import Detections
from trackers.multi.tracker import Tracker


def key_frames_only(every_s):
    """The most frugal encoder: nothing but fresh noise at each key frame."""
    noise, held = spoil.noisy(), {}

    def spoiler(image, t_s):
        if (key := (t_s + 1e-6) // every_s) not in held:
            held.clear()
            held[key] = noise(image, t_s)
        return held[key]

    return spoiler


def test_a_frozen_picture_is_a_fault_within_3_s_each_time(footage):
    recording = spoil.spoiled(footage.play(26, spoil.frozen(), 4, 12), spoil.frozen(), 18, 22)
    times_s, faults = zip(*changes(footage.site, recording))
    assert faults == ({"frozen"}, set(), {"frozen"}, set())
    assert all(0 < late_s <= 3 for late_s in np.subtract(times_s, (4, 12, 18, 22)))


def test_a_clock_printed_on_it_does_not_hide_a_freeze(street):
    def clock(image, t_s):
        return cv2.putText(image, f"12:00:{int(t_s):02}", (8, 20), cv2.FONT_HERSHEY_PLAIN, 1.2, (255, 255, 255), 2)

    [(raised_s, faults)] = changes(street.site, street.play(8, spoil.together(spoil.frozen(), clock), 4))
    assert faults == {"frozen"} and raised_s <= 7


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_an_empty_street_through_h264_is_not_frozen(footage, tmp_path):
    quiet = footage.emptied().play(26, spoil.noisy(1.5), fps=5)
    recording = list(spoil.through_h264(quiet, tmp_path / "quiet.mkv", 5, key_frame_s=5, crf=32))
    assert np.mean([np.array_equal(a.image, b.image) for a, b in pairwise(recording)]) > 0.3
    assert not changes(footage.site, recording)


@pytest.mark.parametrize(("every_s", "within_s"), [(1, 3), (2, 3.5), (4, 6), (20, 26)])
def test_patience_follows_the_key_frames(street, every_s, within_s):
    end_s = 6 * every_s
    quiet = street.emptied().play(end_s + 30, key_frames_only(every_s))
    [(raised_s, faults)] = changes(street.site, spoil.spoiled(quiet, spoil.frozen(), end_s))
    assert faults == {"frozen"} and end_s < raised_s <= end_s + within_s


def test_a_camera_that_slows_its_key_frames_is_soon_believed(street):
    quiet = spoil.spoiled(street.emptied().play(70, key_frames_only(6), 10), spoil.noisy(), 0, 10)
    assert changes(street.site, quiet)[-1] < (26, set())


def test_a_picture_that_never_changes_is_frozen_in_the_end(street):
    assert changes(street.site, street.emptied().play(35)) == [(30, {"frozen"})]


def test_someone_stopped_in_mid_stride_shows_a_freeze_without_the_wait(street):
    """This camera has no noise, so its picture alone would be believed for 30 s."""
    sight, tracker, still, frozen_s = PictureChecks(street.site), Tracker(street.site.ground), street.images[0], []
    for n in range(80):
        [box] = street.site.ground.camera.person_boxes([[-4 + 1.4 * min(n / 10, 4), -2.5]])
        corners = np.rint(box.reshape(2, 2) * still.shape[1] / 960).astype(int).tolist()
        image = cv2.rectangle(still.copy(), *corners, (30, 30, 30), -1)
        tracker.predict(n / 10)
        if sight.update(n / 10, image, tracker.update(Detections(box[None], np.array([0.9])))) == {"frozen"}:
            frozen_s.append(n / 10)
    assert 4 < frozen_s[0] <= 7
