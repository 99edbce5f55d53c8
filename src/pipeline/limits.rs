//! What bounds the memory of a run.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::manifest::{InputError, Piece, Source, list_items};

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// From this size on, a list is read an item at a time. The result is the same.
    pub whole_list_bytes: usize,
    /// Three bytes of input can make three findings, and each takes a thousand times that.
    pub findings: usize,
}

impl Limits {
    /// Where the memory is the user's own.
    pub(super) const OWN: Self = Self { whole_list_bytes: 64 << 10, findings: usize::MAX };
    /// Where one app must not take the memory of the others.
    pub const SHARED: Self = Self { findings: 100_000, ..Self::OWN };

    pub(super) fn with_whole_lists(self) -> Self {
        Self { whole_list_bytes: usize::MAX, ..self }
    }

    /// The pieces, with each large list cut into its items.
    pub(super) fn cut<'a>(self, pieces: Vec<Piece<'a>>) -> impl Iterator<Item = Piece<'a>> {
        pieces.into_iter().flat_map(move |piece| {
            let items = (piece.range.len() >= self.whole_list_bytes).then(|| list_items(&piece));
            items.flatten().unwrap_or_else(|| vec![piece])
        })
    }
}

/// Counts the faults of one run against its limit, across its threads.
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
