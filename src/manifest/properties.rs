//! Seeded property tests: random values in random styles are read, edited and read back.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value};

use super::emit::{self, Quoting};
use super::rewrite::Rewritten;
use super::{Document, Source, split};

fn config() -> Config {
    Config { cases: 400, rng_seed: RngSeed::Fixed(262_144), failure_persistence: None, ..Config::default() }
}

fn text() -> impl Strategy<Value = String> {
    let tricky = [
        "on",
        "No",
        "~",
        "",
        "0644",
        "1e3",
        "<<",
        "a: b",
        "# c",
        "- d",
        "x\ny\n",
        "it's",
        "é\u{85}😀",
        "*a",
        "{",
    ];
    prop_oneof![3 => "[a-e]{1,2}", 2 => prop::sample::select(tricky.to_vec()).prop_map(str::to_owned), 1 => "\\PC{0,6}"]
}

fn map_of(value: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    prop::collection::vec((text(), value), 0..5).prop_map(|entries| Value::Object(Map::from_iter(entries)))
}

fn object() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        prop::sample::select(vec![0.5, -1.5e-10, 1e21]).prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    map_of(leaf.prop_recursive(4, 40, 4, |inner| {
        prop_oneof![1 => prop::collection::vec(inner.clone(), 0..4).prop_map(Value::Array), 2 => map_of(inner)]
    }))
}

/// A fixed stream of decisions, so that a failing case shrinks.
struct Dice(std::vec::IntoIter<u8>);

impl Dice {
    fn one_in(&mut self, sides: u8) -> bool {
        self.0.next().is_some_and(|roll| roll % sides == sides - 1)
    }
}

fn dice() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<u8>(), 300)
}

/// Writes YAML as people do: mixed styles, comments, anchors, aliases and merges.
struct Author {
    dice: Dice,
    anchors: Vec<Value>,
    comments: usize,
}

impl Author {
    fn end_of_line(&mut self) -> String {
        if !self.dice.one_in(4) {
            return "\n".to_owned();
        }
        self.comments += 1;
        format!(" # note {}\n", self.comments)
    }

    /// What follows a key's colon or an item's dash.
    fn value(&mut self, value: &Value, indent: usize) -> String {
        if let Some(anchor) = self.anchors.iter().position(|anchored| anchored == value) {
            return format!(" *a{anchor}{}", self.end_of_line());
        }
        let pad = " ".repeat(indent);
        let body = match value {
            Value::Null if self.dice.one_in(2) => self.end_of_line(),
            Value::String(text) if text == "x\ny\n" => format!(" |\n{pad} x\n{pad} y\n"),
            Value::Object(map) if !map.is_empty() && !self.dice.one_in(4) => {
                self.end_of_line() + &self.map(map, indent)
            }
            Value::Array(items) if !items.is_empty() && !self.dice.one_in(4) => {
                let item = |item: &Value| match item {
                    Value::Object(map) if !map.is_empty() => {
                        format!("{pad}- {}", self.map(map, indent + 2).trim_start())
                    }
                    _ => format!("{pad}-{}", self.value(item, indent + 2)),
                };
                format!("\n{}", items.iter().map(item).collect::<String>())
            }
            _ => format!(" {}{}", emit::flow(value, Quoting::Minimal), self.end_of_line()),
        };
        if !self.dice.one_in(3) {
            return body;
        }
        self.anchors.push(value.clone());
        format!(" &a{}{body}", self.anchors.len() - 1)
    }

    fn map(&mut self, map: &Map<String, Value>, indent: usize) -> String {
        let pad = " ".repeat(indent);
        let is_part = |anchored: &Value| {
            anchored.as_object().is_some_and(|part| part.keys().all(|key| map.contains_key(key)))
        };
        let merge = self.anchors.iter().rposition(is_part);
        let merged = merge.map(|anchor| self.anchors[anchor].clone()).unwrap_or_default();
        let mut text = merge.map(|anchor| format!("{pad}<<: *a{anchor}\n")).unwrap_or_default();
        for (key, value) in map.iter().filter(|(key, value)| merged.get(key) != Some(value)) {
            let key = emit::flow(&key.as_str().into(), Quoting::Minimal);
            text += &format!("{pad}{key}:{}", self.value(value, indent + 2));
        }
        text
    }
}

