//! Follows a cluster's CRDs, through any outage, on a thread of its own.

mod publisher;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use futures::StreamExt;
use tokio::time::{Instant, sleep, timeout_at};
use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;

use super::library::Library;
use crate::cluster::{Cluster, CrdEvent, load_config, watch_crds};
use crate::schema::{BundleEntries, CrdSet, join_bundle};
use crate::settings::Settings;
use crate::version::Minor;
use publisher::Publisher;

/// An upgrade changes many CRDs in a row, and they make one bundle if they come this close together.
const QUIET: Duration = Duration::from_millis(250);
const LONGEST_DELAY: Duration = Duration::from_secs(2);
/// How long a list may stand still, or the heartbeat after it.
const STALLED: Duration = Duration::from_secs(60);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// Trying to connect costs the server next to nothing. Listing every CRD does not.
const BETWEEN_CONNECTS: Duration = Duration::from_secs(1);
const LONGEST_BETWEEN_LISTS: Duration = Duration::from_secs(30);
const REPEAT_WARNING_AFTER: Duration = Duration::from_secs(60);

/// By the name of the CRD. Each is converted as it arrives, and only the result is kept.
type Crds = BTreeMap<String, BundleEntries>;

pub struct Watcher {
    settings: Settings,
    library: Arc<Library>,
    publisher: Publisher,
    /// When the present outage was last logged.
    warned: Option<Instant>,
}

/// What one connection has seen.
struct Session {
    kube_version: Minor,
    crds: Crds,
    /// Until a list is whole, `crds` is not fit to publish.
    is_listing: bool,
    progressed: Instant,
    /// The first and the last change that are not yet published.
    unpublished: Option<(Instant, Instant)>,
}

impl Watcher {
    pub fn new(settings: Settings, file: Option<PathBuf>, library: Arc<Library>) -> Result<Self> {
        Ok(Self { settings, publisher: Publisher::new(file, library.clone())?, library, warned: None })
    }

    /// Fails if the settings name no cluster, but not if that cluster is away.
    pub fn start(self) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let config = load_config(self.settings.kubeconfig.as_deref(), self.settings.context.as_deref());
        runtime.block_on(without_kube_logs(config))?;
        let thread = std::thread::Builder::new().name("watcher".to_owned()).stack_size(super::STACK_BYTES);
        thread.spawn(move || runtime.block_on(self.run())).context("cannot start the watcher")?;
        Ok(())
    }

    async fn run(mut self) {
        let mut between_lists = FIRST_PAUSE;
        loop {
            let (kubeconfig, context) =
                (self.settings.kubeconfig.as_deref(), self.settings.context.as_deref());
            let (cause, pause) = match without_kube_logs(Cluster::connect(kubeconfig, context)).await {
                Err(cause) => (cause, BETWEEN_CONNECTS),
                Ok(cluster) => {
                    let began = Instant::now();
                    let Err(cause) = self.follow(&cluster).await;
                    let lasted = began.elapsed() > LONGEST_BETWEEN_LISTS;
                    between_lists =
                        if lasted { FIRST_PAUSE } else { LONGEST_BETWEEN_LISTS.min(between_lists * 2) };
                    (cause, between_lists)
                }
            };
            self.report_outage(&cause);
            sleep(pause).await;
        }
    }

    async fn follow(&mut self, cluster: &Cluster) -> Result<Infallible> {
        let mut events = pin!(watch_crds(cluster));
        let mut session = Session {
            kube_version: cluster.version.minor,
            crds: Crds::new(),
            is_listing: true,
            progressed: Instant::now(),
            unpublished: None,
        };
        loop {
            let due = session.due();
            let wake = due.unwrap_or(session.progressed + STALLED);
            let event = if wake > Instant::now() {
                timeout_at(wake, without_kube_logs(events.next())).await.ok()
            } else {
                None
            };
            match event {
                Some(event) => session.take(event.context("the watch ended")??)?,
                None => {
                    ensure!(due.is_some(), "{} has stopped answering", cluster.server);
                    session.unpublished = None;
                    self.publisher.publish(join_bundle(session.crds.values(), Some(session.kube_version)))?;
                }
            }
            if !session.is_listing && session.unpublished.is_none() {
                self.confirm(cluster, session.crds.len());
            }
        }
    }

    fn confirm(&mut self, cluster: &Cluster, crds: usize) {
        self.publisher.write();
        let was_connected = self.library.condition().is_connected == Some(true);
        self.library.note(|condition| {
            condition.is_connected = Some(true);
            condition.confirmed = SystemTime::now();
        });
        if !was_connected {
            self.warned = None;
            tracing::info!(server = cluster.server, crds, "in step with the cluster");
        }
    }

    fn report_outage(&mut self, cause: &anyhow::Error) {
        self.library.note(|condition| condition.is_connected = Some(false));
        if self.warned.is_none_or(|last| last.elapsed() >= REPEAT_WARNING_AFTER) {
            self.warned = Some(Instant::now());
            let state = if self.publisher.has_bundle() { "keeping the last bundle" } else { "no bundle yet" };
            let age = self.library.condition().age().round();
            tracing::warn!(ageSeconds = age, "{state}, and trying again: {cause:#}");
        }
    }
}

