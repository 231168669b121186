"""Real streams on loopback, in real time. Each picture shows when it was taken."""

import itertools
import socket
import time
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest

from edge.config.camera import CameraConfig
from edge.sources import frames, open_camera, open_source, stream, transit
from edge.sources.live import LiveSource
from tests.support import netcam, rtsp
from tests.support.hardware import PATIENCE_S, frame_where
from tests.support.netcam import FPS, camera, encode, number_in

SLACK_S = 0.45  # for a busy test machine


class Read(NamedTuple):
    at_s: float
    t_s: float
    delay_s: float
    age_s: float  # the truth


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def watch(cam, seconds, **settings):
    """Also checks what holds for every source: time runs forward, and a frame's time and delay add up to now."""
    reads = []
    with open_camera(CameraConfig(source=cam.url, fps=10, **settings)) as source:
        while time.monotonic() < cam.began_s + seconds:
            if frame := source.read(0.1):
                reads.append(Read(time.monotonic() - cam.began_s, frame.t_s, frame.delay_s, cam.age_s(frame)))
    origins_s = [read.at_s - read.t_s - read.delay_s for read in reads]
    assert max(origins_s) - min(origins_s) < SLACK_S
    assert all(before.t_s < after.t_s for before, after in itertools.pairwise(reads))
    return reads


def worst_error_s(reads):
    return max(abs(read.delay_s - read.age_s) for read in reads)


def slow(from_s, until_s=1e9, stretch=3):
    """Each connection has a queue of its own."""
    return lambda taken_s, start_s: taken_s + (stretch - 1) * max(0, min(taken_s, until_s) - max(from_s, start_s))


def test_a_slow_link_shows_in_the_delay_and_a_new_connection_catches_up():
    kind = "h264-ts-b-frames"
    with camera(kind, encode(kind, range(10 * FPS)), slow(2.5, 3.8)) as cam:
        reads = watch(cam, 9.5)
    assert worst_error_s(reads) < SLACK_S
    assert max(read.delay_s for read in reads) > 2
    assert reads[-1].at_s > 9 and reads[-1].age_s < SLACK_S


def test_a_relay_that_keeps_its_queue_is_still_late_after_reconnecting():
    def sent_s(taken_s, start_s):
        return taken_s + 2.5 * (taken_s > 2)

    with camera("h264-ts", encode("h264-ts", range(8 * FPS)), sent_s, first=lambda cam: cam.reached) as cam:
        reads = watch(cam, 9)
    assert cam.connections == 3  # the first one asks whether it is a recording
    assert worst_error_s(reads) < SLACK_S
    assert reads[-1].at_s > 8.5 and reads[-1].delay_s > 2


@pytest.mark.parametrize("kind", ["h264-ts", "mjpeg"])
def test_a_delay_on_the_link_is_known_from_the_first_picture_and_until_it_ends(kind, monkeypatch):
    monkeypatch.setattr(stream, "RETIME_S", 1.0)
    monkeypatch.setattr(transit, "TRIES", 1)
    with camera(kind, encode(kind, range(20 * FPS))) as cam, netcam.slow_link(urlsplit(cam.url).port, 1.7) as link:
        url = f"http://127.0.0.1:{link.port}/live"
        with LiveSource(stream.NetworkCamera(url, CameraConfig(source=url)).connect, 10, "camera") as source:
            for _ in range(3):
                frame = source.read(PATIENCE_S)
                assert frame.delay_s > max(cam.age_s(frame) - SLACK_S, 1.7)
            link.delay_s = 0.0
            assert cam.age_s(frame_where(source, lambda frame: frame.delay_s < SLACK_S)) < 2 * SLACK_S


@pytest.mark.skipif(not rtsp.installed(), reason=f"needs: apt install {rtsp.PACKAGES}")
def test_a_refusal_times_the_way_as_well_as_an_answer_and_silence_does_not(monkeypatch):
    monkeypatch.setattr(transit, "NOTICEABLE_S", 0.25)
    with rtsp.RtspServer() as server, netcam.slow_link(server.port, 0.3) as link:
        assert transit.transit_s(server.url, 5.0) == 0
        assert 0.3 <= transit.transit_s(f"rtsp://127.0.0.1:{link.port}/stream", 5.0) < 0.3 + SLACK_S
        assert transit.transit_s(f"rtsp://127.0.0.1:{link.port}/stream", 0.1) == 0 and link.connections == 2
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert transit.transit_s(f"http://127.0.0.1:{silent.getsockname()[1]}", 0.3) == 0


