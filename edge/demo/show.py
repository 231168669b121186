"""The demo's loop: street, daemon, broker, controller, and the controller's walk phase back to the street."""

import contextlib
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO

import click
from numba.core import event as numba_event

from edge.config import CameraSite
from edge.daemon import serve as daemon
from edge.demo.source import StreetSource, street_detector
from edge.demo.terminal import Terminal
from edge.sources.frame import Frame

CONTROLLER = Path(__file__).with_name("controller.py")  # a link to examples/controller.py; a wheel holds the file
EXIT_WAIT_S = 3.0


def run(site: CameraSite, seconds: float | None, terminal: Terminal, stop: threading.Event, web: bool = False) -> None:
    with (
        numba_event.install_listener("numba:compile", CompileNotice(terminal, stop)),
        SignalledStreet(site, seconds, terminal, stop) as street,
        contextlib.suppress(KeyboardInterrupt),
        contextlib.ExitStack() as page,
    ):
        sinks = []
        if web:
            from edge.demo.web import live_view

            url, view = page.enter_context(live_view())
            sinks.append(view)
            terminal.say(f"Open {url}")
        daemon.run(site, street, street_detector(site), stop, sinks)
    if street.controller_died:
        raise click.ClickException("the example controller stopped before the demo did")


class CompileNotice(numba_event.Listener):
    """numba calls this only for a kernel that is not in its cache."""

    def __init__(self, terminal: Terminal, stop: threading.Event) -> None:
        self._terminal, self._stop, self._said = terminal, stop, False

    def on_start(self, event: numba_event.Event) -> None:
        if self._stop.is_set():  # between two kernels is the one safe place to give up
            raise KeyboardInterrupt
        if not self._said:
            self._said = True
            self._terminal.say("Compiling kernels for this computer. Only the first run waits for this.")

    def on_end(self, event: numba_event.Event) -> None:
        pass


class SignalledStreet(StreetSource):
    """The street under the example controller, which starts with the first frame, once the daemon is ready."""

    def __init__(self, site: CameraSite, seconds: float | None, terminal: Terminal, stop: threading.Event) -> None:
        super().__init__(seconds)
        self.walk, self.controller_died = False, False
        self._terminal, self._stop = terminal, stop
        self._arguments = [f"--broker={site.mqtt.host}:{site.mqtt.port}", f"--site={site.site}"]
        self._controller: subprocess.Popen[str] | None = None

    def read(self, timeout_s: float) -> Frame:
        if self._controller is None:
            self._terminal.say("The street is running. Until the controller hears from Kerbwatch, it assumes a call.\n")
            # In a session of its own, so that Ctrl-C reaches only the demo, which then ends it.
            command = [sys.executable, str(CONTROLLER), *self._arguments]
            self._controller = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True)
            threading.Thread(target=self._follow, args=[self._controller.stdout], daemon=True).start()
        try:
            return super().read(timeout_s)
        except EOFError:
            self._stop.set()
            raise

    def close(self) -> None:
        self._stop.set()
        if self._controller is not None:
            self._controller.terminate()
            try:
                self._controller.wait(EXIT_WAIT_S)
            except subprocess.TimeoutExpired:
                self._controller.kill()
                self._controller.wait()

    def _follow(self, lines: IO[str]) -> None:
        with lines:
            for line in lines:
                news = line.partition(": ")[2]
                if not news.startswith(("CALL", "no call")):  # all else is a change of phase
                    self.walk = news.startswith("WALK")
                self._terminal.say(line.rstrip(), {"CALL": "yellow", "WALK": "green"}.get(news[:4]))
        self.controller_died = not self._stop.is_set()
        self._stop.set()
