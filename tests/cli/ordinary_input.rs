//! Manifests as editors, shells and other tools save them, by every way in.

use serde_json::{Value, json};

use crate::common::{CONFIG_MAP, ROUTE, Run, Scratch, fixed_route};

const MARK: &str = "\u{feff}";

/// How a file is saved, given its clean text.
type Form = fn(&str) -> Vec<u8>;

fn crlf(text: &str) -> String {
    text.replace('\n', "\r\n")
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn kubectl_list(text: &str) -> Vec<u8> {
    let item = text.trim_end().replace('\n', "\n  ");
    format!("apiVersion: v1\nitems:\n- {item}\nkind: List\nmetadata:\n  resourceVersion: \"\"\n").into()
}

const ANY_SYNTAX: [(&str, Form); 7] = [
    ("clean", |text| text.into()),
    ("byte-order mark", |text| format!("{MARK}{text}").into()),
    ("PowerShell's UTF-16", |text| utf16(&format!("{MARK}{}", crlf(text)))),
    ("big-endian UTF-16", |text| format!("{MARK}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ("CRLF", |text| crlf(text).into()),
    ("no final newline", |text| text.trim_end().into()),
    ("leading separator", |text| format!("---\n{text}").into()),
];

const YAML_ONLY: [(&str, Form); 7] = [
    ("mark before a separator", |text| format!("{MARK}---\n{text}").into()),
    ("mark after a separator", |text| format!("# top\n---\n{MARK}{text}").into()),
    ("doubled separators", |text| format!("---\n---\n{text}---\n---").into()),
    ("end marker", |text| format!("{text}...\n").into()),
    ("end marker and no newline", |text| format!("{text}...").into()),
    ("comment-only documents", |text| format!("# a\n---\n# b\n---\n{text}---\n# c").into()),
    ("kubectl's list", kubectl_list),
];

/// What Kubernetes refuses too, with the cause that the message must name.
const REFUSED: [(Form, &str); 6] = [
    (|text| format!("Pulled: example.com/a:1\nDigest: sha256:0\n---\n{text}").into(), "Helm's `Pulled:`"),
    (|text| format!("{MARK}---\n{text}").repeat(2).into(), "a byte-order mark inside"),
    (utf16, "UTF-16 needs a byte-order mark"),
    (|text| [text.as_bytes(), &utf16(&format!("---\n{text}"))].concat(), "UTF-16 needs a byte-order mark"),
    (|text| format!("{MARK}{text}").chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(), "UTF-16"),
    (|text| [text.as_bytes(), b"# caf\xe9\n"].concat(), "save the file as UTF-8"),
];

/// The file, between two others in a directory.
struct App {
    scratch: Scratch,
    file: String,
    content: Vec<u8>,
}

impl App {
    fn new(extension: &str, content: Vec<u8>) -> Self {
        let (scratch, file) = (Scratch::new(), format!("app/m.{extension}"));
        scratch.write("app/a.yml", CONFIG_MAP).write(&file, &content).write("app/z.yml", CONFIG_MAP);
        Self { scratch, file, content }
    }

    /// On standard input, alone, among other files, and in its directory.
    fn by_every_way(&self, command: &str) -> [std::process::Output; 4] {
        ["", &self.file, &format!("app/a.yml {} app/z.yml", self.file), "app"].map(|paths| {
            let mut command = self.scratch.command(&format!("{command} {paths}"));
            command.write_stdin(self.content.clone()).output().unwrap()
        })
    }

    fn saved(&self) -> Vec<u8> {
        std::fs::read(self.scratch.path(&self.file)).unwrap()
    }
}

/// The number of objects, and the rule and path of each finding.
fn verdict(report: &[u8]) -> Value {
    let report: Value = serde_json::from_slice(report).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    json!([
        report["summary"]["objects"],
        findings.map(|it| json!([it["rule"], it["path"]])).collect::<Value>()
    ])
}

fn assert_reads_as_clean(extension: &str, (name, form): (&str, Form), manifest: &str, fixed: &str) {
    let app = App::new(extension, form(manifest));
    let missing =
        ["group", "kind"].map(|key| json!(["missing-default", format!(".spec.parentRefs[0].{key}")]));
    for (output, objects) in app.by_every_way("check --format json").into_iter().zip([1, 1, 3, 3]) {
        assert_eq!(verdict(&output.stdout), json!([objects, missing]), "{name}");
    }

    let [piped, alone, among, walked] = app.by_every_way("filter").map(|output| output.stdout);
    assert_eq!([piped, alone], [form(fixed), form(fixed)], "{name}");
    assert_eq!(among, walked, "{name}");
    let joined = app.scratch.command("check --format json").write_stdin(among).output().unwrap();
    assert_eq!(verdict(&joined.stdout), json!([3, []]), "{name}");

    app.scratch.run("filter --in-place app", "").success();
    assert_eq!(app.saved(), form(fixed), "{name}");
}

#[test]
fn yaml_gets_the_same_fixes_and_keeps_its_form() {
    for form in ANY_SYNTAX.into_iter().chain(YAML_ONLY) {
        assert_reads_as_clean("yaml", form, ROUTE, &fixed_route());
    }
}

fn json_route(parent: &str) -> String {
    format!(
        r#"{{
  "apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute",
  "metadata": {{"name": "web", "annotations": {{"note": "café 👩"}}}},
  "spec": {{"parentRefs": [{{{parent}}}]}}
}}
"#
    )
}

#[test]
fn json_gets_the_same_fixes_and_keeps_its_form() {
    let fixed = json_route(r#""name": "public", "group": "gateway.networking.k8s.io", "kind": "Gateway""#);
    for form in ANY_SYNTAX {
        assert_reads_as_clean("json", form, &json_route(r#""name": "public""#), &fixed);
    }
}

#[test]
fn an_upper_case_extension_is_read_and_check_tells_that_argo_cd_would_not() {
    for extension in ["YAML", "Yml"] {
        assert_reads_as_clean(extension, ANY_SYNTAX[0], ROUTE, &fixed_route());
    }
    let App { scratch, .. } = App::new("YAML", ROUTE.into());
    assert!(scratch.run("check app", "").stderr.contains("app/m.YAML: Argo CD leaves this file out"));
    scratch.write("app/kustomization.yaml", "resources: [m.YAML]\n");
    assert!(!scratch.run("check app", "").stderr.contains("m.YAML"));
}

#[test]
fn what_kubernetes_refuses_fails_with_its_cause_and_is_never_skipped() {
    for (form, cause) in REFUSED {
        let app = App::new("yaml", form(ROUTE));
        for output in app.by_every_way("filter") {
            Run::from(output).fails(2, cause);
        }
        for run in app.by_every_way("check").map(Run::from) {
            assert!(run.code == 2 && run.stderr.contains(cause), "{cause}: {run:?}");
        }
        app.scratch.run("filter --in-place app", "").fails(2, cause);
        assert_eq!(app.saved(), app.content);
    }
}

#[test]
fn what_kubernetes_drops_without_a_word_is_reported() {
    let after_end_marker = format!("{CONFIG_MAP}...\n{ROUTE}");
    let with_carriage_returns = format!("{CONFIG_MAP}---\n{ROUTE}").replace('\n', "\r");
    for text in [after_end_marker, with_carriage_returns] {
        let app = App::new("yaml", text.into());
        for run in app.by_every_way("check").map(Run::from) {
            assert!(run.code == 1 && run.stdout.contains("lost-content"), "{run:?}");
        }
        assert!(
            app.by_every_way("filter").map(Run::from).iter().all(|run| run.stderr.contains("lost-content"))
        );
    }
}