def test_neither_stored_pictures_nor_a_hiccup_pass_as_fresh_or_cost_the_connection():
    def sent_s(taken_s, start_s):
        return max(taken_s / 5 + start_s, taken_s - 4, 5.0 * (taken_s > 7)) if taken_s < 9 else taken_s - 4

    with camera("h264-ts", encode("h264-ts", range(11 * FPS)), sent_s, first=lambda cam: 0) as cam:
        age_s = cam.age_s
        cam.age_s = lambda frame: age_s(frame) + 4  # its store goes back this far
        reads = watch(cam, 6.5)
    assert worst_error_s(reads) < SLACK_S
    assert cam.connections == 2 and reads[-1].at_s > 6 and reads[-1].delay_s < SLACK_S


@pytest.mark.parametrize("kind", ["h264-ts", "h264-raw", "mjpeg"])
def test_a_slow_decoder_skips_ahead_and_owns_up_to_its_delay(kind, monkeypatch):
    decode = stream.StreamCapture._decode
    monkeypatch.setattr(stream.StreamCapture, "_decode", lambda *arguments: time.sleep(3 / FPS) or decode(*arguments))
    with camera(kind, encode(kind, range(5 * FPS))) as cam:
        reads = watch(cam, 4.5)
    assert worst_error_s(reads) < SLACK_S
    assert reads[-1].age_s < 2 and reads[-1].at_s > 3.5 and cam.connections == 2


def test_timestamps_that_run_slow_can_be_ignored():
    with camera("h264-ts", encode("h264-ts", range(2 * FPS)), slow(0)) as cam:
        assert watch(cam, 4, timestamps=False)[-1].delay_s < SLACK_S


def test_without_timestamps_the_connection_is_renewed_before_a_queue_can_grow():
    with camera("mjpeg", encode("mjpeg", range(11 * FPS)), slow(5.5, stretch=2)) as cam:
        reads = watch(cam, 10.5)
    assert cam.connections > 2 and reads[-1].at_s > 10
    assert max(read.age_s for read in reads) < 2
    assert max(read.delay_s for read in reads) < SLACK_S


@pytest.mark.parametrize("kind", ["mjpeg", "h264-ts", "h265-ts", "h264-raw"])
def test_a_change_of_size_comes_through_at_once(kind, tmp_path):
    pieces = encode(kind, range(2 * FPS)) + encode(kind, range(2 * FPS, 4 * FPS), (256, 144))
    with camera(kind, pieces) as cam, open_source(cam.url, FPS) as source:
        assert source.read(PATIENCE_S).image.shape == (144, 192, 3)
        frame = frame_where(source, lambda frame: number_in(frame.image) >= 2 * FPS)
        assert frame.image.shape == (144, 256, 3) and number_in(frame.image) < 3 * FPS and cam.connections == 2

    (tmp_path / "video").write_bytes(b"".join(pieces))
    with open_source(str(tmp_path / "video"), FPS) as source:
        found = [(number_in(frame.image), frame.image.shape[1], frame.delay_s) for frame in frames(source)]
    assert found == [(number, 192 if number < 2 * FPS else 256, 0) for number in range(4 * FPS)]


@pytest.mark.skipif(not rtsp.installed(), reason=f"needs: apt install {rtsp.PACKAGES}")
def test_rtsp_over_a_slow_link():
    with rtsp.RtspServer() as server, netcam.slow_link(server.port) as link:
        with open_source(server.url.replace(str(server.port), str(link.port)), 10) as source:
            assert frame_where(source, lambda frame: frame.number > 5).delay_s < SLACK_S
            link.stretch = 3
            late = frame_where(source, lambda frame: frame.delay_s > 2)
            assert late.delay_s == pytest.approx(link.lag_s, abs=SLACK_S)
            link.stretch = 1
            assert frame_where(source, lambda frame: frame.delay_s < SLACK_S).t_s > late.t_s + 2
        assert link.connections == 2


@pytest.mark.parametrize("share", [2.0, 1.2, 0.4])
def test_without_timestamps_a_link_that_was_always_too_slow_is_told_from_a_camera(share):
    """Each picture takes `share` of a period to pass."""
    with camera("mjpeg", encode("mjpeg", range(5 * FPS)), passing_s=share / FPS) as cam:
        reads = watch(cam, 4.5)
    assert reads[-1].at_s > 4 and max(read.age_s for read in reads) < 1.5
    assert cam.connections == 2 if share < 1 else cam.connections > 3
