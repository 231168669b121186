import pytest

SOURCE = "  source: rtsp://admin:hunter2@192.0.2.10/stream\n"
BARE = "  source: rtsp://192.0.2.10/stream\n"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (BARE + "  rotation: 45\n", "camera.rotation: must be 0, 90, 180 or 270"),
        (BARE + "  password: hunter2\n", "camera.username: is required with a password"),
        (BARE + "  username: u\n  password: hunter2\n  password_file: x\n", "not both"),
        (BARE + "  username: u:hunter2\n", "cannot hold a colon"),
        (BARE + "  username: u\n  password: [hunter2]\n", "camera.password: must be text"),
        (SOURCE + "  username: u\n", "keep one of the two"),
        ("  source: picamera2\n  username: u\n", "only for a camera whose source is a URL"),
        (BARE + "  transport: http\n", "'auto', 'tcp' or 'udp'"),
        (BARE + "detector:\n  accelerator: hailo\nx:\n", "path of a .hef file"),
        (BARE + "detector:\n  accelerator: cuda\n  model: a.rpk\nx:\n", "runs only on imx500"),
    ],
)
def test_settings_that_cannot_work(file, lines, message):
    error = file.error(SOURCE, lines)
    assert message in error and "hunter2" not in error


def test_a_password_stays_as_typed(file):
    camera = file.load(SOURCE, BARE + "  username: admin\n  password: 0123\n  rotation: -90\n").camera
    assert (camera.address(), camera.rotation) == ("rtsp://admin:0123@192.0.2.10/stream", 270)
