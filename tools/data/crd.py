"""Reads CustomResourceDefinitions as Kubernetes does, keeping only structure and defaults."""

import json
import re
from dataclasses import dataclass

import yaml

from table import Json, without_empty

_TRUE = "y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE"
_FALSE = "n|N|no|No|NO|off|Off|OFF|false|False|FALSE"


class _Loader(yaml.CSafeLoader):
    """Unlike PyYAML, Kubernetes reads `=`, dates and `1:30` as strings, and `1e3` as a number."""


_Loader.yaml_implicit_resolvers = {}
for _tag, _pattern, _initials in (
    ("null", "~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("bool", f"{_TRUE}|{_FALSE}", "yYnNoOtTfF"),
    ("int", "[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*)", "-+0123456789"),
    ("float", r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?", "-+.0123456789"),
    ("merge", "<<", "<"),
):
    _resolver = (f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"))
    for _initial in _initials:
        _Loader.yaml_implicit_resolvers.setdefault(_initial, []).append(_resolver)
_Loader.bool_values = {**yaml.CSafeLoader.bool_values, "y": True, "n": False}


@dataclass(frozen=True)
class Served:
    """One served version of a CRD."""

    group: str
    key: str
    namespaced: bool
    schema: Json


def read_served(text: bytes) -> list[Served]:
    served = []
    for document in yaml.load_all(text, _Loader):
        if not isinstance(document, dict) or document.get("kind") != "CustomResourceDefinition":
            continue
        spec = document["spec"]
        for version in spec["versions"]:
            if version["served"]:
                schema = _node(version["schema"]["openAPIV3Schema"])
                schema.get("fields", {}).pop("status", None)
                key = f"{spec['group']}/{version['name']}/{spec['names']['kind']}"
                served.append(Served(spec["group"], key, spec["scope"] == "Namespaced", schema))
    return served


def _node(schema: Json) -> Json:
    list_type = schema.get("x-kubernetes-list-type")
    values = schema.get("additionalProperties")
    node = {
        "type": "int-or-string" if schema.get("x-kubernetes-int-or-string") else schema.get("type"),
        "fields": {
            name if isinstance(name, str) else json.dumps(name): _node(field)
            for name, field in (schema.get("properties") or {}).items()
        },
        "values": _node(values) if isinstance(values, dict) else None,
        "items": _node(schema["items"]) if "items" in schema else None,
        "list": list_type if list_type != "atomic" else None,
        "keys": schema.get("x-kubernetes-list-map-keys"),
        "atomic": schema.get("x-kubernetes-map-type") == "atomic",
        "open": schema.get("x-kubernetes-preserve-unknown-fields") or values is True,
        "nullable": schema.get("nullable"),
        "default": schema.get("default"),
    }
    return without_empty(node)
