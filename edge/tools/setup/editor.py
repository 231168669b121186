"""One site file under the page's edits. Nothing is written before `save`."""

import contextlib
import os
import shutil
from pathlib import Path

from pydantic import ValidationError
from ruamel.yaml import YAMLError

from edge import InputError
from edge.config.document import Document
from edge.config.load import problems, site_from
from edge.daemon.storage import write_atomically
from edge.tools.setup.draft import Draft, Plain
from edge.tools.setup.links import Links
from edge.tools.setup.reading import draft_of
from edge.tools.setup.review import Review
from edge.tools.setup.rewrite import rewrite, with_their_changes
from edge.tools.setup.sight import Surveyor
from edge.tools.setup.spelling import same


class Editor:
    def __init__(self, path: Path) -> None:
        self.path, self.links, self._surveyor = path, Links(path), Surveyor()
        self.openings = 0  # a draft's origins hold for one opening of the file
        self.open()

    def open(self) -> None:
        """Drops the draft for what the file holds now."""
        document = self._on_disk()
        draft = draft_of(document, self.links)
        self._opened = self._known = document  # the second follows each save
        self.openings += 1
        self._take(draft)

    def edit(self, draft: Plain) -> None:
        try:
            self._take(Draft.model_validate(draft))
        except ValidationError as error:
            at, message = next(problems(error.errors()))
            raise InputError(f"{'.'.join(map(str, at))}: {message}") from None

    @property
    def unsaved(self) -> bool:
        return not same(self._known.data, self.review.data)

    @property
    def changed_on_disk(self) -> bool:
        """Whether someone else has changed the file since it was opened or saved here."""
        try:
            return self._on_disk().text != self._known.text
        except InputError:
            return True

    def save(self, overwrite: bool = False) -> Path | None:
        """Someone else's changes are kept, unless told. Returns where the previous file is, if there was one."""
        for each in self.review.findings:
            if each["level"] == "error":
                raise InputError(f"Not saved. {each['subject']}: {each['message']}")
        document = self._rewritten()
        merging = self.changed_on_disk and self.path.exists() and not overwrite
        if merging:
            text = with_their_changes(self._known.text, document.text, self._on_disk().text)
            if text is None:
                raise InputError(f"Not saved: someone has changed the same lines of {self.path}. Choose whose to keep.")
            document = Document(self.path, text.encode())
        site_from(document)
        previous = self._write(document.text.encode())
        self._known = document
        if merging:
            self.open()
        return previous

    def _take(self, draft: Draft) -> None:
        self.review = Review(draft, self._opened.data or {}, self.links, self.path, self._surveyor)
        self.draft = draft

    def _on_disk(self) -> Document:
        return Document(self.path, None if os.path.exists(self.path) else b"")

    def _rewritten(self) -> Document:
        with contextlib.suppress(YAMLError, UnicodeError, InputError):  # whose text would quote the file
            text = rewrite(self._opened.text, self._opened.data or {}, self.review.data)
            if same((document := Document(self.path, text.encode())).data, self.review.data):
                return document
        raise InputError(f"this change cannot be written into {self.path} as it is laid out: look for tabs or aliases")

    def _write(self, content: bytes) -> Path | None:
        target = Path(os.path.realpath(self.path))
        previous = target.with_name(f"{target.name}.previous") if target.exists() else None
        try:
            if previous and target.read_bytes() == content:
                return previous if previous.exists() else None
            if previous:
                previous.touch(0o600)
                shutil.copymode(target, previous)  # before it holds anything: there may be a password
                write_atomically(previous, target.read_bytes())
            elif any(self.links.is_secret(camera.link) for camera in self.draft.cameras):
                target.touch(0o640)  # the written file takes this mode and group
                with contextlib.suppress(PermissionError):  # in /etc/kerbwatch, that is the service's
                    os.chown(target, -1, target.parent.stat().st_gid)
            write_atomically(target, content)
        except OSError as error:
            raise InputError(f"cannot write {target}: {error.strerror}. Nothing was changed.") from None
        return previous
