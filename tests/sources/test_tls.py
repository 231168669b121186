"""Cameras behind real TLS on loopback."""

import contextlib
import ssl
import subprocess

import pytest

from edge import InputError
from edge.config.camera import CameraConfig
from edge.sources import open_camera, transit
from tests.support import netcam, rtsp
from tests.support.broker import wait_until
from tests.support.hardware import PATIENCE_S
from tests.support.web import web_server

NAMES = {"local": ["-subj", "/CN=local", "-addext", "subjectAltName=IP:127.0.0.1"], "own": ["-subj", "/CN=192.0.2.64"]}


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pki")
    for name, subject in NAMES.items():
        command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key -out {name}"
        subprocess.run([*command.split(), *subject], cwd=folder, check=True, capture_output=True)
    return folder


@contextlib.contextmanager
def server(scheme):
    """Yields the port of a plain camera that wants a login, and the path."""
    pieces = netcam.encode("mjpeg", range(200))

    def answer(request):
        if not request.headers["Authorization"]:
            request.begin(401, WWW_Authenticate='Basic realm="camera"', Content_Length=0)
            return
        request.begin(Content_Type="multipart/x-mixed-replace; boundary=f")
        request.wfile.write(b"".join(pieces))

    if scheme == "https":
        with web_server(answer) as url:
            yield int(url.rpartition(":")[2])
    elif not rtsp.installed():
        pytest.skip(f"needs: apt install {rtsp.PACKAGES}")
    else:
        with rtsp.RtspServer() as camera:
            yield camera.port


@pytest.mark.parametrize("scheme", ["https", "rtsps"])
def test_only_a_verified_camera_is_sent_anything(pki, monkeypatch, scheme):
    monkeypatch.setenv("no_proxy", "*")
    cases = [  # what the camera shows, the system's authority, camera.certificate_file, and the cause
        ("local", "own", None, "not trusted (self"),
        ("own", "own", None, "not trusted (IP address mismatch"),
        ("local", "local", "own", "not the one in camera.certificate_file"),
        ("local", "local", None, None),
        ("own", "local", "own", None),
    ]
    with server(scheme) as port:
        for shown, authority, copy, cause in cases:
            monkeypatch.setenv("SSL_CERT_FILE", str(pki / authority))
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pki / shown, pki / f"{shown}.key")
            with netcam.encrypted(port, context) as front:
                url = f"{scheme}://viewer:hunter2@127.0.0.1:{front.port}/stream"
                with open_camera(CameraConfig(source=url, certificate_file=copy and str(pki / copy))) as source:
                    if cause is None:
                        assert source.read(PATIENCE_S), source.problem
                    else:
                        assert cause in wait_until(lambda: source.read(0) or source.problem)
                        assert not front.received


def test_the_way_is_timed_by_the_start_of_a_handshake(pki, monkeypatch):
    monkeypatch.setattr(transit, "NOTICEABLE_S", 0.2)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pki / "own", pki / "own.key")
    with server("https") as port, netcam.encrypted(port, context) as front, netcam.slow_link(front.port, 0.3) as link:
        assert 0.3 <= transit.transit_s(f"https://viewer:hunter2@127.0.0.1:{link.port}/stream", 5.0) < 0.8
    assert not front.received


def test_a_key_in_place_of_the_certificate(pki):
    with pytest.raises(InputError, match="holds no certificate"):
        open_camera(CameraConfig(source="rtsps://127.0.0.1:1/a", certificate_file=str(pki / "own.key")))
