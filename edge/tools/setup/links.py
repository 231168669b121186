"""Cameras' sources and logins. They stay on the server, and a draft holds only a number for each."""

from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ValidationError

from edge import InputError
from edge.config.camera import CameraConfig
from edge.config.load import folder_of, problems
from edge.sources import public_name
from edge.tools.setup.draft import Plain

LOGIN = ("username", "password", "password_file")
KEYS = ("source", *LOGIN, "certificate_file")
FIELDS = {"source": "Camera", "username": "User", "password": "Password", "certificate_file": "Certificate file"}
MAX_LINKS = 1000


class Links:
    def __init__(self, site_file: Path) -> None:
        self._context = folder_of(site_file)
        self._links: list[Plain] = []

    def __getitem__(self, number: int | None) -> Plain:
        return self._links[number] if number in range(len(self._links)) and number is not None else {}

    def keep(self, camera: Plain) -> int:
        link = {key: camera[key] for key in KEYS if camera.get(key) is not None}
        if link not in self._links:
            if len(self._links) == MAX_LINKS:
                raise InputError(f"{MAX_LINKS} sources have been tried, which is the limit: save, and start again")
            self._links.append(link)
        return self._links.index(link)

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
        if not source.lower().startswith(("rtsps:", "https:")):
            link.pop("certificate_file", None)
        try:
            CameraConfig.model_validate(link | typed, context=self._context)
        except ValidationError as error:
            at, message = next(problems(error.errors()))
            raise InputError(f"{FIELDS.get(str(at[0]), at[0])}: {message}") from None
        return self.keep(link | typed)

    def public(self, number: int | None) -> Plain:
        """`whole` says that nothing was left out of `shown`, so that it can be edited."""
        source = self[number].get("source", "")
        shown = public_name(source)
        return {"shown": shown, "whole": shown == source, "has_login": "username" in self[number]}

    def is_secret(self, number: int | None) -> bool:
        return "password" in self[number] or not self.public(number)["whole"]


def _server(source: str) -> str | None:
    try:
        return urlsplit(source).hostname
    except ValueError:
        return None
