import av
import cv2
import numpy as np
import pytest
import yaml

from edge import InputError
from edge.config import CameraSite
from edge.demo import SITE_FILE
from edge.rules.result import Result, Sighting, Step
from edge.sinks.render import Renderer, VideoSink, pen
from edge.sinks.render.top_view import TopView
from edge.sources.frame import Frame
from trackers.arrays import TRACK, Detections

QUIET = {"crossing/main": {"call": False, "reason": "none", "waiting": 0, "on_crossing": 0, "clear_in_s": 0.0}}
CALLED = {"crossing/main": {**QUIET["crossing/main"], "call": True, "reason": "waiting", "waiting": 1}}
FAULTY = {"crossing/main": {"call": True, "reason": "fault", "waiting": None, "on_crossing": None, "clear_in_s": None}}


def street(**changes):
    return CameraSite.model_validate({**yaml.safe_load(SITE_FILE.read_text()), **changes})


SITE = street()
HALVES = np.s_[:960], np.s_[960:]


def result(people=(), hidden=False, image=None, t_s=0.0, events=(), detections=None, states=QUIET):
    tracks = np.zeros(len(people), TRACK)
    tracks["id"], tracks["hidden"], tracks["covariance"] = np.arange(len(people)) + 1, hidden, 0.04 * np.eye(4)
    tracks["xy_m"] = np.reshape(people, (-1, 2))
    tracks["box_ltrb"] = SITE.ground.camera.person_boxes(tracks["xy_m"])
    seen = Frame(1, t_s, image), detections or Detections.not_looked(), tracks
    return Result(Step.FRAME, t_s, SITE, {}, {"": Sighting(*seen)}, tracks, None, list(events), states, set(), [], [])


def count(image, colour):
    return (np.abs(image.astype(int) - colour).max(2) < 8).sum()


def test_a_call_and_a_fault_colour_both_views():
    for states, colour in ((CALLED, pen.CALL), (FAULTY, pen.FAULT)):
        assert count(Renderer(SITE).draw(result()), colour) == 0
        image = Renderer(SITE).draw(result(states=states))
        assert min(count(part, colour) for part in (image[:540, :960], image[:540, 960:], image[540:])) > 50


@pytest.mark.parametrize("size", [None, (960, 540), (320, 180), (1920, 1080)])
def test_boxes_fall_on_people_at_any_resolution(size):
    picture = size and np.full((*size[::-1], 3), 99, np.uint8)
    found = result([(2, -1)], image=picture)
    left, top, right, bottom = found.tracks["box_ltrb"][0].round().astype(int)
    image = Renderer(SITE).draw(found)
    for u, v in ((left, (top + bottom) // 2), (right, (top + bottom) // 2), ((left + right) // 2, bottom)):
        assert tuple(image[v, u]) == pen.track_colour(1)
    assert picture is None or ((picture == 99).all() and (image[5, 400] == 99).all())


def test_hidden_people_look_different():
    seen, hidden = (Renderer(SITE).draw(result([(9, 10.5)], hidden=flag)) for flag in (False, True))
    assert count(seen, pen.HIDDEN) == 0 < count(seen, pen.track_colour(1))
    assert count(hidden, pen.track_colour(1)) == 0 < min(count(hidden[:, side], pen.HIDDEN) for side in HALVES)


def test_crops_lines_and_events_are_shown():
    plain = Renderer(SITE).draw(result())
    crop = Detections(np.empty((0, 4)), np.empty(0), np.array([[100.0, 20, 200, 90]]))
    changed = (Renderer(SITE).draw(result(detections=crop)) != plain).any(2)
    assert cv2.boundingRect(changed.astype(np.uint8)) == pytest.approx((100, 20, 100, 70), abs=3)
    lined = Renderer(street(lines=[{"name": "gate", "points": [[-2, 8], [-2, 11]]}])).draw(result())
    assert min(count(lined[:, side], pen.LINE) for side in HALVES) > 20
    renderer = Renderer(SITE)
    renderer.draw(result(events=[{"type": "intent", "t": 0.0, "track": 1, "crossing": "main"}]))
    assert (renderer.draw(result())[540:, 960:] != plain[540:, 960:]).any()


@pytest.mark.parametrize("axes", [[[1, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]], [[-0.6, 0.8], [-0.8, -0.6]]])
def test_the_top_view_lies_like_the_picture_whatever_the_axes(axes):
    points = [
        {"pixel": list(point.pixel), "ground": (point.ground @ np.array(axes) + (530_000, 180_000)).tolist()}
        for point in SITE.calibration.points
    ]
    site = CameraSite.model_validate({"site": "a", "calibration": {"image_size": [960, 540], "points": points}})
    ground_m = site.ground.camera.to_ground([(480, 300), (600, 300), (480, 200)])
    centre, right, above = TopView(site, (480, 540)).to_px(ground_m)
    for offset, direction in ((right - centre, (1, 0)), (above - centre, (0, -1))):
        assert offset / np.linalg.norm(offset) == pytest.approx(direction, abs=0.03)
    assert ((centre > 0) & (centre < (480, 540))).all()


def test_a_trail_follows_its_track_and_dies_with_it():
    view, still = TopView(SITE, (480, 540)), TopView(SITE, (480, 540))
    for step in range(30):
        image = view.draw(step / 10, result([(step / 10, -2)]).tracks, QUIET)
    u, v = view.to_px(np.array([1.0, -2])).round().astype(int)
    no_trail = still.draw(0.0, result([(2.9, -2)]).tracks, QUIET)
    assert (image[v, u] != no_trail[v, u]).any()
    view.draw(3.0, result().tracks, QUIET)
    assert np.array_equal(view.draw(3.1, result([(2.9, -2)]).tracks, QUIET), no_trail)


@pytest.mark.filterwarnings("error")
def test_what_lies_behind_the_camera_stays_out_of_the_picture():
    behind = [[-5, -40], [5, -40], [5, -20], [-5, -20]]
    site = street(zones=[{"name": "yard", "polygon": behind}], occluders=[{"footprint": behind, "height": 2}])
    image = Renderer(site).draw(result([(0, -30), (np.nan, 0), (1e9, 1e9)], hidden=False))
    assert count(image[:, :960], pen.ZONE) == count(image[:, :960], pen.OCCLUDER) == 0


@pytest.mark.parametrize("name", ["out.mp4", "out.AVI", "12:30 café 100%d.mkv", "out.mov", "out.webm"])
def test_the_video_plays_back(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    sink = VideoSink(name, SITE, 7.0)
    for step in range(3):
        sink.write(result([(2, -1)], t_s=step / 7, states=CALLED))
    sink.close(0)
    video = cv2.VideoCapture(str(tmp_path / name), cv2.CAP_FFMPEG)
    images = [video.read()[1] for _ in range(4)]
    assert images[3] is None and images[2].shape[1::-1] == Renderer(SITE).size
    assert video.get(cv2.CAP_PROP_FPS) == pytest.approx(7.0)
    with av.open(str(tmp_path / name)) as container:
        codec = container.streams.video[0].codec_context
        assert name == "out.AVI" or (codec.name, codec.pix_fmt) in (("h264", "yuv420p"), ("vp9", "yuv420p"))


@pytest.mark.parametrize(
    ("name", "cause"), [("out.txt", "must end in"), ("out", "must end in"), ("absent/out.mp4", "No such file")]
)
def test_a_bad_path_is_an_input_error(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        VideoSink(tmp_path / name, SITE, 10.0)
    assert not list(tmp_path.iterdir())
