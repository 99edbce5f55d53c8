"""What the API server stores, in a form that can be compared."""

import json

from harness.objects import LAST_APPLIED, SYNC_OPTIONS, Json

_BOOKKEEPING = ("creationTimestamp", "generation", "managedFields", "resourceVersion", "uid")
_ALLOCATED = ("clusterIP", "clusterIPs", "healthCheckNodePort")


def content(stored: Json) -> Json:
    """The object without status, bookkeeping and the one annotation that the filter may add."""
    # A Job repeats its uid in labels and selector.
    item: Json = json.loads(json.dumps(stored).replace(stored["metadata"]["uid"], "UID"))
    item.pop("status", None)
    metadata = item["metadata"]
    for name in _BOOKKEEPING:
        metadata.pop(name, None)
    annotations = metadata.setdefault("annotations", {})
    annotations.pop(LAST_APPLIED, None)
    options = [option.strip() for option in annotations.pop(SYNC_OPTIONS, "").split(",")]
    if others := [option for option in options if option not in ("", "ServerSideApply=true")]:
        annotations[SYNC_OPTIONS] = ",".join(others)
    return item


def content_when_created(stored: Json) -> Json:
    """As `content`, and without the values that the server draws anew for each creation."""
    item = content(stored)
    if item["kind"] == "Service":
        spec = item["spec"]
        if spec.get("clusterIP") != "None":
            spec |= {name: "allocated" for name in _ALLOCATED if name in spec}
        for port in spec.get("ports", []):
            if "nodePort" in port:
                port["nodePort"] = "allocated"
    return item
