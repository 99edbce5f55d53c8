//! The bounds on requests: how many, how large, how long, and how many on the CPU.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use futures::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::problem::{BAD_INPUT, INTERNAL, OVERLOADED, Problem, TIMEOUT, TOO_LARGE};

/// All bodies together may take this much memory, or as much as one if that is more.
const BODIES_BYTES: usize = 64 << 20;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub body_bytes: usize,
    /// Being received, waiting, worked on or being answered.
    pub requests: usize,
    pub workers: usize,
    pub timeout: Duration,
}

pub struct Admission {
    pub limits: Limits,
    requests: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
    workers: Arc<Semaphore>,
}

/// One request's share of the limits, which it has until this is dropped.
pub struct Ticket {
    deadline: Instant,
    _request: OwnedSemaphorePermit,
    bytes: OwnedSemaphorePermit,
}

impl Admission {
    pub fn new(limits: Limits) -> Self {
        let [requests, bytes, workers] =
            [limits.requests, BODIES_BYTES.max(limits.body_bytes), limits.workers]
                .map(|permits| Arc::new(Semaphore::new(permits)));
        Self { limits, requests, bytes, workers }
    }

    pub fn in_flight(&self) -> usize {
        self.limits.requests - self.requests.available_permits()
    }

    /// Takes in a body, unless it is too large or too slow, or there is no room.
    pub async fn receive(&self, body: Body) -> Result<(Ticket, Vec<u8>), Problem> {
        let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        self.check_size(declared)?;
        let busy = |_| OVERLOADED.because(format!("{} requests are under way", self.limits.requests));
        let mut ticket = Ticket {
            deadline: Instant::now() + self.limits.timeout,
            _request: self.requests.clone().try_acquire_owned().map_err(busy)?,
            bytes: self.reserve(declared)?,
        };
        let (mut bytes, mut chunks) = (Vec::with_capacity(declared), body.into_data_stream());
        let late = |_| self.late("the body did not arrive");
        while let Some(chunk) = timeout_at(ticket.deadline, chunks.next()).await.map_err(late)? {
            let chunk = chunk.map_err(|_| BAD_INPUT.because("the body is cut short or badly chunked"))?;
            let size = bytes.len() + chunk.len();
            self.check_size(size)?;
            ticket.bytes.merge(self.reserve(size.saturating_sub(ticket.bytes.num_permits()))?);
            bytes.extend_from_slice(&chunk);
        }
        Ok((ticket, bytes))
    }

    /// Runs `work` off the async threads, first come first served.
    ///
    /// Work cannot be interrupted, so it keeps its worker and its ticket even when nobody waits for it.
    pub async fn work<T: Send + 'static>(
        &self,
        ticket: Ticket,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<(Ticket, T), Problem> {
        let deadline = ticket.deadline;
        let worker = timeout_at(deadline, self.workers.clone().acquire_owned()).await;
        let worker = worker.map_err(|_| OVERLOADED.because("no worker came free in time"))?;
        let running = tokio::task::spawn_blocking(move || {
            let _worker = worker;
            (ticket, work())
        });
        let ended = timeout_at(deadline, running).await.map_err(|_| self.late("the work did not end"))?;
        ended.map_err(|_| INTERNAL.because("a bug in syncproof; please report it"))
    }

    fn check_size(&self, size: usize) -> Result<(), Problem> {
        let limit = self.limits.body_bytes;
        if size > limit {
            return Err(TOO_LARGE.because(format!("the body is over the limit of {limit} bytes")));
        }
        Ok(())
    }

    fn reserve(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Problem> {
        let reserved = self.bytes.clone().try_acquire_many_owned(u32::try_from(bytes).unwrap_or(u32::MAX));
        reserved.map_err(|_| OVERLOADED.because("other requests hold the memory for bodies"))
    }

    fn late(&self, what: &str) -> Problem {
        TIMEOUT.because(format!("{what} within {} s", self.limits.timeout.as_secs_f64()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admission(requests: usize, timeout: Duration) -> Admission {
        Admission::new(Limits { body_bytes: BODIES_BYTES, requests, workers: 1, timeout })
    }

    async fn ticket(admission: &Admission) -> Result<Ticket, Problem> {
        Ok(admission.receive(Body::empty()).await?.0)
    }

    #[tokio::test]
    async fn work_that_timed_out_keeps_its_place_until_it_ends() {
        let admission = admission(2, Duration::from_millis(50));
        let (release, released) = std::sync::mpsc::channel::<()>();
        let stuck = admission.work(ticket(&admission).await.unwrap(), move || released.recv()).await;
        assert_eq!(stuck.err().unwrap().kind, TIMEOUT);
        assert_eq!(admission.in_flight(), 1);

        let behind = admission.work(ticket(&admission).await.unwrap(), || ()).await;
        assert_eq!(behind.err().unwrap().kind, OVERLOADED);

        drop(release);
        let _all = admission.requests.acquire_many(2).await.unwrap();
        let _worker = admission.workers.acquire().await.unwrap();
    }

    #[tokio::test]
    async fn a_panic_is_one_failed_request() {
        let admission = admission(1, Duration::from_secs(600));
        let failed = admission.work(ticket(&admission).await.unwrap(), || panic!()).await;
        assert_eq!(failed.err().unwrap().kind, INTERNAL);
        assert_eq!(admission.work(ticket(&admission).await.unwrap(), || 7).await.unwrap().1, 7);
    }

    #[tokio::test]
    async fn bodies_share_one_allowance() {
        let admission = admission(8, Duration::from_secs(600));
        let others = admission.reserve(BODIES_BYTES - 3).unwrap();
        let chunked = || Body::from_stream(futures::stream::iter(["ab", "cd"].map(Ok::<_, std::io::Error>)));
        for body in [Body::from("abcd"), chunked()] {
            assert_eq!(admission.receive(body).await.err().unwrap().kind, OVERLOADED);
        }
        drop(others);
        assert_eq!(admission.receive(chunked()).await.unwrap().1, b"abcd");
    }
}
