"""The binary under test."""

import json
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness import programs
from harness.objects import Json


@dataclass(frozen=True)
class Syncproof:
    binary: Path
    # Its home and working directory, so that it finds no configuration by accident.
    home: Path

    def run(
        self,
        *args: str | Path,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        check: bool = True,
    ) -> subprocess.CompletedProcess[str]:
        whole_env = {**programs.environment(self.home), **(env or {})}
        command = [self.binary, *args]
        return programs.run(command, whole_env, stdin=stdin, cwd=self.home, check=check)

    def filter(self, manifests: str, *args: str | Path) -> str:
        return self.run("filter", *args, stdin=manifests).stdout

    def findings(self, manifests: str, *args: str | Path) -> list[Json]:
        done = self.run("check", "--format=json", *args, stdin=manifests, check=False)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"syncproof check: exit status {done.returncode}\n{done.stderr}")
        return list(json.loads(done.stdout)["findings"])
