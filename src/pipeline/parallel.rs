//! Spreads documents over the cores.

use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Below this, starting threads costs more than they save.
const PARALLEL_FROM_BYTES: usize = 32 << 10;

/// `None` where no thread can be started, as under a tight limit on processes.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| ThreadPoolBuilder::new().build().ok());

/// `bytes` is how much text the items stand for.
pub fn map<T: Send, U: Send>(bytes: usize, items: Vec<T>, work: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    let is_worth_it = bytes >= PARALLEL_FROM_BYTES && items.len() > 1;
    match is_worth_it.then(|| POOL.as_ref()).flatten() {
        // Documents differ in size by thousands of times, so each is a job of its own.
        Some(pool) => pool.install(|| items.into_par_iter().with_max_len(1).map(work).collect()),
        None => items.into_iter().map(work).collect(),
    }
}
