"""Applications, and what Argo CD says of them."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field

from harness import objects
from harness.objects import Json

CONTROL_NAMESPACE = "argocd"


class Mode(enum.StrEnum):
    CSA = "csa"
    """Client-side apply and the three-way diff: Argo CD's default."""
    SSA = "ssa"
    """Server-side apply and the structured-merge diff."""
    SSD = "ssd"
    """Server-side apply and server-side diff."""


@dataclass(frozen=True)
class App:
    """An Application that deploys to the namespace of its own name."""

    name: str
    # A list makes it a multi-source app.
    source: Json | list[Json]
    mode: Mode = Mode.SSA
    sync_options: Sequence[str] = ()
    # `spec.syncPolicy.automated`: `{}` turns automated sync on.
    automated: Json | None = None
    # Further fields of `spec`, such as `ignoreDifferences`.
    spec: Json = field(default_factory=dict)

    def all_sync_options(self) -> list[str]:
        return [*self.sync_options, *([] if self.mode is Mode.CSA else ["ServerSideApply=true"])]

    def manifest(self) -> Json:
        policy: Json = {"syncOptions": self.all_sync_options()}
        if self.automated is not None:
            policy["automated"] = self.automated
        spec = {
            "project": "default",
            "destination": {"server": "https://kubernetes.default.svc", "namespace": self.name},
            "sources" if isinstance(self.source, list) else "source": self.source,
            "syncPolicy": policy,
            **self.spec,
        }
        manifest = objects.new(
            "argoproj.io/v1alpha1", "Application", self.name, CONTROL_NAMESPACE, spec=spec
        )
        if self.mode is Mode.SSD:
            options = {"argocd.argoproj.io/compare-options": "ServerSideDiff=true"}
            manifest["metadata"]["annotations"] = options
        return manifest


@dataclass(frozen=True)
class Verdict:
    # Synced, OutOfSync or Unknown.
    status: str
    # The status of each resource but hooks, by `Kind/namespace/name` or `Kind/name`.
    resources: dict[str, str]
    # The app's error conditions.
    errors: list[str]
    # Why the last sync failed, or empty.
    sync_error: str
    # The Application as stored.
    application: Json = field(repr=False)

    @classmethod
    def of(cls, application: Json) -> "Verdict":
        status = application.get("status", {})
        errors = [
            f"{condition['type']}: {condition['message']}"
            for condition in status.get("conditions", [])
            if condition["type"].endswith("Error")
        ]
        operation = status.get("operationState", {})
        failed = operation.get("phase") in ("Failed", "Error")
        sync_error = f"Sync {operation['phase']}: {operation.get('message')}" if failed else ""
        resources = {
            objects.title({"kind": entry["kind"], "metadata": entry}): entry.get(
                "status", "Unknown"
            )
            for entry in status.get("resources", [])
            if not entry.get("hook")
        }
        state = status.get("sync", {}).get("status", "Unknown")
        return cls(state, resources, errors, sync_error, application)

    @property
    def problems(self) -> list[str]:
        """Empty if and only if the app is Synced."""
        found = [error[:1000] for error in (*self.errors, self.sync_error) if error]
        found += [f"{name}: {state}" for name, state in self.resources.items() if state != "Synced"]
        if not found and self.status != "Synced":
            found.append(f"the app is {self.status}")
        # Argo CD calls an app that rendered nothing Synced.
        return found or ([] if self.resources else ["the app has no resources"])

    @property
    def synced(self) -> bool:
        return not self.problems


def problems(verdicts: dict[str, Verdict]) -> dict[str, list[str]]:
    """The apps that are not Synced, and why: `assert problems(verdicts) == {}` fails readably."""
    return {name: verdict.problems for name, verdict in verdicts.items() if not verdict.synced}
