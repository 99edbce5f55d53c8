"""Recovers OpenAPI definitions from the generated source of the k8s-openapi crate.

The crate keeps every field, type and scope. It keeps only part of the merge semantics (no atomic
structs, no patch merge keys), so `builtin` takes from it only what older minors lack.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path

from repository import SourceError
from swagger import GVK, Scopes
from table import Json

_MANIFEST = """\
[package]
name = "fetch"
version = "0.0.0"
edition = "2021"
[lib]
path = "lib.rs"
[dependencies]
k8s-openapi = "={version}"
"""
_SUBSCHEMA = r"__gen\.subschema_for::<crate::([\w:]+)>\(\)"


def locate(version: str) -> Path:
    """Has cargo download the crate, and returns its `src` directory."""
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "Cargo.toml").write_text(_MANIFEST.format(version=version))
        command = ["cargo", "metadata", "--quiet", "--format-version=1"]
        listing = subprocess.run(command, cwd=scratch, stdout=subprocess.PIPE, check=True).stdout
    packages = {package["name"]: package for package in json.loads(listing)["packages"]}
    return Path(packages["k8s-openapi"]["manifest_path"]).parent / "src"


def read(source: Path, minor: str) -> tuple[Json, Scopes]:
    root = source / f"v{minor.replace('.', '_')}"
    names: dict[str, str] = {}
    texts: dict[str, str] = {}
    for path in root.glob("*/**/*.rs"):
        text = path.read_text(encoding="utf-8")
        if header := re.match(r"// Generated from definition (\S+)", text):
            module = "::".join(path.relative_to(root).parts[:-1])
            rust_name = _find(r"^pub (?:struct|enum) (\w+)", text)
            names[f"{module}::{rust_name}"] = header[1]
            texts[header[1]] = text
    if not texts:
        raise SourceError(f"no definitions in {root}")

    definitions: Json = {}
    scopes: Scopes = {}
    for name, text in texts.items():
        definitions[name] = definition = _schema(text, names)
        if scope := re.search(r"type Scope = crate::(Namespace|Cluster)ResourceScope", text):
            gvk = {
                part: _find(rf'const {part.upper()}: &\'static str = "(.*)"', text)
                for part in ("group", "version", "kind")
            }
            definition[GVK] = [gvk]
            scopes[gvk["group"], gvk["kind"]] = scope[1] == "Namespace"
    _add_merge_semantics(definitions, texts)
    return definitions, scopes


def _find(pattern: str, text: str) -> str:
    if found := re.search(pattern, text, re.MULTILINE):
        return found[1]
    raise SourceError(f"{text.splitlines()[0]}: nothing matches {pattern}")


def _schema(text: str, names: dict[str, str]) -> Json:
    """The type's `json_schema!` block is JSON, but for references and trailing commas."""

    def reference(found: re.Match[str]) -> str:
        return json.dumps({"$ref": f"#/definitions/{names[found[1]]}"})

    body = _find(r"(?s)json_schema!\((\{.*\})\)\n    \}", text)
    body = re.sub(r'(?m)^ *("description": "|schema_obj\.ensure_object).*\n', "", body)
    body = re.sub(rf"\(\{{\s*let mut \w+ = {_SUBSCHEMA};\s*\w+\s*\}}\)", reference, body)
    body = re.sub(rf"\(?{_SUBSCHEMA}\)?", reference, body)
    schema: Json = json.loads(re.sub(r",(\s*[}\]])", r"\1", body))
    return schema


def _json_names(text: str) -> dict[str, str]:
    return {rust: name for name, rust in re.findall(r'"(\S+)" => Field::Key_(\w+)', text)}


def _add_merge_semantics(definitions: Json, texts: dict[str, str]) -> None:
    """Each type's `merge_from` names the strategy of its lists and maps."""
    call = r"merge_strategies::(\w+::\w+)\(\s*&mut self\.(\w+),\s*other\.\w+(?:,\s*&\[(.*)\])?"
    for name, text in texts.items():
        fields = definitions[name].get("properties", {})
        for strategy, rust_name, comparisons in re.findall(call, text):
            field = fields.get(_json_names(text).get(rust_name), {})
            if strategy == "map::atomic":
                field["x-kubernetes-map-type"] = "atomic"
            elif strategy == "list::set":
                field["x-kubernetes-list-type"] = "set"
            elif strategy == "list::map":
                item = _json_names(texts[field["items"]["$ref"].removeprefix("#/definitions/")])
                keys = [item[key] for key in re.findall(r"lhs\.(\w+) ==", comparisons)]
                field["x-kubernetes-list-type"] = "map" if keys else "set"
                field["x-kubernetes-list-map-keys"] = keys
