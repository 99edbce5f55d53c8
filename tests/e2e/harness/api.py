"""A small client for the Kubernetes API: far cheaper than a kubectl process for each request."""

import http.client
import json
import ssl
from collections.abc import Iterable
from http import HTTPStatus
from pathlib import Path

from harness import objects
from harness.objects import Json
from harness.processes import LOOPBACK, PATIENCE_SECONDS, wait_for

MANAGER = "e2e"


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


class Api:
    """Methods that take an object find it by its identity; `namespace` is for one that has none."""

    def __init__(self, port: int, authority: Path, token: str) -> None:
        self._port = port
        self._token = token
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._tls.load_verify_locations(authority)
        self._resources: dict[tuple[str, str], Json] = {}

    def request(
        self, method: str, path: str, body: Json | None = None, media: str = "application/json"
    ) -> Json:
        connection = http.client.HTTPSConnection(
            LOOPBACK, self._port, context=self._tls, timeout=PATIENCE_SECONDS
        )
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": media}
        try:
            payload = None if body is None else json.dumps(body, ensure_ascii=False).encode()
            connection.request(method, path, payload, headers)
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        is_json = response.getheader("Content-Type") == "application/json"
        answer: Json = json.loads(text) if is_json else {"message": text}
        if response.status >= HTTPStatus.BAD_REQUEST:
            raise ApiError(response.status, f"{method} {path}: {answer.get('message')}")
        return answer

    def find(self, path: str) -> Json | None:
        try:
            return self.request("GET", path)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def resource(self, item: Json) -> Json | None:
        """What discovery says of the object's kind, if the server serves it."""
        key = (item["apiVersion"], item["kind"])
        if key not in self._resources:
            for entry in (self.find(_root(item)) or {}).get("resources", []):
                if "/" not in entry["name"]:
                    self._resources[item["apiVersion"], entry["kind"]] = entry
        return self._resources.get(key)

    def collection(self, item: Json, namespace: str = "default") -> str:
        resource = self.resource(item)
        if resource is None:
            raise ApiError(HTTPStatus.NOT_FOUND, f"{item['apiVersion']} has no {item['kind']}")
        namespace = item["metadata"].get("namespace") or namespace
        scope = f"/namespaces/{namespace}" if resource["namespaced"] else ""
        return f"{_root(item)}{scope}/{resource['name']}"

    def path(self, item: Json, namespace: str = "default") -> str:
        return f"{self.collection(item, namespace)}/{item['metadata']['name']}"

    def get(self, item: Json, namespace: str = "default") -> Json | None:
        return self.find(self.path(item, namespace)) if self.resource(item) else None

    def create(self, item: Json, namespace: str = "default", *, dry_run: bool = False) -> Json:
        query = f"?fieldManager={MANAGER}" + ("&dryRun=All" if dry_run else "")
        return self.request("POST", self.collection(item, namespace) + query, item)

    def apply(self, item: Json, namespace: str = "default", *, manager: str = MANAGER) -> Json:
        path = f"{self.path(item, namespace)}?fieldManager={manager}&force=true"
        return self.request("PATCH", path, item, "application/apply-patch+yaml")

    def patch(
        self, item: Json, change: Json, namespace: str = "default", *, manager: str = MANAGER
    ) -> Json:
        path = f"{self.path(item, namespace)}?fieldManager={manager}"
        return self.request("PATCH", path, change, "application/merge-patch+json")

    def delete(self, items: Iterable[Json], namespace: str = "default") -> None:
        """Returns once the objects are gone. Those that never existed are no error."""
        paths = []
        # Definitions go last: they take their kind's endpoints with them.
        for item in sorted(items, key=objects.is_crd):
            if (live := self.get(item, namespace)) is None:
                continue
            # The controllers that would clear these do not run.
            if live["metadata"].get("finalizers"):
                self.patch(live, {"metadata": {"finalizers": None}})
            paths.append(self.path(live))
            self.request("DELETE", paths[-1], {"propagationPolicy": "Background"})
        wait_for(f"the deletion of {paths}", lambda: not any(map(self.find, paths)))

    def create_namespaces(self, *names: str) -> None:
        for name in names:
            self.apply(objects.new("v1", "Namespace", name))

    def install_crds(self, crds: list[Json]) -> None:
        """Returns once each kind is served."""

        def is_served(crd: Json) -> bool:
            spec = crd["spec"]
            version = next(entry["name"] for entry in spec["versions"] if entry["served"])
            found = self.find(f"/apis/{spec['group']}/{version}") or {}
            return spec["names"]["plural"] in {r["name"] for r in found.get("resources", [])}

        for crd in crds:
            if self.get(crd):
                self.apply(crd)
            else:
                self.create(crd)
        wait_for("the new kinds to be served", lambda: all(map(is_served, crds)))


def _root(item: Json) -> str:
    version = item["apiVersion"]
    return f"/apis/{version}" if "/" in version else f"/api/{version}"
