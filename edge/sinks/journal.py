"""The beginning and end of each fault, in the log."""

import logging

from edge.rules.result import Result
from edge.sinks.base import Sink

log = logging.getLogger(__name__)


class FaultJournal(Sink):
    """Both ends name the cause, so that the log sums up repeats of them in pairs."""

    def __init__(self) -> None:
        self._causes: dict[str, str] = {}

    def write(self, result: Result) -> None:
        for event in result.events:
            place = f"crossing {event['crossing']}" if "crossing" in event else "every crossing"
            if event["type"] == "fault":
                self._causes[place] = ", ".join(event["faults"])
                log.warning("fault (%s): %s is called", self._causes[place], place)
            elif event["type"] == "recovered":
                log.info("recovered (%s): %s is watched again", self._causes.pop(place, ""), place)
