//! The one pipeline behind every door: sources in, findings and fixed text out.

#[cfg(test)]
mod fixtures;
mod outcome;
mod plan;
mod review;

use std::borrow::Cow;

use rayon::prelude::*;

pub use outcome::{Outcome, Output};

use crate::manifest::{Document, InputError, Piece, Source, split};
use crate::schema::{CrdSet, Origin, Schemas};
use crate::settings::Settings;
use review::{Review, Reviewer};

/// Below this, starting threads costs more than they save.
const PARALLEL_FROM_BYTES: usize = 32 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Findings,
    FixedText,
}

/// Never fails: what cannot be read is left as it is and listed in `problems`, for the door to judge.
pub fn run<'a>(sources: &'a [Source], schemas: &Schemas, settings: &Settings, goal: Goal) -> Outcome<'a> {
    let mut problems = Vec::new();
    let mut pieces = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        match split(source) {
            Ok(found) => pieces.extend(found.into_iter().map(|piece| (index, piece))),
            Err(problem) => problems.push(problem),
        }
    }
    let parallel = sources.iter().map(|source| source.text.len()).sum::<usize>() >= PARALLEL_FROM_BYTES;

    // CRDs come first, as their resources may stand anywhere. Each document is dropped once it is
    // reviewed, so memory follows the largest document and not the input.
    let reviewer = Reviewer { schemas, settings, goal };
    let first_pass = map(parallel, pieces, |(index, piece)| {
        let (crds, review) =
            if may_hold_crd(&piece) { reviewer.first_pass(&piece) } else { Default::default() };
        (crds, (index, piece, review))
    });
    let mut crds = CrdSet::default();
    let pending = first_pass.into_iter().map(|(found, pending)| {
        crds.extend(found);
        pending
    });
    let pending: Vec<_> = pending.collect();
    let schemas = schemas.clone().with(Origin::Input, "input", crds.into_table(None));
    let reviewer = Reviewer { schemas: &schemas, ..reviewer };
    let reviews = map(parallel, pending, |(index, piece, review)| {
        let review = review.unwrap_or_else(|| reviewer.review(&piece));
        (index, piece, review)
    });
    let mut outcome = collect(sources, reviews, problems);
    outcome.findings.extend(crate::rules::untested_version(settings, &schemas));
    outcome
}

/// Reads the CRDs out of some sources, and passes over all else in them.
pub fn read_crds(sources: &[Source]) -> Result<CrdSet, InputError> {
    let pieces = sources.iter().map(split).collect::<Result<Vec<_>, _>>()?;
    let pieces: Vec<_> = pieces.into_iter().flatten().filter(may_hold_crd).collect();
    let parallel = pieces.iter().map(|piece| piece.range.len()).sum::<usize>() >= PARALLEL_FROM_BYTES;
    let mut crds = CrdSet::default();
    for found in map(parallel, pieces, |piece| Document::parse(&piece).map(|document| crds_in(&document))) {
        crds.extend(found?);
    }
    Ok(crds)
}

fn crds_in(document: &Document) -> CrdSet {
    let mut crds = CrdSet::default();
    document.objects().into_iter().flatten().for_each(|object| crds.add(object.value));
    crds
}

/// Only an escape or a tag can hide the kind's name from a search of the text.
fn may_hold_crd(piece: &Piece) -> bool {
    let text = piece.text().as_bytes();
    let may_spell_a_letter =
        |backslash: usize| !matches!(text.get(backslash + 1), Some(b'"' | b'\\' | b'n' | b't' | b'.'));
    let has = |needle: &str| memchr::memmem::find(text, needle.as_bytes()).is_some();
    has("CustomResourceDefinition")
        || has("!binary")
        || memchr::memchr_iter(b'\\', text).any(may_spell_a_letter)
}

fn map<T: Send, U: Send>(parallel: bool, items: Vec<T>, work: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    if parallel {
        // Documents differ in size by thousands of times, so each is a job of its own.
        items.into_par_iter().with_max_len(1).map(work).collect()
    } else {
        items.into_iter().map(work).collect()
    }
}

fn collect<'a>(
    sources: &'a [Source],
    reviews: Vec<(usize, Piece, Result<Review, InputError>)>,
    problems: Vec<InputError>,
) -> Outcome<'a> {
    let mut outcome = Outcome { problems, ..Outcome::default() };
    let mut rewritten = vec![Vec::new(); sources.len()];
    let mut objects = vec![0; sources.len()];
    for (index, piece, review) in reviews {
        match review {
            Ok(review) => {
                outcome.findings.extend(review.findings);
                outcome.patches.extend(review.patches);
                objects[index] += review.summary.objects;
                outcome.summary.add(review.summary);
                outcome.written_afresh.extend(review.written_afresh);
                outcome.unverified_crds |= review.unverified_crds;
                rewritten[index].extend(review.text.map(|text| (piece.range, text)));
            }
            Err(problem) => outcome.problems.push(problem),
        }
    }
    for ((source, rewritten), objects) in sources.iter().zip(rewritten).zip(objects) {
        let mut text = Cow::Borrowed(source.text.as_str());
        if !rewritten.is_empty() {
            let (mut joined, mut copied) = (String::with_capacity(text.len() + text.len() / 16), 0);
            for (range, document) in rewritten {
                joined.extend([&text[copied..range.start], &document]);
                copied = range.end;
            }
            text = Cow::Owned(joined + &text[copied..]);
        }
        outcome.outputs.push(Output { source, text, objects });
    }
    outcome
}
