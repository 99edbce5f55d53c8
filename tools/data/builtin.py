"""Writes data/builtin.json: the built-in kinds, merged over Kubernetes minors."""

import argparse
import json
import sys
from pathlib import Path

import openapi_crate
from minors import keep_semantics, merge
from repository import Repository, SourceError, add_clones_option
from swagger import Minor, Scopes, read_minor, read_scopes
from table import DATA, write_table

# Three copies of Kubernetes' api/openapi-spec/swagger.json, oldest minors first.
# cdk8s keeps its definitions, without the paths.
CDK8S_COMMIT = "71f8cba7ecc809d861e837e842217202d5e5a16c"
CDK8S_MINORS = ("1.24", "1.25", "1.26", "1.27")
# The official Python client keeps all of it.
CLIENT_TAGS = {
    "1.28": "v28.1.0",
    "1.29": "v29.0.0",
    "1.30": "v30.1.0",
    "1.31": "v31.0.0",
    "1.32": "v32.0.1",
    "1.33": "v33.1.0",
    "1.34": "v34.1.0",
    "1.35": "v35.0.0",
    "1.36": "v36.0.3",
}
# The k8s-openapi crate is generated from it.
CRATE_VERSION = "0.29.0"
CRATE_MINORS = ("1.37",)

# The kinds that were gone before the first document with paths.
RETIRED_SCOPES: Scopes = {
    ("policy", "PodSecurityPolicy"): False,
    ("resource.k8s.io", "PodScheduling"): True,
}
# These have a scope in the crate, but cannot be created.
READ_ONLY = {"APIGroup", "APIGroupList", "APIResourceList", "APIVersions", "ComponentStatus"}

# OpenAPI v2 has no defaults. These are the list keys whose default is not a zero value.
KEY_DEFAULTS = {
    ("io.k8s.api.core.v1.ContainerPort", "protocol"): "TCP",
    ("io.k8s.api.core.v1.ServicePort", "protocol"): "TCP",
}


def read_minors(clones: Path | None) -> list[Minor]:
    client = Repository.open("kubernetes-client/python", clones)
    known_scopes = dict(RETIRED_SCOPES)
    minors = []
    for version, tag in CLIENT_TAGS.items():
        document = json.loads(client.read(f"{tag}:kubernetes/swagger.json.unprocessed"))
        scopes = read_scopes(document["paths"])
        minors.append(read_minor(version, document["definitions"], scopes))
        known_scopes |= scopes

    cdk8s = Repository.open("cdk8s-team/cdk8s", clones)
    for version in reversed(CDK8S_MINORS):
        path = f"kubernetes-schemas/v{version}.0/_definitions.json"
        document = json.loads(cdk8s.read(f"{CDK8S_COMMIT}:{path}"))
        minors.insert(0, read_minor(version, document["definitions"], known_scopes))

    for version in CRATE_MINORS:
        definitions, scopes = openapi_crate.read(openapi_crate.locate(CRATE_VERSION), version)
        scopes = {key: scope for key, scope in scopes.items() if key[1] not in READ_ONLY}
        minors.append(read_minor(version, definitions, scopes))
        keep_semantics(minors[-2], minors[-1])
    return minors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_clones_option(parser)
    minors = read_minors(parser.parse_args().clones)
    kinds, types = merge(minors)
    for (name, field), default in KEY_DEFAULTS.items():
        types[name]["fields"][field]["default"] = default
    header = {"kubeVersion": minors[-1].version, "oldestKubeVersion": minors[0].version}
    write_table(DATA / "builtin.json", header, kinds, types)
    print(f"{len(kinds)} kinds and {len(types)} types")


if __name__ == "__main__":
    try:
        main()
    except SourceError as error:
        sys.exit(f"error: {error}")
