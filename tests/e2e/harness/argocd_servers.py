"""The processes that make up an Argo CD: redis, plugin sidecar, repo server and controller."""

import gzip
import json
import secrets
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness import objects, programs
from harness.apps import CONTROL_NAMESPACE
from harness.cluster import Cluster
from harness.objects import Json
from harness.processes import LOOPBACK, Supervisor, is_listening

CONTROLLER = "application-controller"


@dataclass(frozen=True)
class Sidecar:
    """An argocd-cmp-server. Helm and Kustomize are on its PATH, as in Argo CD's image."""

    plugin_yaml: Path
    path_first: tuple[Path, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ArgoCDOptions:
    version: str = "3.4.3"
    helm_version: str = "3.19.0"
    # Entries of argocd-cm, such as `application.resourceTrackingMethod`.
    settings: Mapping[str, str] = field(default_factory=dict)
    sidecars: tuple[Sidecar, ...] = ()
    repo_server_path_first: tuple[Path, ...] = ()
    repo_server_env: Mapping[str, str] = field(default_factory=dict)
    # How long the controller waits for a render.
    repo_server_timeout_seconds: int = 300
    controller_env: Mapping[str, str] = field(default_factory=dict)


class ArgoCDServers:
    def __init__(self, cluster: Cluster, home: Path, options: ArgoCDOptions) -> None:
        self.options = options
        self.supervisor = Supervisor(home)
        self._cluster = cluster
        self._home = home
        self._redis_port = self.supervisor.free_port()
        self._repo_port = self.supervisor.free_port()
        self._started: list[str] = []

    def start(self) -> None:
        """Starts all but the controller, with empty caches."""
        self._install()
        self._empty_directory("sockets")
        redis = ["redis-server", "--bind", LOOPBACK, "--port", str(self._redis_port), "--save", ""]
        self._spawn("redis", redis, programs.environment(self._home))
        for index, sidecar in enumerate(self.options.sidecars):
            self._start_sidecar(f"cmp-server-{index}", sidecar)
        self._start_repo_server()
        self.supervisor.wait_for("Argo CD's servers", self._are_listening)

    def stop(self) -> None:
        while self._started:
            self.supervisor.stop(self._started.pop())

    def start_controller(self) -> None:
        flags = {
            "namespace": CONTROL_NAMESPACE,
            "redis": f"{LOOPBACK}:{self._redis_port}",
            "repo-server": f"{LOOPBACK}:{self._repo_port}",
            "repo-server-timeout-seconds": self.options.repo_server_timeout_seconds,
            # Or else a failed render is hidden for three minutes.
            "repo-error-grace-period-seconds": 0,
            # The one listener that no flag confines to loopback or turns off.
            "metrics-port": 0,
            "operation-processors": 8,
            "status-processors": 4,
        }
        env = {
            "KUBECONFIG": str(self._cluster.kubeconfig),
            "ARGOCD_FAKE_IN_CLUSTER": "true",
            "ARGOCD_ENABLE_K8S_EVENT": "none",
            "ARGOCD_K8S_CLIENT_QPS": "1000",
            "ARGOCD_SYNC_WAVE_DELAY": "0",
            **programs.THRIFTY_GO,
            **self.options.controller_env,
        }
        self._spawn_argocd(CONTROLLER, CONTROLLER, flags, env)

    def empty_cache(self) -> None:
        self._redis("flushall")

    def cached_manifests(self, app: str) -> list[Json]:
        """The objects that the repo server has cached for an app, however often it rendered."""
        renders = set()
        for key in self._redis("keys", f"mfst|*|{app}|*").decode().splitlines():
            entry = json.loads(gzip.decompress(self._redis("get", key).removesuffix(b"\n")))
            renders.add(tuple(entry["manifestResponse"].get("manifests", [])))
        if len(renders) != 1:
            raise RuntimeError(f"the cache has {len(renders)} different renders of {app}")
        return [json.loads(text) for text in renders.pop()]

    def _redis(self, *command: str) -> bytes:
        client = ["redis-cli", "--raw", "-h", LOOPBACK, "-p", str(self._redis_port)]
        return subprocess.check_output([*client, *command], env=programs.environment(self._home))

    def _are_listening(self) -> bool:
        plugins = [path for path in (self._home / "sockets").iterdir() if path.suffix == ".sock"]
        ports = (self._redis_port, self._repo_port)
        return len(plugins) == len(self.options.sidecars) and all(map(is_listening, ports))

    def _install(self) -> None:
        api = self._cluster.api
        api.create_namespaces(CONTROL_NAMESPACE)
        kinds = ("Application", "AppProject")
        api.install_crds([objects.free_form_crd("argoproj.io", kind, "v1alpha1") for kind in kinds])

        # No pod ever starts, so a sync wave that waited for health would wait for ever.
        healthy = {"health.lua": 'return {status = "Healthy"}'}
        settings = {"resource.customizations": json.dumps({"*": healthy, "*/*": healthy})}
        config = objects.new(
            "v1", "ConfigMap", "argocd-cm", data=settings | {**self.options.settings}
        )
        key = {"server.secretkey": secrets.token_hex()}
        secret = objects.new("v1", "Secret", "argocd-secret", stringData=key)
        anything = {
            "sourceRepos": ["*"],
            "destinations": [{"server": "*", "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        }
        project = objects.new("argoproj.io/v1alpha1", "AppProject", "default", spec=anything)
        for item in (config, secret, project):
            item["metadata"]["labels"] = {"app.kubernetes.io/part-of": "argocd"}
            api.apply(item, CONTROL_NAMESPACE)

    def _start_sidecar(self, name: str, sidecar: Sidecar) -> None:
        config = self._empty_directory(f"{name}-config")
        shutil.copy(sidecar.plugin_yaml, config / "plugin.yaml")
        flags = {"config-dir-path": config}
        self._spawn_argocd(name, "cmp-server", flags, sidecar.env, sidecar.path_first)

    def _start_repo_server(self) -> None:
        flags = {
            "address": LOOPBACK,
            "port": self._repo_port,
            "metrics-address": LOOPBACK,
            "metrics-port": 0,
            "redis": f"{LOOPBACK}:{self._redis_port}",
        }
        env, path_first = self.options.repo_server_env, self.options.repo_server_path_first
        self._spawn_argocd("repo-server", "repo-server", flags, env, path_first)

    def _spawn_argocd(
        self,
        name: str,
        component: str,
        flags: Mapping[str, object],
        env: Mapping[str, str],
        path_first: tuple[Path, ...] = (),
    ) -> None:
        argocd = programs.installed(f"argocd-cli={self.options.version}") / "argocd"
        helm = programs.installed(f"kubernetes-helm={self.options.helm_version}")
        scratch = self._empty_directory(name)
        shared = {
            "ARGOCD_BINARY_NAME": f"argocd-{component}",
            "ARGOCD_GPG_ENABLED": "false",
            "ARGOCD_PLUGINSOCKFILEPATH": str(self._home / "sockets"),
            "ARGOCD_ASK_PASS_SOCK": str(scratch / "ask-pass"),
            "ARGOCD_SSH_DATA_PATH": str(scratch),
            "ARGOCD_TLS_DATA_PATH": str(scratch),
            "TMPDIR": str(scratch),
        }
        whole_env = {**programs.environment(scratch, [*path_first, helm]), **shared, **env}
        self._spawn(name, [argocd, *programs.flags(flags)], whole_env)

    def _spawn(self, name: str, command: programs.Command, env: Mapping[str, str]) -> None:
        self._started.append(name)
        self.supervisor.start(name, command, env)

    def _empty_directory(self, name: str) -> Path:
        directory = self._home / name
        if directory.exists():
            # The repo server takes all permissions off a checkout that it is not using.
            programs.run(["chmod", "-R", "u+rwX", directory], programs.environment(self._home))
            shutil.rmtree(directory)
        directory.mkdir()
        return directory
