"""Turns one Kubernetes release's OpenAPI v2 document into kinds and types."""

from dataclasses import dataclass

from table import Json, without_empty

GVK = "x-kubernetes-group-version-kind"

# Whether each (group, kind) is namespaced.
Scopes = dict[tuple[str, str], bool]

_META = "io.k8s.apimachinery.pkg."
_CRD = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1."
# OpenAPI v2 cannot say that these take more than one JSON type.
INLINED: dict[str, Json] = {
    _META + "api.resource.Quantity": {"type": "quantity"},
    _META + "util.intstr.IntOrString": {"type": "int-or-string"},
    _META + "runtime.RawExtension": {"open": True},
    _META + "apis.meta.v1.FieldsV1": {"type": "object", "open": True},
    _CRD + "JSON": {"open": True},
    _CRD + "JSONSchemaPropsOrArray": {"open": True},
    _CRD + "JSONSchemaPropsOrBool": {"open": True},
    _CRD + "JSONSchemaPropsOrStringArray": {"open": True},
}


@dataclass
class Minor:
    """What one Kubernetes minor serves."""

    version: str
    kinds: Json
    types: Json


def read_minor(version: str, definitions: Json, scopes: Scopes) -> Minor:
    """Only what `scopes` names is a kind: lists, options and subresources are no manifests."""
    kinds = {
        "/".join(filter(None, (gvk["group"], gvk["version"], gvk["kind"]))): {
            "namespaced": scopes[gvk["group"], gvk["kind"]],
            "schema": {"ref": name},
        }
        for name, definition in definitions.items()
        for gvk in definition.get(GVK, [])
        if (gvk["group"], gvk["kind"]) in scopes
    }
    types = {
        name: _node(definition, definitions)
        for name, definition in definitions.items()
        if not _is_inlined(name, definitions)
    }
    return Minor(version, kinds, types)


def read_scopes(paths: Json) -> Scopes:
    """The scope of each kind that can be created."""
    return {
        (item["post"][GVK]["group"], item["post"][GVK]["kind"]): "{namespace}" in path
        for path, item in paths.items()
        if "{name}" not in path and GVK in item.get("post", {})
    }


def _is_inlined(name: str, definitions: Json) -> bool:
    return name in INLINED or definitions[name].get("type", "object") != "object"


def _node(schema: Json, definitions: Json) -> Json:
    atomic = schema.get("x-kubernetes-map-type") == "atomic"
    if "$ref" in schema:
        name = schema["$ref"].removeprefix("#/definitions/")
        if _is_inlined(name, definitions):
            return dict(INLINED.get(name) or _node(definitions[name], definitions))
        return without_empty({"ref": name, "atomic": atomic})
    json_type = schema.get("type", "object" if "properties" in schema else None)
    node = {"type": json_type, "format": schema.get("format"), "atomic": atomic}
    node["fields"] = {
        name: _node(field, definitions) for name, field in schema.get("properties", {}).items()
    }
    if "additionalProperties" in schema:
        node["values"] = _node(schema["additionalProperties"], definitions)
    if "items" in schema:
        node["items"] = _node(schema["items"], definitions)
        node.update(list_semantics(schema))
    return without_empty(node)


def list_semantics(schema: Json) -> Json:
    """An explicit list type wins; without one, the patch strategy decides, as in the server."""
    merges = "merge" in schema.get("x-kubernetes-patch-strategy", "").split(",")
    merge_key = schema.get("x-kubernetes-patch-merge-key") if merges else None
    implied = "map" if merge_key else "set" if merges else "atomic"
    list_type = schema.get("x-kubernetes-list-type", implied)
    keys = schema.get("x-kubernetes-list-map-keys", [merge_key])
    return without_empty(
        {
            "list": list_type if list_type != "atomic" else None,
            "keys": keys if list_type == "map" else None,
            "mergeKey": merge_key,
        }
    )
