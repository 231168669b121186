"""`kerbwatch warm`, with a publisher on loopback that has nothing."""

import pytest
from click.testing import CliRunner

from edge.commands import main
from edge.config.detector import DEFAULT_MODEL
from edge.detectors import models
from tests.support.broker import free_port
from tests.support.roadside import write_site


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path / "cache"))
    monkeypatch.setattr(models, "PUBLISHERS", dict.fromkeys(models.PUBLISHERS, f"http://127.0.0.1:{free_port()}/"))
    return tmp_path / "cache"


def warm(*arguments):
    return CliRunner().invoke(main, ["warm", *map(str, arguments)])


def test_a_models_files_take_the_place_of_the_download(cache, data, tmp_path):
    assert f"cannot get the model {DEFAULT_MODEL}" in warm().output
    (renamed := tmp_path / "copy (1).xml").symlink_to(data / f"models/{DEFAULT_MODEL}.xml")
    assert f"cannot read {renamed.with_suffix('.bin')}" in warm("--model", renamed).output
    renamed.with_suffix(".bin").symlink_to(data / "models/person-detection-0202.bin")
    assert f"is not the publisher's {DEFAULT_MODEL}.bin" in warm("--model", renamed).output
    renamed.with_suffix(".bin").unlink()
    renamed.with_suffix(".bin").symlink_to(data / f"models/{DEFAULT_MODEL}.bin")
    result = warm("--model", renamed)
    assert (result.exit_code, result.stdout) == (0, f"{DEFAULT_MODEL} is ready, on onnxruntime-cpu\n")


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
