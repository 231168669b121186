"""The guard, on a real socket."""

import contextlib
import http.client
import json
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from edge.commands import main
from edge.demo import SITE_FILE
from edge.tools.setup.guard import MAX_BODY_BYTES
from tests.setup.browsing import served
from tests.support.broker import free_port, wait_until


class Client:
    def __init__(self, url, site_file):
        self.url, self.site_file = urlsplit(url), site_file

    def ask(self, path, body=None, prefix=None, **headers):
        with contextlib.closing(http.client.HTTPConnection(self.url.netloc, timeout=60)) as connection:
            method = "GET" if body is None else "POST"
            connection.request(method, (prefix or self.url.path) + path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode(), response.headers

    def call(self, action, body=None):
        status, text, _ = self.ask(f"api/{action}", json.dumps(body or {}))
        assert status == 200, text
        return json.loads(text)

    def edit(self, change):
        state = self.call("state")
        change(state["draft"])
        return self.call("draft", {key: state[key] for key in ("draft", "revision")})


@pytest.fixture
def client(tmp_path):
    site_file = tmp_path / "site.yaml"
    camera = f"  source: rtsp://127.0.0.1:{free_port()}/a?key=hunter2\n  username: hunter3\n  password: hunter4"
    mqtt = "mqtt: {username: hunter5, password: hunter6}\n"
    site_file.write_text(SITE_FILE.read_text().replace("  fps: 10", camera) + mqtt)
    with served(site_file) as url:
        yield Client(url, site_file)


def test_it_serves_on_loopback_with_a_strict_policy(client):
    status, text, headers = client.ask("")
    assert (status, client.url.hostname) == (200, "127.0.0.1") and "<canvas" in text and len(client.url.path) > 20
    assert "default-src 'none'" in headers["Content-Security-Policy"] and headers["Cache-Control"] == "no-store"
    assert client.ask("", Host="localhost:9000")[0] == 200  # through a tunnel
    assert [client.ask(path)[0] for path in ("../server.py", "..%2Fserver.py", "api/save")] == [404, 404, 405]


@pytest.mark.parametrize("prefix", ["/", "/wrong/", "/%FF/"])
def test_nothing_is_served_without_the_token(client, prefix):
    for path, body in [("", None), ("main.js", None), ("api/live", None), ("api/state", "{}"), ("api/save", "{}")]:
        assert client.ask(path, body, prefix)[0] == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "other.example"},
        {"Host": "other.example", "Origin": "http://other.example"},
    ],
)
def test_a_foreign_origin_or_host_is_refused(client, headers):
    before = client.site_file.read_bytes()
    save = json.dumps({"revision": client.edit(lambda draft: draft.update(site="changed"))["revision"]})
    assert client.ask("api/save", save, **headers)[0] == client.ask("api/live", **headers)[0] == 403
    assert client.site_file.read_bytes() == before
    assert client.ask("api/save", save, Origin=f"http://{client.url.netloc}")[0] == 200


def test_an_oversized_body_is_refused(client):
    assert client.ask("api/draft", "{}", **{"Content-Length": str(10**10)})[0] == 413  # before it is read
    assert client.ask("api/draft", iter([b" " * MAX_BODY_BYTES, b"{}"]))[0] == 413  # chunked, of no stated length


def draft_with(text):
    return f'{{"revision": 0, "draft": {{"cameras": [{{"id": 0}}], {text}}}}}'


@pytest.mark.parametrize(
    ("action", "body", "status"),
    [
        ("draft", "{", 400),
        ("draft", "[" * 100_000, 400),
        ("draft", draft_with('"shapes": [{"kind": "area", "corners": [{"ground": [NaN, 0]}]}]'), 422),
        ("draft", draft_with('"shapes": 3'), 422),
        ("draft", draft_with('"shapes": ' + json.dumps([{"kind": "area", "corners": [{}] * 501}])), 422),
        ("connect", '{"source": "ftp://me:hunter2@camera"}', 422),
        ("walk", '{"do": "start"}', 422),
        ("save", '{"revision": 7}', 422),
    ],
    ids=range(8),
)
def test_a_bad_request_changes_nothing(client, action, body, status):
    before = client.call("state")
    answer = client.ask(f"api/{action}", body)
    assert answer[0] == status and "hunter" not in answer[1] and client.call("state") == before


def test_no_secret_reaches_the_page(client):
    wait_until(lambda: "cannot connect" in client.ask("api/live")[1])
    answers = [client.ask("api/live")[1], client.edit(lambda draft: draft["cameras"][0].update(fps="5"))]
    answers += [client.call("connect", {"link": 0}), client.call("save", {"revision": 1})]
    assert "hunter" not in str(answers)
    assert client.site_file.read_text().count("hunter") == 5


def test_a_camera_that_cannot_be_had_is_explained(client, tmp_path):
    link = client.call("connect", {"source": "missing.avi"})
    client.edit(lambda draft: draft["cameras"][0].update(link))
    wait_until(lambda: "missing.avi: No such file" in client.ask("api/live")[1])


def test_the_command_says_what_keeps_it_from_starting(client, tmp_path):
    (tmp_path / "wrong.yaml").write_text("site: a\nmqtt: {prot: 1}\n")
    for arguments, cause in [
        ([tmp_path / "new.yaml", "--port", client.url.port], "Address already in use"),
        ([tmp_path / "absent" / "new.yaml"], "there is no folder"),
        ([tmp_path / "wrong.yaml"], "wrong.yaml:2: mqtt.prot: unknown key"),
    ]:
        result = CliRunner().invoke(main, ["setup", *map(str, arguments)])
        assert result.exit_code == 2 and cause in result.output
