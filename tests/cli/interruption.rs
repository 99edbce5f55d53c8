//! A full disk or a death in mid-write leaves every old file whole.
//!
//! A limit on file size gives both at a fixed point: the write past it fails if SIGXFSZ is ignored,
//! and otherwise ends the process at once, with no chance to clean up.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

use assert_cmd::Command;
use rustix::process::Signal;

use crate::common::{BINARY, ROUTE, Run, Scratch, widget_crd};

const APPLICATION: &str = include_str!("migrate/native.yaml");

/// The binary, unable to write more than 16 blocks to a file. A block is 512 or 1024 bytes.
fn limited(scratch: &Scratch, prelude: &str, arguments: &str) -> Command {
    let script = format!("{prelude}; ulimit -f 16; exec \"$0\" {arguments}");
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &script, BINARY]).current_dir(scratch.path("")).env_clear();
    command
}

fn files(scratch: &Scratch) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = walkdir::WalkDir::new(scratch.path("")).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

/// Cuts the command short in both ways at the file `large`, and then lets it finish.
#[track_caller]
fn assert_survives(scratch: &Scratch, arguments: &str, large: &str) {
    let before = files(scratch);
    let as_manifests = || scratch.run("filter . --allow-empty", "").success();
    let read_before = as_manifests();

    Run::of(&mut limited(scratch, "trap '' XFSZ", arguments)).fails(2, &format!("cannot write {large}"));
    assert!(files(scratch) == before, "a failed write changed a file or left one");

    let status = limited(scratch, "ulimit -c 0", arguments).output().unwrap().status;
    assert_eq!(status.signal(), Some(Signal::XFSZ.as_raw()));
    let (old, litter): (BTreeMap<_, _>, BTreeMap<_, _>) =
        files(scratch).into_iter().partition(|(path, _)| before.contains_key(path));
    assert!(old == before, "a death changed a file");
    assert!(litter.values().any(|content| !content.is_empty()), "it did not die in mid-write");
    // Argo CD, too, goes by the extension.
    assert!(litter.keys().all(|path| path.extension().is_some_and(|it| it == "tmp")), "{:?}", litter.keys());
    assert!(as_manifests() == read_before, "what was left is read as a manifest");

    scratch.run(arguments, "").success();
    assert!(files(scratch)[&scratch.path(large)] != before[&scratch.path(large)]);
}

fn padded(manifest: &str) -> String {
    format!("{manifest}{}", "# padding\n".repeat(4000))
}

#[test]
fn filter_in_place() {
    let scratch = Scratch::new();
    scratch.write("app/a.yaml", ROUTE).write("app/b.yaml", padded(ROUTE));
    assert_survives(&scratch, "filter --in-place app", "app/b.yaml");
}

#[test]
fn migrate_in_place() {
    let scratch = Scratch::new();
    scratch.write("apps/a.yaml", APPLICATION).write("apps/b.yaml", padded(APPLICATION));
    assert_survives(&scratch, "migrate --in-place apps", "apps/b.yaml");
}

#[test]
fn schemas_pull() {
    let scratch = Scratch::new();
    scratch
        .write("crd.yaml", widget_crd(""))
        .run("schemas pull --crds crd.yaml -o bundle.json", "")
        .success();
    let properties: String = (0..2000).map(|index| format!("field{index}: {{type: string}}, ")).collect();
    scratch.write("crd.yaml", widget_crd(&properties));
    assert_survives(&scratch, "schemas pull --crds crd.yaml -o bundle.json", "bundle.json");
}

#[test]
fn install() {
    let scratch = Scratch::new();
    scratch.write("bin/syncproof", "old").write("bin/plugin.yaml", "# old\n");
    assert_survives(&scratch, "install bin", "bin/syncproof");
}
