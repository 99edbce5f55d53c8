"""Writes data/catalogue.json: the defaults of popular CRDs that no recent release disputes."""

import argparse
import json
import re
import sys
from collections import defaultdict
from datetime import date, timedelta

from agreement import agree, marks
from crd import Served, read_served
from projects import PROJECTS, Project
from repository import Repository, SourceError, add_clones_option
from table import DATA, Json, compact, write_table

SOURCES = DATA / "catalogue-sources.json"
WINDOW = timedelta(days=730)


def select_releases(tags: dict[str, date], prefix: str, start: date) -> list[str]:
    """The stable release that was current at `start` and every higher one, in version order."""
    versions = {
        tag: tuple(map(int, found.groups()))
        for tag in tags
        if (found := re.fullmatch(rf"{prefix}(\d+)\.(\d+)\.(\d+)", tag))
    }
    stable = sorted(versions, key=versions.__getitem__)
    current = [tag for tag in stable if tags[tag] < start][-1:]
    return stable[stable.index(current[0]) :] if current else stable


def crd_blobs(project: Project, repository: Repository, commit: str) -> list[str]:
    blobs: list[str] = []
    for choices in project.paths:
        listings = (repository.files(commit, path) for path in choices.split("|"))
        files = next(filter(None, listings), {})
        blobs += (blob for path, blob in files.items() if path.endswith((".yaml", ".yml")))
    return blobs


def read_project(project: Project, repository: Repository, releases: dict[str, str]) -> Json:
    """The catalogue entries of a project, given the commit of each release."""
    parsed: dict[str, list[Served]] = {}
    history: dict[str, list[tuple[str, Served]]] = defaultdict(list)
    for tag, commit in releases.items():
        blobs = crd_blobs(project, repository, commit)
        parsed |= {blob: read_served(repository.read(blob)) for blob in blobs if blob not in parsed}
        own = [served for blob in blobs for served in parsed[blob] if project.owns(served.group)]
        if not own:
            raise SourceError(f"{project.name} {tag} has no CRDs at {', '.join(project.paths)}")
        for served in own:
            history[served.key].append((tag, served))
    return {key: entry(project, key, sightings) for key, sightings in history.items()}


def entry(project: Project, key: str, sightings: list[tuple[str, Served]]) -> Json:
    scopes = {served.namespaced for _, served in sightings}
    if len(scopes) > 1:
        raise SourceError(f"the releases of {project.name} disagree on the scope of {key}")
    span = " to ".join(dict.fromkeys((sightings[0][0], sightings[-1][0])))
    schemas = {compact(served.schema): served.schema for _, served in sightings}
    return {
        "namespaced": scopes.pop(),
        "origin": f"{project.name} {span}",
        "schema": agree(list(schemas.values())),
    }


def summary(project: Project, releases: int, kinds: Json) -> str:
    found = [node for kind in kinds.values() for _, node in marks(kind["schema"])]
    kept = sum("default" in node for node in found)
    return (
        f"{project.name}: {releases} releases, {len(kinds)} kinds, "
        f"{kept} defaults, {len(found) - kept} unsure"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_clones_option(parser)
    parser.add_argument(
        "--update",
        action="store_true",
        help=f"read the releases of the last two years, instead of those in {SOURCES.name}",
    )
    options = parser.parse_args()
    start = date.today() - WINDOW
    sources: Json = (
        {"format": "syncproof-catalogue-sources", "version": 1, "from": str(start), "releases": {}}
        if options.update
        else json.loads(SOURCES.read_text(encoding="utf-8"))
    )
    kinds: Json = {}
    for project in PROJECTS:
        repository = Repository.open(project.repository, options.clones)
        if options.update:
            tags = select_releases(repository.tags(), project.tag_prefix, start)
            sources["releases"][project.repository] = {tag: repository.commit(tag) for tag in tags}
        releases = sources["releases"].get(project.repository)
        if not releases:
            raise SourceError(f"no releases of {project.name}: check its tags and use --update")
        found = read_project(project, repository, releases)
        if shared := found.keys() & kinds.keys():
            raise SourceError(f"{project.name} and another project both define {min(shared)}")
        kinds |= found
        print(summary(project, len(releases), found), flush=True)
    write_table(DATA / "catalogue.json", {}, kinds, {})
    SOURCES.write_text(json.dumps(sources, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except SourceError as error:
        sys.exit(f"error: {error}")
