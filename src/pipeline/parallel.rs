//! Spreads documents over the cores.

use std::collections::VecDeque;
use std::sync::{LazyLock, Mutex, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Below this, starting threads costs more than they save.
const PARALLEL_FROM_BYTES: usize = 32 << 10;

/// A document takes ten times its size while it is reviewed, so only a few large ones are at once.
const LARGE_BYTES: usize = 128 << 10;
const MAX_LARGE_AT_ONCE: usize = 3;

/// `None` where no thread can be started, as under a tight limit on processes.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| ThreadPoolBuilder::new().build().ok());

/// The results are in the order of the items. `bytes` tells how much text an item stands for.
pub fn map<T: Send, U: Send>(
    items: Vec<T>,
    bytes: impl Fn(&T) -> usize,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let is_worth_it = items.len() > 1 && items.iter().map(&bytes).sum::<usize>() >= PARALLEL_FROM_BYTES;
    let Some(pool) = is_worth_it.then(|| POOL.as_ref()).flatten() else {
        return items.into_iter().map(work).collect();
    };
    let mut results: Vec<Option<U>> = items.iter().map(|_| None).collect();
    let mut jobs: Vec<_> =
        items.into_iter().zip(&mut results).map(|(item, result)| (bytes(&item), item, result)).collect();
    // The largest are begun first, so that no core is left alone with one at the end.
    jobs.sort_by_key(|(bytes, ..)| *bytes);
    let queue = Mutex::new(VecDeque::from(jobs));
    let next = |worker: usize| {
        let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
        if worker < MAX_LARGE_AT_ONCE {
            queue.pop_back()
        } else {
            queue.pop_front_if(|(bytes, ..)| *bytes < LARGE_BYTES)
        }
    };
    pool.install(|| {
        (0..pool.current_num_threads()).into_par_iter().with_max_len(1).for_each(|worker| {
            while let Some((_, item, result)) = next(worker) {
                *result = Some(work(item));
            }
        });
    });
    drop(queue);
    results.into_iter().flatten().collect()
}
