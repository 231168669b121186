"""Logins and transports, against a real RTSP server."""

import json
import logging
import socket
import string
import subprocess
import sys
from urllib.parse import quote

import psutil
import pytest

from edge import InputError
from edge.config.camera import MAX_RTSP_LOGIN
from edge.sources import open_source
from tests.support import rtsp
from tests.support.broker import wait_until
from tests.support.hardware import PATIENCE_S, problem_of, settings, site_with, watch
from tests.support.web import web_server

PASSWORD = f"hunter2 {string.punctuation}%41ü"

needs_server = pytest.mark.skipif(not rtsp.installed(), reason=f"needs: apt install {rtsp.PACKAGES}")


@needs_server
@pytest.mark.parametrize("digest", [False, True])
def test_a_password_of_all_punctuation_works_and_is_never_shown(tmp_path, monkeypatch, capfd, caplog, digest):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    (tmp_path / "secret").write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    with rtsp.RtspServer(user="a@b", password=PASSWORD, digest=digest) as server:
        login = {"source": f"rtsp://127.0.0.1:{server.port}/stream", "username": "a@b"}
        cameras = [login | {"password": PASSWORD}, {"source": server.url}]
        for camera in [login | {"password_file": "$CREDENTIALS_DIRECTORY/secret"}] if digest else cameras:
            with watch(camera=camera) as source:
                assert source.read(PATIENCE_S).image.shape == (240, 320, 3)
        with watch(camera=login | {"password": PASSWORD + "x"}) as source:
            problem = problem_of(source)
    assert "user and password" in problem
    sites = [site_with(camera=camera) for camera in cameras]
    assert "hunter2" not in problem + caplog.text + "".join(capfd.readouterr()) + repr(sites)
    assert quote(PASSWORD, "") in server.url


@needs_server
def test_the_daemon_shows_no_password_through_an_outage(tmp_path, broker):
    heard, log = broker.subscribe(), tmp_path / "log"
    with rtsp.RtspServer(password=PASSWORD) as server, log.open("w") as output:
        camera = {"source": f"rtsp://127.0.0.1:{server.port}/stream", "username": "viewer", "password": PASSWORD}
        mqtt = {"host": "127.0.0.1", "port": broker.port}
        site = settings((320, 240), camera=camera, detector={"model": "foreground"}, mqtt=mqtt)
        (tmp_path / "site.yaml").write_text(json.dumps(site))
        command = [sys.executable, "-m", "edge", "run", tmp_path / "site.yaml"]
        with subprocess.Popen(command, stdout=output, stderr=output) as daemon:
            try:
                wait_until(lambda: any(each["fps"] for each in heard.payloads("health")), timeout_s=10 * PATIENCE_S)
                server.stop()
                wait_until(lambda: "cannot connect" in log.read_text())
            finally:
                daemon.terminate()
    heard.catch_up()
    assert "hunter2" not in log.read_text() + str(heard.messages)


@needs_server
def test_the_longest_login_works():
    password = "p" * (MAX_RTSP_LOGIN - len("viewer:"))
    with rtsp.RtspServer(password=password) as server:
        camera = {"source": f"rtsp://127.0.0.1:{server.port}/stream", "username": "viewer", "password": password}
        with watch(camera=camera) as source:
            assert source.read(PATIENCE_S)


@needs_server
@pytest.mark.parametrize(
    ("offered", "asked", "used"),
    [("tcp+udp", "auto", "tcp"), ("tcp+udp", "udp", "udp"), ("udp", "auto", "udp"), ("udp", "tcp", None)],
)
def test_tcp_comes_first_and_the_transport_can_be_chosen(offered, asked, used):
    def datagram_sockets():
        return {each.laddr for each in psutil.Process().net_connections() if each.type == socket.SOCK_DGRAM}

    before = datagram_sockets()
    with (
        rtsp.RtspServer(transports=offered) as server,
        watch(camera={"source": server.url, "transport": asked}) as source,
    ):
        if used is None:
            assert "camera.transport: tcp" in problem_of(source)
        else:
            watch(camera={"source": server.url, "transport": "tcp" if used == "udp" else "udp"}).close()  # a reload
            assert source.read(PATIENCE_S)
            assert bool(datagram_sockets() - before) == (used == "udp")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "alone"),
        (b"a\nb", "alone"),
        (b"Stra\xdfe", "UTF-8"),
        (b"#" * 50, "limit of 127"),
    ],
)
def test_a_bad_password_file(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "hunter2").write_bytes(content)
    with pytest.raises(InputError, match=cause) as error:
        watch(camera={"source": "rtsp://127.0.0.1/a", "username": "u", "password_file": str(tmp_path / "hunter2")})
    assert "hunter2" not in str(error.value)


def test_the_login_goes_only_to_the_sites_own_camera(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    logins = []

    def answer(request):
        logins.append(request.headers["Authorization"])
        request.begin(401, WWW_Authenticate='Basic realm="camera"', Content_Length=0)

    with web_server(answer) as url:
        site = site_with(camera={"source": f"{url}/own.mp4", "username": "u", "password": "p#"})
        for name, expected in (("other", {None}), ("own", {None, "Basic dTpwIw=="})):
            with pytest.raises(InputError):
                open_source(f"{url}/{name}.mp4", None, site)
            assert set(logins) == expected
