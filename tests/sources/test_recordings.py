import itertools
import os
import shutil
import subprocess
import time

import cv2
import numpy as np
import pytest

from edge import InputError
from edge.sources import frames, open_source, paced, public_name
from tests.support.web import web_server

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs: apt install ffmpeg")


def picture(level):
    """Noisy, so that frames and not headers make up most of a file."""
    return (5 * level + np.random.default_rng(level).integers(0, 20, (96, 128, 1)).repeat(3, 2)).astype(np.uint8)


def levels(found):
    return [round((frame.image.mean() - 9) / 5) for frame in found]


def write_video(path, codec="MJPG", count=40):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 10, (128, 96))
    for level in range(count):
        writer.write(picture(level))
    writer.release()
    return path


def read_all(source, fps=None):
    with open_source(str(source), fps) as opened:
        return list(frames(opened))


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


@pytest.mark.parametrize(("fps", "rate"), [(None, 10), (7, 7)])
def test_a_video_gives_every_frame_at_its_time(tmp_path, fps, rate):
    with open_source(str(write_video(tmp_path / "Straße 12:30.avi")), fps) as source:
        found = list(frames(source))
        assert (source.live, source.length, source.fps, source.dropped) == (False, 40, rate, 0)
        with pytest.raises(EOFError):
            source.read(0)
    assert [(frame.number, frame.t_s) for frame in found] == [(n + 1, n / rate) for n in range(40)]
    assert levels(found) == list(range(40))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.avi", None, "No such file"),
        ("0", None, "/dev/video0"),
        ("a.avi", b"", "is empty"),
        ("a.mp4", b"<html>Not found</html>", "not a video"),
        ("det.txt", b"1,-1,10,10,20,40,0.9\n" * 500, "not a video"),
    ],
)
def test_what_is_no_video_is_refused_quietly(tmp_path, capfd, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_all(tmp_path / name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "codec"), [("a.avi", "MJPG"), ("a.avi", "mp4v"), ("a.mkv", "mp4v"), ("a.mp4", "mp4v")]
)
@pytest.mark.parametrize("share", [0.3, 0.6])
def test_a_truncated_video_is_an_error(tmp_path, capfd, name, codec, share):
    path = write_video(tmp_path / name, codec)
    assert len(read_all(path)) == 40
    os.truncate(path, int(share * path.stat().st_size))
    with pytest.raises(InputError, match=r"cut short|damaged"):
        read_all(path)
    assert capfd.readouterr() == ("", "")


def test_a_video_that_counts_its_frames_must_have_the_last_ones(tmp_path):
    path = write_video(tmp_path / "a.avi")
    os.truncate(path, path.read_bytes().rindex(b"\xff\xd8") - 8)
    with pytest.raises(InputError, match="ends at frame 39 of 40"):
        read_all(path)


def test_damage_in_the_middle_is_not_taken_for_the_end(tmp_path):
    path = write_video(tmp_path / "a.avi")
    content = bytearray(path.read_bytes())
    start = content.index(b"\xff\xd8", len(content) // 2)
    end = content.index(b"\xff\xd9", start)
    content[start:end] = bytes(end - start)
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged after frame"):
        read_all(path)


@needs_ffmpeg
def test_whole_videos_whose_headers_overstate_are_not_called_truncated(tmp_path):
    whole = tmp_path / "whole.mp4"
    ffmpeg("-i", write_video(tmp_path / "a.avi"), "-c:v", "libx264", whole)
    ffmpeg("-ss", 2, "-i", whole, "-c", "copy", tmp_path / "trimmed.mp4")
    assert levels(read_all(tmp_path / "trimmed.mp4")) == list(range(20, 40))
    ffmpeg("-i", whole, "-vf", "select='not(between(n,10,29))'", "-vsync", "vfr", tmp_path / "gap.mkv")
    assert len(read_all(tmp_path / "gap.mkv")) == 20
    ffmpeg("-i", whole, "-f", "lavfi", "-i", "sine=d=4.2", "-c:v", "copy", "-c:a", "aac", tmp_path / "sound.mkv")
    assert len(read_all(tmp_path / "sound.mkv")) == 40


@needs_ffmpeg
def test_a_title_in_another_encoding_and_a_phones_rotation(tmp_path):
    ffmpeg("-i", write_video(tmp_path / "a.avi"), "-metadata", os.fsdecode(b"title=Stra\xdfe"), tmp_path / "b.mp4")
    ffmpeg("-i", tmp_path / "b.mp4", "-c", "copy", "-metadata:s:v", "rotate=90", tmp_path / "c.mp4")
    turned = np.rot90(read_all(tmp_path / "b.mp4")[0].image)  # the mark turns it anticlockwise
    np.testing.assert_array_equal(read_all(tmp_path / "c.mp4")[0].image, turned)


@pytest.mark.parametrize("path", ["/clip.avi?token=1", "/download/17"])
def test_a_video_on_a_web_server(tmp_path, monkeypatch, path):
    monkeypatch.setenv("no_proxy", "*")
    content = write_video(tmp_path / "a.avi").read_bytes()

    def answer(request):
        request.begin(Content_Length=len(content))
        request.wfile.write(content)

    with web_server(answer) as url:
        assert levels(read_all(url + path)) == list(range(40))


def test_a_refused_url_shows_no_credentials(capfd, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with web_server(lambda request: request.begin(404)) as url, pytest.raises(InputError, match=url) as error:
        read_all(url.replace("//", "//admin:hunter2@") + "/a.mp4?key=hunter2")
    assert "hunter2" not in str(error.value) + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("rtsp://admin:hun@ter2@camera:554/live", "rtsp://camera:554/..."),
        ("rtsp://camera/user=admin&password=hunter2", "rtsp://camera/..."),
        ("rtsp://admin:hun/ter#2@camera/live", "rtsp://..."),
        ("http://camera?password=hun@ter2", "http://..."),
        ("admin:hunter2@camera/live", "the source"),
        ("/dev/video0", "/dev/video0"),
    ],
)
def test_public_names(source, shown):
    assert public_name(source) == shown


