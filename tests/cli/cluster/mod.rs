//! The connection to a cluster, against a stand-in that answers by rote.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::common::{CONFIG_MAP, Scratch};

type Answer = fn(&str, usize) -> (u16, Value);
type Requests = Arc<Mutex<Vec<String>>>;

/// Writes the kubeconfig `config`. `answer` gets the request line and how often it came before; status 0 hangs up.
fn serve(scratch: &Scratch, user: Value, answer: Answer) -> Requests {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let config = json!({
        "clusters": [{"name": "c", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}}],
        "users": [{"name": "u", "user": user}],
        "contexts": [{"name": "only", "context": {"cluster": "c", "user": "u"}}],
        "current-context": "only",
    });
    scratch.write("config", config.to_string());
    let requests = Requests::default();
    let seen = requests.clone();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let head: Vec<_> =
                stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            stream.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
            let Some(line) = head.first() else { continue };
            let mut seen = seen.lock().unwrap();
            let (status, body) = match line.contains("/version") {
                true => (200, json!({"gitVersion": "v1.31.4-eks-1"})),
                false => answer(line, seen.iter().filter(|earlier| *earlier == line).count()),
            };
            seen.push(line.clone());
            if status != 0 {
                let _ = write!(
                    stream.get_mut(),
                    "HTTP/1.1 {status} X\r\nretry-after: 0\r\nconnection: close\r\n\r\n{body}"
                );
            }
        }
    });
    requests
}

fn page(kind: &str, next: &str) -> (u16, Value) {
    let spec = json!({"group": "example.com", "names": {"kind": kind}, "versions": [{"name": "v1"}]});
    (200, json!({"metadata": {"continue": next}, "items": [{"spec": spec}]}))
}

const PULL: &str = "schemas pull -o - --kubeconfig config";

#[test]
fn a_list_is_paged_and_survives_a_busy_server_and_an_expired_token() {
    let scratch = Scratch::new();
    serve(&scratch, json!({}), |line, before| match line {
        _ if before < 2 => (429, json!({})),
        _ if line.contains("continue=old%2B") => (410, json!({"metadata": {"continue": "new"}})),
        _ if line.contains("continue=new") => page("Second", ""),
        _ => page("First", "old+"),
    });
    let bundle = scratch.run(PULL, "").json();
    assert_eq!(bundle["kubeVersion"], "1.31");
    let kinds: Vec<_> = bundle["kinds"].as_object().unwrap().keys().collect();
    assert_eq!(kinds, ["example.com/v1/First", "example.com/v1/Second"]);
}

#[test]
fn trouble_is_exit_2_with_its_cause() {
    let answers: [(Answer, _); 5] = [
        (|_, _| (429, json!({"message": "too many requests"})), "too many requests"),
        (|_, _| (401, json!({})), "does not accept these credentials"),
        (|_, _| (403, json!({"message": "it is forbidden"})), "it is forbidden"),
        (|_, _| (0, json!({})), "cannot reach http://127.0.0.1:"),
        (|_, _| (200, json!("a login page")), "not that of an API server"),
    ];
    for (answer, cause) in answers {
        let scratch = Scratch::new();
        serve(&scratch, json!({}), answer);
        for command in [
            PULL,
            "filter --cluster --kubeconfig config",
            "doctor --kubeconfig config",
            "diff --kubeconfig config",
        ] {
            scratch.run(command, CONFIG_MAP).fails(2, cause);
        }
    }
}

#[test]
fn the_cluster_is_asked_only_when_wanted_and_as_named() {
    let scratch = Scratch::new();
    let requests = serve(&scratch, json!({}), |_, _| page("Only", ""));
    scratch.run("filter --kubeconfig config", CONFIG_MAP).success();
    scratch
        .run("doctor --kubeconfig config --context other", "")
        .fails(2, "no context `other`; it has: only");
    assert_eq!(*requests.lock().unwrap(), [""; 0]);
}

