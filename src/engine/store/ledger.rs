//! Writes down what the next call needs in place of the condensed messages.

use super::loading::join;
use crate::engine::{Engine, repeats};
use crate::history::total;
use crate::state::{Anchor, Ledger};

/// Who spoke in an entry, and where its step starts, depends on this many to either side.
const MARGIN: usize = 2;
/// The calls that a ledger has room for are among this many entries.
const CALLS_REACH: usize = 800;

impl Engine {
    /// `None` while a request needs the whole history.
    pub(super) fn ledger(&self) -> Option<Ledger> {
        // After reading the store from its start, nothing of the last ledger is relied on.
        let last = self.state.ledger.as_ref().filter(|_| self.transcript.assumed() > 0);
        let (transcript, checkpoint) = (&self.transcript, self.state.decisions.checkpoint()?);
        let first_message = transcript.source(checkpoint.upto.checked_sub(MARGIN)?);
        let (start, tail_start) = (transcript.entries_before(first_message), transcript.entries.tail_start());
        let raw = self.loading.as_ref()?.passed_raw;
        let before = |entries: &[usize]| entries.iter().copied().filter(|&entry| entry < start).collect();
        let mut ledger = Ledger {
            passed: Anchor::at(transcript, start),
            passed_raw: total([raw, self.raw_of(tail_start..start)]).saturating_sub(self.raw_of(start..tail_start)),
            condensed: checkpoint.upto,
            system_messages: transcript.system_messages(),
            messages: transcript.messages(),
            standing: self.standing(&checkpoint.kept, start),
            pinned: self.pinned.iter().copied().filter(|&message| message < first_message).collect(),
            lasting: before(&transcript.lasting),
            ours: before(&transcript.ours),
            ..Ledger::default()
        };
        let known = last.filter(|last| last.condensed <= checkpoint.upto);
        let newly_condensed =
            known.map_or(0, |last| last.condensed).max(tail_start).max(checkpoint.upto.saturating_sub(CALLS_REACH));
        ledger.calls = known.map(|last| last.calls.clone()).unwrap_or_default();
        if newly_condensed < checkpoint.upto {
            ledger.calls.extend(repeats::past_calls(&self.inputs(), newly_condensed..checkpoint.upto));
        }
        ledger.note_anchors(transcript, &self.state);
        ledger.write_text(transcript, checkpoint, last);
        (start > 0).then_some(ledger)
    }

    /// The messages before the entry at `end` that every step reads.
    fn standing(&self, kept: &[usize], end: usize) -> Vec<(usize, usize)> {
        let (transcript, inputs) = (&self.transcript, self.inputs());
        let opening: Vec<_> = (0..inputs.opening.end.max(1)).collect();
        let entries = [kept, &opening, &transcript.lasting, &transcript.ours].concat();
        let mut messages = Vec::new();
        join(&mut messages, 0..transcript.system_messages(), usize::MAX);
        for stretch in inputs.stretches(&entries, end) {
            let (first, last) = (stretch.start.saturating_sub(MARGIN), (stretch.end + MARGIN).min(end) - 1);
            join(&mut messages, transcript.source(first)..transcript.source(last) + 1, usize::MAX);
        }
        messages
    }
}