def test_a_folder_is_read_in_natural_order(tmp_path):
    for level, name in enumerate(["img1.png", "img2.JPG", "IMG03.jpg", "img10.png"]):
        cv2.imwrite(str(tmp_path / name), picture(level))
    (tmp_path / "._img1.png").write_bytes(b"metadata")
    (tmp_path / "notes.txt").write_text("not a picture")
    found = read_all(tmp_path, 4)
    assert levels(found) == [0, 1, 2, 3]
    assert [frame.t_s for frame in found] == [0, 0.25, 0.5, 0.75]


def test_faults_in_a_folder(tmp_path):
    with pytest.raises(InputError, match="no images"):
        read_all(tmp_path, 10)
    path = tmp_path / "1.jpg"
    cv2.imwrite(str(path), picture(1))
    with pytest.raises(InputError, match=r"set camera\.fps"):
        read_all(tmp_path)
    for size in (path.stat().st_size // 2, 0):
        os.truncate(path, size)
        with pytest.raises(InputError, match=r"1\.jpg is damaged"):
            read_all(tmp_path, 10)


def test_pacing_starts_at_the_first_read_and_drops_nothing(tmp_path):
    with paced(open_source(str(write_video(tmp_path / "a.avi", count=12)), 50)) as source:
        time.sleep(0.2)
        start_s, found = time.monotonic(), []
        for frame in itertools.islice(frames(source), 6):
            assert time.monotonic() - start_s >= frame.t_s
            found.append(frame)
        time.sleep(0.2)
        found += frames(source)
    assert [(frame.number, frame.t_s) for frame in found] == [(n + 1, n / 50) for n in range(12)]


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.mkv", "a.ts", "a.webm", "b.avi"])
def test_a_variable_rate_is_timed_by_the_timestamps_unless_a_rate_is_given(tmp_path, name):
    kept = [n for n in range(40) if n < 20 or n % 3 == 0]
    select = ["-vf", "select='lt(n,20)+not(mod(n,3))'", "-vsync", "vfr", *["-deadline", "realtime"] * ("webm" in name)]
    ffmpeg("-i", write_video(tmp_path / "a.avi"), *select, tmp_path / name)
    assert [frame.t_s for frame in read_all(tmp_path / name)] == pytest.approx([n / 10 for n in kept], abs=1e-3)
    assert [frame.t_s for frame in read_all(tmp_path / name, 5)] == [n / 5 for n in range(len(kept))]


@needs_ffmpeg
def test_timestamps_that_start_again_jump_or_are_out_of_order(tmp_path):
    source = write_video(tmp_path / "a.avi")
    ffmpeg("-i", source, "-c:v", "libx264", "-bf", 3, "-b_strategy", 0, tmp_path / "b.avi")
    ffmpeg("-i", source, "-c:v", "libx264", "-bf", 0, tmp_path / "a.ts")
    ffmpeg("-i", tmp_path / "a.ts", "-c", "copy", "-output_ts_offset", 900, tmp_path / "b.ts")
    (tmp_path / "c.ts").write_bytes(b"".join((tmp_path / name).read_bytes() for name in ("a.ts", "b.ts", "a.ts")))
    for name, count in (("b.avi", 40), ("c.ts", 120)):
        assert [frame.t_s for frame in read_all(tmp_path / name)] == pytest.approx([n / 10 for n in range(count)])
