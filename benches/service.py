#!/usr/bin/env python3
"""Loads `syncproof serve` over loopback, and holds every answer to what the command prints.

First a steady load, in which no request may fail; then more connections than the service admits,
of which each must get the right answer or 503. Exits 1 if it falls short. Needs Linux.
"""

import argparse
import contextlib
import http.client
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LOOPBACK = "127.0.0.1"
COMMANDS = {
    "/v1/filter": ["filter"],
    "/v1/check": ["check", "--format=json"],
    "/v1/diff": ["filter", "--output=diff"],
}
MEMORY_LIMIT_MB = 150
# Three times what the service admits by default.
OVERLOAD_CONNECTIONS = 384
OVERLOAD_SECONDS = 10


@dataclass(frozen=True)
class Case:
    route: str
    body: bytes
    expected: bytes


@dataclass(frozen=True)
class Attempt:
    # "right", "wrong", an HTTP status, or the name of an error.
    result: str
    seconds: float
    size: int


@dataclass(frozen=True)
class Service:
    pid: int
    port: int

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(LOOPBACK, self.port, timeout=60)

    def megabytes(self, field: str) -> float:
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


@contextlib.contextmanager
def serving(binary: Path) -> Iterator[Service]:
    with tempfile.NamedTemporaryFile() as log:
        command = [str(binary), "serve", "--no-config", f"--listen={LOOPBACK}:0"]
        with subprocess.Popen(command, stderr=log, env={}) as process:
            try:
                while not (text := Path(log.name).read_text()).endswith("\n"):
                    if process.poll() is not None:
                        sys.exit("the service did not start")
                    time.sleep(0.05)
                address = json.loads(text.splitlines()[0])["address"]
                yield Service(process.pid, int(address.rpartition(":")[2]))
            finally:
                process.terminate()


def cases(binary: Path, apps: Path) -> Iterator[Case]:
    for app in sorted(apps.glob("*.yaml")):
        body = app.read_bytes()
        for route, arguments in COMMANDS.items():
            command = [str(binary), *arguments, "--no-config"]
            done = subprocess.run(command, input=body, capture_output=True, env={})
            if done.returncode > 1:
                sys.exit(f"{app}: {done.stderr.decode()}")
            yield Case(route, body, done.stdout)


def attempt(connection: http.client.HTTPConnection, case: Case) -> Attempt:
    started = time.monotonic()
    try:
        connection.request("POST" if case.body else "GET", case.route, case.body or None)
        response = connection.getresponse()
        verdict = "right" if response.read() == case.expected else "wrong"
        result = verdict if response.status == http.HTTPStatus.OK else str(response.status)
    except (OSError, http.client.HTTPException) as error:
        connection.close()
        result = type(error).__name__
    return Attempt(result, time.monotonic() - started, len(case.body))


def client(service: Service, work: list[Case], seed: int, until: float) -> list[Attempt]:
    attempts = []
    with contextlib.closing(service.connect()) as connection:
        for case in itertools.cycle(random.Random(seed).sample(work, len(work))):
            if time.monotonic() > until:
                break
            attempts.append(attempt(connection, case))
            if attempts[-1].result != "right":
                time.sleep(1)  # As Retry-After asks.
    return attempts


def summary(attempts: list[Attempt]) -> str:
    results = ", ".join(f"{n} {name}" for name, n in Counter(a.result for a in attempts).items())
    times = sorted(a.seconds * 1000 for a in attempts)
    median, p99 = statistics.median(times), times[len(times) * 99 // 100]
    return f"{results}; median {median:.0f} ms, 99th {p99:.0f} ms, longest {times[-1]:.0f} ms"


def load(service: Service, work: list[Case], connections: int, seconds: int) -> set[str]:
    """Prints the figures of one load, and gives the kinds of result that it met."""
    started = time.monotonic()
    until = started + seconds
    probes: list[Attempt] = []
    memory = []
    with ThreadPoolExecutor(connections) as pool:
        clients = [pool.submit(client, service, work, seed, until) for seed in range(connections)]
        while not probes or not all(running.done() for running in clients):
            with contextlib.closing(service.connect()) as connection:
                probes.append(attempt(connection, Case("/healthz", b"", b"ok\n")))
            memory.append(service.megabytes("VmRSS"))
            time.sleep(0.1)
    attempts = [one for ended in clients for one in ended.result()]
    elapsed = time.monotonic() - started
    right = [one.size for one in attempts if one.result == "right"]
    step = -(-len(memory) // 6)
    sixths = [f"{statistics.mean(memory[i : i + step]):.0f}" for i in range(0, len(memory), step)]
    print(f"{connections} connections for {seconds} s; load average {os.getloadavg()[0]:.1f}")
    print(f"  requests: {summary(attempts)}")
    print(f"  answered: {len(right) / elapsed:.0f} a second, {sum(right) / elapsed / 1e6:.1f} MB/s")
    print(f"  /healthz: {summary(probes)}")
    print(f"  memory:   {' '.join(sixths)} MB over time, peak {service.megabytes('VmHWM'):.0f} MB")
    failed_probes = {f"/healthz {one.result}" for one in probes if one.result != "right"}
    return {one.result for one in attempts} | failed_probes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/syncproof")
    parser.add_argument(
        "--apps", type=Path, default=ROOT / "tests/fixtures/fix", help="one *.yaml file an app"
    )
    parser.add_argument("--connections", type=int, default=64)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    binary = options.binary.resolve()
    work = list(cases(binary, options.apps))
    if not work:
        parser.error(f"no *.yaml in {options.apps}")

    with serving(binary) as service:
        steady = load(service, work, options.connections, options.seconds)
        peak = service.megabytes("VmHWM")
        overloaded = load(service, work, OVERLOAD_CONNECTIONS, OVERLOAD_SECONDS)
        afterwards = attempt(service.connect(), work[0]).result
    demands = {
        "every answer under the steady load is right": steady == {"right"},
        f"memory stays under {MEMORY_LIMIT_MB} MB": peak < MEMORY_LIMIT_MB,
        "overload gets right answers and 503, nothing else": overloaded == {"right", "503"},
        "the next request succeeds": afterwards == "right",
    }
    for demand, is_met in demands.items():
        print(f"{'ok    ' if is_met else 'FAILED'} {demand}")
    return 0 if all(demands.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
