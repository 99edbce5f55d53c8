import pytest

from minors import keep_semantics, merge
from swagger import Minor, list_semantics

TEXT = {"type": "string"}
STRATEGY = {"x-kubernetes-patch-strategy": "merge,retainKeys"}
KEY = {"x-kubernetes-patch-merge-key": "name"}


def minor(version, **types):
    return Minor(
        version,
        {"v1/Pod": {"schema": {"ref": "Pod"}}},
        {name: {"type": "object", "fields": fields} for name, fields in types.items()},
    )


def test_fields_and_kinds_carry_their_lifetime():
    middle = minor("1.25", Pod={"always": TEXT, "old": TEXT, "new": TEXT})
    middle.kinds["v1alpha1/Pod"] = {"schema": {"ref": "Pod"}}
    kinds, types = merge(
        [
            minor("1.24", Pod={"always": TEXT, "old": TEXT}, Unused={}),
            middle,
            minor("1.26", Pod={"always": TEXT, "new": TEXT}),
        ]
    )
    assert kinds["v1alpha1/Pod"] == {"schema": {"ref": "Pod"}, "since": "1.25", "until": "1.25"}
    assert list(types) == ["Pod"]
    assert types["Pod"]["fields"] == {
        "always": TEXT,
        "old": TEXT | {"until": "1.25"},
        "new": TEXT | {"since": "1.25"},
    }


def test_the_newest_minor_decides_list_semantics():
    newest = {"type": "array", "list": "set"}
    _, types = merge(
        [minor("1.24", Pod={"a": {"type": "array"}}), minor("1.25", Pod={"a": newest})]
    )
    assert types["Pod"]["fields"]["a"] == newest


def test_a_renamed_type_keeps_its_history():
    _, types = merge(
        [
            minor("1.24", Pod={"r": {"ref": "Old"}}, Old={"a": TEXT}),
            minor("1.25", Pod={"r": {"ref": "Old"}}, Old={"a": TEXT, "b": TEXT}),
            minor("1.26", Pod={"r": {"ref": "New"}}, New={"a": TEXT}),
        ]
    )
    assert types["New"]["fields"] == {"a": TEXT, "b": TEXT | {"since": "1.25", "until": "1.25"}}


def test_a_lossy_source_keeps_known_semantics_unless_the_type_changed():
    ports = {"type": "array", "list": "map", "keys": ["port", "protocol"]}
    older = minor("1.36", Pod={"ports": ports, "a": TEXT})
    newer = minor("1.37", Pod={"ports": ports | {"keys": ["port"]}, "a": {"type": "integer"}})
    keep_semantics(older, newer)
    assert newer.types["Pod"]["fields"] == {"ports": ports, "a": {"type": "integer"}}


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({}, {}),
        (STRATEGY, {"list": "set"}),
        (STRATEGY | KEY, {"list": "map", "keys": ["name"], "mergeKey": "name"}),
        (STRATEGY | KEY | {"x-kubernetes-list-type": "atomic"}, {"mergeKey": "name"}),
    ],
)
def test_patch_strategy_stands_in_for_a_missing_list_type(schema, expected):
    assert list_semantics(schema) == expected
