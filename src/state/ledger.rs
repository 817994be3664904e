//! What is kept of a history in a store, so that a turn need not load its condensed messages.

use super::{Anchor, Checkpoint, Segment, Span, State};
use crate::base::hash::Hash;
use crate::base::{order, text};
use crate::history::{MAX_MESSAGES, Outline, Passed, Quotes, Transcript};
use serde::{Deserialize, Serialize};

/// For the outline and the quotes together. It leaves the rest of 512 KiB to the other parts of the state.
const LEDGER_BYTES: usize = 440 * 1024;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// The entries that a turn does not load. They end with a whole message.
    pub passed: Anchor,
    pub passed_raw: u32,
    /// Of all the condensed entries. The last of them are loaded, and show whether the store is still the same.
    pub outline: String,
    pub system_messages: usize,
    /// The length of the history, and the stretches of the passed messages that every request needs.
    pub messages: usize,
    pub standing: Vec<(usize, usize)>,
    /// The messages that the caller pinned when they were last loaded.
    pub pinned: Vec<usize>,
    /// The state's anchors that end among the passed entries, in order.
    pub anchors: Vec<Anchor>,
    pub lasting: Vec<usize>,
    pub ours: Vec<usize>,
    /// All that the checkpoint quotes, end to end, and a fingerprint of where that is from.
    pub quotes: String,
    pub quoted: Hash,
}

fn spans(checkpoint: Option<&Checkpoint>) -> impl Iterator<Item = &Span> {
    let passages =
        checkpoint.into_iter().flat_map(|last| last.reminders.iter().map(|note| &note.body).chain([&last.body]));
    let segments = passages.flat_map(|passage| &passage.items).flat_map(|item| &item.segments);
    segments.filter_map(|segment| if let Segment::Quote(span) = segment { Some(span) } else { None })
}

fn fingerprint_of_spans(checkpoint: Option<&Checkpoint>) -> Hash {
    spans(checkpoint).fold(Hash(0), |all, span| all.then(span.key()))
}

impl Ledger {
    /// A transcript that goes on after the passed entries.
    pub fn transcript(&self, checkpoint: Option<&Checkpoint>) -> Transcript {
        let mut transcript = Transcript::after(Passed {
            system_messages: self.system_messages,
            outline: &self.outline[..2 * self.passed.len],
            chain: self.passed.chain,
            known_chains: self.anchors.iter().map(|anchor| (anchor.len, anchor.chain)).collect(),
            lasting: &self.lasting,
            ours: &self.ours,
        });
        if self.quoted == fingerprint_of_spans(checkpoint) {
            transcript.quotes = Quotes { text: self.quotes.clone(), ..Quotes::default() };
            let mut start = 0usize;
            for span in spans(checkpoint) {
                transcript.quotes.starts.insert(span.key(), start);
                start = start.saturating_add(span.len);
            }
        }
        transcript
    }

    /// Keeps the checkpoint's quotes if there is room. If not, their messages are loaded on every turn.
    pub fn note_quotes(&mut self, transcript: &Transcript, checkpoint: Option<&Checkpoint>) {
        let mut ranks = super::Ranks::of(transcript);
        let mut is_whole = true;
        for span in spans(checkpoint) {
            let quoted = span.quoted(&mut ranks);
            is_whole &= quoted.len() == span.len;
            self.quotes += quoted;
        }
        let room = LEDGER_BYTES.saturating_sub(self.outline.len());
        if is_whole && text::json_len(&self.quotes) <= room {
            self.quoted = fingerprint_of_spans(checkpoint);
        } else {
            self.quotes.clear();
        }
    }

    pub fn note_anchors(&mut self, transcript: &Transcript, state: &State) {
        let State { decisions, facts, seen, .. } = state;
        let mut anchors = vec![seen.anchor, seen.settled, seen.before_user];
        anchors.extend(seen.origin);
        for checkpoint in &decisions.checkpoints {
            anchors.extend(checkpoint.reminders.iter().map(|note| note.anchor).chain([checkpoint.anchor]));
        }
        anchors.extend(decisions.summaries.iter().map(|summary| summary.anchor));
        anchors.extend(decisions.clips.iter().map(|clip| clip.anchor));
        anchors.extend(facts.list.iter().filter_map(|fact| fact.anchor));
        anchors.retain(|anchor| anchor.len < self.passed.len && anchor.holds(transcript));
        order::sort_by(&mut anchors, |anchor| [anchor.len]);
        anchors.dedup();
        self.anchors = anchors;
    }

    /// Later code indexes by these.
    pub(super) fn is_plausible(&self) -> bool {
        self.passed.len <= self.outline.len() / 2
            && Outline::is_valid(&self.outline)
            && self.system_messages.max(self.messages) <= MAX_MESSAGES
            && self.passed_raw <= 500_000_000
            && self.standing.iter().all(|&(from, to)| from < to && to <= self.messages)
            && self.standing.is_sorted_by(|earlier, later| earlier.1 <= later.0)
            && self.pinned.iter().all(|&message| message < self.messages)
            && self.lasting.iter().chain(&self.ours).all(|&entry| entry < self.passed.len)
    }
}
