"""The password and certificates. No error here quotes a path, since a password is easily typed in its place."""

import ssl

from paho.mqtt.client import Client

from edge import InputError
from edge.config.files import reading
from edge.config.mqtt import MqttConfig


def secure(client: Client, config: MqttConfig) -> None:
    """Read the files afresh, so that a renewed certificate or password needs no restart."""
    if config.username:
        client.username_pw_set(config.username, config.read_password())
    if config.tls:
        client.tls_set_context(_tls_context(config))


def check_files(config: MqttConfig) -> None:
    """Raise `InputError` if a file that the section names cannot be used."""
    config.read_password()
    if config.tls:
        _tls_context(config)


def _tls_context(config: MqttConfig) -> ssl.SSLContext:
    if config.ca_file is None:
        context = ssl.create_default_context()
    else:
        with reading("mqtt.ca_file", config.ca_file) as path:
            context = ssl.create_default_context(cafile=path)
    # Python 3.13 sets this. It asks for extensions that authorities made by Mosquitto's own recipe do not have.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if config.cert_file:
        holder = "mqtt.key_file" if config.key_file else "mqtt.cert_file"
        with reading(holder, config.key_file or config.cert_file) as key:
            open(key).close()  # OpenSSL would not say which of the two files is missing
        with reading("mqtt.cert_file", config.cert_file) as path:
            try:
                context.load_cert_chain(path, key, password="")  # without one, OpenSSL would prompt for it
            except ssl.SSLError:
                raise InputError(
                    "mqtt.cert_file and mqtt.key_file must be a certificate and its own key, as PEM with no passphrase"
                ) from None
    return context
