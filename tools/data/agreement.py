"""Reduces the releases of one CRD version to the defaults that all of them agree on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from table import Json, compact, without_empty

_FREE_FORM: Json = {"open": True}


@dataclass(frozen=True)
class _View:
    """One release's schema at some path."""

    node: Json
    beneath_atomic: bool = False
    # Beneath a nullable or open node, the OpenAPI v2 that Argo CD reads has no list types.
    beneath_untyped: bool = False
    # On a list's item: the list's keys.
    keys: tuple[str, ...] = ()
    is_key: bool = False

    def could_be(self, json_type: str) -> bool:
        declared = self.node.get("type")
        return bool(declared == json_type or (declared is None and self.node.get("open")))

    def field(self, name: str) -> "_View | None":
        """None if this release can hold nothing there."""
        if name in self.node.get("fields", {}):
            return replace(self._child(self.node["fields"][name]), is_key=name in self.keys)
        return self._child(_FREE_FORM) if self.node.get("open") or "values" in self.node else None

    def values(self) -> "_View | None":
        if "values" in self.node:
            return self._child(self.node["values"])
        return self._child(_FREE_FORM) if self.node.get("open") or "fields" in self.node else None

    def items(self) -> "_View":
        item = self.node.get("items", _FREE_FORM)
        child = self._child(item | _FREE_FORM if self.node.get("open") else item)
        atomic = child.beneath_atomic or child.beneath_untyped or self.node.get("list") != "map"
        return replace(child, beneath_atomic=atomic, keys=tuple(self.node.get("keys", ())))

    def _child(self, node: Json) -> "_View":
        return _View(
            node,
            beneath_atomic=self.beneath_atomic or "atomic" in self.node,
            beneath_untyped=self.beneath_untyped or "open" in self.node or "nullable" in self.node,
        )


def agree(schemas: list[Json]) -> Json:
    """The schema, pruned to the paths that lead to a `default` or an `unsure` mark."""
    return _prune([_View(schema) for schema in schemas], {}) or {"type": "object"}


def marks(node: Json, path: str = "") -> Iterator[tuple[str, Json]]:
    """Each node of a pruned schema that has a default or is unsure, with its path."""
    if "default" in node or "unsure" in node:
        yield path, node
    for name, field in node.get("fields", {}).items():
        yield from marks(field, f"{path}.{name}")
    for key, step in (("items", "[]"), ("values", ".*")):
        if key in node:
            yield from marks(node[key], path + step)


def _prune(views: list[_View], verdict: Json) -> Json | None:
    objects = [view for view in views if view.could_be("object")]
    lists = [view for view in views if view.could_be("array")]
    fields = {}
    for name in sorted({name for view in objects for name in view.node.get("fields", {})}):
        opinions = [view.field(name) for view in objects]
        if field := _prune([view for view in opinions if view], _verdict(opinions)):
            fields[name] = field
    found: Json = {"fields": fields, **verdict}
    if any("values" in view.node for view in objects):
        found["values"] = _prune([child for view in objects if (child := view.values())], {})
    if any("items" in view.node for view in lists):
        found["items"] = _prune([view.items() for view in lists], {})
    found = without_empty(found)
    return _outline(views) | found if found else None


def _verdict(opinions: list[_View | None]) -> Json:
    """Judges a field, given what each release that has the enclosing object says of it."""
    defaulting = [view for view in opinions if view and "default" in view.node]
    needed = [view for view in defaulting if view.beneath_atomic or view.is_key]
    if not needed:
        return {}
    if len(needed) == len(opinions) and len({compact(v.node["default"]) for v in needed}) == 1:
        return {"default": needed[0].node["default"]}
    return {"unsure": True}


def _outline(views: list[_View]) -> Json:
    """A node's own facts. Where releases differ, the more atomic reading keeps marks in view."""
    nodes = [view.node for view in views]
    types = {node["type"] for node in nodes if "type" in node}
    lists = [node for node in nodes if node.get("type") == "array"]
    list_types = {node.get("list") for node in lists}
    outline: Json = {flag: any(flag in n for n in nodes) for flag in ("atomic", "nullable", "open")}
    if len(types) == 1:
        outline["type"] = types.pop()
    if len(list_types) == 1 and (list_type := list_types.pop()):
        outline["list"] = list_type
        outline["keys"] = list(dict.fromkeys(key for n in lists for key in n.get("keys", ())))
    return without_empty(outline)
