"""syncproof inside other programs: Helm, Kustomize, pre-commit and a chained plugin. No cluster."""

import json

import pytest
import yaml

from harness import programs
from harness.gitrepo import GitRepo

ROUTE = """\
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: web
spec:
  parentRefs:
    - name: public # the shared gateway
"""
FILLED = [{"name": "public", "group": "gateway.networking.k8s.io", "kind": "Gateway"}]
MISSPELT = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: odd}\ndate: {a: b}\n"
LARGE = f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: large\ndata:\n  a: {'x' * 262144}\n"
CHART = "apiVersion: v2\nname: web\nversion: 1.0.0\n"
HELMS = ["3.19.0", "4.2.0"]


@pytest.fixture
def host(syncproof, tmp_path):
    """Runs a command in the repository, with syncproof and some conda-forge packages on PATH."""
    programs_dir = tmp_path / "bin"
    programs_dir.mkdir()
    (programs_dir / "syncproof").symlink_to(syncproof.binary)

    def run(*command, package=None, check=True, env=None):
        path = [programs_dir, *([programs.installed(package)] if package else [])]
        whole_env = {**programs.environment(tmp_path, path), **(env or {})}
        return programs.run(command, whole_env, cwd=tmp_path / "repo", check=check)

    return run


def by_name(stream):
    return {item["metadata"]["name"]: item for item in yaml.safe_load_all(stream) if item}


def bytes_of_large(findings):
    (size,) = [finding["bytes"] for finding in findings if "bytes" in finding]
    return size


@pytest.mark.parametrize("version", HELMS)
def test_helm_post_renderer(host, repo, syncproof, version):
    def helm(*args, check=True):
        return host("helm", *args, package=f"kubernetes-helm={version}", check=check)

    def template(*args, check=True):
        own = args if version.startswith("4") or not args else ("post-render", *args)
        passed = [f"--post-renderer-args={arg}" for arg in own]
        return helm("template", "web", ".", "--post-renderer=syncproof", *passed, check=check)

    files = {"route.yaml": ROUTE, "odd.yaml": MISSPELT, "large.yaml": LARGE}
    repo.commit({"Chart.yaml": CHART} | {f"templates/{name}": text for name, text in files.items()})
    if version.startswith("4"):
        helm("plugin", "install", programs.ROOT / "integrations/helm")

    plain = helm("template", "web", ".").stdout
    rendered = template().stdout
    assert by_name(rendered) == by_name(syncproof.filter(plain))
    assert by_name(rendered)["web"]["spec"]["parentRefs"] == FILLED
    assert "# Source: web/templates/route.yaml" in rendered

    template("--report=../left.json", "--format=json", "--report-only")
    left = json.loads((repo.root.parent / "left.json").read_text())["findings"]
    assert {finding["template"] for finding in left} == {f"web/templates/{name}" for name in files}
    assert bytes_of_large(left) == bytes_of_large(syncproof.findings(plain))

    stopped = template("--fail-on=error", "--report=../why.txt", check=False)
    assert (stopped.returncode, stopped.stdout) == (1, "")
    assert "error[unknown-field]" in (repo.root.parent / "why.txt").read_text()


def test_kustomize_function(host, repo, syncproof):
    def build(settings, check=True):
        function = {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {
                "name": "syncproof",
                "annotations": {"config.kubernetes.io/function": "exec: {path: syncproof}"},
            },
            "data": settings,
        }
        repo.commit({"overlay/syncproof.yaml": yaml.safe_dump(function)})
        flags = ["--enable-alpha-plugins", "--enable-exec"]
        return host("kustomize", "build", *flags, "overlay", check=check)

    repo.commit(
        {
            "base/all.yaml": "---\n".join([ROUTE, MISSPELT, LARGE]),
            "base/kustomization.yaml": "resources: [all.yaml]\nnamePrefix: a-\nnamespace: shop\n",
            "overlay/kustomization.yaml": "resources: [../base]\ntransformers: [syncproof.yaml]\n",
        }
    )
    plain = host("kustomize", "build", "base").stdout
    built = build({})
    assert by_name(built.stdout) == by_name(syncproof.filter(plain))
    assert by_name(built.stdout)["a-web"]["spec"]["parentRefs"] == FILLED
    assert "error[unknown-field]" in built.stderr
    assert f"needs {bytes_of_large(syncproof.findings(plain))} bytes" in built.stderr

    assert build({"report-only": "true"}).stdout == plain
    stopped = build({"fail-on": "error"}, check=False)
    assert (stopped.returncode, stopped.stdout) == (1, "")