/// A document that holds `value` twice and once more with a field added, to give aliases and merges work.
fn written(value: &Value, rolls: Vec<u8>) -> (Value, String) {
    let mut extended = value.clone();
    extended["more"] = true.into();
    let root = serde_json::json!({"first": value, "again": value, "extended": extended});
    let mut author = Author { dice: Dice(rolls.into_iter()), anchors: Vec::new(), comments: 0 };
    let mut text = author.map(root.as_object().unwrap(), 0);
    if author.dice.one_in(3) {
        text.pop();
    }
    let text = if author.dice.one_in(3) { text.replace('\n', "\r\n") } else { text };
    (root, text)
}

fn edited(value: &Value, dice: &mut Dice, removes: bool) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| edited(item, dice, removes)).collect(),
        Value::Object(map) => {
            let mut map: Map<_, _> =
                map.iter().map(|(key, value)| (key.clone(), edited(value, dice, removes))).collect();
            map.retain(|_, _| !(removes && dice.one_in(5)));
            if dice.one_in(3) {
                map.insert("added".into(), serde_json::json!({"list": [{"on": ""}], "weight": 1}));
            }
            map.into()
        }
        Value::Null if dice.one_in(2) => serde_json::json!({"was": "null"}),
        _ if dice.one_in(9) => "replaced".into(),
        _ => value.clone(),
    }
}

fn with_document<T>(text: &str, work: impl FnOnce(&Document) -> T) -> T {
    let source = Source::from_text("test", text);
    work(&Document::parse(&split(&source).unwrap()[0]).unwrap_or_else(|error| panic!("{error}\n{text}")))
}

fn read(text: &str) -> Value {
    with_document(text, |document| document.value.clone())
}

fn rewrite(text: &str, wanted: &Value) -> Rewritten {
    with_document(text, |document| document.rewrite_as(wanted)).unwrap()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_style_reads_as_the_value_it_was_written_from(value in object(), rolls in dice()) {
        let (root, text) = written(&value, rolls);
        prop_assert_eq!(&read(&text), &root);
        prop_assert_eq!(&read(&emit::block(&root, 0)), &root);
        prop_assert_eq!(&read(&root.to_string()), &root);
    }

    #[test]
    fn no_edit_means_no_change(value in object(), rolls in dice()) {
        let (root, text) = written(&value, rolls);
        prop_assert_eq!(rewrite(&text, &root).text, text);
    }

    #[test]
    fn yaml_edits_are_spliced_and_keep_the_line_ends(value in object(), rolls in dice(), edits in dice()) {
        let (root, text) = written(&value, rolls);
        let wanted = edited(&root, &mut Dice(edits.into_iter()), true);
        let rewritten = rewrite(&text, &wanted);
        prop_assert!(!rewritten.afresh, "{text}\n{wanted}");
        prop_assert_eq!(read(&rewritten.text), wanted);
        prop_assert!(!text.contains('\r') || !rewritten.text.replace("\r\n", "").contains('\n'));
    }

    #[test]
    fn additions_keep_every_comment(value in object(), rolls in dice(), edits in dice()) {
        let (root, text) = written(&value, rolls);
        let rewritten = rewrite(&text, &edited(&root, &mut Dice(edits.into_iter()), false));
        prop_assert_eq!(rewritten.text.matches(" # note ").count(), text.matches(" # note ").count());
    }

    #[test]
    fn json_edits_are_spliced_and_stay_json(value in object(), edits in dice(), pretty: bool) {
        let text = if pretty { format!("{value:#}") } else { value.to_string() };
        let wanted = edited(&value, &mut Dice(edits.into_iter()), true);
        let rewritten = rewrite(&text, &wanted);
        prop_assert!(!rewritten.afresh, "{text}\n{wanted}");
        prop_assert_eq!(serde_json::from_str::<Value>(&rewritten.text).unwrap(), wanted);
    }

    #[test]
    fn damaged_text_is_read_or_refused_at_a_real_line(
        value in object(),
        rolls in dice(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), "[-:,?#&*!|>'\"%\\[\\]{}\\\\ \t\n\r\0é]{1,3}"), 1..4),
    ) {
        let (_, mut text) = written(&value, rolls);
        for (place, junk) in damage {
            text.insert_str(text.floor_char_boundary(place.index(text.len())), &junk);
        }
        let source = Source::from_text("test", &text);
        let parsed = split(&source).and_then(|pieces| pieces.iter().try_for_each(|piece| Document::parse(piece).map(drop)));
        if let Err(error) = parsed {
            prop_assert!(error.line <= text.matches('\n').count() + 1);
            prop_assert!(!error.cause.contains("parser failed"), "{text}");
        }
    }
}
