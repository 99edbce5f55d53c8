"""The schema table format that the generators write."""

import json
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DATA = Path(__file__).resolve().parents[2] / "data"


def compact(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def without_empty(node: Json) -> Json:
    """Drops the keys that say nothing. A default of `false` or `{}` does say something."""
    return {
        key: value
        for key, value in node.items()
        if value or (key in ("default", "items", "values") and value is not None)
    }


def write_table(path: Path, header: Json, kinds: Json, types: Json) -> None:
    """Writes one entry a line, so that a regenerated table has a readable diff."""

    def section(entries: Json) -> str:
        lines = (f"\n{compact(name)}:{compact(entries[name])}" for name in sorted(entries))
        return "{" + ",".join(lines) + "\n}"

    head = {"format": "syncproof-schemas", "version": 1, **header}
    opening = json.dumps(head, separators=(",", ":")).removesuffix("}")
    text = f'{opening},\n"kinds":{section(kinds)},\n"types":{section(types)}}}\n'
    draft = path.with_suffix(".tmp")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