def test_check_renders_with_real_tools(host, repo):
    repo.commit(
        {
            "chart/Chart.yaml": CHART,
            "chart/templates/route.yaml": ROUTE.replace("web", "{{ .Release.Name }}"),
            "failing/Chart.yaml": CHART,
            "failing/templates/a.yaml": '{{ required "give a host" .Values.host }}',
            "base/odd.yaml": MISSPELT,
            "base/kustomization.yaml": "resources: [odd.yaml]\n",
            "prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\n",
        }
    )
    command = ["syncproof", "check", "--render", "--format=json", "."]
    report = json.loads(host(*command, package=f"kubernetes-helm={HELMS[0]}", check=False).stdout)
    assert {(finding["file"], finding["name"]) for finding in report["findings"]} == {
        ("chart/templates/route.yaml", "chart"),
        ("prod/kustomization.yaml", "prod-odd"),
    }
    (problem,) = report["problems"]
    assert problem["file"] == "failing/Chart.yaml"
    assert "give a host" in problem["cause"]


def test_pre_commit_hooks(host, repo, tmp_path):
    hooks = GitRepo(tmp_path / "hooks")
    hooks.commit({".pre-commit-hooks.yaml": programs.ROOT / ".pre-commit-hooks.yaml"})
    ids = [{"id": "syncproof-check-system"}, {"id": "syncproof-fix-system"}]
    config = {"repos": [{"repo": hooks.url, "rev": hooks.head, "hooks": ids}]}
    others = {"chart/values.yaml": "a: null\n", "chart/templates/a.yaml": "{{ if }}\n"}
    repo.commit(
        {
            ".pre-commit-config.yaml": yaml.safe_dump(config),
            "chart/Chart.yaml": CHART,
            "route.yaml": ROUTE,
            "unchanged.yaml": MISSPELT,
            **others,
        }
    )

    def hook(name):
        command = [
            "pre-commit",
            "run",
            f"syncproof-{name}-system",
            "--files",
            "route.yaml",
            *others,
        ]
        return host(*command, package="pre-commit=4.7.0", check=False)

    found = hook("check")
    assert found.returncode == 1
    assert "--> route.yaml:7:7" in found.stdout
    assert "files were modified" in hook("fix").stdout
    assert by_name((repo.root / "route.yaml").read_text())["web"]["spec"]["parentRefs"] == FILLED
    assert host("git", "diff", "--name-only").stdout == "route.yaml\n"
    assert hook("check").returncode == 0


def test_chained_plugin_prints_all_or_nothing(host, repo, tmp_path):
    plugin = yaml.safe_load((programs.ROOT / "integrations/chain/plugin.yaml").read_text())
    generate = plugin["spec"]["generate"]
    repo.commit({"route.yaml": ROUTE})

    def render(first_exits):
        stand_in = tmp_path / "bin/argocd-vault-plugin"
        stand_in.write_text(f"#!/bin/sh\ncat route.yaml\nexit {first_exits}\n")
        stand_in.chmod(0o755)
        env = {"ARGOCD_APP_NAME": "web", "ARGOCD_APP_NAMESPACE": "shop", "KUBE_VERSION": "1.34"}
        return host(*generate["command"], *generate["args"], env=env, check=False)

    assert by_name(render(0).stdout)["web"]["spec"]["parentRefs"] == FILLED
    failed = render(1)
    assert (failed.returncode, failed.stdout) == (1, "")
