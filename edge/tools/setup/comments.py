"""A file's comments, each tied to the value that it stands by, so that it goes wherever that value goes."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import yaml

from edge.config.base import KeyPath
from edge.config.document import Document


class Comments:
    def __init__(self, text: str) -> None:
        self._above: dict[KeyPath, list[str]] = defaultdict(list)  # whole lines, blank ones too
        self._beside: dict[KeyPath, list[tuple[int, int, str]]] = defaultdict(list)  # column, gap and text
        self._indents: dict[KeyPath, int] = {}
        self._head: list[str] = []
        self._tail: list[str] = []
        ends, owners = _token_ends(text), _owners(text)
        bare: list[str] = []
        owner: KeyPath = ()
        for number, line in enumerate(text.removesuffix("\n").split("\n")):
            if number not in ends:
                self._tail.append(line)
                continue
            content, rest = line[: ends[number]], line[ends[number] :]
            owner = owners.get(number, owner)
            self._indents.setdefault(owner, _indent(line))
            (self._above[owner] if bare else self._head).extend(self._tail)
            self._tail = []
            if comment := rest.strip():
                self._beside[owner].append((line.rindex(comment), rest.index(comment), comment))
            bare += [content] if owner else []
        self.bare = "\n".join(bare) + "\n"

    def put_into(self, text: str, moved: Mapping[KeyPath, KeyPath]) -> str:
        """`moved` says where in `text` each surviving value now is."""
        lines, places = text.removesuffix("\n").split("\n"), Document(Path(), text.encode()).lines
        above: dict[int, list[str]] = defaultdict(list)
        tail = list(self._tail)
        for old, block in self._above.items():
            if old in moved:
                number = places[moved[old]] - 1
                block = block if len(moved[old]) == len(old) else [line for line in block if line]
                shift = _indent(lines[number]) - self._indents[old]
                above[number] += [" " * (_indent(line) + shift) + line.lstrip() if line else "" for line in block]
            else:  # it may be a setting that was commented out, so it is kept: above its section, and no other item
                section = places.get(moved.get(old[:1], old[:1]))
                (above[section - 1] if section else tail).extend(line.strip() for line in block if line)
        for old, comments in self._beside.items():
            for column, gap, comment in comments if old in moved else ():
                line = lines[number := places[moved[old]] - 1]
                lines[number] = f"{line.ljust(column - 2)}  {comment}" if gap > 2 else f"{line}{' ' * gap}{comment}"
        known = {new for old, new in moved.items() if len(old) == 1}
        for at, line_number in places.items():
            if len(at) == 1 and at not in known and line_number > 1 and above[line_number - 1][:1] != [""]:
                above[line_number - 1].insert(0, "")
        written = [each for number, line in enumerate(lines) for each in (*above[number], line)]
        return "\n".join([*self._head, *written, *tail]).strip("\n") + "\n"


def _token_ends(text: str) -> dict[int, int]:
    """For each line that holds more than a comment, the column at which a comment could start."""
    ends: dict[int, int] = {}
    for token in yaml.scan(re.sub(r"(?m)^[ \t]+(?=#)", "", text), yaml.CBaseLoader):
        start, end = token.start_mark, token.end_mark
        if start and end and end.index > start.index:
            ends |= dict.fromkeys(range(start.line, end.line), len(text))
            ends |= {end.line: end.column} if end.column else {}
    return ends


def _owners(text: str) -> dict[int, KeyPath]:
    """For each line, the outermost value that starts on it."""
    return {line - 1: at for at, line in reversed(Document(Path(), text.encode()).lines.items()) if at}


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
