"""systemd's readiness and watchdog messages. Outside a service they go nowhere."""

import contextlib
import os
import socket

FEED_EVERY_S = 1.0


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

    def feed_watchdog(self, now_s: float) -> None:
        if now_s - self._fed_s >= FEED_EVERY_S:
            self._fed_s = now_s
            self.send("WATCHDOG=1")
