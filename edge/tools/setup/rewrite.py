"""Carries a change into a site file's text, and leaves its comments, other keys and spelling as they were."""

import difflib
import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.resolver import VersionedResolver

NULL = ("tag:yaml.org,2002:null", re.compile(r"(~|null|)$"))
HEADING = re.compile(r"(?m)((?:^(?:#.*)?\n)*)^(\w+):")  # a top-level key, under its comments and blank lines


class _TextResolver(VersionedResolver):
    """As for the site loader, every value is text: a password of 1e3 or True is written back as it was typed."""

    versioned_resolver = property(lambda self: {first: [NULL] for first in ("~", "n", "")})


def rewrite(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    """`old` is a view of part of `text`. What differs in `new` is changed."""
    if old == new:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    text = re.sub(r"(?m)^[ \t]+$|(?<=\S) *\t[ \t]*$", "", text.replace("\r\n", "\n")).rstrip("\n") + "\n"
    # ruamel hangs a comment on the value before it, so a section's heading would go wherever that value goes.
    headings = {key: lines for lines, key in HEADING.findall(text)}
    yaml = YAML()
    yaml.Resolver, yaml.preserve_quotes, yaml.width = _TextResolver, True, 100_000
    indent = min(map(len, re.findall(r"(?m)^ +(?=[\w-])", text)), default=2)
    flush = re.search(r"(?m)^( *)\w+:.*\n\1- ", text)
    yaml.indent(mapping=indent, sequence=2 if flush else indent + 2, offset=0 if flush else indent)
    root = yaml.load(re.sub(r" *\t[ \t]*(?=#)", "  ", HEADING.sub(r"\2:", text)).replace(":\t", ": "))
    stream = io.StringIO()
    yaml.dump(_merge(CommentedMap() if root is None else root, old, new, 0), stream)
    written = HEADING.sub(lambda key: f"{key[1]}{headings.get(key[2], chr(10))}{key[2]}:", stream.getvalue())
    written = _with_lost_comments(text, written).lstrip("\n")
    return written.replace("\n", newline)


def _merge(node: Any, old: Any, new: Any, depth: int) -> Any:
    if old == new:
        return node
    if depth and getattr(getattr(node, "anchor", None), "value", None):  # its aliases must keep the old value
        node = _unshared(node)
    if isinstance(node, dict) and isinstance(new, dict):
        for key in old.keys() - new.keys():
            node.pop(key, None)
        for key, value in new.items():
            if depth == 0 and value in ([], {}) and old.get(key) != value:
                node.pop(key, None)
            elif key in node and key in old:
                node[key] = _merge(node[key], old[key], value, depth + 1)
            elif old.get(key) != value or (depth == 0 and key not in node and value not in ([], {})):
                node[key] = _fresh(value, depth + 1)
        return node
    if isinstance(node, list) and isinstance(new, list) and node and new:
        matcher = difflib.SequenceMatcher(None, list(map(_identity, old)), list(map(_identity, new)), autojunk=False)
        for _, old_start, old_end, new_start, new_end in reversed(matcher.get_opcodes()):
            paired = min(old_end - old_start, new_end - new_start)
            for index in reversed(range(old_start + paired, old_end)):
                del node[index]
            for value in reversed(new[new_start + paired : new_end]):
                node.insert(old_start + paired, _fresh(value, depth + 1))
            for index, value in zip(range(old_start, old_start + paired), new[new_start:]):
                node[index] = _merge(node[index], old[index], value, depth + 1)
        return node
    return _fresh(new, depth)


def _identity(item: Any) -> str:
    return repr(item.get("name", item) if isinstance(item, dict) else item)


def _unshared(node: Any) -> Any:
    if isinstance(node, (dict, list)):
        copy: Any = (
            CommentedMap((key, _unshared(value)) for key, value in node.items())
            if isinstance(node, dict)
            else CommentedSeq(map(_unshared, node))
        )
        copy.fa.set_flow_style()
        return copy
    return node


def _fresh(value: Any, depth: int) -> Any:
    """Laid out as in the examples: a line for each point or polygon."""
    if isinstance(value, dict):
        mapping = CommentedMap((key, _fresh(item, depth + 1)) for key, item in value.items())
        if "pixel" in value:
            mapping.fa.set_flow_style()
        return mapping
    if isinstance(value, list):
        sequence = CommentedSeq(_fresh(item, depth + 1) for item in value)
        if not any(isinstance(item, dict) for item in value):
            sequence.fa.set_flow_style()
        return sequence
    if isinstance(value, (bool, int, float)):
        return str(value).lower().removesuffix(".0")
    return value


def _with_lost_comments(before: str, after: str) -> str:
    """A comment on a line of its own outlives the item next to it: it moves up to its section's key."""
    kept, key = {line.strip() for line in after.split("\n")}, ""
    for line in before.split("\n"):
        key = found[0] if (found := re.match(r"\w+:", line)) else key
        if line.lstrip().startswith("#") and line.strip() not in kept:
            place = re.search(f"(?m)^{key}", after) if key else None
            at = place.start() if place else len(after)
            after = f"{after[:at]}{line.strip()}\n{after[at:]}"
    return after
