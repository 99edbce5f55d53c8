//! The commands that ask a cluster, against a stand-in that answers by rote.

mod connection;
mod diff;
mod doctor;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::common::Scratch;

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
