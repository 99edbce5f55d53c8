"""The ways in which Argo CD writes objects, each giving what the API server then holds."""

import json
import re
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import stored
from harness.api import ApiError
from harness.cluster import Cluster
from harness.objects import Json

# By the name of each object: its content, or why the server refused it.
Outcomes = dict[str, Json | str]


def create(cluster: Cluster, items: list[Json], namespace: str) -> Outcomes:
    """A dry run of `Replace=true`, or of Argo CD 2's first client-side apply: nulls are sent."""
    return _each(items, lambda item: cluster.api.create(item, namespace, dry_run=True))


def server_apply(cluster: Cluster, items: list[Json], namespace: str) -> Outcomes:
    return _each(items, lambda item: cluster.api.apply(item, namespace))


def client_apply(cluster: Cluster, items: list[Json], namespace: str) -> Outcomes:
    """Through kubectl, whose code Argo CD runs: it strips nulls and works out the patches."""
    if not items:
        return {}
    with tempfile.TemporaryDirectory() as cache:
        flags = ("--validate=false", "--openapi-patch=false", "--cache-dir", Path(cache))
        stream = "\n".join(map(json.dumps, items))
        done = cluster.kubectl("apply", "-n", namespace, "-f-", *flags, stdin=stream, check=False)
    applied = set(re.findall(r"^\S+/(\S+) (?:created|configured|unchanged)$", done.stdout, re.M))
    outcomes: Outcomes = {}
    for collection in {cluster.api.collection(item, namespace) for item in items}:
        wanted = {
            name(item) for item in items if cluster.api.collection(item, namespace) == collection
        }
        live = cluster.api.request("GET", collection)["items"]
        outcomes |= {name(item): _content(item) for item in live if name(item) in wanted & applied}
    for refused in {name(item) for item in items} - applied:
        lines = [line for line in done.stderr.splitlines() if f'"{refused}"' in line]
        outcomes[refused] = lines[-1] if lines else done.stderr
    return outcomes


def name(item: Json) -> str:
    return str(item["metadata"]["name"])


def _each(items: list[Json], send: Callable[[Json], Json]) -> Outcomes:
    def outcome(item: Json) -> Json | str:
        try:
            return _content(send(item))
        except ApiError as error:
            return str(error)

    # The server holds each request for a new kind for two seconds.
    with ThreadPoolExecutor(8) as pool:
        return dict(zip(map(name, items), pool.map(outcome, items), strict=True))


def _content(live: Json) -> Json:
    content = stored.content(live) | ({"status": live["status"]} if "status" in live else {})
    content["metadata"].pop("namespace", None)
    return content
