"""How long the way from a network camera takes, by a round trip, which needs no common clock.

A delay that every picture has had leaves no trace in their timestamps. If it lies on the link or in a relay, it holds
up the answer to a question just as long. The question has no path and no password, and a refusal will do for an answer.
"""

import contextlib
import socket
import ssl
import time
from urllib.parse import urlsplit

from edge.sources.tls import PORTS

NOTICEABLE_S = 1.0
TRIES = 2  # since a camera may be busy for a moment
QUESTIONS = {"rtsp": b"OPTIONS * RTSP/1.0\r\nCSeq: 1\r\n\r\n", "http": b"OPTIONS * HTTP/1.0\r\n\r\n"}


def transit_s(url: str, opening_s: float) -> float:
    """0 if it is too short to matter, or not known. It is no longer than the stream took to open."""
    least_s, parts = opening_s, urlsplit(url)
    for _ in range(TRIES):
        if least_s < NOTICEABLE_S or parts.scheme not in PORTS:
            return 0.0
        question = QUESTIONS.get(parts.scheme) or _tls_hello()
        least_s = min(least_s, _round_trip_s((parts.hostname, parts.port or PORTS[parts.scheme]), question, opening_s))
    return least_s if least_s >= NOTICEABLE_S else 0.0


def _round_trip_s(address: tuple[str | None, int], question: bytes, opening_s: float) -> float:
    """0 with no answer, as from a camera that serves one client at a time."""
    with contextlib.suppress(OSError), socket.create_connection(address, opening_s + NOTICEABLE_S) as sock:
        asked_s = time.monotonic()
        sock.sendall(question)
        if sock.recv(1):
            return time.monotonic() - asked_s
    return 0.0


def _tls_hello() -> bytes:
    """The first words of a handshake, which goes no further."""
    outgoing = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(ssl.MemoryBIO(), outgoing).do_handshake()
    return outgoing.read()
