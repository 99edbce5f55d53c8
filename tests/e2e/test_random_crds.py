"""For random CRDs and objects, the API server stores the same with and without the filter.

SYNCPROOF_E2E_SEEDS=FIRST-LAST chooses the CRDs, one for each seed. `-s` prints the counts.
"""

import functools
import json
import os
import re
import shutil
from collections import Counter
from random import Random

import pytest

from harness import objects, random_crds, random_text, writers
from harness.random_text import Style
from harness.writers import name

FIRST, LAST = map(int, os.environ.get("SYNCPROOF_E2E_SEEDS", "1-20").split("-"))
OBJECTS_PER_CRD = 12
# The server slows down with each CRD that it holds.
CRDS_AT_ONCE = 25
SEEDS = range(FIRST, LAST + 1)
BATCHES = [SEEDS[start : start + CRDS_AT_ONCE] for start in range(0, len(SEEDS), CRDS_AT_ONCE)]
# Filter or no filter, a create and a server-side apply default it differently.
IN_EMBEDDED_METADATA = re.compile(r"\..+\.metadata[.:]", re.S)


@pytest.fixture(scope="module")
def totals():
    counts = Counter()
    yield counts
    print("", *(f"{count:7} {what}" for what, count in sorted(counts.items())), sep="\n")


@pytest.mark.parametrize("seeds", BATCHES, ids=lambda seeds: f"{seeds[0]}-{seeds[-1]}")
def test_the_filter_never_changes_what_is_stored(cluster, syncproof, tmp_path, totals, seeds):
    raw = write_files(tmp_path / "raw", seeds)
    filtered = filtered_copy(syncproof, raw, "filtered")
    for_server = filtered_copy(syncproof, raw, "for-server", "--apply=server")
    crds, items = read(cluster, raw / "crds"), read(cluster, raw / "objects")
    fixed, fixed_for_server = (
        read(cluster, filtered / "objects"),
        read(cluster, for_server / "objects"),
    )
    changed, changed_further = differing(fixed, items), differing(fixed_for_server, fixed)
    # The source of the schemas makes no difference, so the server need judge only one result.
    for other in filtered_by_other_sources(syncproof, raw):
        assert differing(read(cluster, other / "objects"), fixed) == []

    trial = Trial(cluster, crds | items)
    trial.creation("CRD", writers.create, differing(read(cluster, filtered / "crds"), crds))
    try:
        cluster.api.install_crds(list(crds.values()))
        trial.creation("create", writers.create, changed + changed_further)
        trial.life("client-side", writers.client_apply, changed)
        trial.life("server-side", writers.server_apply, changed)
        trial.life("server-side-only", writers.server_apply, changed_further)
    finally:
        cluster.api.delete(crds.values())

    totals.update(trial.counts, CRDs=len(crds), objects=len(items), changed=len(changed))
    if trial.trouble:
        pytest.fail("\n".join([f"The files are in {tmp_path}", *trial.trouble]), pytrace=False)
    assert len(changed) > len(items) * 0.25
    for mode in ("create", "client-side", "server-side"):
        assert trial.counts[f"{mode}, creation: same"] > len(changed) * 0.25


def write_files(directory, seeds):
    for seed in seeds:
        family, random = random_crds.family(seed, OBJECTS_PER_CRD), Random(seed)
        for item in (family.crd, *family.items):
            style = random.choice(list(Style))
            folder = directory / ("crds" if objects.is_crd(item) else "objects")
            folder.mkdir(parents=True, exist_ok=True)
            file = folder / f"{name(item)}.{'json' if style is Style.JSON else 'yaml'}"
            file.write_text(random_text.write(item, style, random))
    return directory


def filtered_copy(syncproof, raw, label, *args, part="."):
    copy = shutil.copytree(raw, raw.with_name(label))
    syncproof.run("filter", "--in-place", copy / part, *args)
    return copy


def filtered_by_other_sources(syncproof, raw):
    bundle = raw.with_name("schemas.json")
    syncproof.run("schemas", "pull", "--crds", raw / "crds", "-o", bundle)
    for flag, source in (("--crds", raw / "crds"), ("--schemas", bundle)):
        yield filtered_copy(syncproof, raw, f"with{flag}", flag, source, part="objects")


def read(cluster, directory):
    """The objects as kubectl reads them, by name."""
    flags = ("--local", "--type=json", "-p", "[]", "-o", "jsonpath={@}{'\\n'}")
    lines = cluster.kubectl("patch", "-f", directory, *flags).stdout.rstrip().split("\n")
    found = {name(item): item for item in map(json.loads, lines)}
    assert len(found) == len(list(directory.iterdir()))
    return found


def differing(new, old):
    return [item for key, item in new.items() if any(objects.differences(old[key], item))]


class Trial:
    """Sends objects with and without the filter, and compares what the server makes of them."""

    def __init__(self, cluster, raw):
        self.cluster, self.raw = cluster, raw
        self.counts, self.trouble = Counter(), []
        self.created = {}

    def unfiltered(self, fixed):
        return [self.raw[name(item)] for item in fixed]

    def creation(self, mode, write, fixed):
        before = write(self.cluster, self.unfiltered(fixed), "default")
        self.created |= before
        self.compare(mode, "creation", before, write(self.cluster, fixed, "default"), before)

    def life(self, mode, write, fixed):
        """Two applies in each of three namespaces. A second apply need not leave what the first
        did, so adoption and removal are held against two applies without the filter."""
        never, adopts, removes = (f"random-{mode}-{n}" for n in ("never", "adopts", "removes"))
        self.cluster.api.create_namespaces(never, adopts, removes)
        send = functools.partial(write, self.cluster)
        before = send(self.unfiltered(fixed), never)
        self.compare(mode, "creation", before, send(fixed, removes), self.created)
        running = [item for item in fixed if is_taken(before[name(item)])]
        raw = self.unfiltered(running)
        again = send(raw, never)
        send(raw, adopts)
        self.compare(mode, "adoption", again, send(running, adopts), before)
        self.compare(mode, "removal", again, send(raw, removes), before)

    def compare(self, mode, step, unfiltered, filtered, intended):
        """Curing a refusal is the filter's job, provided that it leads to what was `intended`."""
        for key, old in unfiltered.items():
            new, found = filtered[key], []
            if is_taken(old) and is_taken(new):
                verdict, found = "same", list(objects.differences(old, new))
            elif is_taken(old):
                verdict, found = "refused only with the filter", [new]
            elif not is_taken(new):
                verdict = "refused either way"
            else:
                verdict, meant = "refused only without the filter", intended[key]
                found = list(objects.differences(meant, new)) if is_taken(meant) else [meant]
                found = [line for line in found if not IN_EMBEDDED_METADATA.match(line)]
            self.counts[f"{mode}, {step}: {verdict}{', but wrong' if found else ''}"] += 1
            self.trouble += [f"{key}: {mode}, {step}, {verdict}: {line[-300:]}" for line in found]


def is_taken(outcome):
    return isinstance(outcome, dict)
