"""`kerbwatch warm`, with a publisher on loopback that has nothing."""

import hashlib

import pytest
from click.testing import CliRunner

from edge.commands import main
from edge.detectors import models
from tests.support.broker import free_port
from tests.support.roadside import write_site


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path / "cache"))
    monkeypatch.setattr(models, "PUBLISHER", f"http://127.0.0.1:{free_port()}/")
    return tmp_path / "cache"


def warm(*arguments):
    return CliRunner().invoke(main, ["warm", *map(str, arguments)])


def test_a_model_file_takes_the_place_of_the_download(cache, data, tmp_path, monkeypatch):
    assert "cannot get the model yolox-nano" in warm().output
    (renamed := tmp_path / "yolox_nano (1).onnx").symlink_to(data / "models/yolox_nano.onnx")
    monkeypatch.setitem(models.SHA256, "yolox-nano", hashlib.sha256(renamed.read_bytes()).hexdigest())
    result = warm("--model", renamed)
    assert (result.exit_code, result.stdout) == (0, "yolox-nano is ready, on onnxruntime-cpu\n")


def test_a_damaged_model_file_does_not_replace_the_cached_one(cache, tmp_path):
    (cache / "models").mkdir(parents=True)
    (cache / "models/yolox_nano.onnx").write_text("in use")
    (tmp_path / "yolox_nano.onnx").write_text("cut short")
    result = warm("--model", tmp_path / "yolox_nano.onnx")
    assert result.exit_code == 2 and "is damaged" in result.output
    assert (cache / "models/yolox_nano.onnx").read_text() == "in use"


def test_it_leaves_the_camera_and_a_hailo_to_the_running_daemon(cache, tmp_path):
    result = warm(write_site(tmp_path, camera={"source": "picamera2"}, detector={"model": "net.hef"}))
    assert (result.exit_code, result.stdout) == (0, "road is ready, on hailo\n")
