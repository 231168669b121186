"""Carries a change into a site file's text, and leaves its comments, other keys and spelling as they were."""

import difflib
import io
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.resolver import VersionedResolver

from edge.config.base import KeyPath
from edge.tools.setup.comments import Comments
from edge.tools.setup.draft import Item, Plain, value_at
from edge.tools.setup.spelling import same, spelt

NULL = ("tag:yaml.org,2002:null", re.compile(r"(~|null|)$"))


class _TextResolver(VersionedResolver):
    """As for the site loader, every value is text: a password of 1e3 or True is written back as it was typed."""

    versioned_resolver = property(lambda self: {first: [NULL] for first in ("~", "n", "")})


def rewrite(text: str, old: Plain, new: Plain) -> str:
    """`old` is the data of `text`."""
    if same(old, new):
        return text
    newline = next((each for each in ("\r\n", "\r") if each in text), "\n")
    text = re.sub(r"(?m)^[ \t]+$|(?<=\S) *\t[ \t]*$", "", text.replace(newline, "\n"))
    comments, yaml = Comments(text), YAML()
    yaml.Resolver, yaml.preserve_quotes, yaml.width = _TextResolver, True, 100_000
    indent = min(map(len, re.findall(r"(?m)^ +(?=[\w-])", comments.bare)), default=2)
    flush = re.search(r"(?m)^( *)\w+:.*\n\1- ", comments.bare)
    yaml.indent(mapping=indent, sequence=2 if flush else indent + 2, offset=0 if flush else indent)
    merger, stream = _Merger(old, yaml.load(comments.bare.replace(":\t", ": "))), io.StringIO()
    yaml.dump(merger.node(new, (), ()), stream)
    return comments.put_into(stream.getvalue(), merger.moved).replace("\n", newline)


class _Merger:
    """Builds the new tree from the old one's nodes, wherever their values stand. No old node is changed."""

    def __init__(self, old: Plain, root: Any) -> None:
        self._old, self._root = old, root
        self.moved: dict[KeyPath, KeyPath] = {}

    def node(self, new: Any, was_at: KeyPath | None, at: KeyPath) -> Any:
        was_at = new.origin if isinstance(new, Item) else was_at
        old, old_node = value_at(self._old, was_at), value_at(self._root, was_at)
        if was_at is not None:
            if same(old, new):
                self.moved |= {(*was_at, *inner): (*at, *inner) for inner in _paths(old)}
                return old_node
            self.moved |= {} if old is None else {was_at: at}
        node: Any
        if isinstance(new, dict):
            sources = {key: None if was_at is None else (*was_at, key) for key in new}
            node = CommentedMap((key, self.node(new[key], source, (*at, key))) for key, source in sources.items())
            flow = "pixel" in new
        elif isinstance(new, list):
            pairs = _pairs(old, new) if isinstance(old, list) else {}
            origins = [(*was_at, pairs[index]) if was_at and index in pairs else None for index in range(len(new))]
            node = CommentedSeq(self.node(new[index], origin, (*at, index)) for index, origin in enumerate(origins))
            flow = not any(isinstance(item, dict) for item in new)
        else:
            return spelt(new)
        if old_node and isinstance(old_node, type(node)) and len(at) == len(was_at or ()):
            flow = bool(old_node.fa.flow_style())
        (node.fa.set_flow_style if flow else node.fa.set_block_style)()
        return node


def _pairs(old: list[Any], new: list[Any]) -> dict[int, int]:
    """Which old item each new one is, for those with no origin of their own, such as corners and kerbs."""
    keys = [repr(next((each for each in old if same(each, item)), item)) for item in new]
    pairs: dict[int, int] = {}
    for _, *spans in difflib.SequenceMatcher(None, list(map(repr, old)), keys, autojunk=False).get_opcodes():
        pairs |= zip(range(*spans[2:]), range(*spans[:2]))
    return pairs


def _paths(value: Any) -> Iterator[KeyPath]:
    yield ()
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from ((key, *path) for path in _paths(inner))


def with_their_changes(base: str, ours: str, theirs: str) -> str | None:
    """Two people's changes to one text, line by line. None where they touch the same lines."""
    lines, hunks = base.splitlines(keepends=True), set()
    for changed in (ours.splitlines(keepends=True), theirs.splitlines(keepends=True)):
        opcodes = difflib.SequenceMatcher(None, lines, changed, autojunk=False).get_opcodes()
        hunks |= {(start, end, "".join(changed[a:b])) for kind, start, end, a, b in opcodes if kind != "equal"}
    merged, reached, last_start = "", 0, -1
    for start, end, text in sorted(hunks):
        if start < reached or start == last_start:
            return None
        merged, reached, last_start = merged + "".join(lines[reached:start]) + text, end, start
    return merged + "".join(lines[reached:])
