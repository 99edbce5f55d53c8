//! Counts the faults of one run against a limit, across its threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::manifest::{InputError, Source};

pub struct Allowance {
    limit: usize,
    spent: AtomicUsize,
}

impl Allowance {
    pub fn new(limit: usize) -> Self {
        Self { limit, spent: AtomicUsize::new(0) }
    }

    pub fn left(&self) -> usize {
        self.limit.saturating_sub(self.spent.load(Ordering::Relaxed))
    }

    pub fn spend(&self, faults: usize) {
        self.spent.fetch_add(faults, Ordering::Relaxed);
    }

    pub fn is_exceeded(&self) -> bool {
        self.spent.load(Ordering::Relaxed) > self.limit
    }

    /// It names no document, as which one crossed the limit differs from run to run.
    pub fn refusal(&self, source: &Source) -> InputError {
        let cause =
            format!("more than {} findings in one input; run `syncproof filter` on it instead", self.limit);
        InputError { file: source.name.clone(), line: 1, column: 1, cause }
    }
}
