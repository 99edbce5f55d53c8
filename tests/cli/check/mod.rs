//! `check` on a repository.

mod render;

use serde_json::{Value, json};

use crate::common::{CONFIG_MAP, ROUTE, Scratch, WIDGET, widget_crd};

const CHART: &str = "apiVersion: v2\nname: web\nversion: 1.0.0\n";
const PATCH: &str =
    "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  $patch: merge\n  clusterIP: null\n";

/// The files that a list in the report names, each once.
fn files(report: &Value, list: &str) -> Vec<String> {
    let entries = report[list].as_array().unwrap().iter();
    let mut files: Vec<_> = entries.map(|entry| entry["file"].as_str().unwrap().to_owned()).collect();
    files.dedup();
    files
}

fn check(scratch: &Scratch, arguments: &str) -> Value {
    scratch.run(&format!("check --format json {arguments}"), "").json()
}

#[test]
fn ignore_files_count_and_hidden_directories_are_walked() {
    let scratch = Scratch::new();
    scratch.write(".gitignore", "build/\n*.tmp.yaml\n").write("apps/.syncproofignore", "old.yaml\n");
    for file in [".k8s/a.yaml", "apps/b.yml", "apps/c.tmp.yaml", "apps/old.yaml", "build/d.yaml"] {
        scratch.write(file, ROUTE);
    }
    assert_eq!(files(&check(&scratch, "."), "findings"), [".k8s/a.yaml", "apps/b.yml"]);
    scratch.write(".git/e.yaml", ROUTE);
    assert_eq!(files(&check(&scratch, "."), "findings"), [".k8s/a.yaml", "apps/b.yml"]);
    assert_eq!(files(&check(&scratch, "apps"), "findings"), ["apps/b.yml"]);
    assert_eq!(files(&check(&scratch, "build apps/old.yaml"), "findings"), ["build/d.yaml", "apps/old.yaml"]);
    // Argo CD applies a committed file whatever the ignore files say.
    assert_eq!(scratch.run("filter apps", "").success().matches("kind: HTTPRoute").count(), 3);
}

#[test]
fn a_crd_anywhere_serves_the_whole_tree() {
    let scratch = Scratch::new();
    scratch.write("apps/widget.yaml", WIDGET).write("z/chart/Chart.yaml", CHART);
    scratch.write("z/chart/crds/widget.yaml", widget_crd("size: {type: integer, default: 3}"));
    assert_eq!(check(&scratch, ".")["findings"][0]["path"], ".spec.parts[0].size");
    assert_eq!(check(&scratch, "apps")["summary"]["withoutSchema"], 1);
}

#[test]
fn what_is_no_manifest_is_skipped_and_counted() {
    let others = [
        ("chart/Chart.yaml", CHART),
        ("chart/values.yaml", "kind: Deployment\nmetadata: {labels: {}}\n"),
        ("chart/templates/quoted.yaml", ROUTE),
        ("chart/templates/deep/pod.yaml", "kind: Pod\nmetadata:\n  name: {{ name }}\n"),
        ("helmfile/values.yaml", "a: 1\n{{- if .Values.b }}\nb: 2\n{{- end }}\n"),
        (
            "overlay/kustomization.yaml",
            "resources: [../apps/plain.yaml]\npatches: [{path: patches/a.yaml}]\npatchesStrategicMerge: [b.yaml]\nconfigMapGenerator: [{files: [key=c.yaml]}]\n",
        ),
        ("overlay/patches/a.yaml", PATCH),
        ("overlay/b.yaml", PATCH),
        ("overlay/c.yaml", "not: [yaml"),
        ("tsconfig.json", "{\n// a comment\n\"a\": [}"),
        ("marked.yaml", "# +argocd:skip-file-rendering\nkind: [\n"),
        ("helmfile.yaml", "releases:\n- version: {{ requiredEnv \"V\" }}\n"),
        ("openapi.yaml", "responses:\n  null: x\nsubkind: a\n"),
        ("secret.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nsops: {version: 3.8.1}\n"),
        ("catalog-info.yaml", "apiVersion: backstage.io/v1alpha1\nkind: Component\nmetadata: {name: A_b}\n"),
        (".github/workflows/ci.yml", "on: push\njobs: {}\n"),
    ];
    let scratch = Scratch::new();
    scratch
        .write("apps/plain.yaml", CONFIG_MAP)
        .write("templates/plain.yaml", CONFIG_MAP)
        .write(".git/HEAD", "");
    for (name, content) in others {
        scratch.write(name, content);
    }
    assert!(scratch.run("check .", "").stderr.contains("only with --render"));
    let text = scratch.run("check .", "").success();
    assert!(
        text.starts_with("Checked 2 objects") && text.contains(&format!("skipped {} files", others.len())),
        "{text}"
    );
    assert_eq!(check(&scratch, "overlay/patches --allow-empty")["summary"]["skippedFiles"], 1);
}

