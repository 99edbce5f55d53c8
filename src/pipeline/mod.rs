//! The one pipeline behind every door: sources in, findings and fixed text out.

mod allowance;
#[cfg(test)]
mod fixtures;
mod outcome;
mod output;
mod parallel;
mod plan;
mod review;

pub use outcome::Outcome;
pub use output::Output;

use crate::manifest::{Document, InputError, Piece, Source, list_items, split};
use crate::schema::{CrdSet, Origin, Schemas};
use crate::settings::Settings;
use allowance::Allowance;
use review::{Review, Reviewer};

/// What bounds the memory of a run.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// From this size on, a list is read an item at a time. The result is the same.
    pub whole_list_bytes: usize,
    /// Three bytes of input can make three findings, and each takes a thousand times that.
    pub findings: usize,
}

impl Limits {
    /// Where the memory is the user's own.
    const OWN: Self = Self { whole_list_bytes: 64 << 10, findings: usize::MAX };
    /// Where one app must not take the memory of the others.
    pub const SHARED: Self = Self { findings: 100_000, ..Self::OWN };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Findings,
    FixedText,
}

/// Never fails: what cannot be read is left as it is and listed in `problems`, for the door to judge.
pub fn run<'a>(sources: &'a [Source], schemas: &Schemas, settings: &Settings, goal: Goal) -> Outcome<'a> {
    run_within(Limits::OWN, sources, schemas, settings, goal)
}

/// As [`run`]. Past the limit on findings, all of the input is left as it is.
pub fn run_within<'a>(
    limits: Limits,
    sources: &'a [Source],
    schemas: &Schemas,
    settings: &Settings,
    goal: Goal,
) -> Outcome<'a> {
    let mut problems = Vec::new();
    let mut pieces = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        match split(source) {
            Ok(found) => pieces.extend(cut_lists(found, limits.whole_list_bytes).map(|piece| (index, piece))),
            Err(problem) => problems.push(problem),
        }
    }
    let allowance = &Allowance::new(limits.findings);
    let (reviews, with_input) = review_all(&pieces, Reviewer { schemas, settings, goal, allowance });
    if allowance.is_exceeded() {
        return collect(
            sources,
            &[],
            Vec::new(),
            sources.iter().take(1).map(|source| allowance.refusal(source)).collect(),
        );
    }
    if pieces.iter().zip(&reviews).any(|((_, piece), review)| piece.is_list_item() && review.is_err()) {
        drop(reviews);
        return run_within(
            Limits { whole_list_bytes: usize::MAX, ..limits },
            sources,
            schemas,
            settings,
            goal,
        );
    }
    let mut outcome = collect(sources, &pieces, reviews, problems);
    outcome.findings.extend(crate::rules::untested_version(settings, &with_input));
    outcome
}

/// Does now what the first run would have to: index the schemas, decode the commonest, page in the code.
pub fn warm_up() {
    let sample = [Source::from_text("", include_str!("../../examples/shop.yaml"))];
    run(&sample, &Schemas::default(), &Settings::default(), Goal::FixedText);
}

fn cut_lists(pieces: Vec<Piece<'_>>, from_bytes: usize) -> impl Iterator<Item = Piece<'_>> {
    pieces.into_iter().flat_map(move |piece| {
        (piece.range.len() >= from_bytes).then(|| list_items(&piece)).flatten().unwrap_or_else(|| vec![piece])
    })
}

/// A piece, with the index of its source.
type Numbered<'a> = (usize, Piece<'a>);
type Reviewed = Result<Box<Review>, InputError>;

/// Also gives the schemas with the input's own CRDs among them.
fn review_all(pieces: &[Numbered], reviewer: Reviewer) -> (Vec<Reviewed>, Schemas) {
    // CRDs come first, as their resources may stand anywhere. Each document is dropped once it is
    // reviewed, so memory follows the largest documents and not the input.
    let pieces = pieces.iter().map(|(_, piece)| piece);
    let (early, late): (Vec<_>, Vec<_>) =
        pieces.enumerate().partition(|(_, piece)| may_hold_crd(piece.text()));
    let first_pass =
        parallel::map(early, |(_, piece)| piece.range.len(), |job| (job, reviewer.first_pass(job.1)));
    let (mut crds, mut waiting, mut reviews) = (CrdSet::default(), late, Vec::new());
    for (job, (found, review)) in first_pass {
        crds.extend(found);
        match review {
            Some(review) => reviews.push((job.0, review)),
            None => waiting.push(job),
        }
    }
    let schemas = reviewer.schemas.clone().with(Origin::Input, "input", crds.into_table(None));
    let reviewer = Reviewer { schemas: &schemas, ..reviewer };
    reviews.extend(parallel::map(
        waiting,
        |(_, piece)| piece.range.len(),
        |(at, piece)| (at, reviewer.review(piece)),
    ));
    reviews.sort_by_key(|(at, _)| *at);
    (reviews.into_iter().map(|(_, review)| review).collect(), schemas)
}

/// Reads the CRDs out of some sources, and passes over all else in them.
pub fn read_crds(sources: &[Source]) -> Result<CrdSet, InputError> {
    let pieces = sources.iter().map(split).collect::<Result<Vec<_>, _>>()?.concat();
    let pieces: Vec<_> = pieces.into_iter().filter(|piece| may_hold_crd(piece.text())).collect();
    let read = |cut_from_bytes| {
        let pieces = cut_lists(pieces.clone(), cut_from_bytes).collect();
        let found = parallel::map(
            pieces,
            |piece: &Piece| piece.range.len(),
            |piece| Document::parse(&piece).map(|document| crds_in(&document)),
        );
        found.into_iter().try_fold(CrdSet::default(), |mut crds, found| {
            crds.extend(found?);
            Ok(crds)
        })
    };
    read(Limits::OWN.whole_list_bytes).or_else(|_: InputError| read(usize::MAX))
}

fn crds_in(document: &Document) -> CrdSet {
    let mut crds = CrdSet::default();
    document.objects().into_iter().flatten().for_each(|object| crds.add(object.value));
    crds
}

/// Only an escape or a tag can hide the kind's name from a search of the text.
fn may_hold_crd(text: &str) -> bool {
    let text = text.as_bytes();
    let may_spell_a_letter =
        |backslash: usize| !matches!(text.get(backslash + 1), Some(b'"' | b'\\' | b'n' | b't' | b'.'));
    let has = |needle: &str| memchr::memmem::find(text, needle.as_bytes()).is_some();
    has("CustomResourceDefinition")
        || has("!binary")
        || memchr::memchr_iter(b'\\', text).any(may_spell_a_letter)
}

fn collect<'a>(
    sources: &'a [Source],
    pieces: &[Numbered],
    reviews: Vec<Reviewed>,
    problems: Vec<InputError>,
) -> Outcome<'a> {
    let outputs = sources.iter().map(|source| Output { source, objects: 0, changes: Vec::new() }).collect();
    let findings = Vec::with_capacity(reviews.iter().flatten().map(|review| review.findings.len()).sum());
    let mut outcome = Outcome { outputs, findings, problems, ..Outcome::default() };
    for ((index, _), review) in pieces.iter().zip(reviews) {
        match review {
            Ok(review) => {
                outcome.outputs[*index].objects += review.summary.objects;
                outcome.outputs[*index].changes.extend(review.change);
                outcome.findings.extend(review.findings);
                outcome.patches.extend(review.patches);
                outcome.summary.add(review.summary);
                outcome.written_afresh.extend(review.written_afresh);
                outcome.unverified_crds |= review.unverified_crds;
            }
            Err(problem) => outcome.problems.push(problem),
        }
    }
    outcome
}
