"""Kubernetes objects as plain JSON."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import programs

Json = dict[str, Any]

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"


def new(api_version: str, kind: str, name: str, namespace: str = "", **fields: Any) -> Json:
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def free_form_crd(group: str, kind: str, version: str = "v1") -> Json:
    """The definition of a namespaced kind that stores whatever it is given."""
    plural = f"{kind.lower()}s"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    served = {"name": version, "served": True, "storage": True}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
    }
    name = f"{plural}.{group}"
    return new("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, spec=spec)


def crd_with_spec(group: str, kind: str, **fields: Json) -> Json:
    """The definition of a namespaced kind whose `spec` has these fields."""
    definition = free_form_crd(group, kind)
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}
    definition["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": schema}
    return definition


def list_schema(**fields: Json) -> Json:
    """The schema of an atomic list of objects with these fields."""
    return {"type": "array", "items": {"type": "object", "properties": fields}}


def parse(manifests: str) -> list[Json]:
    """The objects in YAML or JSON text, read by kubectl since PyYAML reads scalars differently."""
    command = ["kubectl", "patch", "--local", "-f", "-", "--type=merge", "-p", "{}", "-o", "json"]
    rest = programs.run(command, programs.environment(Path("/nonexistent")), stdin=manifests).stdout
    found = []
    while rest := rest.lstrip():
        item, end = json.JSONDecoder().raw_decode(rest)
        found.append(item)
        rest = rest[end:]
    return found


def is_crd(item: Json) -> bool:
    return bool(item["kind"] == "CustomResourceDefinition")


def group_kind(item: Json) -> tuple[str, str]:
    return item["apiVersion"].rpartition("/")[0], item["kind"]


def defined_by(crd: Json) -> tuple[str, str]:
    return crd["spec"]["group"], crd["spec"]["names"]["kind"]


def title(item: Json) -> str:
    metadata = item["metadata"]
    parts = (item["kind"], metadata.get("namespace"), metadata.get("name"))
    return "/".join(filter(None, parts))


def differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    """One line for each place where two JSON values differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted({*old, *new}):
            if key not in new:
                yield f"{path}.{key}: {_brief(old[key])} removed"
            elif key not in old:
                yield f"{path}.{key}: {_brief(new[key])} added"
            else:
                yield from differences(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, item in enumerate(old):
            yield from differences(item, new[index], f"{path}[{index}]")
    elif json.dumps(old) != json.dumps(new):
        yield f"{path}: {_brief(old)} became {_brief(new)}"


def _brief(value: Any) -> str:
    return json.dumps(value)[:80]
