"""Runs `check`, and scores its errors and warnings against a table of verdicts."""

import json
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from verdict_table import MODES, NOT_JUDGED, SYNCED, WHOLE_FILE, Row

# File, kind and name.
Key = tuple[str, str, str]
# The errors and warnings of each object that has any.
Predictions = dict[Key, list[str]]


@dataclass(frozen=True)
class Checker:
    binary: str
    directory: Path
    crds: Sequence[Path]
    flags: Sequence[str]

    def predict(self, files: Sequence[str]) -> dict[str, Predictions]:
        """By mode. Each file is checked alone, as it was synced alone."""
        with tempfile.TemporaryDirectory() as scratch:
            flags = ["--format=json", "--no-config", *self.flags]
            if self.crds:
                bundle = f"{scratch}/schemas.json"
                self._run("schemas", "pull", "-o", bundle, *(f"--crds={p}" for p in self.crds))
                flags.append(f"--schemas={bundle}")
            return {mode: self._check(files, [*flags, *MODES[mode]]) for mode in MODES}

    def _check(self, files: Sequence[str], flags: Sequence[str]) -> Predictions:
        found: Predictions = defaultdict(list)
        for file in files:
            report = json.loads(self._run("check", *flags, "--", str(self.directory / file)))
            for finding in report["findings"]:
                if finding["severity"] != "info":
                    note = f"{finding['rule']} at line {finding['line']}"
                    found[file, finding["kind"], finding["name"]].append(note)
                    found[file, WHOLE_FILE, WHOLE_FILE].append(note)
        return dict(found)

    def _run(self, *arguments: str) -> str:
        done = subprocess.run([self.binary, *arguments], capture_output=True, text=True)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"syncproof {' '.join(arguments)}: {done.stderr.strip()}")
        return done.stdout


@dataclass
class Score:
    mode: str
    judged: int = 0
    hits: int = 0
    misses: list[str] = field(default_factory=list)
    false_alarms: list[str] = field(default_factory=list)

    @property
    def recall(self) -> float:
        return _percent(self.hits, self.hits + len(self.misses))

    @property
    def precision(self) -> float:
        return _percent(self.hits, self.hits + len(self.false_alarms))

    def __str__(self) -> str:
        unsynced, flagged = self.hits + len(self.misses), self.hits + len(self.false_alarms)
        return (
            f"{self.mode}: {self.judged} judged,"
            f" recall {self.recall:.1f}% ({self.hits}/{unsynced}),"
            f" precision {self.precision:.1f}% ({self.hits}/{flagged})"
        )


def compare(rows: Sequence[Row], mode: str, predictions: Predictions) -> Score:
    """Objects of one file that share kind and name count once, as unsynced if any is."""
    verdicts: dict[Key, str] = {}
    for row in rows:
        key = (row.file, row.kind, row.name)
        if row.verdicts[mode] != NOT_JUDGED and verdicts.get(key, SYNCED) == SYNCED:
            verdicts[key] = row.verdicts[mode]
    score = Score(mode, judged=len(verdicts))
    for key, verdict in verdicts.items():
        notes, title = predictions.get(key), " ".join(key)
        if notes and verdict != SYNCED:
            score.hits += 1
        elif notes:
            score.false_alarms.append(f"{mode} false alarm: {title}: {', '.join(notes)}")
        elif verdict != SYNCED:
            score.misses.append(f"{mode} miss: {title}: {verdict}")
    return score


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 100.0
