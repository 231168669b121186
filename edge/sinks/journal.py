"""The beginning and end of each fault, in the log."""

import logging

from edge.rules.result import Result, Step
from edge.sinks.base import Sink

log = logging.getLogger(__name__)


class FaultJournal(Sink):
    """Both ends name the cause, so that the log sums up repeats of them in pairs."""

    def __init__(self) -> None:
        self._causes: dict[str, str] = {}
        self._down: dict[str, str] = {}  # why each of several cameras is

    def write(self, result: Result) -> None:
        down = {each["camera"]: each["detail"] for each in result.alarms if each["alarm"] == "camera_down"}
        for camera in down.keys() - self._down.keys():
            log.warning("fault (%s): camera %s is not believed", down[camera], camera)
        for camera in () if result.step is Step.STOP else self._down.keys() - down.keys():
            log.info("recovered (%s): camera %s is believed again", self._down[camera], camera)
        self._down = {camera: self._down.get(camera, cause) for camera, cause in down.items()}
        for event in result.events:
            place = f"crossing {event['crossing']}" if "crossing" in event else "every crossing"
            if event["type"] == "fault":
                self._causes[place] = ", ".join(event["faults"])
                log.warning("fault (%s): %s is called", self._causes[place], place)
            elif event["type"] == "recovered":
                log.info("recovered (%s): %s is watched again", self._causes.pop(place, ""), place)
