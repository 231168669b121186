"""One site file under the page's edits. Nothing is written before `save`."""

import contextlib
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ValidationError
from ruamel.yaml import YAMLError

from edge import InputError
from edge.config import CameraSite
from edge.config.camera import CameraConfig
from edge.config.detector import DetectorConfig
from edge.config.document import Document
from edge.config.load import folder_of, problems, refusal, site_from
from edge.daemon.storage import write_atomically
from edge.sources import public_name
from edge.tools.setup.draft import DRAWN, Plain, draft_of
from edge.tools.setup.review import review
from edge.tools.setup.rewrite import rewrite

LOGIN = ("username", "password", "password_file")
SETTINGS = ("detector.model", "mqtt.host", "mqtt.port")  # what a draft holds of their sections


class Editor:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._base = self._on_disk()[1]  # what the page's draft started from
        self.draft: Plain = {"site": "my-site"} | {key: value for key, value in self._base.items() if key != "camera"}
        self._camera: Plain = self._base["camera"]  # apart from the draft, since it holds secrets
        self.site: CameraSite | None = None
        self.review: Plain = {}
        self.edit(self.draft)

    @property
    def camera(self) -> CameraConfig:
        return CameraConfig.model_validate(self._camera, context=folder_of(self.path))

    @property
    def unsaved(self) -> bool:
        return self.draft | {"camera": self._camera} != self._base

    def detector(self) -> DetectorConfig | None:
        """None while the page's choice is not valid."""
        try:
            return DetectorConfig.model_validate(self._detector, context=folder_of(self.path))
        except ValidationError:
            return None

    def public_camera(self) -> Plain:
        camera = self.camera
        return {"shown": camera.source and public_name(camera.source), "rotation": camera.rotation, "fps": camera.fps}

    def edit(self, draft: Plain) -> None:
        try:
            draft = draft_of(draft)
        except ValidationError as error:
            raise _worded(error) from None
        document = self._edited(draft)
        self.site, self.review = review(document)
        self.draft, self._detector = draft, (document.data or {}).get("detector") or {}

    def choose_camera(self, changes: Plain) -> None:
        """A key with no value is removed. A stored login stays with its server."""
        camera = dict(self._camera)
        if "username" in changes or _server(changes.get("source", camera.get("source"))) != _server(
            camera.get("source")
        ):
            camera = {key: value for key, value in camera.items() if key not in LOGIN}
        camera = {key: value for key, value in (camera | changes).items() if value is not None}
        try:
            CameraConfig.model_validate(camera, context=folder_of(self.path))
        except ValidationError as error:
            raise _worded(error) from None
        self._camera = camera
        self.edit(self.draft)

    def save(self) -> Path | None:
        """Returns where the previous file is kept, if there was one."""
        document = self._edited(self.draft)
        site_from(document)
        for error in review(document)[1]["errors"]:
            raise InputError(document.describe(error["at"], error["message"]))
        target, content = Path(os.path.realpath(self.path)), document.text.encode()
        previous = target.with_name(f"{target.name}.previous") if target.exists() else None
        try:
            if previous and target.read_bytes() == content:
                previous = previous if previous.exists() else None
            else:
                if previous:
                    previous.touch(0o600)
                    shutil.copymode(target, previous)  # before it holds anything: there may be a password
                    write_atomically(previous, target.read_bytes())
                elif self._holds_secret():
                    target.touch(0o640)  # the written file takes this mode and group
                    with contextlib.suppress(PermissionError):  # in /etc/kerbwatch, that is the service's
                        os.chown(target, -1, target.parent.stat().st_gid)
                write_atomically(target, content)
        except OSError as error:
            raise InputError(f"cannot write {target}: {error.strerror}. Nothing was changed.") from None
        self._base = self._on_disk()[1]
        self._camera = self._base["camera"]
        self.edit(self._base)
        return previous

    def _holds_secret(self) -> bool:
        source = self._camera.get("source", "")
        return "password" in self._camera or public_name(source) != source

    def _on_disk(self) -> tuple[Document, Plain]:
        """What the page can mend may be missing or wrong. Anything else is refused, as by `check`."""
        document = Document(self.path, None if os.path.exists(self.path) else b"")
        data = {} if document.data is None else document.data
        try:
            CameraSite.model_validate(data, context=folder_of(self.path))
        except ValidationError as error:
            beyond = [
                each
                for each in error.errors()
                if each["type"] in ("extra_forbidden", "model_type") or {*each["loc"][:1]} - {"site", *DRAWN}
            ]
            if beyond:
                raise refusal(document, beyond) from None
        try:
            camera = {key: value for key, value in (data.get("camera") or {}).items() if value is not None}
            return document, draft_of(data) | {"camera": camera}
        except ValidationError as error:
            raise refusal(document, error.errors()) from None

    def _edited(self, draft: Plain) -> Document:
        """Only the sections that the page changed are touched, so another editor's work on the others survives."""
        document, current = self._on_disk()
        wanted, keys = draft | {"camera": self._camera}, ["site", "camera", *DRAWN, "detector", "mqtt"]
        sides = {key: current if wanted.get(key) == self._base.get(key) else wanted for key in keys}
        wanted = {key: side[key] for key, side in sides.items() if key in side}
        try:
            edited = Document(self.path, rewrite(document.text, current, wanted).encode())
            before, after = document.data or {}, edited.data or {}
            if draft_of(after) == draft_of(wanted) and _rest(after) == _rest(before | {"camera": wanted["camera"]}):
                return edited
        except (YAMLError, UnicodeError):  # whose text would quote the file
            pass
        raise InputError(f"this change cannot be written into {self.path} as it is laid out: look for tabs or aliases")


def _rest(data: Plain) -> Plain:
    """The values that are no part of a draft, by their dotted keys."""
    sections = {key: value or {} for key, value in data.items() if key not in ("site", *DRAWN)}
    values = {f"{name}.{key}": value for name, section in sections.items() for key, value in section.items()}
    return {key: value for key, value in values.items() if value is not None and key not in SETTINGS}


def _server(source: str | None) -> str | None:
    try:
        return urlsplit(source or "").hostname
    except ValueError:
        return None


def _worded(error: ValidationError) -> InputError:
    at, message = next(problems(error.errors()))
    return InputError(f"{'.'.join(map(str, at))}: {message}" if at else message)
