"""Tries each part of an installation, and says what to mend."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from edge import InputError
from edge.config import CameraSite, Site
from edge.config.site import UNNAMED
from edge.tools.doctor import broker, system, vision
from edge.tools.doctor.finding import Finding, Verdict


def examine(site: Site) -> Iterator[tuple[str, Finding]]:
    """Each part's name and findings, as they come. One part's failure does not keep the rest from being tried."""
    health: dict[str, Any] = {}  # of a daemon that is running for this site
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "user": system.user,
        "cores": system.cores,
        "devices": lambda: _each_camera(site, health, lambda view, _: system.devices(view)),
        "folders": system.folders,
        "broker": lambda: broker.connection(site, health),
        "daemon": lambda: broker.daemon(health),
        "detector": lambda: _each_camera(site, health, vision.detector),
        "camera": lambda: _each_camera(site, health, vision.camera),
    }
    for part, check in checks.items():
        for finding in _findings(check):
            yield part, finding


def _each_camera(
    site: Site, health: dict[str, Any], check: Callable[[CameraSite, dict[str, Any]], Iterator[Finding]]
) -> Iterator[Finding]:
    """Each is checked against what a running daemon says of that camera."""
    for name, view in site.views.items():
        own = health if name == UNNAMED else health.get("cameras", {}).get(name, {})
        for verdict, text in _findings(partial(check, view, own)):
            yield Finding(verdict, text if name == UNNAMED else f"{name}: {text}")


def _findings(check: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from check()
    except InputError as error:
        yield Finding(Verdict.FAIL, str(error))
    except Exception as error:  # another library's text may quote a password, though not an import's
        cause = error if isinstance(error, ImportError) else type(error).__name__
        yield Finding(Verdict.FAIL, f"the check broke off ({cause}); try installing again")
