"""What every sink offers."""

import abc
from typing import TYPE_CHECKING, Any

from edge.config import Site
from edge.rules.result import Alarm, Result

if TYPE_CHECKING:
    from edge.pipeline import Pipeline


class Sink(abc.ABC):
    """Takes results somewhere. In the daemon, none may block but in `reconfigure` and `close`."""

    @abc.abstractmethod
    def write(self, result: Result) -> None:
        """Called for every result, from before the start. The daemon repeats the last word several times a second."""

    @property
    def ready(self) -> bool:
        """Whether what was written has got through. The start waits a little for this."""
        return True

    def start(self, pipeline: "Pipeline") -> None:  # noqa: B027
        """Called once, before the first frame."""

    def reconfigure(self, site: Site) -> None:  # noqa: B027
        """Get ready for results of a changed site. After an `InputError`, nothing has changed."""

    def alarms(self) -> list[Alarm]:
        return []

    def vitals(self) -> dict[str, Any]:
        return {}

    def close(self, timeout_s: float) -> None:  # noqa: B027
        """Finish what was written."""
