"""Cameras' sources and logins. They stay on the server, and a draft holds only a number for each."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from edge import InputError
from edge.config.camera import TLS_SCHEMES, URL, CameraConfig
from edge.config.load import folder_of, problems
from edge.sources import public_name
from edge.tools.setup.draft import Plain

LOGIN = ("username", "password", "password_file")
KEYS = ("source", *LOGIN, "certificate_file")
FIELDS = {"source": "Camera", "username": "User", "password": "Password", "certificate_file": "Certificate file"}
MAX_LINKS, MAX_HELD, MAX_HELD_CHARACTERS = 1000, 1000, 4096


class Links:
    def __init__(self, site_file: Path) -> None:
        self._context = folder_of(site_file)
        self._links: list[Plain] = []
        self._held: dict[str, str] = {}  # by the page's key, oldest first

    def __getitem__(self, number: int | None) -> Plain:
        return self._links[number] if number in range(len(self._links)) and number is not None else {}

    def keep(self, camera: Plain) -> int:
        link = {key: camera[key] for key in KEYS if camera.get(key) is not None}
        if link not in self._links:
            if len(self._links) == MAX_LINKS:
                raise InputError(f"{MAX_LINKS} sources have been tried, which is the limit: save, and start again")
            self._links.append(link)
        return self._links.index(link)

    def hold(self, texts: Any) -> None:
        """What is being typed, so that it outlives a reload of the page."""
        if not isinstance(texts, dict) or any(
            len(key + str(text)) > MAX_HELD_CHARACTERS for key, text in texts.items()
        ):
            raise InputError(f"an address or a login must be text of under {MAX_HELD_CHARACTERS} characters")
        self._held = dict(list((self._held | texts).items())[-MAX_HELD:])

    def held(self, keys: Any) -> Plain:
        """From keys to texts, by field."""
        texts = {}
        for name in FIELDS.keys() & keys if isinstance(keys, dict) else ():
            if str(keys[name]) not in self._held:
                raise InputError(f"{FIELDS[name]}: what was typed did not arrive, so type it again")
            texts[name] = self._held[str(keys[name])]
        return texts

    def changed(self, number: int | None, typed: Plain) -> int:
        """What was left empty stays as it was, but a stored login or certificate stays with its server."""
        typed = {key: str(typed[key]) for key in FIELDS if typed.get(key)}
        typed = {key: text if key == "password" else text.strip() for key, text in typed.items()}
        link = dict(self[number])
        source = typed.get("source", link.get("source", ""))
        if _server(source) != _server(link.get("source", "")):
            link = {}
        if "@" in typed.get("source", ""):
            link = {key: value for key, value in link.items() if key not in LOGIN}
        if "password" in typed:
            link.pop("password_file", None)
        link |= typed
        # The page hides a field that this source has no use for, so what is in it could not be cleared.
        unused: tuple[str, ...] = () if URL.match(source) else LOGIN
        unused += () if source.lower().startswith(TLS_SCHEMES) else ("certificate_file",)
        link = {key: value for key, value in link.items() if key not in unused}
        try:
            CameraConfig.model_validate(link, context=self._context)
        except ValidationError as error:
            at, message = next(problems(error.errors()))
            raise InputError(f"{FIELDS.get(str(at[0]), at[0])}: {in_page_words(message)}") from None
        return self.keep(link)

    def public(self, number: int | None) -> Plain:
        """`whole` says that nothing was left out of `shown`, so that it can be edited."""
        link = self[number]
        shown = public_name(source := link.get("source", ""))
        has = {"has_login": "username" in link, "has_certificate": "certificate_file" in link}
        return {"shown": shown, "whole": shown == source, **has}

    def is_secret(self, number: int | None) -> bool:
        return "password" in self[number] or not self.public(number)["whole"]


def in_page_words(message: str) -> str:
    """A message about a camera names keys of the file, where the page has fields."""
    labels = {f"camera.{key}": label for key, label in FIELDS.items()}
    for key, label in (labels | {"camera.fps": "Frames a second", "detector.model": "Detector"}).items():
        message = re.sub(rf"\b{re.escape(key)}\b", f"'{label}'", message)
    return message


def _server(source: str) -> str | None:
    try:
        return urlsplit(source).hostname
    except ValueError:
        return None
