"""Apps converge through the plugin, and a render that fails never empties one."""

import dataclasses
import json

import pytest

from harness import objects, plugin, programs
from harness.apps import App, problems
from harness.argocd_servers import Sidecar

FAULTY = (programs.ROOT / "tests/fixtures/fix/cr-default-in-atomic-list.yaml").read_text()
CHART = "apiVersion: v2\nname: web\nversion: 1.0.0\n"
KEPT = objects.new("v1", "ConfigMap", "kept")
PRUNE_ANYTHING = {"prune": True, "allowEmpty": True}


def crd_and_widget(app):
    return FAULTY.replace("atomic.example.com", f"{app}.example.com").split("---\n")


@pytest.mark.parametrize("helm_version", ["3.19.0", "4.2.0"])
@pytest.mark.parametrize("version", ["2.12.3", "3.4.3"])
def test_apps_that_are_out_of_sync_natively_converge(
    argocd, repo, syncproof, version, helm_version
):
    prefix = f"plugin-{version[0]}-{helm_version[0]}"
    chart, overlay, directory = (f"{prefix}-{kind}" for kind in ("chart", "overlay", "directory"))
    crd, widget = crd_and_widget(chart)
    repo.commit(
        {
            "chart/Chart.yaml": CHART,
            "chart/crds/widgets.yaml": crd,
            "chart/templates/widget.yaml": widget.replace("demo", "{{ .Values.name }}"),
            "overlay/kustomization.yaml": "resources: [all.yaml]\n",
            "overlay/all.yaml": "---\n".join(crd_and_widget(overlay)),
            "directory/nested/all.yaml": "---\n".join(crd_and_widget(directory)),
        }
    )
    apps = [
        App(chart, repo.source("chart", helm={"valuesObject": {"name": "demo"}})),
        App(overlay, repo.source("overlay", kustomize={"commonLabels": {"a": "b"}})),
        App(directory, repo.source("directory", directory={"recurse": True})),
    ]
    sidecars = (plugin.sidecar(syncproof),)
    with argocd.reconfigured(version=version, helm_version=helm_version, sidecars=sidecars):
        stuck = {app.name: [f"Widget/{app.name}/demo: OutOfSync"] for app in apps}
        assert problems(argocd.sync(apps)) == stuck

        verdicts = argocd.sync(plugin.migrated(syncproof, apps))
        assert problems(verdicts) == {}
        assert all(len(verdict.resources) == 2 for verdict in verdicts.values())
        log = argocd.log("cmp-server-0")
        assert "missing-default" in log and chart in log


def renamed(sidecar, name, directory):
    """A second sidecar needs a plugin name of its own."""
    path = directory / f"{name}.yaml"
    path.write_text(plugin.PLUGIN_YAML.read_text().replace("name: syncproof", f"name: {name}"))
    return dataclasses.replace(sidecar, plugin_yaml=path)


def errors_after_breaking(argocd, repo, plugins):
    """Gives running apps that prune anything these plugin blocks. Each must keep its object."""
    big = objects.new("v1", "ConfigMap", "big", data={"a": "x" * 300_000})
    repo.commit(
        {
            "chart/Chart.yaml": CHART,
            "chart/templates/kept.yaml": json.dumps(KEPT),
            "chart/templates/fail.yaml": "{{ if .Values.password }}"
            '{{ fail (print "too weak: " .Values.password) }}{{ end }}',
            "chart/templates/big.yaml": "{{ if .Values.big }}" + json.dumps(big) + "{{ end }}",
        }
    )
    running = [App(name, repo.source("chart")) for name in plugins]
    assert problems(argocd.sync(running)) == {}

    broken = [
        App(name, repo.source("chart", plugin=block), automated=PRUNE_ANYTHING)
        for name, block in plugins.items()
    ]
    argocd.submit(broken)
    verdicts = argocd.wait_until(broken, "in error", lambda verdict: bool(verdict.errors))
    for name, verdict in verdicts.items():
        assert verdict.status == "Unknown"
        assert verdict.errors[0].startswith("ComparisonError")
        assert argocd.cluster.api.get(KEPT, name) is not None
        assert argocd.cluster.api.get(big, name) is None
    return {name: verdict.errors[0] for name, verdict in verdicts.items()}


def test_failures_are_conditions(argocd, repo, syncproof, tmp_path):
    only_syncproof = {"PATH": str(plugin.directory_with_binary(syncproof))}
    sidecars = (
        plugin.sidecar(syncproof),
        renamed(plugin.sidecar(syncproof, only_syncproof), "no-helm", tmp_path),
        renamed(Sidecar(plugin.PLUGIN_YAML, env={"PATH": str(tmp_path)}), "no-binary", tmp_path),
    )

    def block(*parameters):
        return {"name": "syncproof", "parameters": list(parameters)}

    plugins = {
        "plugin-bad-chart": block({"name": "helm.parameters", "map": {"password": "hunter22"}}),
        "plugin-misspelt": block({"name": "helm.valuesFiles", "array": ["a.yaml"]}),
        "plugin-oversize": block(
            {"name": "helm.values", "string": "big: true"}, {"name": "oversize", "string": "fail"}
        ),
        "plugin-no-helm": {"name": "no-helm"},
        "plugin-no-binary": {"name": "no-binary"},
    }
    with argocd.reconfigured(sidecars=sidecars):
        errors = errors_after_breaking(argocd, repo, plugins)
    assert "too weak: ***" in errors["plugin-bad-chart"]
    assert "did you mean `helm.valueFiles`" in errors["plugin-misspelt"]
    assert "annotation-overrun in web/templates/big.yaml" in errors["plugin-oversize"]
    assert "cannot run helm" in errors["plugin-no-helm"]
    assert "executable file not found" in errors["plugin-no-binary"]
    assert all(len(error) < 1500 for error in errors.values()), errors


def test_a_timeout_is_a_condition(argocd, repo, syncproof, tmp_path):
    started = tmp_path / "started"
    (tmp_path / "helm").write_text(f"#!/bin/sh\ntouch '{started}'\nexec sleep 600\n")
    (tmp_path / "helm").chmod(0o755)
    hanging = Sidecar(plugin.PLUGIN_YAML, (tmp_path, plugin.directory_with_binary(syncproof)))
    with argocd.reconfigured(sidecars=(hanging,), repo_server_timeout_seconds=15):
        errors = errors_after_breaking(argocd, repo, {"plugin-timeout": {"name": "syncproof"}})
    assert started.exists()
    assert any(sign in errors["plugin-timeout"] for sign in ("eadline", "signal: ")), errors
