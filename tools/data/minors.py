"""Merges the schemas of several Kubernetes minors into one table."""

from copy import deepcopy
from itertools import pairwise

from swagger import Minor
from table import Json


def merge(minors: list[Minor]) -> tuple[Json, Json]:
    """Merges minors, oldest first, into their kinds and the types that those lead to."""
    for older, newer in reversed(list(pairwise(minors))):
        _follow_renames(older, newer)
    versions = [minor.version for minor in minors]
    kinds = _merge_entries({minor.version: minor.kinds for minor in minors}, versions)
    types: Json = {}
    pending = [kind["schema"]["ref"] for kind in kinds.values()]
    while pending:
        name = pending.pop()
        if name in types:
            continue
        history = {minor.version: minor.types[name] for minor in minors if name in minor.types}
        fields = {version: node.get("fields", {}) for version, node in history.items()}
        types[name] = dict(list(history.values())[-1])
        if any(fields.values()):
            types[name]["fields"] = _merge_entries(fields, versions)
        elements = map(_element, types[name].get("fields", {}).values())
        pending.extend(element["ref"] for element in elements if "ref" in element)
    return kinds, types


def keep_semantics(older: Minor, newer: Minor) -> None:
    """Gives `newer`, whose source lacks some merge semantics, those that `older` knows."""
    for name in older.types.keys() & newer.types.keys():
        was, now = older.types[name], newer.types[name]
        if was.get("atomic"):
            now["atomic"] = True
        for field, node in was.get("fields", {}).items():
            if field in now.get("fields", {}) and _shape(node) == _shape(now["fields"][field]):
                now["fields"][field] = node


def _shape(node: Json) -> object:
    inner = node.get("items") or node.get("values")
    return node.get("type"), node.get("ref"), inner and _shape(inner)


def _merge_entries(by_minor: dict[str, Json], versions: list[str]) -> Json:
    """Each entry as the newest minor having it describes it, with its `since` and `until`."""
    merged = {}
    for name in {name for entries in by_minor.values() for name in entries}:
        present = [version for version, entries in by_minor.items() if name in entries]
        merged[name] = entry = dict(by_minor[present[-1]][name])
        if present[0] != versions[0]:
            entry["since"] = present[0]
        if present[-1] != versions[-1]:
            entry["until"] = present[-1]
    return merged


def _follow_renames(older: Minor, newer: Minor) -> None:
    """Calls each field's type in `older` by its later name, so that it keeps its history.

    A claim's `resources` became a VolumeResourceRequirements in 1.29, but had `requests` all along.
    """
    pending = sorted(older.types.keys() & newer.types.keys())
    while pending:
        name = pending.pop()
        was, now = older.types[name].get("fields", {}), newer.types[name].get("fields", {})
        for field in sorted(was.keys() & now.keys()):
            old, new = _element(was[field]), _element(now[field])
            if "ref" not in old or "ref" not in new:
                continue
            if new["ref"] not in older.types:
                older.types[new["ref"]] = deepcopy(older.types[old["ref"]])
                pending.append(new["ref"])
            old["ref"] = new["ref"]


def _element(node: Json) -> Json:
    """What a list or map holds, or else the node itself."""
    inner = node.get("items") or node.get("values")
    return _element(inner) if inner else node
