//! Corners where our parser and Kubernetes' differ, each with what kubectl gives.

use serde_json::{Value, json};

use super::tests::{value, values};
use super::{Document, FieldPath, Source, split};

#[track_caller]
fn assert_refused(text: &str, expected: &str) {
    let message = values(text).unwrap_err().to_string();
    assert!(message.contains(expected), "{text:?}: {message}");
}

fn with_document<T>(text: &str, work: impl FnOnce(&Document) -> T) -> T {
    let source = Source::from_text("in.yaml", text);
    work(&Document::parse(&split(&source).unwrap()[0]).unwrap())
}

#[test]
fn a_doubled_carriage_return_is_one_line_break() {
    let text = "a: |\n x\n y\nb: x\n y\nc: \"x\\\n y\"\nd: last\n".replace('\n', "\r\r\n");
    assert_eq!(value(&text), json!({"a": "x\ny\n", "b": "x y", "c": "xy", "d": "last"}));
    with_document(&text, |document| assert_eq!(document.spelling(&FieldPath::of(&["d"])), Some("last")));
    assert_refused(&format!("{text}e: @"), "9:4: invalid YAML");
}

#[test]
fn any_number_of_scalars_is_respelt_and_keeps_its_place() {
    let text = format!("a:\n{}b: \"\\'\\\\\"\n", "- [\"it\\'s\", host:, 'a\\', \"x:,\"]\n".repeat(5000));
    with_document(&text, |document| {
        assert_eq!(document.value["a"], Value::from(vec![json!(["it's", "host:", "a\\", "x:,"]); 5000]));
        assert_eq!(document.spelling(&FieldPath::of(&["b"])), Some(r#""\'\\""#));
    });
    assert_eq!(value(r#"[{"a":}, b::, c !,"d:,"]"#), json!([{"a": null}, "b::", "c !", "d:,"]));
    assert_eq!(value("a: &x:,[b:]\nc: [d:]"), json!({"a": ":,[b:]", "c": ["d:"]}));
}

#[test]
fn tags_may_hold_commas_and_brackets() {
    let text = "[!<tag:yaml.org,2002:int> '1', !a[b,c] 2, !!str] 3, ![ 4, 'a !,', !b, 5]";
    assert_eq!(value(text), json!([1, "2", "3", "4", "a !,", "5"]));
    assert_eq!(value("a: ' !,'\n...\n\""), json!({"a": " !,"}));
    assert_refused("[!<a>, b]", "1:6: invalid YAML");
    assert_refused(&format!("#{}\n{}", " ".repeat(2 << 20), "- !a,b c\n".repeat(20)), "too many tags");
}

#[test]
fn tags_resolve_as_in_go_yaml() {
    assert_eq!(value("{! <<: {a: !!binary aGl=}}"), json!({"a": "hi"}));
    for time in ["2000-2-29", "2001-01-01t10:00:00.5+01:00", "2001-1-1  1:2:3"] {
        assert_eq!(value(&format!("!!timestamp {time}")), time);
    }
    for time in ["a", "1900-2-29", "2001-4-31", "2001-13-1", "2001-1-1T1:2:3", "2001-1-1T24:0:0Z"] {
        assert_refused(&format!("!!timestamp {time}"), "does not fit its tag");
    }
}

#[test]
fn what_json_cannot_hold_may_be_replaced() {
    for text in ["{a: .inf, a: 1}", "{a: {~: 1}, a: 1}", "{<<: {a: .nan}, a: 1}", "{<<: [{a: 1}, {a: .inf}]}"]
    {
        assert_eq!(value(text), json!({"a": 1}), "{text}");
    }
    assert_refused("{a: 1, <<: {a: [.inf]}}", "1:17: JSON has no infinity");
    assert_refused("{a: &a .inf, a: 1, b: *a}", "JSON has no infinity");
    assert_refused("{a: {[]: 1}, a: 1}", "a key must be");
}

#[test]
fn a_separator_that_ends_no_document_is_read_with_the_next() {
    assert_eq!(value("--- #\ra: 1\nb: 2"), json!({"a": 1, "b": 2}));
    assert_eq!(values("---\n...\n---\n\u{feff}a: 1").unwrap(), [Value::Null, json!({"a": 1})]);
    with_document("---\n# c\n...\na: 1", |document| assert!(document.unread_content().is_some()));
    assert_refused("---#c\na: 1", "put a space between");
    assert_refused("a: 1\n---\n---#c\na: 1", "put a space between");
    assert_refused("a: 1\n---\n...\n", "3:1: invalid YAML");
    assert_refused("---\n\u{feff}a: 1", "2:1: a byte-order mark inside");
    assert_refused("a: 1\r\u{feff}b: 1", "a byte-order mark inside");
    assert_refused("%YAML 1.2\r---\ra: 1", "only YAML 1.1");
}

#[test]
fn json_gives_way_to_yaml_where_it_does_in_kubernetes() {
    for text in ["{\"a\": 1} ---\nb: 2", "{\"a\": 1}\t\nb: 2", "\t{a: 1}\n---\nb: 2"] {
        assert_eq!(values(text).unwrap(), [json!({"a": 1}), json!({"b": 2})], "{text:?}");
    }
    assert_eq!(values("{}nullnull").unwrap(), [json!({}), Value::Null, Value::Null]);
    assert_refused("{}\nnullable: 1", "invalid JSON");
    assert_refused("{}\n#\n", "2:1: invalid JSON");
}

#[test]
fn a_last_line_that_kubernetes_would_drop_is_refused() {
    let text = |length: usize| format!("a: 1\n{:x<length$}", "b: ");
    assert_refused(&text(4096), "2:1: Kubernetes drops this last line");
    assert_refused(&text(8192), "2:1: Kubernetes drops this last line");
    for text in [text(4095), text(4097), text(4096) + "\n", text(4095) + "\r"] {
        assert!(value(&text)["b"].is_string());
    }
}

#[test]
fn what_argo_cd_finds_no_kind_in_is_no_object() {
    let cases = [
        ("{apiVersion: a/b/c, kind: A}", "at most one `/`"),
        ("{apiVersion: a/b/c, kind: List, items: []}", "at most one `/`"),
        ("{apiVersion: v1, kind: 1, items: []}", "no `kind`"),
        ("{apiVersion: v1, kind: ConfigMapList, items: [{data: {}}]}", "unlike kubectl"),
    ];
    for (text, expected) in cases {
        let cause = with_document(text, |document| document.objects().err().unwrap().cause);
        assert!(cause.contains(expected), "{text}: {cause}");
    }
}

#[test]
fn common_slips_are_named() {
    let cases = [
        ("a:\n\tb: 1", "not tabs"),
        ("a:\n  b: c\n\td: 1", "not tabs"),
        ("```yaml\na: 1\n```", "Markdown fence"),
        ("a:\u{a0}1\nb: 2", "no-break space"),
        ("a: 1\nb:\u{a0}2\nc: 3", "no-break space"),
        ("// note\n{\n \"a\": 1\n}", "comments"),
        ("{\n // note\n \"a\": 1\n}", "comments"),
        ("%YAML 1.1\n---\na: 1", "no directive"),
        ("...\n", "without a document before it"),
    ];
    cases.iter().for_each(|(text, expected)| assert_refused(text, expected));
}
