"""Random CRDs and their objects. A seed gives the same ones every time."""

import copy
from dataclasses import dataclass
from random import Random

from harness import objects
from harness.objects import Json
from harness.random_values import (
    EMBEDDED,
    INT_OR_STRING,
    LIST_KEYS,
    LIST_TYPE,
    MAP_TYPE,
    PRESERVE,
    Values,
    field_name,
)

_SCALARS: tuple[Json, ...] = (
    *({"type": name} for name in ("string", "string", "integer", "number", "boolean")),
    {INT_OR_STRING: True},
    {INT_OR_STRING: True, "anyOf": [{"type": "integer"}, {"type": "string"}]},
)
# These say nothing, and the filter removes some of them from the CRD itself.
_ZERO_VALUES: Json = {"nullable": False, "description": "", "default": None, "required": []}


@dataclass(frozen=True)
class Family:
    crd: Json
    items: list[Json]


def family(seed: int, size: int) -> Family:
    """A CRD and `size` objects of its kind, which have the seed in their names."""
    random = Random(seed)
    crd = objects.free_form_crd(f"s{seed}.random.example.com", "Sample")
    versions = crd["spec"]["versions"] = _versions(random)
    items = []
    for index in range(size):
        version = random.choice(versions)
        values = Values(random, slips=random.choice((0.001, 0.05, 0.15, 0.3)))
        content = values.of(version["schema"]["openAPIV3Schema"])
        api_version = f"{crd['spec']['group']}/{version['name']}"
        item = objects.new(api_version, "Sample", f"s{seed}-{index}-sample")
        if random.random() < 0.15:
            name = random.choice(("labels", "annotations", "finalizers", "creationTimestamp"))
            empty: dict[str, object] = {"labels": {}, "annotations": {}, "finalizers": []}
            item["metadata"][name] = random.choice((None, empty.get(name)))
        # With `items` it would be a list of objects.
        content.pop("items", None)
        items.append(item | {name: value for name, value in content.items() if name not in item})
    return Family(crd, items)


def _versions(random: Random) -> list[Json]:
    roots = [_Schemas(random).root()]
    if random.random() < 0.3:
        roots.append(_with_other_defaults(random, copy.deepcopy(roots[0])))
    storage = random.randrange(len(roots))
    subresources: Json = {"subresources": {"status": {}}} if random.random() < 0.5 else {}
    if subresources:
        # The server allows only a few keywords at the root of such a schema.
        for root in roots:
            root.pop(MAP_TYPE, None)
    return [
        {"name": f"v{index + 1}", "served": True, "storage": index == storage}
        | {"schema": {"openAPIV3Schema": root}, **subresources}
        for index, root in enumerate(roots)
    ]


def _with_other_defaults(random: Random, schema: Json) -> Json:
    children = [schema.get("items"), schema.get("additionalProperties")]
    if not schema.get(EMBEDDED):
        children += schema.get("properties", {}).values()
    for child in children:
        if isinstance(child, dict):
            _with_other_defaults(random, child)
            if random.random() < 0.3:
                child["default"] = Values(random, slips=0).of(child)
    return schema