impl Session {
    fn take(&mut self, event: CrdEvent) -> Result<()> {
        let has_changed = match event {
            CrdEvent::Alive(_) if self.is_listing => return Ok(()),
            CrdEvent::Alive(version) => std::mem::replace(&mut self.kube_version, version) != version,
            CrdEvent::Listing => {
                self.crds.clear();
                self.is_listing = true;
                false
            }
            CrdEvent::Listed => {
                self.is_listing = false;
                true
            }
            CrdEvent::Applied { name, crd } => {
                let mut crds = CrdSet::default();
                crds.add(&crd);
                let entries = BundleEntries::of(crds)?;
                let has_changed = self.crds.get(&name) != Some(&entries);
                self.crds.insert(name, entries);
                has_changed
            }
            CrdEvent::Deleted { name } => self.crds.remove(&name).is_some(),
        };
        self.progressed = Instant::now();
        if has_changed {
            let first = self.unpublished.map_or(self.progressed, |(first, _)| first);
            self.unpublished = Some((first, self.progressed));
        }
        Ok(())
    }

    fn due(&self) -> Option<Instant> {
        let (first, last) = self.unpublished.filter(|_| !self.is_listing)?;
        Some((last + QUIET).min(first + LONGEST_DELAY))
    }
}

/// kube logs each failed attempt, and the whole of an answer that it cannot read.
fn without_kube_logs<F: Future>(future: F) -> impl Future<Output = F::Output> {
    future.with_subscriber(NoSubscriber::new())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(default: u8, generation: u8) -> CrdEvent {
        let schema = serde_json::json!({"openAPIV3Schema": {"properties": {"size": {"default": default}}}});
        let crd = serde_json::json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"generation": generation},
            "spec": {"group": "a.b", "names": {"kind": "K"}, "versions": [{"name": "v1", "schema": schema}]},
        });
        CrdEvent::Applied { name: "ks.a.b".to_owned(), crd }
    }

    #[test]
    fn only_a_whole_list_and_a_changed_schema_are_published() {
        let (kube_version, progressed) = (Minor(1, 34), Instant::now());
        let mut session =
            Session { kube_version, crds: Crds::new(), is_listing: true, progressed, unpublished: None };
        let steps = [
            (applied(1, 1), false),
            (CrdEvent::Listed, true),
            (applied(1, 2), false),
            (applied(2, 3), true),
            (CrdEvent::Alive(Minor(1, 34)), false),
            (CrdEvent::Alive(Minor(1, 35)), true),
            (CrdEvent::Deleted { name: "ks.a.b".to_owned() }, true),
            (CrdEvent::Listing, false),
            (applied(3, 4), false),
        ];
        for (step, (event, is_due)) in steps.into_iter().enumerate() {
            session.take(event).unwrap();
            assert_eq!(session.due().is_some(), is_due, "step {step}");
            session.unpublished = None;
        }
    }
}
