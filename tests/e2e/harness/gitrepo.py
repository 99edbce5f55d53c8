"""A local Git repository for Argo CD to read."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness import programs
from harness.objects import Json

BRANCH = "main"


class GitRepo:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.url = root.as_uri()
        self.head = ""
        root.mkdir(parents=True, exist_ok=True)
        self._git("init", f"--initial-branch={BRANCH}")

    def commit(self, files: Mapping[str, str | Path]) -> None:
        """Gives each path new content: a text, or a copy of a file or of a whole directory."""
        for name, content in files.items():
            target = self.root / name
            target.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                target.write_bytes(content.encode())
            elif content.is_dir():
                shutil.rmtree(target, ignore_errors=True)
                shutil.copytree(content, target, symlinks=True)
            else:
                shutil.copy(content, target)
        self._git("add", "--all", "--force")
        self._git("commit", "--allow-empty", "--message=Change the apps")
        self.head = self._git("rev-parse", "HEAD")

    def source(self, path: str, **fields: Any) -> Json:
        """An Application source, pinned to the last commit unless given a `targetRevision`."""
        return {"repoURL": self.url, "path": path, "targetRevision": self.head, **fields}

    def _git(self, *args: str) -> str:
        command = ["git", "-c", "user.name=e2e", "-c", "user.email=e2e@example.com", *args]
        return programs.run(command, programs.environment(self.root), cwd=self.root).stdout.strip()
