"""What a command costs in wall time and memory."""

import os
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

SILENCE = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def run(command: Command, status: int = 0) -> Cost:
    """A child's peak memory starts from this process's own, so keep that small."""
    words = [str(word) for word in command]
    environment = dict(os.environ)
    start = time.perf_counter()
    child = os.posix_spawn(words[0], words, environment, file_actions=SILENCE)
    _, ended, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - start
    if (code := os.waitstatus_to_exitcode(ended)) != status:
        raise SystemExit(f"{' '.join(words)} exited with {code}, not {status}")
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6)


def compare(commands: Sequence[Command], runs: int) -> list[Cost]:
    """The median time and highest memory of each. They take turns, so noise hits all alike."""
    rounds = [[run(command) for command in commands] for _ in range(runs)]
    return [
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_mb for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]
