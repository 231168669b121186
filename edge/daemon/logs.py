"""The daemon's log. Everything passes one handler, which takes out secrets and sums up repeats."""

import base64
import contextlib
import logging
import re
import sys
import threading
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from edge import InputError

if TYPE_CHECKING:
    from edge.config import Site
    from edge.config.camera import CameraConfig

HIDDEN = "***"
URL_LOGIN = re.compile(r"(?<=://)[^/\s]*(?=@)")
SECRET_PARAMETER = re.compile(r"(?i)(\b\w{0,20}(?:pass|pwd|pas\b|token|key|secret|auth)\w{0,20}=)([^&\s]+)")
SHORT_SECRET = 4  # a shorter one is hidden only where it stands alone, or no message could be read

REPEATS_SHOWN, REPEAT_WINDOW_S = 5, 600.0
MAX_KINDS = 100  # of message in one window; any more are counted together


class Scrubber:
    def __init__(self) -> None:
        self._secrets: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def learn(self, site: "Site") -> None:
        """Earlier secrets stay, since a thread that is winding down may still quote one."""
        self._secrets |= set(filter(None, _secrets(site)))
        if self._secrets:
            self._pattern = re.compile("|".join(map(_spellings, sorted(self._secrets, key=len, reverse=True))))

    def __call__(self, text: str) -> str:
        text = self._pattern.sub(HIDDEN, text) if self._pattern else text
        return SECRET_PARAMETER.sub(rf"\1{HIDDEN}", URL_LOGIN.sub(HIDDEN, text))


def _secrets(site: "Site") -> list[str | None]:
    secrets: list[str | None] = []
    with contextlib.suppress(InputError):  # whoever needs the file says what is wrong with it
        secrets.append(site.mqtt.read_password())
    return secrets + [secret for view in site.views.values() for secret in _camera_secrets(view.camera)]


def _camera_secrets(camera: "CameraConfig") -> list[str]:
    secrets: list[str] = []
    with contextlib.suppress(InputError):
        if "://" in (camera.source or ""):
            url = urlsplit(camera.address())
            secrets += [unquote(match[2]) for match in SECRET_PARAMETER.finditer(url.geturl())]
            if url.password:
                login = unquote(f"{url.username}:{url.password}")
                secrets += [url.password, unquote(url.password), base64.b64encode(login.encode()).decode()]
            if len(url.path) > 1 or url.query:  # some cameras take a password there under no name at all
                secrets.append(url.geturl().partition("://")[2].removeprefix(url.netloc.rpartition("@")[0] + "@"))
    return secrets


def _spellings(secret: str) -> str:
    """A pattern for the secret as it is, percent-encoded once or twice, or escaped as `repr` does."""

    def of(letter: str) -> str:
        if letter.isascii() and letter.isalnum():
            return letter
        raw = letter.encode(errors="replace")
        encoded = "".join(f"(?:%(?:25)?|\\\\x){byte:02x}" for byte in raw)
        return f"(?:(?i:{encoded})|\\\\?{re.escape(letter)}{'|[+]' if letter == ' ' else ''})"

    pattern = "".join(map(of, secret))
    return pattern if len(secret) >= SHORT_SECRET else rf"(?<![^\W_]){pattern}(?![^\W_])"


scrub = Scrubber()


@dataclass
class _Repeats:
    since_s: float
    count: int = 0
    last: str = ""


class Handler(logging.Handler):
    """Messages that differ only in their numbers are repeats."""

    def __init__(self) -> None:
        super().__init__()
        self._kinds: dict[str, _Repeats] = {}

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = scrub(self.format(record))
        except Exception:  # logging's own report would quote the arguments
            text = scrub(f"{record.name}: {record.msg}")
        self.sum_up(REPEAT_WINDOW_S)
        headline = text.partition("\n")[0]
        kind = re.sub(r"\d+", "", headline)
        kind = kind if kind in self._kinds or len(self._kinds) < MAX_KINDS else ""
        repeats = self._kinds.setdefault(kind, _Repeats(time.monotonic()))
        repeats.count, repeats.last = repeats.count + 1, headline
        if repeats.count <= REPEATS_SHOWN or record.levelno >= logging.CRITICAL:
            self._write(text)

    def sum_up(self, older_than_s: float) -> None:
        assert self.lock
        with self.lock:
            for kind, repeats in list(self._kinds.items()):
                if (age_s := time.monotonic() - repeats.since_s) < older_than_s:
                    continue
                del self._kinds[kind]
                if repeats.count > REPEATS_SHOWN:
                    self._write(f"{repeats.count - REPEATS_SHOWN} more in {age_s:.0f} s like: {repeats.last}")
                    if older_than_s:  # while it goes on, the summaries are enough
                        self._kinds[kind] = _Repeats(time.monotonic(), REPEATS_SHOWN)

    def _write(self, text: str) -> None:
        with contextlib.suppress(OSError, ValueError):  # a log on a full disk is no reason to stop
            print(f"kerbwatch: {text}\n", end="", file=sys.stderr, flush=True)  # one write, so that lines stay whole


def install() -> Handler:
    """Send every library's messages, warnings and stray exceptions through the handler."""

    def stray(details: Any) -> None:
        cause = details.exc_type, details.exc_value, details.exc_traceback
        logging.error("an error that nothing handled: %s", details.exc_type.__name__, exc_info=cause)

    handler = Handler()
    logging.basicConfig(handlers=[handler], format="%(message)s", force=True)
    logging.getLogger("edge").setLevel(logging.INFO)
    logging.captureWarnings(True)
    threading.excepthook = sys.unraisablehook = stray
    return handler
