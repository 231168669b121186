"""A camera's certificate is verified before its password is sent, by the system's authorities or against a copy."""

import contextlib
import os
import re
import select
import socket
import ssl
import threading
from urllib.parse import urlsplit

from edge import InputError
from edge.config.camera import TLS_SCHEMES
from edge.config.files import read_secret

PORTS = {"http": 80, "https": 443, "rtsp": 554, "rtsps": 322}
HANDSHAKE_S = 5.0
POLL_S = 0.2
DEBIAN_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
PEM = re.compile(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)
ADVICE = "check this computer's clock, or give the camera's own certificate as camera.certificate_file"


def verifying() -> dict[str, str]:
    """FFmpeg's options. Some releases verify nothing unless told, and PyAV's build does not know the system's store."""
    return {"tls_verify": "1", "ca_file": _authorities()}


def distrust(url: str) -> str | None:
    """Why the server's certificate is refused, if it is. FFmpeg would say only that it failed."""
    if not url.startswith(TLS_SCHEMES):
        return None
    try:
        context = ssl.create_default_context(cafile=_authorities())
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        _handshake(url, context).close()
    except ssl.SSLCertVerificationError as error:
        return f"its certificate is not trusted ({error.verify_message})"
    except OSError:
        pass
    return None


def read_certificates(path: str) -> list[bytes]:
    with contextlib.suppress(ValueError):
        if found := PEM.findall(read_secret("camera.certificate_file", path)):
            return [ssl.PEM_cert_to_DER_cert(each) for each in found]
    raise InputError("camera.certificate_file holds no certificate in PEM format")


class Tunnel:
    """A plain port on loopback that leads to the camera, if it shows one of `certificates`.

    FFmpeg insists on a certificate's names and dates. A camera's own usually names its factory address, and expires.
    """

    def __init__(self, url: str, certificates: list[bytes]) -> None:
        self._camera_url, self._certificates = url, certificates
        self.refusal: str | None = None
        self._closed = threading.Event()
        listener, parts = socket.create_server(("127.0.0.1", 0)), urlsplit(url)
        address = "".join(parts.netloc.rpartition("@")[:2]) + f"127.0.0.1:{listener.getsockname()[1]}"
        self.url = parts._replace(scheme=parts.scheme.removesuffix("s"), netloc=address).geturl()
        threading.Thread(target=self._serve, args=(listener,), name="tunnel", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _serve(self, listener: socket.socket) -> None:
        """One connection at a time: FFmpeg closes one before it opens the next, to log in."""
        with listener:
            listener.settimeout(POLL_S)
            while not self._closed.is_set():
                with contextlib.suppress(OSError), listener.accept()[0] as near, self._connect() as far:
                    near.settimeout(HANDSHAKE_S)
                    if far.getpeercert(binary_form=True) in self._certificates:
                        self._carry(near, far)
                    else:
                        self.refusal = "its certificate is not the one in camera.certificate_file"

    def _connect(self) -> ssl.SSLSocket:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # it is compared whole instead
        context.set_ciphers("DEFAULT")  # Python's own list leaves out the only ones that older cameras have
        return _handshake(self._camera_url, context)

    def _carry(self, near: socket.socket, far: ssl.SSLSocket) -> None:
        while not self._closed.is_set():
            for source in [far] if far.pending() else select.select([near, far], [], [], POLL_S)[0]:
                far.setblocking(False)  # or a record with no data, such as a session ticket, would hold up the request
                try:
                    data = source.recv(1 << 16)
                except ssl.SSLWantReadError:
                    continue
                if not data:
                    return
                far.settimeout(HANDSHAKE_S)
                (near if source is far else far).sendall(data)


def _authorities() -> str:
    return os.environ.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile or DEBIAN_AUTHORITIES


def _handshake(url: str, context: ssl.SSLContext) -> ssl.SSLSocket:
    parts = urlsplit(url)
    with socket.create_connection((parts.hostname, parts.port or PORTS[parts.scheme]), HANDSHAKE_S) as plain:
        return context.wrap_socket(plain, server_hostname=parts.hostname)
