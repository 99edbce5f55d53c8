"""Charts, dependencies and value files that come from a server, here one on the loopback."""

import functools
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import plugin, programs
from harness.apps import App
from harness.processes import LOOPBACK

HELM = "kubernetes-helm=3.19.0"


@pytest.fixture
def chart_server(tmp_path):
    """The URL of a chart repository that has `chart` 1.0.0 and a `values.yaml`."""
    served = tmp_path / "served"
    env = programs.environment(tmp_path, [programs.installed(HELM)])
    chart = programs.ROOT / "tests/e2e/sources/chart"
    programs.run(["helm", "package", chart, "--destination", served], env)
    programs.run(["helm", "repo", "index", served], env)
    (served / "values.yaml").write_text("chart: {from: url}\n")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer((LOOPBACK, 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://{LOOPBACK}:{server.server_port}"
        server.shutdown()


def test_parity_of_remote_sources(argocd, repo, syncproof, chart_server):
    dependency = {"name": "chart", "version": "1.0.0", "repository": chart_server}
    umbrella = {"apiVersion": "v2", "name": "top", "version": "1.0.0", "dependencies": [dependency]}
    repo.commit({"Chart.yaml": json.dumps(umbrella)})
    published = {"repoURL": chart_server, "chart": "chart", "targetRevision": "1.0.0"}
    apps = [
        App("remote-chart", published | {"helm": {"valueFiles": ["/values-prod.yaml"]}}),
        App("remote-parts", repo.source(".", helm={"valueFiles": [f"{chart_server}/values.yaml"]})),
    ]
    with argocd.reconfigured(sidecars=(plugin.sidecar(syncproof),)):
        native = argocd.render(apps)
        assert argocd.render(plugin.migrated(syncproof, apps)) == native

    for name, origin in (("remote-chart", "prod"), ("remote-parts", "url")):
        (data,) = [item["data"] for item in native[name] if item["metadata"]["name"] == name]
        assert json.loads(data["values"])["from"] == origin
