"""A Kubernetes control plane with no nodes: objects are stored, but no pod ever starts."""

import base64
import json
import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness import objects, programs
from harness.api import Api, ApiError
from harness.processes import LOOPBACK, Supervisor, is_listening


@dataclass(frozen=True)
class ClusterOptions:
    version: str = "1.34.3"
    feature_gates: str = ""
    # For kube-controller-manager, which is not started if there are none.
    controllers: tuple[str, ...] = ("clusterrole-aggregation",)
    # Off by default: a synced webhook has no pod behind it, and would refuse every later write.
    admission_webhooks: bool = False
    api_server_flags: tuple[str, ...] = ()


class Cluster:
    """Runs for the length of a `with` block, and keeps all its files in `home`."""

    api: Api
    kubeconfig: Path

    def __init__(self, home: Path, options: ClusterOptions | None = None) -> None:
        self.home = home
        self.options = options or ClusterOptions()
        self.servers = Supervisor(home)
        self._env = programs.environment(
            home, [programs.installed(f"kubernetes-server={self.options.version}")]
        )
        self._port = self.servers.free_port()
        self._token = secrets.token_hex()
        self.authority = home / "certificates/apiserver.crt"
        self.url = f"https://{LOOPBACK}:{self._port}"
        self.etcd_url = f"http://{LOOPBACK}:{self.servers.free_port()}"

    def __enter__(self) -> Self:
        try:
            self._start_etcd()
            (self.home / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
            programs.run(["openssl", "genrsa", "-out", self.home / "accounts.key"], self._env)
            self.start_api_server()
            self.kubeconfig = self.write_kubeconfig("admin", self._token)
            if self.options.controllers:
                self._start_controllers()
        except BaseException:
            self.servers.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.servers.close()

    def kubectl(
        self, *args: str | Path, stdin: str = "", check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        command: programs.Command = ["kubectl", "--kubeconfig", self.kubeconfig, *args]
        return programs.run(command, self._env, stdin=stdin, check=check)

    def etcdctl(self, *args: str, stdin: str = "") -> str:
        command = ["etcdctl", "--endpoints", self.etcd_url, *args]
        return programs.run(command, self._env, stdin=stdin).stdout

    def service_account_kubeconfig(self, namespace: str, name: str) -> Path:
        """Creates the account if need be. It has only the rights that a test binds to it."""
        account = self.api.apply(objects.new("v1", "ServiceAccount", name, namespace))
        issued = self.api.request("POST", f"{self.api.path(account)}/token", {"spec": {}})
        return self.write_kubeconfig(f"{namespace}.{name}", issued["status"]["token"])

    def write_kubeconfig(self, user: str, token: str) -> Path:
        authority = base64.b64encode(self.authority.read_bytes()).decode()
        server = {"server": self.url, "certificate-authority-data": authority}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "e2e", "cluster": server}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [{"name": "e2e", "context": {"cluster": "e2e", "user": user}}],
            "current-context": "e2e",
        }
        file = self.home / f"{user}.kubeconfig"
        file.write_text(json.dumps(config))
        return file

    def stop_api_server(self) -> None:
        self.servers.stop("kube-apiserver")

    def start_api_server(self) -> None:
        """After a stop, it comes back with the same address, certificate and data."""
        # Nothing creates the service accounts that the first plugin would demand of pods.
        disabled = ["ServiceAccount"]
        if not self.options.admission_webhooks:
            disabled += ["MutatingAdmissionWebhook", "ValidatingAdmissionWebhook"]
        flags = {
            "etcd-servers": self.etcd_url,
            "bind-address": LOOPBACK,
            "advertise-address": LOOPBACK,
            "secure-port": self._port,
            "cert-dir": self.authority.parent,
            "token-auth-file": self.home / "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": self.url,
            "service-account-key-file": self.home / "accounts.key",
            "service-account-signing-key-file": self.home / "accounts.key",
            "service-cluster-ip-range": "10.96.0.0/16",
            "endpoint-reconciler-type": "none",
            # Services are then reached by their endpoints, of which there are none. Otherwise
            # the server would dial cluster IPs on the host's real network.
            "enable-aggregator-routing": "true",
            "enable-priority-and-fairness": "false",
            "allow-privileged": "true",
            "disable-admission-plugins": ",".join(disabled),
            "feature-gates": self.options.feature_gates,
        }
        command = ["kube-apiserver", *programs.flags(flags), *self.options.api_server_flags]
        self.servers.start("kube-apiserver", command, self._env | programs.THRIFTY_GO)
        self.servers.wait_for("the API server's port", lambda: is_listening(self._port))
        self.servers.wait_for("the API server to be ready", self._connect)

    def _connect(self) -> bool:
        try:
            # On a first start the port opens before the certificate is written.
            self.api = Api(self._port, self.authority, self._token)
            self.api.request("GET", "/readyz")
        except (ApiError, OSError):
            return False
        return True

    def _start_etcd(self) -> None:
        peer_url = f"http://{LOOPBACK}:{self.servers.free_port()}"
        flags = {
            "data-dir": self.home / "etcd",
            "listen-client-urls": self.etcd_url,
            "advertise-client-urls": self.etcd_url,
            "listen-peer-urls": peer_url,
            "initial-advertise-peer-urls": peer_url,
            "initial-cluster": f"default={peer_url}",
            "logger": "zap",
            "unsafe-no-fsync": "true",
        }
        self.servers.start("etcd", ["etcd", *programs.flags(flags)], self._env)

    def _start_controllers(self) -> None:
        flags = {
            "kubeconfig": self.kubeconfig,
            "controllers": ",".join(self.options.controllers),
            "feature-gates": self.options.feature_gates,
            "leader-elect": "false",
            "secure-port": 0,
        }
        command = ["kube-controller-manager", *programs.flags(flags)]
        self.servers.start("kube-controller-manager", command, self._env)
