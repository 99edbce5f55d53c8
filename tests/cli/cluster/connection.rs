//! Finding the cluster, signing in, paging and retrying.

use serde_json::{Value, json};

use super::{Answer, serve};
use crate::common::{CONFIG_MAP, Scratch};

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
