from datetime import date

import pytest

from agreement import agree, marks
from catalogue import select_releases
from crd import read_served

TEXT = {"type": "string"}
OPEN = {"type": "object", "open": True}


def obj(**fields):
    return {"type": "object", "fields": fields}


def rules(item, **facts):
    return obj(rules={"type": "array", "items": item, **facts})


def default(value):
    return {"default": value}


def verdicts(*releases):
    return {path: node.get("default", "unsure") for path, node in marks(agree(list(releases)))}


def test_keeps_only_the_path_to_an_agreed_default():
    release = rules(obj(a=default(False), b=TEXT))
    assert agree([release, release]) == rules(obj(a=default(False)))


def test_defaults_outside_atomic_nodes_leave_a_bare_schema():
    assert agree([obj(a=default(1), rules={"type": "array", "default": []})]) == {"type": "object"}


@pytest.mark.parametrize(
    "other", [obj(a=default(2)), obj(a=default(True)), obj(a=TEXT), obj(b=TEXT), OPEN]
)
def test_a_release_with_the_enclosing_object_can_disagree(other):
    assert verdicts(rules(obj(a=default(1))), rules(other)) == {".rules[].a": "unsure"}


def test_a_release_without_the_enclosing_object_has_no_opinion():
    new = rules(obj(tls=obj(a=default(1))))
    assert verdicts(obj(), rules(obj(b=TEXT)), rules(obj(tls=TEXT)), new) == {".rules[].tls.a": 1}


@pytest.mark.parametrize("old", [OPEN, rules(OPEN), rules(obj(), open=True)])
def test_a_free_form_ancestor_disagrees_at_any_depth(old):
    assert verdicts(old, rules(obj(tls=obj(a=default(1))))) == {".rules[].tls.a": "unsure"}


def test_in_a_map_list_only_keys_are_filled():
    release = rules(obj(key=default(1), other=default(2)), list="map", keys=["key"])
    assert agree([release]) == rules(obj(key=default(1)), list="map", keys=["key"])


def test_a_list_that_stops_being_atomic_keeps_only_its_keys():
    item = obj(key=default(1), other=default(2))
    assert verdicts(rules(item), rules(item, list="map", keys=["key"])) == {
        ".rules[].key": 1,
        ".rules[].other": "unsure",
    }


@pytest.mark.parametrize("flag", ["nullable", "open", "atomic"])
def test_a_map_list_is_atomic_beneath(flag):
    release = obj(spec=rules(obj(a=default(1)), list="map", keys=["key"]) | {flag: True})
    assert agree([release]) == release


def test_defaults_inside_defaults_and_map_values_are_found():
    inner = {"type": "object", "values": obj(a=default(1)), "default": {}}
    assert verdicts(rules(obj(m=inner))) == {".rules[].m": {}, ".rules[].m.*.a": 1}


def test_selects_the_window_and_the_release_current_at_its_start():
    tags = {
        "v1.10.0": date(2024, 11, 1),
        "v1.9.5": date(2024, 12, 1),
        "v1.9.6": date(2025, 1, 1),
        "v1.11.0-rc.1": date(2025, 2, 1),
        "chart-v1.11.0": date(2025, 3, 1),
        "v1.11.0": date(2025, 3, 1),
    }
    assert select_releases(tags, "v", date(2024, 12, 25)) == ["v1.10.0", "v1.11.0"]


@pytest.mark.parametrize(
    ("written", "value"),
    [("=", "="), ("1:30", "1:30"), ("2024-01-01", "2024-01-01"), ("n", False), ("1e3", 1000)],
)
def test_reads_served_versions_as_kubernetes_does(written, value):
    (served,) = read_served(
        f"""
        kind: CustomResourceDefinition
        spec:
          group: example.com
          scope: Cluster
          names: {{kind: Thing}}
          versions:
            - {{name: v0, served: false}}
            - name: v1
              served: true
              schema:
                openAPIV3Schema:
                  type: object
                  properties:
                    status: {{type: object}}
                    a:
                      description: dropped
                      default: {written}
        """.encode()
    )
    assert (served.key, served.namespaced) == ("example.com/v1/Thing", False)
    assert served.schema == obj(a=default(value))
