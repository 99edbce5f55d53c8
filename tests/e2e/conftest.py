"""The servers that tests share. A test keeps to app names and namespaces of its own."""

import os
from pathlib import Path

import pytest

from harness.argocd import ArgoCD
from harness.cluster import Cluster
from harness.gitrepo import GitRepo
from harness.syncproof import Syncproof


@pytest.fixture(scope="session")
def syncproof(tmp_path_factory):
    binary = Path(os.environ.get("SYNCPROOF_E2E_BINARY", ""))
    if not binary.is_file():
        pytest.exit(
            "SYNCPROOF_E2E_BINARY names no file; tests/e2e/run builds one if it is unset", 2
        )
    return Syncproof(binary.resolve(), tmp_path_factory.mktemp("syncproof"))


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture(scope="session")
def shared_argocd(cluster, tmp_path_factory):
    with ArgoCD(cluster, tmp_path_factory.mktemp("argocd")) as running:
        yield running


@pytest.fixture
def argocd(shared_argocd):
    """The shared Argo CD, with no Applications."""
    yield shared_argocd
    shared_argocd.forget_apps()


@pytest.fixture
def repo(tmp_path):
    return GitRepo(tmp_path / "repo")
