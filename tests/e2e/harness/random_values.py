"""Random values for a structural schema, drawn to be awkward for a program that edits YAML."""

from random import Random
from typing import Any

from harness.objects import Json

PRESERVE = "x-kubernetes-preserve-unknown-fields"
EMBEDDED = "x-kubernetes-embedded-resource"
INT_OR_STRING = "x-kubernetes-int-or-string"
LIST_TYPE = "x-kubernetes-list-type"
LIST_KEYS = "x-kubernetes-list-map-keys"
MAP_TYPE = "x-kubernetes-map-type"

_NAMES = ("name", "port", "mode", "rules", "size", "ref", "a", "b", "c", "labels", "spec")
_ODD_NAMES = (
    *("metadata", "status", "kind", "items", "default", "creationTimestamp", "", "a.b", "a/b"),
    *("~0", "~1", "on", "n", "1", "0644", "null", "<<", "=", "-", "x y", "a: b", "#", "*a", "é"),
    *("$patch", "[0]", 'q"', "line\nbreak", "k" * 70),
)
_STRINGS = (
    *("web", "TCP", "", " ", "on", "No", "y", "0644", "0o7", "0x1F", "1e3", "1_000", "1:30", "~"),
    *("null", "true", ".inf", ".NaN", "2001-01-01", "=", "<<", "-", "- a", "a: b", "a #b", "*a"),
    *(
        "&a",
        "!a",
        "%",
        "@a",
        "{a}",
        "[a, b]",
        "it's",
        'a"b',
        "a\\b",
        "a\nb",
        "a\nb\n",
        "\n",
        "a\tb",
    ),
    *(
        " a ",
        "---",
        "a\r\nb",
        "é",
        "日本",
        "😀",
        "<&>",
        "\u00a0",
        "\u2028",
        "\ufeff",
        "\x00",
        "\x1b",
    ),
)
# The server reads a server-side apply as YAML, which mangles or refuses these.
_RARE_STRINGS = ("a\x85b", "\x7f", "\uffff")
_INTEGERS = (0, 1, -1, 80, 420, 10**6, 2**31, 2**53)
# For defaults only: kubectl rounds them in a patch, so an object's own would change by themselves.
_HUGE_INTEGERS = (2**53 + 1, 2**63 - 1, -(2**63))
_FRACTIONS = (0.5, -0.0, 1.0, 0.1, 1e3, 1e-7, 1e20, 1e21, 1.5e300, 5e-324, 2**64 - 1, 1 / 3)
_METADATA: dict[str, tuple[Any, ...]] = {
    "name": ("inner", "inner", ""),
    "namespace": ("other", ""),
    "labels": ({"app": "web"}, {}),
    "annotations": ({"note": "on"}, {}),
    "finalizers": (["example.com/hold"], []),
    "generation": (0,),
}


def field_name(random: Random) -> str:
    return random.choice(_ODD_NAMES if random.random() < 0.25 else _NAMES)


