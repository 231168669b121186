"""YAML as plain lists, dicts and text, with the line of every value. No error quotes the file: it holds passwords.

ruamel.yaml would give the lines too, but took 2 s for a 200 kB file where this takes 0.09 s, and has no limits.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from edge import InputError
from edge.config.base import KeyPath
from edge.config.files import encoding_of, read_capped

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000  # with aliases expanded
MAX_DEPTH = 16

KEY = re.compile(r"[\w -]{1,40}")  # anything else where a key belongs is a stray piece of a value, and is not shown


class Document:
    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """`content` stands in for what the file holds."""
        self.path = path
        self.lines: dict[KeyPath, int] = {}  # in the file's order, from 1
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self.text = self._decode(self._read() if content is None else content)
        # YAML would refuse a tab even on a line that holds nothing but a comment.
        text = re.sub(r"(?m)^[ \t]+(?=#|\r?$)", "", self.text)
        self._events = yaml.parse(text, yaml.CBaseLoader)
        try:
            self.data = self._only_document()
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, text.split("\n")) from None
        except yaml.reader.ReaderError as error:
            raise self._error(text.encode()[: error.position].count(b"\n") + 1, "holds a control character") from None

    def describe(self, at: KeyPath, message: str) -> str:
        """`site.yaml:12: crossings[0].name: message`, at the line of the nearest thing that the file has."""
        line = next((self.lines[at[:n]] for n in range(len(at), 0, -1) if at[:n] in self.lines), 1)
        keys = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" * bool(KEY.fullmatch(key)) for key in at)
        return f"{self.path}:{line}: {keys[1:] + ': ' if keys else ''}{message}"

    def _error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}:{line}: {message}")

    def _read(self) -> bytes:
        try:
            return read_capped(self.path, MAX_BYTES)
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from None

    def _decode(self, raw: bytes) -> str:
        if len(raw) > MAX_BYTES:
            raise InputError(f"{self.path} is over {MAX_BYTES // 1_000_000} MB, which is the limit")
        try:
            return raw.decode(encoding_of(raw))
        except UnicodeDecodeError as error:
            line = raw[: error.start].count(b"\n") + 1
            raise self._error(line, "not UTF-8 or UTF-16 text: save the file as UTF-8") from None

    def _only_document(self) -> Any:
        data = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                first = next(self._events)
                if (value := self._value(first, ())) is not None:
                    if data is not None:
                        raise self._error(_line(event), "'---' starts a second document: remove it")
                    data = value
        return data

    def _value(self, event: Any, at: KeyPath) -> Any:
        line = _line(event)
        self.lines.setdefault(at, line)
        if len(at) > MAX_DEPTH:
            raise self._error(line, f"nested more than {MAX_DEPTH} deep")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(line, "an alias with no anchor before it; quote a value that starts with *")
            value, size = self._anchors[event.anchor]
            self._count(size, line)
            return value
        if event.tag is not None:
            raise self._error(line, "YAML tags are not supported; quote a value that starts with !")
        before = self._values
        self._count(1, line)
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in ("", "~", "null") else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, (*at, len(value))))
        else:
            value = self._mapping(at)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, at: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            line = _line(event)
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(line, "a key must be a plain word")
            here = (*at, event.value)
            first, self.lines[here] = self.lines.get(here), line
            if first is not None:
                raise InputError(self.describe(here, f"duplicate key, first given on line {first}: keep one"))
            mapping[event.value] = self._value(next(self._events), here)
        return mapping

    def _count(self, values: int, line: int) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise self._error(line, f"more than {MAX_VALUES} values with aliases expanded, which is the limit")

    def _syntax_error(self, error: Any, lines: list[str]) -> InputError:
        """libyaml's own wording is fixed text, so it is safe to pass on."""
        line = min(error.problem_mark.line + 1, len(lines))
        start = min(error.context_mark.line + 1, line) if error.context_mark else line
        for number in (line, start, line - 1):
            text = lines[max(number, 1) - 1]
            if re.match(r" *(- *)?\t", text) and number == line:
                return self._error(number, "indented with a tab: YAML allows only spaces")
            if text.startswith("```"):
                return self._error(number, "the ``` lines round a pasted example are no part of it: remove them")
            if re.match(r"[ -]*\w+:[^\s/]", text):
                return self._error(number, "put a space after the colon")
        for number, text in enumerate(lines[:line], 1):
            if "\u00a0" in text.partition("#")[0]:
                return self._error(number, "holds a no-break space, as pasted from a web page: type a plain one")
        if "flow" in (error.context or "") or "quoted" in (error.context or ""):
            return self._error(
                start, f"{error.problem} by line {line}: check the brackets, commas and quotes from here"
            )
        return self._error(line, f"{error.problem}: check the indentation, and quote values that hold punctuation")


def _line(event: Any) -> int:
    return event.start_mark.line + 1
