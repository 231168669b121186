"""systemd's readiness and watchdog messages. Outside a service they go nowhere."""

import contextlib
import os
import socket
import time

FEED_EVERY_S = 1.0
SLOW_START_S = 1800  # for each slow stage: a TensorRT engine on a small Jetson takes many minutes


class Notifier:
    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._fed_s = float("-inf")

    def send(self, message: str) -> None:
        if not self._address:
            return
        # If systemd is not listening, that is no reason to stop watching the crossing.
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
            sock.sendto(message.encode(), socket.MSG_DONTWAIT, self._address)

    def allow_slow_start(self) -> None:
        """Asked for in advance, since a library may hold the interpreter all the while."""
        self.send(f"EXTEND_TIMEOUT_USEC={SLOW_START_S * 10**6}")

    def reloading(self) -> None:
        self.send(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")
        self.allow_slow_start()

    def feed_watchdog(self, now_s: float) -> None:
        if now_s - self._fed_s >= FEED_EVERY_S:
            self._fed_s = now_s
            self.send("WATCHDOG=1")
