"""Tries each part of an installation, and says what to mend."""

from collections.abc import Callable, Iterator
from typing import Any

from edge import InputError
from edge.config import CameraSite, Site
from edge.tools.doctor import broker, system, vision
from edge.tools.doctor.finding import Finding, Verdict


def examine(site: Site) -> Iterator[tuple[str, Finding]]:
    """Each part's name and findings, as they come. One part's failure does not keep the rest from being tried."""
    health: dict[str, Any] = {}  # of a daemon that is running for this site
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "user": system.user,
        "cores": system.cores,
        "devices": lambda: _each_camera(site, system.devices),
        "folders": system.folders,
        "broker": lambda: broker.connection(site, health),
        "daemon": lambda: broker.daemon(health),
        "detector": lambda: _each_camera(site, lambda view: vision.detector(view, health)),
        "camera": lambda: _each_camera(site, lambda view: vision.camera(view, health)),
    }
    for part, check in checks.items():
        try:
            for finding in check():
                yield part, finding
        except InputError as error:
            yield part, Finding(Verdict.FAIL, str(error))
        except Exception as error:  # another library's text may quote a password, though not an import's
            cause = error if isinstance(error, ImportError) else type(error).__name__
            yield part, Finding(Verdict.FAIL, f"the check broke off ({cause}); try installing again")


def _each_camera(site: Site, check: Callable[[CameraSite], Iterator[Finding]]) -> Iterator[Finding]:
    for view in site.views.values():
        yield from check(view)
