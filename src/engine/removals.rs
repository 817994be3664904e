//! What a request leaves out. A long history has many such entries, so they are kept as runs until someone reads them.

use super::{Removal, Removed};
use crate::base::order;
use crate::reading::Inputs;
use crate::request::Layout;
use serde::Serialize;
use std::ops::Range;

/// Entries that follow one another, and of which the same became. `pkg/src/removed.ts` lists them.
#[derive(Clone, Serialize)]
pub struct Run {
    how: Removal,
    /// Of the first of them: its place in the whole conversation, and its message.
    position: usize,
    index: usize,
    outline: String,
    #[serde(skip)]
    entries: Range<usize>,
}

pub fn runs(inputs: &Inputs, layout: &Layout) -> Vec<Run> {
    let upto = layout.live.range.start;
    let kept = layout.pieces[layout.body..layout.live_start].iter().filter(|piece| piece.entry().is_some());
    let kept: Vec<_> = kept.map(|piece| piece.at).collect();
    let mut runs = Vec::new();
    let mut add = |entries: Range<usize>, how| {
        if !entries.is_empty() {
            let (position, index) = (inputs.gap.position(entries.start), inputs.transcript.source(entries.start));
            let outline = inputs.transcript.outline.letters(entries.clone()).into();
            runs.push(Run { how, position, index, outline, entries });
        }
    };
    let mut start = 0;
    for end in kept.iter().copied().chain([upto]) {
        let gap = inputs.gap.at.clamp(start, end.max(start));
        add(start..gap, Removal::Condensed);
        add(gap..end, Removal::Condensed);
        start = end + 1;
    }
    let shortened = layout.shortened.iter().map(|&entry| (entry, Removal::Shortened));
    let mended = layout.mends.iter().filter(|mend| mend.lost_content).map(|mend| (mend.entry, Removal::Mended));
    for (entry, how) in shortened.chain(mended).filter(|(entry, _)| *entry >= upto || kept.binary_search(entry).is_ok())
    {
        add(entry..entry + 1, how);
    }
    order::sort_by(&mut runs, |run| [run.entries.start]);
    runs.dedup_by_key(|run| run.entries.start);
    runs
}

pub fn list(inputs: &Inputs, runs: &[Run]) -> Vec<Removed> {
    let describe =
        |entry, how| Removed { r#ref: inputs.reference(entry), index: inputs.transcript.source(entry), how, entry };
    runs.iter().flat_map(|run| run.entries.clone().map(|entry| describe(entry, run.how))).collect()
}
