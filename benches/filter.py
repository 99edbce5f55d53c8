#!/usr/bin/env python3
"""Times `syncproof filter` beside its peers, and prints ratios. Needs Linux, and `yq` on PATH."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SMALL = ROOT / "examples/shop.yaml"
SMALL_RUNS = 200

Command = list[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def run(command: Command) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} exited with {process.returncode}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def compare(commands: list[Command], runs: int) -> list[Cost]:
    """The median time and highest memory of each. They take turns, so noise hits all alike."""
    rounds = [[run(command) for command in commands] for _ in range(runs)]
    return [
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_mb for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def join(directory: Path, copies: int, into: Path) -> Path:
    # A child's peak memory starts from this process's, so no more than a file is held at once.
    with into.open("wb") as stream:
        for file in sorted(directory.glob("*.yaml")) * copies:
            stream.write(b"---\n" + file.read_bytes().removeprefix(b"---\n") + b"\n")
    return into


def throughput(binary: Path, directory: Path, scratch: Path, runs: int) -> None:
    once = join(directory, 1, scratch / "once.yaml")
    megabytes = once.stat().st_size / 1e6
    ours, yq = compare([[binary, "filter", once], ["yq", ".", once]], runs)
    print(f"{directory}: {megabytes:.1f} MB in {ours.seconds:.3f} s, yq in {yq.seconds:.2f} s")
    print(f"  {yq.seconds / ours.seconds:.1f} times as fast as yq; peak {ours.peak_mb:.0f} MB")
    # Ten times a larger input would be past the limit on a stream.
    if megabytes < 10:
        tenfold = join(directory, 10, scratch / "tenfold.yaml")
        (larger,) = compare([[binary, "filter", tenfold]], runs)
        ratio = larger.seconds / ours.seconds
        print(
            f"  ten times the documents: {ratio:.1f} times the time; peak {larger.peak_mb:.0f} MB"
        )


def start_up(binary: Path, crds: Path | None, scratch: Path) -> None:
    commands: dict[str, Command] = {"embedded schemas": [binary, "filter", SMALL]}
    if crds:
        bundle = scratch / "bundle.json"
        run([binary, "schemas", "pull", "--crds", crds, "-o", bundle])
        commands["a bundle"] = [binary, "filter", "--schemas", bundle, SMALL]
    cat, *costs = compare([["cat", SMALL], *commands.values()], SMALL_RUNS)
    for name, cost in zip(commands, costs, strict=True):
        ratio = cost.seconds / cat.seconds
        print(f"three objects, {name}: {cost.seconds * 1000:.1f} ms, {ratio:.1f} times cat")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+", help="each is joined into one stream")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/syncproof")
    parser.add_argument("--crds", type=Path, help="also time start-up with a bundle of these")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for directory in options.directories:
            throughput(options.binary, directory, Path(scratch), options.runs)
        start_up(options.binary, options.crds, Path(scratch))


if __name__ == "__main__":
    main()
