//! `--cluster`, against a stand-in. The end-to-end suite has the real API server.

use std::os::unix::fs::MetadataExt;

use super::api_server::ApiServer;
use super::client::{Server, wait_until};
use crate::common::{Scratch, WIDGET};

const WATCH: &str = "--cluster --kubeconfig kubeconfig --write-schemas volume/bundle.json";
const IN_STEP: &str = "in step";

fn cluster_with_default(size: u8) -> (Scratch, ApiServer) {
    let (scratch, api) = (Scratch::new(), ApiServer::start());
    scratch.write("kubeconfig", &api.kubeconfig).write("volume/other", "");
    api.install(size);
    (scratch, api)
}

fn watching(scratch: &Scratch, api: &ApiServer) -> Server {
    let server = Server::start(scratch, WATCH);
    wait_until("the watch", || api.is_watched() && !server.logged(IN_STEP).is_empty());
    server
}

#[track_caller]
fn assert_fills(scratch: &Scratch, server: &Server, size: u8) {
    let filtered = scratch.run("filter --schemas volume/bundle.json", WIDGET).success();
    assert!(filtered.contains(&format!("size: {size}")), "{filtered}");
    assert_eq!(server.post("/v1/filter", WIDGET).text(), filtered);
    assert_eq!(server.get("/v1/schemas").text(), scratch.read("volume/bundle.json"));
}

#[test]
fn follows_a_default_and_names_the_kind_to_refresh() {
    let (scratch, api) = cluster_with_default(1);
    let server = watching(&scratch, &api);
    assert_fills(&scratch, &server, 1);
    let pulled = scratch.run("schemas pull --kubeconfig kubeconfig -o -", "").success();
    assert_eq!(scratch.read("volume/bundle.json"), pulled);

    api.install(2);
    wait_until("the change", || !server.logged("defaults changed").is_empty());
    assert_fills(&scratch, &server, 2);
    let entry = &server.logged("defaults changed")[0];
    assert_eq!(
        [&entry["apiVersion"], &entry["kind"], &entry["paths"]],
        ["example.com/v1", "Widget", ".spec.parts[].size"]
    );

    api.forget();
    wait_until("the deletion", || !scratch.read("volume/bundle.json").contains("Widget"));
    assert_eq!(server.post("/v1/filter", WIDGET).text(), WIDGET);
}

#[test]
fn keeps_the_last_bundle_through_an_outage_and_catches_up() {
    let (scratch, api) = cluster_with_default(1);
    let server = watching(&scratch, &api);
    api.set_away(true);
    wait_until("the warning", || !server.logged("keeping the last bundle").is_empty());
    api.install(2);
    assert_fills(&scratch, &server, 1);
    assert_eq!(
        (server.get("/readyz").status, server.metric("syncproof_cluster_connected")),
        (200, Some(0.0))
    );

    api.set_away(false);
    wait_until("the return", || server.logged(IN_STEP).len() == 2);
    assert_fills(&scratch, &server, 2);
    assert_eq!(server.metric("syncproof_cluster_connected"), Some(1.0));
}

#[test]
fn is_ready_only_with_a_bundle_and_rewrites_none_that_is_current() {
    let (scratch, api) = cluster_with_default(1);
    api.set_away(true);
    let server = Server::start(&scratch, WATCH);
    wait_until("the warning", || !server.logged("no bundle yet").is_empty());
    assert_eq!(server.get("/healthz").status, 200);
    server.get("/readyz").problem(503, "not-ready");
    server.post("/v1/filter", WIDGET).problem(503, "not-ready");
    api.set_away(false);
    wait_until("the first bundle", || !server.logged(IN_STEP).is_empty());
    drop(server);

    let inode = || scratch.path("volume/bundle.json").metadata().unwrap().ino();
    let before = inode();
    api.set_away(true);
    let server = Server::start(&scratch, WATCH);
    assert_fills(&scratch, &server, 1);
    api.set_away(false);
    wait_until("the return", || !server.logged(IN_STEP).is_empty());
    assert_eq!(inode(), before);
}

#[test]
fn says_when_it_cannot_write_and_tries_again() {
    let (scratch, api) = cluster_with_default(1);
    let server = watching(&scratch, &api);
    std::fs::remove_dir_all(scratch.path("volume")).unwrap();
    api.install(2);
    wait_until("the change", || !server.logged("defaults changed").is_empty());
    assert_eq!(server.logged("the bundle on the volume is out of date").len(), 1);
    assert_eq!(server.metric("syncproof_bundle_written"), Some(0.0));

    scratch.write("volume/other", "");
    wait_until("the retry", || server.metric("syncproof_bundle_written") == Some(1.0));
    assert_fills(&scratch, &server, 2);
}