class _Schemas:
    def __init__(self, random: Random) -> None:
        self._random = random

    def root(self) -> Json:
        spec = self._struct(3)
        # The shape that most often needs a fix: a list whose entries have a default.
        entry = self._struct(2)
        entry["properties"]["preset"] = preset = self._any(1)
        preset["default"] = Values(self._random, slips=0).of(preset)
        entry.pop("maxProperties", None)
        spec.pop("maxProperties", None)
        spec["properties"]["entries"] = {"type": "array", "items": entry}
        fields = {"spec": self._decorated(spec), "status": self._decorated(self._struct(1))}
        if self._chance(0.3):
            fields["data"] = self._any(2)
        root: Json = {"type": "object", "properties": fields}
        if self._chance(0.1):
            root[PRESERVE] = True
        if self._chance(0.05):
            root[MAP_TYPE] = "atomic"
        return root

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

    def _any(self, depth: int) -> Json:
        if depth <= 0 or self._chance(0.3):
            return self._decorated(self._scalar() if self._chance(0.8) else self._shapeless())
        kinds = (self._struct, self._struct, self._list, self._list, self._map, self._embedded)
        return self._decorated(self._random.choice(kinds)(depth - 1))

    def _decorated(self, schema: Json, *, may_be_null: bool = True) -> Json:
        if may_be_null and self._chance(0.18):
            schema["nullable"] = True
        if self._chance(0.4):
            schema["default"] = Values(self._random, slips=0).of(schema)
        if self._chance(0.04):
            name = self._random.choice(list(_ZERO_VALUES))
            schema.setdefault(name, _ZERO_VALUES[name])
        return schema

    def _scalar(self) -> Json:
        return dict(self._random.choice(_SCALARS))

    def _shapeless(self) -> Json:
        extras: tuple[Json, ...] = ({}, {PRESERVE: True}, {"additionalProperties": True})
        if self._chance(0.4):
            return {PRESERVE: True}
        return {"type": "object"} | self._random.choice(extras)

    def _struct(self, depth: int) -> Json:
        count = self._random.randint(1, 4)
        fields = {field_name(self._random): self._any(depth) for _ in range(count)}
        options: tuple[tuple[float, str, object], ...] = (
            (0.25, MAP_TYPE, self._random.choice(("atomic", "atomic", "granular"))),
            (0.12, PRESERVE, True),
            (0.04, "additionalProperties", True),
            (0.2, "required", [self._random.choice(list(fields))]),
            (0.08, "minProperties", 1),
            (0.04, "maxProperties", max(len(fields) - 1, 2)),
        )
        chosen = {name: value for chance, name, value in options if self._chance(chance)}
        return {"type": "object", "properties": fields} | chosen

    def _map(self, depth: int) -> Json:
        schema: Json = {"type": "object", "additionalProperties": self._any(depth)}
        if self._chance(0.3):
            schema[MAP_TYPE] = "atomic"
        if self._chance(0.08):
            schema[PRESERVE] = True
        return schema

    def _list(self, depth: int) -> Json:
        schema: Json = {"type": "array"}
        match self._random.choice((None, None, "atomic", "map", "map", "set")):
            case "map":
                schema |= self._map_list(depth)
            case "set":
                atomic = self._struct(0) | {MAP_TYPE: "atomic"}
                item = self._scalar() if self._chance(0.8) else atomic
                schema |= {LIST_TYPE: "set", "items": self._decorated(item, may_be_null=False)}
            case list_type:
                item = self._struct(depth) if self._chance(0.8) else self._shapeless()
                schema["items"] = self._decorated(item) if self._chance(0.7) else self._any(depth)
                schema |= {LIST_TYPE: list_type} if list_type else {}
        if self._chance(0.12):
            schema[PRESERVE] = True
        return schema

    def _map_list(self, depth: int) -> Json:
        item = self._struct(depth)
        item.pop("maxProperties", None)
        keys = sorted({field_name(self._random) for _ in range(self._random.randint(1, 2))})
        for key in keys:
            field = item["properties"][key] = self._scalar()
            if self._chance(0.6):
                field["default"] = Values(self._random, slips=0).of(field)
            elif key not in item.setdefault("required", []):
                item["required"].append(key)
        item = self._decorated(item, may_be_null=False)
        return {LIST_TYPE: "map", LIST_KEYS: keys, "items": item}

    def _embedded(self, depth: int) -> Json:
        fields = {"spec": self._any(depth)}
        if self._chance(0.5):
            text = {"type": "string"}
            choices: Json = {
                "name": text | {"default": "unnamed"},
                "namespace": text,
                "labels": {"type": "object", "additionalProperties": text, "default": {"a": "b"}},
                "annotations": {"type": "object", "properties": {"note": text | {"default": "x"}}},
                "finalizers": {"type": "array", "items": text, "default": ["example.com/a"]},
            }
            declared = {name: field for name, field in choices.items() if self._chance(0.4)}
            fields["metadata"] = {"type": "object", "properties": declared}
            if self._chance(0.3):
                defaults: list[Json] = [{}, {"labels": {}}, {"name": "given", "other": 1}]
                fields["metadata"]["default"] = self._random.choice(defaults)
        schema = {"type": "object", EMBEDDED: True, "properties": fields}
        return schema | ({PRESERVE: True} if self._chance(0.6) else {})
