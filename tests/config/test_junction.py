"""Site files with a list of cameras."""

import av
import numpy as np
import pytest
from click.testing import CliRunner

from edge import InputError
from edge.commands import main
from edge.daemon.logs import Scrubber
from edge.sinks.recording.format import pack_site, unpack_site
from tests.support.junction import EAST, blind_to, camera, make_junction, sees, write_junction
from tests.support.roadside import NORTH

OUTLINE = {"outline": [[0, 0], [9, 0], [9, 9]], "foot": [9, 200]}
NEAR, FAR = camera("near"), camera("far")


def mirrored(item):
    points = [{**point, "ground": point["ground"][::-1]} for point in item["calibration"]["points"]]
    return {**item, "calibration": {**item["calibration"], "points": points}}


@pytest.mark.parametrize(
    ("cameras", "sections", "words"),
    [
        ([NEAR, NEAR], {}, r"cameras\[1\].name: two cameras are named"),
        ([{**NEAR, "name": f"n{index}"} for index in range(9)], {}, "more than 8"),
        ([NEAR, {**FAR, "name": "a=b"}], {}, "cannot hold '='"),
        ([NEAR, mirrored(FAR)], {}, r"cameras\[1\].calibration.points: .* are x and y swapped"),
        ([{**each, "source": "picamera2"} for each in (NEAR, FAR)], {}, "second camera is index: 1"),
        ([NEAR, {**FAR, "sorce": "x.mp4"}], {}, "did you mean 'source'"),
        ([NEAR, FAR], {"occluders": [OUTLINE]}, "is in pixels"),
        ([NEAR, FAR], {"calibration": NEAR["calibration"]}, "calibration: cannot stand beside 'cameras'"),
        ([NEAR, FAR], {"time_zone": "Mars/Olympus"}, "such as Europe/London"),
    ],
)
def test_a_mistake_is_named(tmp_path, cameras, sections, words):
    with pytest.raises(InputError, match=words):
        make_junction(tmp_path, cameras, **sections)


def test_a_camera_sees_the_site_s_occluders_and_its_own_with_its_own_detector(tmp_path):
    shelter = {"footprint": [[9, 9], [10, 9], [10, 10]], "height": 2}
    far = {**FAR, "occluders": [OUTLINE], "thermal": True, "detector": {"model": "foreground"}}
    views = make_junction(tmp_path, [NEAR, far], occluders=[shelter]).views.values()
    found = [(len(view.ground.occluders), view.camera.thermal, view.detector.model == "foreground") for view in views]
    assert found == [(1, False, False), (2, True, True)]


def test_check_says_who_watches_each_kerb_and_faults_only_what_nobody_does(tmp_path):
    cameras = [camera("near", ignore=blind_to("near", 7, 12)), FAR]
    said = CliRunner().invoke(main, ["check", str(write_junction(tmp_path, cameras, crossings=[NORTH, EAST]))]).output
    assert "north kerbs[0]: by near (100%), far (100%)" in said and "east kerbs[0]: by far (100%)" in said
    alone = CliRunner().invoke(main, ["check", str(write_junction(tmp_path, cameras[:1], crossings=[NORTH, EAST]))])
    assert "standing fault" not in said and "standing fault" in alone.output


def test_no_camera_s_password_reaches_a_log_or_a_recording(tmp_path):
    logins = [
        {**each, "source": "rtsp://cam/a", "username": "u", "password": f"{each['name']}-pw"} for each in (NEAR, FAR)
    ]
    site, scrub = make_junction(tmp_path, logins), Scrubber()
    scrub.learn(site)
    assert "-pw" not in scrub("near-pw and far-pw") + str(pack_site(site)) and "rtsp" not in str(pack_site(site))
    assert unpack_site(pack_site(site), site).fingerprints == site.fingerprints


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (["d.txt"], "NAME=FILE, with the name of a camera: near, far"),
        (["near=d.txt"], "camera 'far': nothing to replay"),
    ],
)
def test_replay_needs_a_file_for_each_camera(tmp_path, monkeypatch, files, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.txt").write_text("1,-1,300,100,20,50,0.9\n")
    site = write_junction(tmp_path, [{**each, "fps": 10} for each in (NEAR, FAR)])
    result = CliRunner().invoke(main, ["replay", str(site), *(f"--detections={file}" for file in files)])
    assert result.exit_code == 2 and words in result.output


def test_cameras_of_different_rates_replay_into_one_count_of_frames_and_one_video(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, fps in (("near", 10), ("far", 7)):
        left, top, right, bottom = sees(name, (2, 3)).boxes_ltrb[0]
        rows = (f"{number},-1,{left},{top},{right - left},{bottom - top},0.9\n" for number in range(1, 2 * fps + 1))
        (tmp_path / f"{name}.txt").write_text("".join(rows))
    site = write_junction(tmp_path, [{**NEAR, "fps": 10}, {**FAR, "fps": 7}])
    files = ["--detections=near=near.txt", "--detections=far=far.txt", "--tracks=out.txt", "--render=out.mp4"]
    assert CliRunner().invoke(main, ["replay", str(site), *files]).exit_code == 0
    rows = np.loadtxt("out.txt", delimiter=",")
    assert set(np.diff(rows[:, 0])) == set(rows[:, 1]) == {1} and rows[-1, 0] == 20
    assert rows[-1, 7:9] == pytest.approx([2, 3], abs=0.05)
    with av.open("out.mp4") as video:
        assert video.streams.video[0].frames == 20
