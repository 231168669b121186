import logging
import shutil
import ssl
import subprocess

import pytest

from edge import InputError
from edge.sinks.mqtt import check_files
from tests.mqtt.unit import numbered
from tests.support.roadside import make_site

PASSWORD = """ hunter2 #:@/%41 {x} $HOME \\n'",é """


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    """An authority, a broker and a unit that it vouches for, and a stranger."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    folder = tmp_path_factory.mktemp("pki")
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    authority = ["-addext", "keyUsage=critical,keyCertSign"]
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    for name, extra in {"ca": authority, "stranger": authority, "broker": signed + names, "unit": signed}.items():
        command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run([*command.split(), *files, *extra], cwd=folder, check=True, capture_output=True)
    locked = "openssl pkey -in unit.key -aes128 -passout pass:hunter2 -out locked.key"
    subprocess.run(locked.split(), cwd=folder, check=True)
    return folder


@pytest.fixture
def tls(broker, pki):
    broker.stop()
    files = [f"cafile {pki}/ca.pem", f"certfile {pki}/broker.pem", f"keyfile {pki}/broker.key"]
    broker.start(guarded=[*files, "require_certificate true", *broker.logins("pole 7", PASSWORD)])
    files = {"ca_file": f"{pki}/ca.pem", "cert_file": f"{pki}/unit.pem", "key_file": f"{pki}/unit.key"}
    return {"port": broker.guarded_port, "username": "pole 7", "password": PASSWORD, **files}


def test_tls_with_a_client_certificate_and_a_password_that_shows_nowhere(broker, tls, start, site, caplog):
    caplog.set_level(logging.DEBUG)
    heard, unit = broker.subscribe(), start(mqtt={**tls, "home_assistant": True}).online()
    unit.close(numbered(300))
    heard.catch_up()
    assert len(heard.on("events/")) == 300 and heard.on("crossing/north")
    config = site(mqtt=tls)
    assert "hunter2" not in f"{caplog.text} {heard.messages} {config} {config!r} {config.mqtt.model_dump_json()}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_systemd_credentials(tls, start, pki, tmp_path, monkeypatch, encoding):
    (tmp_path / "password").write_bytes(f"{PASSWORD}\r\n  \r\n".encode(encoding))
    shutil.copy(pki / "unit.key", tmp_path / "key")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    files = {"password_file": "$CREDENTIALS_DIRECTORY/password", "key_file": "${CREDENTIALS_DIRECTORY}/key"}
    start(mqtt={**tls, "password": None, **files}).online()


def test_a_refused_password_is_named_once_and_a_mended_file_needs_no_restart(broker, tls, start, tmp_path, caplog):
    (tmp_path / "password").write_text("hunter2\n")
    heard, unit = broker.subscribe(), start(mqtt={**tls, "password": None, "password_file": "password"})
    unit.turn(numbered(3))
    unit.until(lambda: caplog.records)
    (tmp_path / "mended").write_text(PASSWORD + "\n")
    (tmp_path / "mended").replace(tmp_path / "password")  # or a try could find it empty
    unit.until(lambda: len(heard.on("events/")) == 3)
    assert [record.message for record in caplog.records if record.levelno > logging.INFO] == [
        f"the broker at 127.0.0.1:{broker.guarded_port} refuses the connection (Not authorized); trying again"
    ]


def test_an_authority_made_by_mosquittos_recipe_under_the_defaults_of_python_3_13(broker, start, tmp_path, monkeypatch):
    def strict(*arguments, create=ssl.create_default_context, **options):
        context = create(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    for command in (
        "req -new -x509 -days 9 -extensions v3_ca -keyout ca.key -out ca.crt -nodes -subj /CN=authority",
        "req -new -keyout server.key -out server.csr -nodes -subj /CN=localhost",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt -days 9",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    broker.stop()
    broker.start(guarded=[f"certfile {tmp_path}/server.crt", f"keyfile {tmp_path}/server.key", "allow_anonymous true"])
    start(mqtt={"host": "localhost", "port": broker.guarded_port, "ca_file": "ca.crt"}).online()


def test_each_tls_failure_is_named(tls, start, pki, caplog):
    changes = {
        "not trusted (Hostname mismatch": {"host": "localhost"},
        "not trusted (self": {"ca_file": f"{pki}/stranger.pem"},
        "check mqtt.port, mqtt.tls and mqtt.cert_file": {"cert_file": None, "key_file": None},
    }
    units = {words: start(mqtt={**tls, **change}) for words, change in changes.items()}
    for words, unit in units.items():
        unit.until(lambda: words in caplog.text)  # noqa: B023
        assert not unit.publisher.online


@pytest.mark.parametrize(
    ("mqtt", "cause"),
    [
        ({"password_file": "hunter2"}, "password_file cannot be read: No such file"),
        ({"password_file": "."}, "password_file cannot be read: Is a directory"),
        ({"password_file": "$CREDENTIALS_DIRECTORY/mqtt"}, "LoadCredential="),
        ({"password_file": "empty"}, "the password alone"),
        ({"password_file": "two"}, "the password alone"),
        ({"password_file": "long"}, "the password alone"),
        ({"password_file": "latin"}, "not UTF-8"),
        ({"password": "hunter2", "username": None}, "needs mqtt.username"),
        ({"password": "hunter2", "password_file": "two"}, "not both"),
        ({"password": "hunter2\n"}, "one line"),
        ({"password": ["hunter2"]}, "mqtt.password"),
        ({"ca_file": "two"}, "ca_file holds no certificate"),
        ({"ca_file": "ca.pem", "tls": False}, "is off"),
        ({"key_file": "unit.key"}, "needs mqtt.cert_file"),
        ({"cert_file": "unit.pem", "key_file": "gone"}, "key_file cannot be read"),
        ({"cert_file": "gone", "key_file": "unit.key"}, "cert_file cannot be read"),
        ({"cert_file": "unit.pem", "key_file": "broker.key"}, "its own key"),
        ({"cert_file": "unit.pem", "key_file": "locked.key"}, "no passphrase"),
    ],
)
def test_bad_settings_are_one_error_that_quotes_no_secret(pki, monkeypatch, mqtt, cause):
    monkeypatch.delenv("CREDENTIALS_DIRECTORY", raising=False)
    files = {"empty": b"\n", "two": b"me\nhunter2\n", "long": b"hunter2" * 9999, "latin": b"hunter2\xdf"}
    for name, content in files.items():
        (pki / name).write_bytes(content)
    with pytest.raises(InputError, match=cause) as error:
        check_files(make_site(pki, mqtt={"username": "me", **mqtt}).mqtt)
    assert "hunter2" not in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("mqtt", "tls", "port"),
    [
        ({}, False, 1883),
        ({"tls": True}, True, 8883),
        ({"ca_file": "a"}, True, 8883),
        ({"port": 8883}, True, 8883),
        ({"tls": True, "port": 1883}, True, 1883),
        ({"tls": False, "port": 8883}, False, 8883),
    ],
)
def test_tls_and_its_port_imply_each_other(tmp_path, mqtt, tls, port):
    config = make_site(tmp_path, mqtt=mqtt).mqtt
    assert (config.tls, config.port) == (tls, port)
