"""Frozen pictures."""

import shutil
from dataclasses import replace
from itertools import groupby, pairwise

import cv2
import numpy as np
import pytest

from edge.trust.picture import PictureChecks, freeze
from edge.trust.picture.echo import Echo
from edge.trust.picture.pulse import Pulse
from tests.support import spoil
from tests.trust.picture.scenery import changes, restarted
from trackers.arrays import TRACK, Detections
from trackers.multi.tracker import Tracker

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
ENCODERS = {  # seconds between key frames, and options
    "H.264 at a constant rate": (1, spoil.at_rate(spoil.X264, "300k")),
    "H.264, starved": (2, spoil.at_rate(spoil.X264, "80k")),
    "H.264 with B-frames": (1, f"{spoil.X264} -b:v 200k"),
    "H.265 at a constant rate": (1, spoil.at_rate(spoil.X265, "150k")),
}


def key_frames_only(every_s, levels=2.0):
    """The most frugal encoder: nothing but fresh noise at each key frame."""
    noise, held = spoil.noisy(levels), {}

    def spoiler(image, t_s):
        if (key := (t_s + 1e-6) // every_s) not in held:
            held.clear()
            held[key] = cv2.subtract(noise(image, t_s), image, dtype=cv2.CV_16S)
        return cv2.add(image, held[key], dtype=cv2.CV_8U)

    return spoiler


def marked(recording, every_s):
    """With its key frames, as a decoder gives them."""
    for _, group in groupby(recording, lambda frame: (frame.t_s + 1e-6) // every_s):
        group = list(group)
        key_frame = group[0].image[..., 1]
        yield from (replace(frame, key_frame=key_frame) for frame in group)


def clock(at=(8, 20), size=1.2, decimals=0):
    def spoiler(image, t_s):
        text = f"12:00:{t_s * 1.01 if decimals else int(t_s):02.{decimals}f}"
        for level, thickness in ((0, 4), (255, 2)):
            image = cv2.putText(image.copy(), text, at, cv2.FONT_HERSHEY_PLAIN, size, (level,) * 3, thickness)
        return image

    return spoiler


def hunting_jpeg(quality):
    random = np.random.default_rng(0)

    def spoiler(image, t_s):
        options = [cv2.IMWRITE_JPEG_QUALITY, quality + 3 * int(random.integers(-2, 3))]
        return cv2.imdecode(cv2.imencode(".jpg", image, options)[1], cv2.IMREAD_COLOR)

    return spoiler


def quiet_then_frozen(footage, seconds, frozen_s, fps=5, levels=1.5):
    quiet = footage.emptied().shrunk(384).play(seconds, spoil.noisy(levels), fps=fps)
    return spoil.spoiled(quiet, spoil.frozen(), frozen_s)


def test_a_frozen_picture_is_a_fault_each_time(footage):
    recording = spoil.spoiled(footage.play(27, spoil.frozen(), 4, 12), spoil.frozen(), 16, 21)
    times_s, faults = zip(*changes(footage.site, recording))
    assert faults == ({"frozen"}, set(), {"frozen"}, set())
    assert all(0 < late_s <= 3 for late_s in np.subtract(times_s, (4, 13, 16, 22)))


def test_light_that_changes_over_an_empty_street_does_not_hide_its_noise(street):
    def cloud(image, t_s):
        return cv2.convertScaleAbs(image, alpha=1 - min(t_s, 5) / 10)

    assert not changes(street.site, spoil.spoiled(street.emptied().play(16, cloud, 8, fps=5), spoil.noisy(1)))


def test_a_clock_printed_on_it_does_not_hide_a_freeze(street):
    [(raised_s, faults)] = changes(street.site, street.play(8, spoil.together(spoil.frozen(), clock()), 4))
    assert faults == {"frozen"} and raised_s <= 7


@pytest.mark.parametrize("at", [(130, 60), (20, 150), (170, 245)])
def test_nor_does_one_in_mid_picture_whose_digits_never_rest(campus, at):
    recording = spoil.spoiled(quiet_then_frozen(campus, 20, 12), clock(at, 1.6, 3))
    [(raised_s, faults)] = changes(campus.site, recording)
    assert faults == {"frozen"} and 12 < raised_s <= 15.5


@pytest.mark.parametrize(("quality", "frozen_s"), [(20, 10), (40, 0), (75, 10)])
def test_a_rate_control_that_hunts_among_jpeg_qualities_is_not_taken_for_noise(campus, quality, frozen_s):
    recording = spoil.spoiled(quiet_then_frozen(campus, 20, frozen_s, fps=10), hunting_jpeg(quality))
    [(raised_s, faults)] = changes(campus.site, recording)
    assert faults == {"frozen"} and frozen_s < raised_s <= frozen_s + 4.5


@needs_ffmpeg
@pytest.mark.parametrize("rate", [spoil.at_rate(spoil.X264, "150k"), f"{spoil.X264} -bf 0 -crf 28"], ids=["CBR", "CRF"])
def test_with_no_key_frames_a_freeze_shows_by_the_fall_in_its_stir(campus, rate, tmp_path):
    recording = spoil.encoded(quiet_then_frozen(campus, 55, 30), tmp_path / "v.mkv", 5, 2, f"{rate} -intra-refresh 1")
    [(raised_s, faults)] = changes(campus.site, recording)
    assert faults == {"frozen"} and 30 < raised_s <= 48


@needs_ffmpeg
def test_a_key_frame_repeats_in_the_part_that_a_clock_does_not_reach(campus, tmp_path):
    recording = spoil.spoiled(quiet_then_frozen(campus, 70, 20), clock((8, 16), 1))
    recording = spoil.encoded(recording, tmp_path / "v.mkv", 5, 2, spoil.at_rate(spoil.X265, "60k"))
    # So starved an encoder may also smooth away the ground's texture, which reads as `covered`.
    story = [(t_s, "frozen" in faults) for t_s, faults in changes(campus.site, recording)]
    raised_s = min(t_s for t_s, frozen in story if frozen)
    assert raised_s > 20 and all(frozen for t_s, frozen in story if t_s > raised_s)


@needs_ffmpeg
def test_an_empty_street_through_h264_is_not_frozen(footage, tmp_path):
    quiet = footage.emptied().play(26, spoil.noisy(1.5), fps=5)
    recording = list(spoil.through_h264(quiet, tmp_path / "quiet.mkv", 5, key_frame_s=5, crf=32))
    assert np.mean([np.array_equal(a.image, b.image) for a, b in pairwise(recording)]) > 0.3
    (raised_s, faults), ended = changes(footage.site, recording)
    assert raised_s <= 3.5 and (faults, ended) == ({"frozen"}, (7, set()))  # unknown until its second key frame


@pytest.mark.parametrize(("every_s", "within_s"), [(1, 3), (2, 3.5), (4, 6), (20, 26)])
def test_patience_follows_the_key_frames(street, every_s, within_s):
    end_s = 6 * every_s
    quiet = street.emptied().play(end_s + 30, key_frames_only(every_s))
    *at_first, (raised_s, faults) = changes(street.site, spoil.spoiled(quiet, spoil.frozen(), end_s))
    assert all(t_s <= every_s + 2.5 for t_s, _ in at_first)
    assert faults == {"frozen"} and end_s < raised_s <= end_s + within_s


def test_faint_changes_between_rare_key_frames_teach_no_haste(street):
    quiet = spoil.spoiled(street.emptied().shrunk(320).play(70, key_frames_only(20)), key_frames_only(0.8, 0.4))
    assert not changes(street.site, quiet)


def test_a_camera_that_slows_its_key_frames_is_soon_believed(street):
    quiet = spoil.spoiled(street.emptied().play(70, key_frames_only(6), 10), spoil.noisy(), 0, 10)
    assert changes(street.site, quiet)[-1] < (26, set())


def test_a_picture_that_never_changes_is_frozen_as_soon_as_the_start_is_over(street):
    assert changes(street.site, street.emptied().play(4, fps=10)) == [(2, {"frozen"})]


@needs_ffmpeg
@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_freeze_ahead_of_an_encoder_is_caught_until_it_thaws(campus, encoder, tmp_path):
    recording = campus.shrunk(384).play(17, spoil.frozen(), 3, 13, fps=7)
    (raised_s, faults), (ended_s, none) = changes(
        campus.site, spoil.encoded(recording, tmp_path / "v.mkv", 7, *ENCODERS[encoder])
    )
    assert (faults, none) == ({"frozen"}, set())
    assert 3 < raised_s <= 6 and 13 < ended_s <= 16


@needs_ffmpeg
@pytest.mark.parametrize("encoder", ENCODERS)
def test_people_who_have_never_stirred_are_a_freeze_and_an_empty_street_is_not(campus, encoder, tmp_path):
    def through(recording):
        return spoil.encoded(recording, tmp_path / "v.mkv", 7, *ENCODERS[encoder])

    small, someone = campus.shrunk(384), np.zeros(1, TRACK)
    someone["id"] = 1
    assert changes(campus.site, through(small.play(6, spoil.frozen(), fps=7)), someone) == [(2, {"frozen"})]
    assert not changes(campus.site, through(small.emptied().play(12, spoil.noisy(), fps=7)))


def test_the_first_to_walk_in_after_a_quiet_start_has_stirred(street):
    sight, someone, (_, feet_m) = PictureChecks(street.site), np.zeros(1, TRACK), spoil.over_waiter(street.site)
    someone["id"] = 1
    walking = street.emptied().play(7, spoil.waiter(street.site, feet_m, (3.6, 0)), 5, fps=5)
    for frame in spoil.spoiled(walking, key_frames_only(1)):
        assert not sight.update(frame.t_s, frame.image, someone[: frame.t_s >= 5 and 1])


@needs_ffmpeg
def test_an_empty_street_that_loses_its_noise_is_frozen(campus, tmp_path):
    quiet = spoil.spoiled(campus.emptied().shrunk(384).play(14, spoil.noisy(3), fps=7), spoil.frozen(), 8)
    [(raised_s, faults)] = changes(
        campus.site, spoil.encoded(quiet, tmp_path / "v.mkv", 7, 1, spoil.at_rate(spoil.X264, "600k"))
    )
    assert faults == {"frozen"} and 8 < raised_s <= 11.5


@needs_ffmpeg
@pytest.mark.parametrize(
    "codec",
    [spoil.at_rate(spoil.X264, "100k"), f"{spoil.X264} -b:v 100k", spoil.at_rate(spoil.X265, "80k")],
    ids=["H.264", "H.264 with B-frames", "H.265"],
)
def test_an_empty_street_behind_a_starved_encoder_is_frozen_once_a_key_frame_repeats(campus, codec, tmp_path):
    """It is live for 30 s, with faint noise that only key frames carry, under a sky that is burnt out."""

    def sky(image, t_s):
        return cv2.rectangle(image, (0, 0), (384, 60), (255, 255, 255), -1)

    quiet = campus.emptied().shrunk(384).play(90, spoil.together(spoil.noisy(0.7), sky), fps=3)
    recording = spoil.encoded(spoil.spoiled(quiet, spoil.frozen(), 30), tmp_path / "v.mkv", 3, 1, codec)
    [(raised_s, faults)] = changes(campus.site, recording)
    assert faults == {"frozen"} and 30 < raised_s < 75


def test_only_detailed_blocks_of_key_frames_since_the_last_sign_of_life_can_repeat():
    first, second, third = np.random.default_rng(0).integers(0, 256, (3, 288, 384), np.uint8)
    first[:160] = second[:160] = third[:160] = 255
    echo = Echo()
    assert [echo.repeats(each) for each in (None, first, first, second, third)] == [False] * 5
    scattered = np.kron(np.indices((18, 24)).sum(0) % 3 > 0, np.ones((16, 16)))
    assert not echo.repeats(np.where(scattered, first, 255 - first))  # two thirds of the blocks
    assert echo.repeats(np.hstack([third[:, :112], third[:, 112:] // 2]))  # under a third, but in one piece
    echo.forget(third)
    assert not any(echo.repeats(each) for each in (first.copy(), first[:200], first[:8, :8], first[:8, :8]))


def test_key_frames_must_repeat_out_of_step_or_in_a_short_cycle():
    key_frames, echo = np.random.default_rng(0).integers(0, 256, (7, 144, 192), np.uint8), Echo()
    assert not any(echo.repeats(key_frames[n % 7].copy()) for n in range(21))
    assert echo.repeats(key_frames[2].copy())


def test_neither_a_reload_nor_a_restart_ends_a_freeze_but_movement_does(street):
    sight = PictureChecks(street.site)
    assert changes(sight, spoil.spoiled(street.play(10, spoil.noisy()), spoil.frozen(), 6))[-1][1] == {"frozen"}
    sight.reconfigure(street.site)
    sight = restarted(street.site, sight.learned())
    recording = spoil.spoiled(street.play(16, lambda image, t_s: street.images[0], 0, 10), key_frames_only(1), 0, 10)
    (raised_s, _), (ended_s, none) = changes(sight, recording)
    assert (raised_s, none) == (0, set()) and 10 < ended_s <= 14


def test_key_frames_alone_are_not_believed_for_ever(street, monkeypatch):
    monkeypatch.setattr(freeze, "LONGEST_UNPROVEN_S", 10.0)
    monkeypatch.setattr(freeze, "SHORTEST_UNPROVEN_S", 6.0)
    recording = list(street.emptied().play(12, key_frames_only(2)))
    assert changes(street.site, marked(recording, 2)) == [(10, {"frozen"})]
    assert changes(street.site, recording) == [(6, {"frozen"})]  # a relay has hidden which they are


def test_a_lull_far_longer_than_the_street_has_is_a_freeze(street, monkeypatch):
    monkeypatch.setattr(freeze, "LULLS", 3)
    monkeypatch.setattr(freeze, "SHORTEST_UNPROVEN_S", 10.0)

    def traffic(image, t_s):
        """It crosses the picture in 2 s of every 6, for half a minute."""
        left = int(image.shape[1] * (t_s % 6 / 1.6 - 0.2)) if t_s < 30 else image.shape[1]
        return cv2.rectangle(image.copy(), (left, 40), (left + 50, 90), (0, 0, 0), -1)

    passing = spoil.together(traffic, key_frames_only(1))
    [(raised_s, faults)] = changes(street.site, marked(street.emptied().shrunk(320).play(55, passing, fps=10), 1))
    assert faults == {"frozen"} and 44 < raised_s < 52


def test_the_noise_is_measured_and_movement_is_not_taken_for_it(street):
    pulse, noise = Pulse((640, 360)), spoil.noisy(3)
    for left in range(100, 220, 30):
        step = pulse.read(
            noise(cv2.rectangle(street.images[0].copy(), (left, 100), (left + 30, 200), (0, 0, 0), -1), 0)
        )
    assert step.moved > step.entered > 0 and step.undone_share == pytest.approx(0.5, abs=0.05)
    assert step.noise_levels == pytest.approx(3, rel=0.1)


def test_someone_stopped_in_mid_stride_shows_a_freeze_without_the_wait(street):
    """This camera has no noise, and its key frames differ though nothing else does."""
    sight, tracker, still, frozen_s = PictureChecks(street.site), Tracker(street.site.ground), street.images[0], []
    refresh = key_frames_only(1)
    for n in range(80):
        [box] = street.site.ground.camera.person_boxes([[-4 + 1.4 * min(n / 10, 4), -2.5]])
        corners = np.rint(box.reshape(2, 2) * still.shape[1] / 960).astype(int).tolist()
        image = cv2.rectangle(still.copy(), *corners, (30, 30, 30), -1)
        image = cv2.add(image, refresh(np.full_like(image, 4), n / 10))
        tracker.predict(n / 10)
        if sight.update(n / 10, image, tracker.update(Detections(box[None], np.array([0.9])))) == {"frozen"}:
            frozen_s.append(n / 10)
    assert 4 < frozen_s[0] <= 7
