import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1]))

from comparison import compare
from verdict_table import MODES, Row, TableError, read_table, write_table


def row(name, verdict):
    return Row("app.yaml", "Widget", name, dict.fromkeys(MODES, verdict))


def test_each_disagreement_is_counted_and_named():
    rows = [
        row("hit", "OutOfSync"),
        row("hit", "Synced"),
        row("missed", "Refused"),
        row("also-missed", "Unknown"),
        row("alarm", "Synced"),
        row("quiet", "Synced"),
        row("unjudged", "-"),
    ]
    flagged = {("app.yaml", "Widget", name): ["rule"] for name in ("hit", "alarm", "unjudged")}
    score = compare(rows, "csa", flagged)
    assert str(score) == "csa: 5 judged, recall 33.3% (1/3), precision 50.0% (1/2)"
    assert score.misses[0] == "csa miss: app.yaml Widget missed: Refused"
    assert score.false_alarms == ["csa false alarm: app.yaml Widget alarm: rule"]


def test_a_table_reads_back_and_an_empty_one_is_refused(tmp_path):
    path = tmp_path / "verdicts.tsv"
    write_table(path, [row("a", "Synced")])
    assert read_table(path) == [row("a", "Synced")]
    write_table(path, [])
    with pytest.raises(TableError):
        read_table(path)
