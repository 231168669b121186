"""Reads a site file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from edge import InputError
from edge.config import wording
from edge.config.base import KeyPath
from edge.config.document import Document
from edge.config.site import CameraSite, Junction, Site, form_of


def load_site(path: Path) -> Site:
    return site_from(Document(path))


def load_camera_site(path: Path) -> CameraSite:
    """For what works in one camera's pixels."""
    views = load_site(path).views
    if len(views) > 1:
        raise InputError(f"{path} has several cameras, and this needs a site with one")
    return next(iter(views.values()))


def site_from(document: Document) -> Site:
    if document.data is None:
        raise InputError(f"{document.path} is empty: a site file needs at least 'site' and 'calibration'")
    try:
        return form_of(document.data).model_validate(document.data, context=folder_of(document.path))
    except ValidationError as error:
        raise refusal(document, error.errors()) from None


def folder_of(path: Path) -> dict[str, Path]:
    """The context in which sections resolve relative paths."""
    return {"folder": Path(path).absolute().parent}


def refusal(document: Document, errors: Sequence[Any]) -> InputError:
    return wording.refusal(document, errors, _form_at)


def problems(errors: Sequence[Any]) -> Iterator[tuple[KeyPath, str]]:
    return wording.problems(errors, _form_at)


def _form_at(at: KeyPath) -> wording.Form:
    return Junction if at[:1] == ("cameras",) else CameraSite