class Values:
    """With `slips` at 0 a value is valid as it stands, as a default must be. Otherwise that is
    the chance of a null in a field that is not nullable, and other mistakes are rarer."""

    def __init__(self, random: Random, slips: float) -> None:
        self._random = random
        self._slips = slips
        # Used again in free-form fields, so that one anchor stands under two schemas.
        self._earlier: list[Any] = []

    def of(self, schema: Json) -> Any:
        """Never null itself."""
        random = self._random
        if schema.get(INT_OR_STRING):
            return random.choice((self._integer(), self._string()))
        match schema.get("type"):
            case "string":
                return self._string()
            case "integer":
                return self._integer()
            case "number":
                return random.choice((*_FRACTIONS, self._integer()))
            case "boolean":
                return self._chance(0.5)
            case "array":
                self._earlier.append(self._list(schema))
            case "object":
                self._earlier.append(self._map(schema))
            case _:
                return self._free_form()
        return self._earlier[-1]

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

    def _integer(self) -> int:
        is_huge = not self._slips and self._chance(0.1)
        return self._random.choice(_HUGE_INTEGERS if is_huge else _INTEGERS)

    def _string(self) -> str:
        return self._random.choice(
            _RARE_STRINGS if self._chance(0.003 if self._slips else 0.03) else _STRINGS
        )

    def _free_form(self) -> Any:
        if self._earlier and self._chance(0.4):
            return self._random.choice(self._earlier)
        nested: list[Any] = [{"a": None}, {"a": {"b": 1}}, [{"a": None}], [None, 1], {}, []]
        return self._random.choice((*nested, 1, self._string()))

    def _member(self, schema: Json, *, is_item: bool = False) -> Any:
        if schema.get("nullable"):
            return None if self._chance(0.3) else self.of(schema)
        if "default" in schema:
            nulls = self._slips * 1.5
        else:
            # The server refuses most of these in some mode, which leaves less to compare.
            nulls = self._slips * (0.05 if is_item else 0.4 if "type" in schema else 1)
        return None if self._chance(nulls) else self.of(schema)

    def _list(self, schema: Json) -> list[Any]:
        length = self._random.choice((0, 1, 1, 2, 2, 3))
        items = [self._member(schema["items"], is_item=True) for _ in range(length)]
        if schema.get(LIST_TYPE, "atomic") == "atomic":
            return items + items[:1] if self._chance(0.3) else items
        if self._chance(self._slips / 10):
            return items
        return list({_identity(item, schema): item for item in items}.values())

    def _map(self, schema: Json) -> Json:
        fields, others = schema.get("properties", {}), schema.get("additionalProperties")
        required = schema.get("required", [])
        wanted = [
            name
            for name, field in fields.items()
            if (name in required and not self._chance(self._slips / 10))
            or self._chance(0.35 if "default" in field else 0.8)
        ]
        if len(wanted) < schema.get("minProperties", 0) and not self._chance(self._slips * 3):
            wanted = list(fields)
        wanted.sort(key=lambda name: name not in required)
        value = {name: self._member(fields[name]) for name in wanted[: schema.get("maxProperties")]}
        for _ in range(self._random.choice((0, 1, 2))):
            if (name := field_name(self._random)) in fields or "maxProperties" in schema:
                continue
            if schema.get(EMBEDDED) and name in ("kind", "metadata"):
                continue
            if isinstance(others, dict):
                value[name] = self._member(others)
            elif others and not self._slips:
                value[name] = self._random.choice((1, None, {}))
            elif (
                others
                or schema.get(PRESERVE)
                or self._chance(self._slips * (0.05 if fields else 4))
            ):
                value[name] = None if self._chance(0.4) else self._free_form()
        if schema.get(EMBEDDED):
            value |= {"apiVersion": "example.com/v1", "kind": "Inner"}
            value.pop("metadata", None)
            if self._chance(0.8):
                value["metadata"] = None if self._chance(self._slips) else self._metadata()
        return value

    def _metadata(self) -> Json:
        """That of an embedded resource, which the server passes through a Go type."""
        metadata = {
            name: None if self._chance(self._slips) else self._random.choice(choices)
            for name, choices in _METADATA.items()
            if self._chance(0.35)
        }
        if self._chance(0.2):
            metadata["creationTimestamp"] = None
        if self._chance(self._slips):
            metadata["labels"] = {"app": None}
        if self._chance(0.05):
            metadata["undeclared"] = 1
        return metadata


def _identity(item: Any, schema: Json) -> str:
    """What tells the entries of a map list or a set apart, once their defaults are in."""
    items = schema["items"]
    if item is None:
        item = items.get("default")
    if LIST_KEYS not in schema or item is None:
        return repr(item)
    return repr(
        [_identity(item.get(k), {"items": items["properties"][k]}) for k in schema[LIST_KEYS]]
    )
