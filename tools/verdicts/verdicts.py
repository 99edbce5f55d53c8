"""Compares what `syncproof check` predicts with what a real Argo CD does.

record   syncs every manifest file under DIR as an app, and writes a table of verdicts
compare  prints recall and precision for each mode, and every disagreement
"""

import argparse
import sys
from pathlib import Path

from comparison import Checker, compare
from verdict_table import MODES, TableError, read_table, write_table

E2E = Path(__file__).resolve().parents[2] / "tests/e2e"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    top.add_argument("command", choices=["record", "compare"])
    top.add_argument("directory", type=Path, metavar="DIR", help="one app a file, at any depth")
    top.add_argument("table", type=Path, metavar="TABLE", help="tab-separated verdicts")
    top.add_argument(
        "--crds", type=Path, action="append", default=[], metavar="PATH", help="repeats"
    )
    top.add_argument("--argocd-version", default="3.4.3", metavar="VERSION")
    top.add_argument("--kube-version", default="1.34.3", metavar="VERSION")
    top.add_argument("--syncproof", default="syncproof", metavar="BINARY")
    top.add_argument(
        "--at-least",
        type=float,
        default=99,
        metavar="PERCENT",
        help="exit 1 if a recall or precision is lower; unset, 99",
    )
    return top


def run_record(options: argparse.Namespace) -> int:
    sys.path.insert(0, str(E2E))
    from recording import record

    rows = record(options.directory, options.crds, options.argocd_version, options.kube_version)
    write_table(options.table, rows)
    return 0


def run_compare(options: argparse.Namespace) -> int:
    flags = [
        f"--argocd-version={options.argocd_version}",
        f"--kube-version={options.kube_version}",
    ]
    checker = Checker(options.syncproof, options.directory, options.crds, flags)
    rows = read_table(options.table)
    predictions = checker.predict(sorted({row.file for row in rows}))
    scores = [compare(rows, mode, predictions[mode]) for mode in MODES]
    for score in scores:
        print(score)
    for score in scores:
        for line in score.misses + score.false_alarms:
            print(line)
    return int(any(min(score.recall, score.precision) < options.at_least for score in scores))


def main() -> int:
    options = parser().parse_args()
    try:
        return run_record(options) if options.command == "record" else run_compare(options)
    except (OSError, RuntimeError, TableError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
