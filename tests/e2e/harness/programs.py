"""Where the programs under test come from, and the environment they run in."""

import functools
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]

Command = Sequence[str | Path]

# Trades memory for less garbage collection, since CPU is what a test machine runs out of.
THRIFTY_GO = {"GOGC": "400", "GOMEMLIMIT": "2GiB"}


@functools.cache
def installed(*packages: str) -> Path:
    """The `bin` directory of conda-forge packages such as `argocd-cli=3.1.9`, fetched if new."""
    command: Command = [ROOT / "tests/e2e/install", *packages]
    return Path(subprocess.check_output(command, text=True).strip())


def environment(home: Path, path_first: Sequence[Path] = ()) -> dict[str, str]:
    """Built from nothing, so that no proxy, kubeconfig or setting of the caller leaks in."""
    path = [*map(str, path_first), str(installed()), os.environ["PATH"]]
    return {"HOME": str(home), "LANG": "C.UTF-8", "PATH": os.pathsep.join(path)}


def flags(values: Mapping[str, object]) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items()]


def run(
    command: Command,
    env: Mapping[str, str],
    *,
    stdin: str = "",
    cwd: Path | None = None,
    check: bool = True,
) -> subprocess.CompletedProcess[str]:
    """Runs a command to its end. Line ends pass both ways untranslated."""
    done = subprocess.run(
        command, env=env, input=stdin.encode(), cwd=cwd, capture_output=True, timeout=600
    )
    stdout, stderr = done.stdout.decode(), done.stderr.decode(errors="replace")
    if check and done.returncode != 0:
        shown = " ".join(map(str, command))
        raise RuntimeError(f"{shown}: exit status {done.returncode}\n{stderr[-4000:]}")
    return subprocess.CompletedProcess(command, done.returncode, stdout, stderr)
