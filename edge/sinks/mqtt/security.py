"""The password and certificates. No error here quotes a path, since a password is easily typed in its place."""

import contextlib
import os
import ssl
from collections.abc import Iterator

from paho.mqtt.client import Client

from edge import InputError
from edge.config.mqtt import CREDENTIALS, MAX_LOGIN_LENGTH, MqttConfig


def secure(client: Client, config: MqttConfig) -> None:
    """Read the files afresh, so that a renewed certificate or password needs no restart."""
    if config.username:
        client.username_pw_set(config.username, read_password(config))
    if config.tls:
        client.tls_set_context(_tls_context(config))


def check_files(config: MqttConfig) -> None:
    """Raise `InputError` if a file that the section names cannot be used."""
    read_password(config)
    if config.tls:
        _tls_context(config)


def read_password(config: MqttConfig) -> str | None:
    if config.password_file is None:
        return config.password.get_secret_value() if config.password else None
    with _reading("password_file", config.password_file) as path, open(path, encoding="utf-8-sig") as file:
        password = file.read(2 * MAX_LOGIN_LENGTH).strip("\n")
    if not (0 < len(password) <= MAX_LOGIN_LENGTH and password.isprintable()):
        raise InputError(
            f"mqtt.password_file must hold the password alone: one line of 1 to {MAX_LOGIN_LENGTH} characters"
        )
    return password


def _tls_context(config: MqttConfig) -> ssl.SSLContext:
    if config.ca_file is None:
        context = ssl.create_default_context()
    else:
        with _reading("ca_file", config.ca_file) as path:
            context = ssl.create_default_context(cafile=path)
    if config.cert_file:
        with _reading("key_file" if config.key_file else "cert_file", config.key_file or config.cert_file) as key:
            open(key).close()  # OpenSSL would not say which of the two files is missing
        with _reading("cert_file", config.cert_file) as path:
            try:
                context.load_cert_chain(path, key, password="")  # without one, OpenSSL would prompt for it
            except ssl.SSLError:
                raise InputError(
                    "mqtt.cert_file and mqtt.key_file must be a certificate and its own key, as PEM with no passphrase"
                ) from None
    return context


@contextlib.contextmanager
def _reading(key: str, path: str) -> Iterator[str]:
    if path.startswith(CREDENTIALS):
        if not (folder := os.environ.get("CREDENTIALS_DIRECTORY")):
            raise InputError(
                f"mqtt.{key} names a systemd credential, but none was passed: the unit needs LoadCredential="
            )
        path = os.path.join(folder, path.removeprefix(CREDENTIALS))
    try:
        yield path
    except ssl.SSLError:
        raise InputError(f"mqtt.{key} holds no certificate in PEM format") from None
    except OSError as error:
        raise InputError(f"mqtt.{key} cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"mqtt.{key} is not UTF-8 text") from None
