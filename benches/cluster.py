"""Times `diff` against `kubectl diff --server-side`, and measures the memory of `doctor`.

Usage: PYTHONPATH=tests/e2e "$(tests/e2e/install)/python" benches/cluster.py BINARY
"""

import json
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import objects, programs
from harness.apps import CONTROL_NAMESPACE, App
from harness.cluster import Cluster, ClusterOptions
from harness.objects import Json

DIFFED, EXAMINED, PER_APP, RUNS = 1_000, 10_000, 50, 3
MANAGER = "argocd-controller"
# A small process of its own, since a child's peak starts at the size of its parent.
PEAK_KIB = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
)


def manifest(index: int, revision: int = 0) -> Json:
    """A Deployment, Service, ConfigMap or CronJob. Each revision changes one in ten."""
    name, labels = f"object-{index}", {"app": f"object-{index}"}
    env = [{"name": f"SETTING_{number}", "value": "x" * 40} for number in range(10)]
    pod: Json = {"containers": [{"name": "app", "image": "app:1", "env": env}]}
    template = {"metadata": {"labels": labels}, "spec": pod}
    job = {"spec": {"template": {"spec": pod | {"restartPolicy": "Never"}}}}
    kinds: list[tuple[str, str, Json]] = [
        (
            "apps/v1",
            "Deployment",
            {"spec": {"selector": {"matchLabels": labels}, "template": template}},
        ),
        ("v1", "Service", {"spec": {"selector": labels, "ports": [{"port": 80}]}}),
        ("v1", "ConfigMap", {"data": {"file": "line\n" * 400}}),
        ("batch/v1", "CronJob", {"spec": {"schedule": "@daily", "jobTemplate": job}}),
    ]
    api_version, kind, fields = kinds[index % len(kinds)]
    item = objects.new(api_version, kind, name, "default", **fields)
    item["metadata"]["labels"] = {"revision": str(revision if index % 10 == 0 else 0)}
    return item


def application(first: int) -> Json:
    def entry(item: Json) -> Json:
        group, _, version = item["apiVersion"].rpartition("/")
        place = {"namespace": "default", "name": item["metadata"]["name"]}
        return {
            "group": group,
            "version": version,
            "kind": item["kind"],
            "status": "Synced",
        } | place

    resources = [entry(manifest(index)) for index in range(first, first + PER_APP)]
    return App(f"app-{first}", {}).manifest() | {"status": {"resources": resources}}


def create(cluster: Cluster, items: list[Json]) -> None:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda item: cluster.api.apply(item, manager=MANAGER), items))


def time_diffs(cluster: Cluster, binary: Path, env: dict[str, str]) -> None:
    file = cluster.home / "manifests.yaml"
    file.write_text(
        "".join(f"---\n# An object\n{json.dumps(manifest(index, 1))}\n" for index in range(DIFFED))
    )
    commands: dict[str, programs.Command] = {
        "syncproof diff": [binary, "diff", file],
        "kubectl diff --server-side": [
            "kubectl",
            "diff",
            "--server-side",
            f"--field-manager={MANAGER}",
            "-f",
            file,
        ],
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(RUNS):
        for name, command in commands.items():
            start = time.monotonic()
            done = programs.run(command, env, check=False)
            seconds[name].append(time.monotonic() - start)
            if done.returncode != 1 or done.stdout.count("\n+++ ") != DIFFED // 10:
                raise RuntimeError(f"{name} missed the changes: {done.stderr}")
    for name, times in seconds.items():
        spread = f"{min(times):.1f} to {max(times):.1f}"
        print(f"{name}, {DIFFED} objects: {statistics.median(times):.1f} s ({spread})", flush=True)


def measure_doctor(binary: Path, env: dict[str, str]) -> None:
    doctor: programs.Command = [binary, "doctor", "--format=json", "--argocd-version=3.4.3"]
    start = time.monotonic()
    done = programs.run([sys.executable, "-c", PEAK_KIB, *doctor], env)
    count, megabytes = json.loads(done.stdout)["summary"]["objects"], int(done.stderr) * 1024 / 1e6
    print(
        f"syncproof doctor, {count} objects: {megabytes:.0f} MB, {time.monotonic() - start:.1f} s"
    )


def main(binary: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        Cluster(Path(home), ClusterOptions(controllers=())) as cluster,
    ):
        env = programs.environment(cluster.home) | {"KUBECONFIG": str(cluster.kubeconfig)}
        create(cluster, [manifest(index) for index in range(DIFFED)])
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}", flush=True)
        time_diffs(cluster, binary, env)

        cluster.api.create_namespaces(CONTROL_NAMESPACE)
        cluster.api.install_crds([objects.free_form_crd("argoproj.io", "Application", "v1alpha1")])
        create(cluster, [manifest(index) for index in range(DIFFED, EXAMINED)])
        create(cluster, [application(first) for first in range(0, EXAMINED, PER_APP)])
        measure_doctor(binary, env)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
