"""Words what is wrong with a file for the person who typed it."""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, get_args

from pydantic import BaseModel

from edge import InputError
from edge.config.base import KeyPath
from edge.config.document import KEY, Document

Form = type[BaseModel]
FormAt = Callable[[KeyPath], Form]  # the model of the whole file, which for a site depends on the key

MAX_REPORTED = 10

# Keyed by pydantic's error type. No value is ever quoted, since a misplaced one may be a password.
WORDING = {
    "float_parsing": "must be a number such as 2.5, with no unit or decimal comma",
    "float_type": "must be a number",
    "finite_number": "must be a finite number",
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "string_type": "must be text; quote it if it holds brackets or a colon",
    "string_too_short": "cannot be empty",
    "tuple_type": "must be a list, written [a, b] or with a '- ' before each item",
    "model_type": "must hold keys, written 'key: value' with a space after the colon",
    "too_short": "needs at least {min_length} but has {actual_length}",
    "too_long": "has more than {max_length} items, which is the limit",
    "greater_than": "must be more than {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:g}",
}
PAIR = "must be two numbers, such as [4, 7.5], with no decimal comma"


def refusal(document: Document, errors: Sequence[Any], form_at: FormAt) -> InputError:
    found = list(dict.fromkeys(problems(errors, form_at)))
    lines = [document.describe(*problem) for problem in found[:MAX_REPORTED]]
    return InputError("\n".join(lines + ["and more"] * (len(found) > MAX_REPORTED)))


def problems(errors: Sequence[Any], form_at: FormAt) -> Iterator[tuple[KeyPath, str]]:
    """Pydantic's errors, reworded."""
    errors = errors[: 20 * MAX_REPORTED]
    unknown = [error["loc"] for error in errors if error["type"] == "extra_forbidden"]
    misspelt = {(*at[:-1], _closest_key(at, form_at)) for at in unknown}
    for error in errors:
        at, kind, context = error["loc"], error["type"], error.get("ctx", {})
        if kind == "extra_forbidden":
            yield _unknown_key(at, error["input"], form_at)
        elif kind == "value_error":
            yield (*at, *getattr(context["error"], "at", ())), str(context["error"])
        elif kind == "missing" and isinstance(at[-1], int):
            yield at[:-1], PAIR
        elif kind == "missing":
            if at not in misspelt:
                yield at, "is required"
        elif kind == "too_long" and context["max_length"] == 2:
            yield at, PAIR
        elif kind == "tuple_type" and isinstance(at[-1], int):
            key = at[:-1] if isinstance(at[-2], str) else at[:-2]
            yield key, "needs one more level of brackets, such as [[0, 0], [4, 0]] for a list of points"
        elif kind != "too_short" or len(error["input"]) < context["min_length"]:  # else its items failed, and say so
            yield at, WORDING[kind].format(**context) if kind in WORDING else error["msg"]


def _unknown_key(at: KeyPath, value: Any, form_at: FormAt) -> tuple[KeyPath, str]:
    parent, key = at[:-1], str(at[-1])
    if re.match(r"\w+:", key):
        return at, "put a space after the colon"
    if KEY.fullmatch(key):
        homes = [path for path in _all_keys(form_at(at)) if path.split(".")[-1] == key]
        if homes and key not in ("name", "polygon", "points"):
            return at, f"unknown key here; did you mean {homes[0]}? Check the indentation"
        if close := _closest_key(at, form_at):
            return at, f"unknown key; did you mean '{close}'?"
        if value is not None:
            return at, f"unknown key; the keys here are {', '.join(_keys(_section_at(parent, form_at)))}"
        return (*parent, ""), "stray text or an unknown key with no value; quote a value that holds a comma"
    return at, "stray text where a key belongs; quote a value that holds a comma or colon"


def _closest_key(at: KeyPath, form_at: FormAt) -> str | None:
    keys = _keys(_section_at(at[:-1], form_at))
    if len(at) == 1:
        keys += _keys(form_at(("cameras",)))
    return next(iter(difflib.get_close_matches(str(at[-1]).lower()[:40], keys, 1)), None)


def _section_in(annotation: Any) -> Any:
    """The model inside a field's type, if there is one."""
    if inner := get_args(annotation):
        return next(filter(None, map(_section_in, inner)), None)
    return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None


def _section_at(at: KeyPath, form_at: FormAt) -> Form:
    section = form_at(at)
    for key in at:
        if key in section.model_fields:
            section = _section_in(section.model_fields[str(key)].annotation)
    return section


def _keys(section: Form) -> list[str]:
    return [field.alias or name for name, field in section.model_fields.items()]


def _all_keys(section: Form) -> Iterator[str]:
    for name, field in section.model_fields.items():
        key = field.alias or name
        yield key
        if inner := _section_in(field.annotation):
            yield from (f"{key}.{path}" for path in _all_keys(inner))