#[test]
fn the_filter_leaves_patches_alone() {
    let scratch = Scratch::new();
    scratch.write("kustomization.yaml", "resources: [route.yaml]\npatches: [{path: patch.yaml}]\n");
    scratch.write("route.yaml", ROUTE).write("patch.yaml", PATCH);
    scratch.run("filter --in-place .", "").success();
    assert_ne!(scratch.read("route.yaml"), ROUTE);
    assert_eq!(scratch.read("patch.yaml"), PATCH);
}

#[test]
fn a_flux_kustomization_is_a_manifest() {
    let scratch = Scratch::new();
    let flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a}\n";
    scratch.write("kustomization.yaml", flux);
    assert_eq!(check(&scratch, ".")["summary"]["objects"], 1);
}

#[test]
fn a_broken_file_is_reported_and_the_rest_checked() {
    let scratch = Scratch::new();
    scratch
        .write("a.yaml", b"kind: \xff\n")
        .write("b.yaml", format!("kind: [\n---\n{ROUTE}"))
        .write("c.yaml", ROUTE);
    scratch.write("d.yaml", "apiVersion: v1\nkind: ConfigMap\ndata:\n  a: {{ $labels.job }} is down\n");
    scratch.write("e.yaml", "kind: Pod\nmetadata: {name: no-version}\n");
    for arguments in [".", "a.yaml b.yaml c.yaml d.yaml e.yaml", ". --fail-on never"] {
        let run = scratch.run(&format!("check --format json {arguments}"), "");
        assert_eq!(run.code, 2);
        assert_eq!(files(&run.json(), "problems"), ["a.yaml", "b.yaml", "d.yaml", "e.yaml"]);
        assert_eq!(files(&run.json(), "findings"), ["b.yaml", "c.yaml"]);
    }
    scratch.run("check a.yaml", "").fails(2, "a.yaml:1:7: not valid UTF-8");
    scratch.run("check b.yaml", "").fails(2, "b.yaml:2:1: ");
    scratch.run("check c.yaml absent.yaml", "").fails(2, "cannot read absent.yaml");
    scratch.run("filter .", "").fails(2, "a.yaml:1:7: ");
}

#[test]
fn the_filter_fails_on_a_template_that_check_skips() {
    let scratch = Scratch::new();
    scratch
        .write("Chart.yaml", CHART)
        .write("templates/a.yaml", "{{- if .Values.a }}\nkind: Pod\n{{- end }}\n");
    scratch.write("plain.yaml", CONFIG_MAP);
    scratch.run("check .", "").success();
    scratch.run("filter .", "").fails(2, "templates/a.yaml:");
}

#[test]
fn a_tree_without_manifests_is_trouble() {
    let scratch = Scratch::new();
    scratch.write("values.yaml", "a: 1\n");
    scratch.run("check .", "").fails(2, "--allow-empty");
    scratch.run("check . --allow-empty", "").success();
}

#[test]
fn a_file_reached_twice_is_checked_once() {
    let scratch = Scratch::new();
    scratch.write("apps/a.yaml", CONFIG_MAP);
    assert_eq!(check(&scratch, ". apps apps/../apps/a.yaml")["summary"]["objects"], 1);
}

