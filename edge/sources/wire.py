"""Whether a stream's link is ever idle. A slow camera leaves it idle between pictures, and a queue does not.

A link that delivers each picture in fewer than four bursts, or through a relay that passes whole pictures, looks idle
however slow it is. Small raw H.264 pictures are like this.
"""

import contextlib
import os
import random
import socket
import struct
import threading
from collections import deque
from pathlib import Path
from urllib.parse import urlsplit

from edge.sources.tls import PORTS

LAST_DATA_RECEIVED_MS = struct.Struct("=52xI")  # in Linux's struct tcp_info
LOOKS, LOOK_EVERY_S = 50, (0.01, 0.05)  # 1.5 s in all, and at random so as not to keep step with the pictures
IDLE_OF_PERIOD = 0.25  # a shorter silence may be that between two packets of one picture
IDLE_LOOKS = 5  # with fewer, the link is in use for two thirds of the time or more


def open_sockets() -> dict[str, int]:
    """This process's descriptors, by the socket's identity. FFmpeg does not say which is its own."""
    found = {}
    for path in Path("/proc/self/fd").glob("*"):
        with contextlib.suppress(OSError):
            if (target := os.readlink(path)).startswith("socket:"):
                found[target] = int(path.name)
    return found


def connection_to(url: str, earlier: dict[str, int]) -> socket.socket | None:
    """A second handle on the connection to the URL's port that has been opened since `earlier`."""
    parts = urlsplit(url)
    port = parts.port or PORTS.get(parts.scheme)
    for descriptor in (descriptor for name, descriptor in open_sockets().items() if name not in earlier):
        with contextlib.suppress(OSError), socket.fromfd(descriptor, socket.AF_INET6, socket.SOCK_STREAM) as sock:
            if sock.getpeername()[1:2] == (port,):
                return sock.dup()
    return None


class Wire:
    """Asks the kernel, now and then, how long the connection has been silent. It reads nothing from it."""

    def __init__(self, sock: socket.socket) -> None:
        self._silences_s: deque[float] = deque(maxlen=LOOKS)
        self._arrivals_s: deque[float] = deque(maxlen=10)
        self._closed = threading.Event()
        threading.Thread(target=self._look, args=(sock,), name="wire", daemon=True).start()

    def is_full(self, arrived_s: float) -> bool:
        """Call this as each picture arrives."""
        self._arrivals_s.append(arrived_s)
        silences_s, gaps = list(self._silences_s), len(self._arrivals_s) - 1
        if len(silences_s) < LOOKS or not gaps:
            return False
        period_s = (arrived_s - self._arrivals_s[0]) / gaps
        return sum(silence_s >= IDLE_OF_PERIOD * period_s for silence_s in silences_s) < IDLE_LOOKS

    def close(self) -> None:
        self._closed.set()

    def _look(self, sock: socket.socket) -> None:
        with sock, contextlib.suppress(OSError, struct.error):
            while not self._closed.wait(random.uniform(*LOOK_EVERY_S)):
                info = sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, LAST_DATA_RECEIVED_MS.size)
                self._silences_s.append(LAST_DATA_RECEIVED_MS.unpack(info)[0] / 1000)
