"""The plugin as a sidecar, and the way of an app to it."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness import objects, programs
from harness.apps import App
from harness.argocd_servers import Sidecar
from harness.syncproof import Syncproof

PLUGIN_YAML = programs.ROOT / "plugin.yaml"


def sidecar(syncproof: Syncproof, env: Mapping[str, str] | None = None) -> Sidecar:
    return Sidecar(PLUGIN_YAML, (directory_with_binary(syncproof),), env or {})


def directory_with_binary(syncproof: Syncproof) -> Path:
    directory = syncproof.home / "plugin-bin"
    if not directory.exists():
        directory.mkdir()
        (directory / "syncproof").symlink_to(syncproof.binary)
    return directory


def migrated(syncproof: Syncproof, apps: Sequence[App]) -> list[App]:
    """The apps as `syncproof migrate` rewrites them."""
    native = "".join(f"---\n{json.dumps(app.manifest())}\n" for app in apps)
    specs = [item["spec"] for item in objects.parse(syncproof.run("migrate", stdin=native).stdout)]
    return [
        dataclasses.replace(app, source=spec.get("sources") or spec["source"])
        for app, spec in zip(apps, specs, strict=True)
    ]