#[test]
#[cfg(unix)]
fn credentials_stay_out_of_messages() {
    let scratch = Scratch::new();
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", "echo hunter2; exit 3"]});
    serve(&scratch, json!({"exec": exec}), |_, _| page("Only", ""));
    scratch.write("broken", "users: [{name: u, user: {token: hunter2}\n");
    for (file, cause) in [("config", "credential plugin failed"), ("broken", "cannot use the kubeconfig")] {
        let run = scratch.run(&format!("doctor --kubeconfig {file}"), "");
        run.fails(2, cause);
        assert!(!run.stderr.contains("hunter2"), "{}", run.stderr);
    }
}

#[test]
fn whatever_an_object_is_called_its_write_is_a_dry_run() {
    let scratch = Scratch::new();
    let requests = serve(&scratch, json!({}), |line, _| bare_cluster(line));
    let manifest = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: 'a?b#', namespace: 'c/d?e#'}\n";
    for side in ["client", "server"] {
        assert_eq!(scratch.run(&format!("diff --kubeconfig config --apply {side}"), manifest).code, 1);
    }
    let requests = requests.lock().unwrap();
    let writes: Vec<_> = requests.iter().filter(|line| !line.starts_with("GET")).collect();
    assert_eq!(writes.len(), 2);
    assert!(
        writes.iter().all(|line| line.split_once('?').unwrap().1.starts_with("dryRun=All&")),
        "{writes:?}"
    );
}

/// A cluster that serves ConfigMaps and has none, nor anything else.
fn bare_cluster(line: &str) -> (u16, Value) {
    match line {
        "GET /api/v1 HTTP/1.1" => {
            (200, json!({"resources": [{"name": "configmaps", "kind": "ConfigMap", "namespaced": true}]}))
        }
        _ if line.contains("limit=") => (200, json!({"metadata": {}, "items": []})),
        _ => (404, json!({})),
    }
}

/// As `bare_cluster`, with this answer to every dry run.
fn refusing(line: &str, code: u16, message: &str) -> (u16, Value) {
    if line.contains("dryRun=All") { (code, json!({"message": message})) } else { bare_cluster(line) }
}

fn rules(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
}

const DIFF: &str = "diff --kubeconfig config --namespace shop --apply server --format json";

#[test]
fn diff_refuses_an_empty_pipe_beside_a_file() {
    let scratch = Scratch::new();
    serve(scratch.write("a.yaml", CONFIG_MAP), json!({}), |line, _| bare_cluster(line));
    scratch.run(&format!("{DIFF} a.yaml -"), "").fails(2, "<stdin>:1:1: the input is empty");
    assert_eq!(scratch.run(&format!("{DIFF} a.yaml - --allow-empty"), "").code, 1);
}

#[test]
fn an_offline_error_hides_the_servers_echo_of_it_but_no_webhooks_denial() {
    let answers: [(Answer, _); 2] = [
        (|line, _| refusing(line, 500, ".date: field not declared in schema"), false),
        (|line, _| refusing(line, 400, "admission webhook \"owners\" denied the request: no team"), true),
    ];
    for (answer, is_told) in answers {
        let scratch = Scratch::new();
        serve(&scratch, json!({}), answer);
        let run = scratch.run(DIFF, &CONFIG_MAP.replace("\ndata:", "\ndate:"));
        let report = run.json();
        assert!(rules(&report).contains(&"unknown-field"), "{report}");
        assert_eq!(rules(&report).contains(&"refused-change"), is_told, "{report}");
        assert_eq!((run.code, run.stdout.contains("no team")), (1, is_told));
    }
}

#[test]
fn trouble_in_etcd_is_not_blamed_on_the_manifest() {
    let scratch = Scratch::new();
    serve(&scratch, json!({}), |line, _| refusing(line, 500, "etcdserver: request timed out"));
    scratch.run(DIFF, CONFIG_MAP).fails(2, "etcdserver: request timed out");

    serve(&scratch, json!({}), |line, _| refusing(line, 500, "etcdserver: request is too large"));
    let run = scratch.run(DIFF, CONFIG_MAP);
    assert!(run.code == 1 && rules(&run.json()).contains(&"refused-change"), "{run:?}");
}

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
