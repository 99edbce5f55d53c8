//! What `doctor` says of checks that it could not run.

use serde_json::json;

use super::{Answer, bare_cluster, serve};
use crate::common::Scratch;

#[test]
fn a_mistyped_argocd_namespace_is_no_healthy_cluster() {
    let scratch = Scratch::new();
    serve(&scratch, json!({}), |line, _| {
        let spec = json!({"destination": {"name": "in-cluster"}});
        let app = json!({"metadata": {"name": "shop", "namespace": "argocd"}, "spec": spec});
        match line.contains("/applications?") {
            true => (200, json!({"metadata": {}, "items": [app]})),
            false => bare_cluster(line),
        }
    });
    let doctor = |name| scratch.run(&format!("doctor --kubeconfig config --argocd-namespace {name}"), "");
    doctor("argocd").success();
    let run = doctor("argcod");
    assert!(run.code == 1 && run.stdout.contains("correct --argocd-namespace"), "{run:?}");
}

#[test]
fn junit_skips_a_harmless_check_that_did_not_run_and_fails_any_other() {
    let scratch = Scratch::new();
    let junit = |answer| {
        serve(&scratch, json!({}), answer);
        let run = scratch.run("doctor --kubeconfig config --format junit", "");
        (run.code, run.stdout.matches("<skipped").count(), run.stdout.matches("<failure").count())
    };
    // It finds no Argo CD, which may run elsewhere.
    assert_eq!(junit(|line, _| bare_cluster(line)), (0, 1, 0));
    let hides_crds: Answer = |line, _| match line.contains("/customresourcedefinitions?") {
        true => (403, json!({})),
        false => bare_cluster(line),
    };
    assert_eq!(junit(hides_crds), (1, 1, 1));
}
