"""The table of verdicts: a line for each object, with a column for each mode."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# Each mode's column, with the flags that tell `check` of it.
MODES = {
    "csa": ("--apply=client", "--diff=legacy"),
    "ssa": ("--apply=server", "--diff=structured"),
    "ssd": ("--apply=server", "--diff=server"),
}
COLUMNS = ("file", "kind", "name", *MODES)

SYNCED = "Synced"
# Another object failed the app before Argo CD judged this one.
NOT_JUDGED = "-"
# As kind and name: the verdict is that of the file as a whole.
WHOLE_FILE = "*"


class TableError(Exception):
    pass


@dataclass(frozen=True)
class Row:
    file: str
    kind: str
    name: str
    # By mode. All but SYNCED and NOT_JUDGED mean that the object is left unsynced.
    verdicts: dict[str, str]


def read_table(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        lines = list(csv.DictReader(file, delimiter="\t"))
    if not lines or not all(line.get(column) for line in lines for column in COLUMNS):
        raise TableError(f"{path}: expected lines with the columns {', '.join(COLUMNS)}")
    return [
        Row(line["file"], line["kind"], line["name"], {mode: line[mode] for mode in MODES})
        for line in lines
    ]


def write_table(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(COLUMNS)
        for row in rows:
            writer.writerow([row.file, row.kind, row.name, *(row.verdicts[m] for m in MODES)])
