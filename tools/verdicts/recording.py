"""Gets verdicts from a real Argo CD, through the end-to-end suite's harness."""

import dataclasses
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import cases, objects
from harness.apps import Mode, Verdict
from harness.argocd import ArgoCD
from harness.argocd_servers import ArgoCDOptions
from harness.cluster import Cluster, ClusterOptions
from harness.gitrepo import GitRepo
from harness.objects import Json
from verdict_table import NOT_JUDGED, SYNCED, WHOLE_FILE, Row

Outcomes = dict[tuple[str, str], str]


def record(directory: Path, crds: Sequence[Path], argocd: str, kubernetes: str) -> list[Row]:
    files = manifests_under(directory)
    # Numbered, as files in different directories may share a name.
    apps = [dataclasses.replace(read(f), name=str(n)) for n, f in enumerate(files)]
    with (
        tempfile.TemporaryDirectory() as scratch,
        Cluster(made(scratch, "cluster"), ClusterOptions(version=kubernetes)) as cluster,
    ):
        cluster.api.install_crds(needed_crds(apps, crds))
        with ArgoCD(cluster, made(scratch, "argocd"), ArgoCDOptions(version=argocd)) as server:
            repo = GitRepo(Path(scratch) / "repo")
            by_mode = {mode: sync_all(server, repo, apps, mode) for mode in Mode}
    rows = []
    for file, app in zip(files, apps, strict=True):
        outcomes = {mode.value: by_app[app.name] for mode, by_app in by_mode.items()}
        for key in sorted({key for found in outcomes.values() for key in found}):
            verdicts = {mode: found.get(key, NOT_JUDGED) for mode, found in outcomes.items()}
            rows.append(Row(file.relative_to(directory).as_posix(), *key, verdicts))
    return rows


def sync_all(
    argocd: ArgoCD, repo: GitRepo, apps: Sequence[cases.Case], mode: Mode
) -> dict[str, Outcomes]:
    found: dict[str, Outcomes] = {}
    for batch in cases.batches(argocd.cluster.api, apps):
        print(f"syncing {len(batch)} apps under {mode}", file=sys.stderr)
        with cases.deployment(argocd, repo, batch, "verdict", mode) as deployed:
            verdicts = argocd.sync(deployed.commit({app.name: app.text for app in batch}))
            found |= {app.name: outcomes_of(verdicts[deployed.app_name(app)]) for app in batch}
    return found


def outcomes_of(verdict: Verdict) -> Outcomes:
    """By kind and name. A failure that Argo CD pins on no object counts against the file."""
    status = verdict.application.get("status", {})
    results = status.get("operationState", {}).get("syncResult", {}).get("resources", [])
    refused = {key_of(result) for result in results if result.get("status") == "SyncFailed"}
    outcomes = dict.fromkeys(refused, "Refused")
    if verdict.errors or verdict.sync_error:
        return outcomes or {(WHOLE_FILE, WHOLE_FILE): "Error"}
    for resource in status.get("resources", []):
        if not resource.get("hook") and outcomes.get(key_of(resource), SYNCED) == SYNCED:
            outcomes[key_of(resource)] = resource.get("status", "Unknown")
    return outcomes


def key_of(resource: Json) -> tuple[str, str]:
    """An object without a name can only be told by its file."""
    name = resource.get("name")
    return (resource["kind"], name) if name else (WHOLE_FILE, WHOLE_FILE)


def needed_crds(apps: Sequence[cases.Case], paths: Sequence[Path]) -> list[Json]:
    """Only those in use: each one slows the server and Argo CD."""
    used = {objects.group_kind(item) for app in apps for item in app.items}
    files = [file for path in paths for file in manifests_under(path)]
    crds = [crd for file in files for crd in read(file).crds]
    return [crd for crd in crds if objects.defined_by(crd) in used]


def read(file: Path) -> cases.Case:
    try:
        return cases.Case.read(file)
    except RuntimeError as error:
        raise RuntimeError(f"{file}: {error}") from error


def manifests_under(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    directories = [path, *sorted(below for below in path.rglob("*") if below.is_dir())]
    return [file for directory in directories for file in cases.manifest_files(directory)]


def made(scratch: str, name: str) -> Path:
    path = Path(scratch) / name
    path.mkdir()
    return path
