import contextlib
import hashlib
import threading

import pytest

from edge import InputError
from edge.config.detector import MODEL_NAMES
from edge.detectors import models
from edge.detectors.models import locate_model
from tests.support.web import web_server

WEIGHTS = bytes(range(256)) * 1000


@pytest.fixture
def cached(tmp_path, monkeypatch):
    monkeypatch.setenv("CACHE_DIRECTORY", f"{tmp_path}:{tmp_path / 'second'}")
    monkeypatch.setitem(models.SHA256, "yolox-nano", {"yolox_nano.onnx": hashlib.sha256(WEIGHTS).hexdigest()})
    return tmp_path / "models" / "yolox_nano.onnx"


@pytest.fixture
def publish(monkeypatch, cached):
    monkeypatch.setenv("no_proxy", "*")
    with contextlib.ExitStack() as stack:
        yield lambda answer: monkeypatch.setitem(
            models.PUBLISHERS, "yolox-nano", stack.enter_context(web_server(answer)) + "/"
        )


def sending(content, status=200, **headers):
    def answer(request):
        request.begin(status, **headers)
        request.wfile.write(content)

    return answer


def test_downloads_once_through_a_redirect(publish, cached):
    asked = []

    def answer(request):
        asked.append(request.path)
        (sending(WEIGHTS) if request.path == "/blob" else sending(b"", 302, Location="/blob"))(request)

    publish(answer)
    assert locate_model("yolox-nano") == locate_model("yolox-nano") == cached
    assert asked == ["/yolox_nano.onnx", "/blob"]
    assert list(cached.parent.iterdir()) == [cached] and cached.read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (sending(b"", 404), "404"),
        (sending(b"<html>Log in to the guest network</html>"), "checksum"),
        (sending(WEIGHTS[:999], Content_Length=len(WEIGHTS)), "checksum"),
        (sending(WEIGHTS * 5), "over the limit"),
        (sending(b"x", Content_Length=10**10), "over the limit"),
    ],
)
def test_a_failed_download_leaves_nothing_and_says_where_the_file_goes(publish, cached, monkeypatch, answer, cause):
    monkeypatch.setattr(models, "MAX_BYTES", 1_000_000)
    publish(answer)
    with pytest.raises(InputError, match=cause) as error:
        locate_model("yolox-nano")
    assert f"yolox_nano.onnx on any computer, to save in {cached.parent}" in str(error.value)
    assert not list(cached.parent.iterdir())


def test_a_silent_server_times_out(publish, monkeypatch):
    done = threading.Event()
    monkeypatch.setattr(models, "SILENCE_S", 0.1)
    publish(lambda request: done.wait(30))
    with pytest.raises(InputError, match="timed out"):
        locate_model("yolox-nano")
    done.set()


def test_a_download_has_a_deadline(publish, monkeypatch):
    monkeypatch.setattr(models, "DEADLINE_S", 0)
    publish(sending(WEIGHTS))
    with pytest.raises(InputError, match="took over"):
        locate_model("yolox-nano")


def test_a_damaged_file_is_never_used_and_stays_until_replaced(publish, cached):
    cached.parent.mkdir()
    cached.write_bytes(WEIGHTS[:50])
    publish(sending(b"", 503))
    with pytest.raises(InputError, match="damaged"):
        locate_model("yolox-nano")
    assert cached.read_bytes() == WEIGHTS[:50]
    publish(sending(WEIGHTS))
    assert locate_model("yolox-nano").read_bytes() == WEIGHTS


def test_a_path_is_used_as_it_is(tmp_path):
    path = tmp_path / "own.onnx"
    with pytest.raises(InputError, match=f"no model file at {path}"):
        locate_model(str(path))
    path.write_bytes(b"any")
    assert locate_model(str(path)) == path


def test_the_site_file_offers_every_known_model():
    assert set(MODEL_NAMES) == {*models.SHA256, "foreground"} == {*models.PUBLISHERS, "foreground"}