#[test]
fn a_root_gives_crds_and_tells_what_the_named_files_are() {
    let scratch = Scratch::new();
    scratch
        .write("crds/widget.yaml", widget_crd("size: {type: integer, default: 3}"))
        .write("widget.yaml", WIDGET);
    scratch.write("kustomization.yaml", "patches: [{path: patch.yaml}]\n").write("patch.yaml", PATCH);
    scratch.write("unnamed.yaml", ROUTE).write("broken.yaml", "kind: CustomResourceDefinition\nmetadata: [");
    let report = check(&scratch, "--root . widget.yaml patch.yaml kustomization.yaml");
    assert_eq!(
        (files(&report, "findings"), &report["problems"]),
        (vec!["widget.yaml".to_owned()], &json!([]))
    );
    assert_eq!(report["summary"]["skippedFiles"], 2);
    scratch.run("check --root . patch.yaml", "").success();
    assert_eq!(files(&check(&scratch, "--root . broken.yaml"), "problems"), ["broken.yaml"]);
}

#[test]
fn a_root_gives_a_crd_however_its_kind_is_spelt() {
    let crd = widget_crd("size: {type: integer, default: 3}");
    let scratch = Scratch::new();
    scratch.write("crd.yaml", crd.replace("CustomResourceDefinition", r#""Custom\x52esourceDefinition""#));
    let report = check(scratch.write("widget.yaml", WIDGET), "--root . widget.yaml");
    assert_eq!(report["findings"][0]["path"], ".spec.parts[0].size");
}

#[test]
fn a_configuration_file_cannot_choose_a_kubeconfig() {
    let scratch = Scratch::new();
    scratch.write(".syncproof.yaml", "kubeconfig: config\n");
    scratch.run("check", CONFIG_MAP).fails(2, ".syncproof.yaml:1:1: `kubeconfig` cannot be set in a file");
}

#[test]
fn a_bare_list_of_objects_is_unreadable() {
    let list = r#"[{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}]"#;
    for name in ["list.json", "list.yaml"] {
        let scratch = Scratch::new();
        scratch.write("a.yaml", CONFIG_MAP).write("refs.yaml", "- {apiVersion: v1, kind: Pod, name: a}\n");
        assert_eq!(files(&check(scratch.write(name, list), "."), "problems"), [name]);
        scratch.run("filter .", "").fails(2, "this is a list");
    }
}

#[test]
fn only_check_skips_a_broken_file_without_the_keys_of_a_manifest() {
    for content in [b"a: [\n".as_slice(), b"a: \xe9\n"] {
        let scratch = Scratch::new();
        scratch.write("a.yaml", CONFIG_MAP).write("other.yaml", content);
        assert!(scratch.run("check .", "").success().contains("skipped 1 file"));
        scratch.run("filter .", "").fails(2, "other.yaml:");
    }
}

#[test]
fn a_slip_in_a_built_in_kind_or_group_is_an_error() {
    let cases = [
        ("apps/v1", "Deploymnet", Some("`Deployment`")),
        ("v1", "Configmap", Some("`ConfigMap`")),
        ("app/v1", "Deployment", Some("`apps/v1`")),
        ("core/v1", "Secrets", Some("`Secret` in `v1`")),
        ("networking.k8s.oi/v1", "Ingress", Some("`networking.k8s.io/v1`")),
        ("apps/v1", "FutureSet", None),
        ("v1", "Route", None),
        ("v1", "DeploymentConfig", None),
        ("v1", "NetNamespace", None),
        ("skaffold/v4beta6", "Config", None),
        ("scheduling.x-k8s.io/v1alpha1", "PodGroup", None),
        ("example.com/v1", "Deployment", None),
    ];
    for (api_version, kind, meant) in cases {
        let object = format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n");
        let run = Scratch::new().run("check", &object);
        assert_eq!(run.code, i32::from(meant.is_some()), "{run:?}");
        assert!(meant.is_none_or(|meant| run.stdout.contains(&format!("did you mean {meant}?"))), "{run:?}");
    }
}

#[test]
fn an_empty_pipe_beside_a_file_is_a_problem() {
    let scratch = Scratch::new();
    scratch.write("a.yaml", CONFIG_MAP).write("off.yaml", "# switched off\n");
    for (stdin, cause) in [("", "the input is empty"), ("kind: [\n", "invalid YAML")] {
        let run = scratch.run("check --format json --stdin-filename chart a.yaml off.yaml -", stdin);
        let problems = run.json()["problems"].as_array().unwrap().clone();
        assert_eq!((run.code, problems.len(), &problems[0]["file"]), (2, 1, &json!("chart")));
        assert!(run.stderr.contains(cause), "{run:?}");
    }
    scratch.run("check a.yaml - --allow-empty", "").success();
}
