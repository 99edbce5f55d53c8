"""Reads tagged files from upstream git repositories, with no work tree."""

import argparse
import subprocess
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path


class SourceError(Exception):
    """Upstream data is missing or is not what the generator expects."""


def add_clones_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--clones",
        type=Path,
        metavar="DIR",
        help="read the existing clones DIR/OWNER/NAME as they are, instead of GitHub",
    )


@dataclass(frozen=True)
class Repository:
    path: Path

    @classmethod
    def open(cls, name: str, clones: Path | None) -> "Repository":
        """Finds OWNER/NAME under `clones`, or else keeps a clone from GitHub in the cache."""
        if clones is not None:
            if not (clones / name).is_dir():
                raise SourceError(f"no clone at {clones / name}")
            return cls(clones / name)
        path = Path.home() / ".cache" / "syncproof" / "clones" / name
        if path.is_dir():
            cls(path).git("fetch", "--quiet", "--tags", "--force", "origin")
        else:
            path.mkdir(parents=True)
            url = f"https://github.com/{name}.git"
            try:
                cls(path).git("clone", "--quiet", "--bare", "--filter=blob:none", url, ".")
            except SourceError:
                path.rmdir()
                raise
        return cls(path)

    def git(self, *arguments: str) -> bytes:
        done = subprocess.run(
            ["git", "-C", self.path, *arguments], capture_output=True, check=False
        )
        if done.returncode != 0:
            cause = done.stderr.decode(errors="replace").strip()
            raise SourceError(f"{self.path}: git {' '.join(arguments)}: {cause}")
        return done.stdout

    def tags(self) -> dict[str, date]:
        """Each tag with its date: that of the tag if annotated, or else of its commit."""
        listing = self.git("tag", "--format=%(refname:strip=2) %(creatordate:unix)").decode()
        rows = (line.split() for line in listing.splitlines())
        return {row[0]: datetime.fromtimestamp(int(row[1]), UTC).date() for row in rows if row[1:]}

    def commit(self, tag: str) -> str:
        return self.git("rev-parse", f"refs/tags/{tag}^{{commit}}").decode().strip()

    def files(self, commit: str, root: str) -> dict[str, str]:
        """The blob id of each regular file at or beneath `root`."""
        listing = self.git("ls-tree", "-r", "-z", commit, "--", root).decode()
        rows = (row.split(maxsplit=3) for row in listing.split("\0") if row)
        return {path: blob for mode, _, blob, path in rows if mode.startswith("100")}

    def read(self, name: str) -> bytes:
        """The content of a blob id or of REVISION:PATH."""
        return self.git("cat-file", "blob", name)
