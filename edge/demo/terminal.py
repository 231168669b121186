"""The demo's story, as it is told."""

import json
import threading
import time

import click

STORY = {
    "intent": "person {track} means to cross, {eta_s:.1f} s from the kerb",
    "intent_cancelled": "person {track} no longer calls",
    "crossing_started": "person {track} steps on to the crossing",
    "crossing_finished": "person {track} is off the crossing",
}


class Terminal:
    """Falls silent at the stop: the fail-safe call that Kerbwatch leaves behind is no part of the street's story."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop

    def say(self, line: str, colour: str | None = None) -> None:
        try:
            if not self._stop.is_set():
                click.secho(line, fg=colour, bold=bool(colour))
        except BrokenPipeError:
            self._stop.set()

    def tell_event(self, payload: bytes) -> None:
        event = json.loads(payload)
        if event["type"] in STORY:
            self.say(f"{time.strftime('%H:%M:%S')}  kerbwatch:   {STORY[event['type']].format_map(event)}")
