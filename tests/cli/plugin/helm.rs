use serde_json::{Value, json};

use super::{Sidecar, prints};
use crate::common::CONFIG_MAP;

#[test]
fn the_defaults_come_from_argo_cd() {
    let chart = Sidecar::chart();
    assert_eq!(chart.generate(Value::Null).success(), CONFIG_MAP);
    let expected = "template . --name-template=web --namespace=shop --kube-version=1.33 \
                    --api-versions=apps/v1 --api-versions=v1 --include-crds";
    assert_eq!(chart.calls(), [expected]);
}

#[test]
fn each_option_becomes_its_flag() {
    let chart = Sidecar::chart().file("motd", "");
    let parameters = json!({
        "helm.releaseName": "r", "helm.namespace": "n", "helm.kubeVersion": "v1.30.2+k3s", "helm.apiVersions": ["a/v1"],
        "helm.parameters": {"a": "x,y\\,z", "b": "{x,y}"}, "helm.stringParameters": {"c": "$ARGOCD_APP_NAMESPACE"},
        "helm.fileParameters": {"d": "/motd"},
        "helm.skipCrds": "true", "helm.skipTests": "true", "helm.skipSchemaValidation": "true",
    });
    chart.generate(parameters).success();
    let expected =
        r"template . --name-template=r --namespace=n --kube-version=1.30.2 --set=a=x\,y\,z --set=b={x,y}";
    let rest =
        "--set-string=c=shop --set-file=d=~/motd --api-versions=a/v1 --skip-schema-validation --skip-tests";
    assert_eq!(chart.calls(), [format!("{expected} {rest}")]);
}

#[test]
fn value_files_keep_argo_cds_order() {
    let chart = ["v/a.yaml", "v/m/b.yaml", "v/z.yaml", "v/y.yaml"]
        .iter()
        .fold(Sidecar::chart(), |it, name| it.file(name, ""));
    let files = json!(["/v/**/*.yaml", "none.yaml", "../v/y.yaml", "/v/y.yaml"]);
    chart.generate(json!({"helm.valueFiles": files})).fails(2, "no file matches `none.yaml`");
    chart.generate(json!({"helm.valueFiles": files, "helm.ignoreMissingValueFiles": "true"})).success();
    let expected =
        "1.33 --values=~/v/a.yaml --values=~/v/z.yaml --values=~/v/m/b.yaml --values=~/v/y.yaml --api";
    assert!(chart.calls()[0].contains(expected), "{:?}", chart.calls());
}

#[test]
fn the_values_object_hides_the_values() {
    let script = r#"for a; do case $a in --values=*) read -r line <"${a#*=}";; esac; done; echo "$line""#;
    let chart = Sidecar::chart().tool("helm", script);
    assert_eq!(chart.generate(json!({"helm.values": "# text"})).success(), "# text\n");
    assert_eq!(
        chart.generate(json!({"helm.values": "# text", "helm.valuesObject": "# object"})).success(),
        "# object\n"
    );
}

pub fn chart_that_lacks(repository: &str) -> Sidecar {
    let script = format!(
        "case $1 in repo) exit;; dependency) echo Saving; : >built; exit;; esac
        [ -e built ] || {{ echo 'Error: found in Chart.yaml, but missing in charts/ directory: db' >&2; exit 1; }}
        {}",
        prints(CONFIG_MAP)
    );
    let chart =
        format!("dependencies: [{{repository: 'oci://example.com/a'}}, {{repository: '{repository}'}}]");
    Sidecar::chart().file("app/Chart.yaml", chart).tool("helm", &script)
}

#[test]
fn missing_dependencies_are_built_once() {
    let chart = chart_that_lacks("https://example.com/charts");
    assert_eq!(chart.generate(json!({"helm.passCredentials": "true"})).success(), CONFIG_MAP);
    let calls = chart.calls();
    let between = ["repo add repository-0 https://example.com/charts --pass-credentials", "dependency build"];
    assert_eq!(calls, [&calls[0], between[0], between[1], &calls[0]]);
}

#[test]
fn what_only_argo_cd_knows_points_to_the_shim() {
    chart_that_lacks("@private").generate(Value::Null).fails(2, "use the shim");
    let chart = Sidecar::chart().file("values.yaml", "");
    chart
        .generate(json!({"helm.valueFiles": ["$values/values.yaml"]}))
        .fails(2, "`$values` refers to another source");
}

#[test]
fn an_error_shows_no_secret_value() {
    let chart = Sidecar::chart().tool("helm", "echo 'Error: hunter22 and swordfish in prod' >&2; exit 1");
    let parameters = json!({"helm.parameters": {"db.password": "hunter22"}, "helm.values": "{apiToken: swordfish, a: prod}"});
    chart.generate(parameters).fails(2, ": *** and *** in prod\n");
}
