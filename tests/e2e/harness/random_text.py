"""Writes an object in one of the many ways that people and programs do."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from random import Random
from typing import Any

from harness.objects import Json

_WORD = re.compile(r"(?!(y|n|yes|no|on|off|true|false|null)\Z)[a-z][\w./-]*", re.I | re.A)
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_LINES = re.compile(r"(\w+\n)+\w*")


class Style(StrEnum):
    BLOCK = "block"
    FLOW = "flow"
    ANCHORS = "anchors"
    JSON = "json"


def write(item: Json, style: Style, random: Random) -> str:
    if style is Style.JSON:
        return json.dumps(item, indent=random.choice((None, 2, 4))) + "\n"
    return _Writer(item, style, random).text()


def _collections(value: Any) -> Iterator[str]:
    if value and isinstance(value, dict | list):
        yield repr(value)
        for member in value.values() if isinstance(value, dict) else value:
            yield from _collections(member)


class _Writer:
    def __init__(self, item: Json, style: Style, random: Random) -> None:
        self._item, self._style, self._random = item, style, random
        self._step = " " * random.choice((2, 2, 4))
        counts = Counter(_collections(item) if style is Style.ANCHORS else ())
        self._repeated = {text for text, count in counts.items() if count > 1}
        self._anchors: dict[str, str] = {}

    def text(self) -> str:
        return "".join(self._entries(self._item, ""))

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

    def _entries(self, value: Json | list[Any], indent: str) -> Iterator[str]:
        if isinstance(value, list):
            for member in value:
                text = self._block(member, indent + "  ")
                compact = text.startswith("\n") and text.strip() and self._chance(0.9)
                yield f"{indent}- {text.lstrip()}" if compact else f"{indent}-{text}"
            return
        for key, member in value.items():
            if indent and len(value) > 1 and self._style is Style.ANCHORS and self._chance(0.05):
                yield f"{indent}<<: {self._flow({key: member})}\n"
                continue
            is_flush = isinstance(member, list) and self._chance(0.5)
            inner = indent if is_flush else indent + self._step
            yield f"{indent}{self._scalar(key)}:{self._block(member, inner)}"

    def _block(self, value: Any, indent: str) -> str:
        """What follows a colon or a dash, to the end of its last line."""
        if value is None and self._chance(0.5):
            return "\n"
        if isinstance(value, str) and _LINES.fullmatch(value):
            lines = "".join(f"{indent}{line}\n" for line in value.splitlines())
            return (" |\n" if value.endswith("\n") else " |-\n") + lines
        is_flow = self._style is Style.FLOW or repr(value) in self._anchors or self._chance(0.1)
        if is_flow or not value or not isinstance(value, dict | list):
            return f" {self._flow(value)}{' # note' if self._chance(0.05) else ''}\n"
        anchor = self._anchor(value)
        return f" {anchor}".rstrip() + "\n" + "".join(self._entries(value, indent))

    def _flow(self, value: Any) -> str:
        if not isinstance(value, dict | list):
            return self._scalar(value)
        if name := self._anchors.get(repr(value)):
            is_merged = isinstance(value, dict) and self._chance(0.3)
            return f"{{<<: *{name} }}" if is_merged else f"*{name} "
        anchor = self._anchor(value)
        if isinstance(value, list):
            return f"{anchor}[{', '.join(map(self._flow, value))}]"
        entries = (f"{self._scalar(key)}: {self._flow(member)}" for key, member in value.items())
        return f"{anchor}{{{', '.join(entries)}}}"

    def _anchor(self, value: Any) -> str:
        if repr(value) not in self._repeated:
            return ""
        name = self._anchors[repr(value)] = f"a{len(self._anchors)}"
        return f"&{name} "

    def _scalar(self, value: Any) -> str:
        if value is None:
            return self._random.choice(("null", "~"))
        if isinstance(value, bool):
            return self._random.choice(("true", "yes", "On") if value else ("false", "no", "Off"))
        if isinstance(value, int) and 0 < value < 512 and self._chance(0.3):
            return self._random.choice((f"0{value:o}", hex(value)))
        if isinstance(value, str) and _WORD.fullmatch(value):
            return value
        text = json.dumps(value, ensure_ascii=False)
        return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
