//! What is kept of a history in a store, so that a turn need not load its condensed messages.

use super::{Anchor, Checkpoint, Passage, PastCalls, Span, State};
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
    /// How many entries are condensed. The last of them are loaded, and show whether the store is still the same.
    pub condensed: usize,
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
    pub calls: PastCalls,
    /// The outline of the condensed entries, then all that the checkpoint quotes, end to end. It seldom changes, and is
    /// most of the state, so the bindings pass it beside the JSON.
    pub text: String,
    /// The bindings' caller has this very text.
    #[serde(skip)]
    pub is_shared: bool,
    /// Fingerprints of the text, and of where its quotes are from.
    pub key: Hash,
    pub quoted: Hash,
}

fn passages(checkpoint: Option<&Checkpoint>) -> impl Iterator<Item = &Passage> {
    checkpoint.into_iter().flat_map(|last| last.reminders.iter().map(|note| &note.body).chain([&last.body]))
}

fn spans(checkpoint: Option<&Checkpoint>) -> impl Iterator<Item = Span> {
    passages(checkpoint).flat_map(|passage| passage.spans(true))
}

fn fingerprint_of_spans(checkpoint: Option<&Checkpoint>) -> Hash {
    passages(checkpoint).fold(Hash(0), |all, passage| all.then(passage.fingerprint()))
}

impl Ledger {
    pub fn outline(&self) -> &str {
        self.text.get(..2 * self.condensed).unwrap_or("")
    }

    /// A transcript that goes on after the passed entries, unless the text is damaged.
    pub fn transcript(&self, checkpoint: Option<&Checkpoint>) -> Option<Transcript> {
        let (outline, quotes) = self.text.split_at_checked(2 * self.condensed)?;
        if self.key != Hash::of(&self.text) || !Outline::is_valid(outline) {
            return None;
        }
        let mut transcript = Transcript::after(Passed {
            system_messages: self.system_messages,
            outline: &outline[..2 * self.passed.len],
            chain: self.passed.chain,
            known_chains: self.anchors.iter().map(|anchor| (anchor.len, anchor.chain)).collect(),
            lasting: &self.lasting,
            ours: &self.ours,
        });
        if self.quoted == fingerprint_of_spans(checkpoint) {
            let (mut starts, mut start) = (Vec::new(), 0usize);
            spans(checkpoint).for_each(|span| {
                starts.push((span.key(), start));
                start = start.saturating_add(span.len);
            });
            transcript.quotes = Quotes { text: quotes.into(), starts: starts.into_iter().collect() };
        }
        Some(transcript)
    }

    /// Quotes are kept if there is room. If not, their messages are loaded on every turn.
    pub fn write_text(&mut self, transcript: &Transcript, checkpoint: &Checkpoint, last: Option<&Ledger>) {
        self.quoted = fingerprint_of_spans(Some(checkpoint));
        if let Some(last) = last.filter(|last| last.quoted == self.quoted && last.condensed == self.condensed) {
            (self.text, self.key, self.is_shared) = (last.text.clone(), last.key, last.is_shared);
            return;
        }
        self.text = transcript.outline.letters(0..self.condensed).into();
        let (mut ranks, mut is_whole) = (super::Ranks::of(transcript), true);
        for span in spans(Some(checkpoint)) {
            let quoted = span.quoted(&mut ranks);
            is_whole &= quoted.len() == span.len;
            self.text += quoted;
        }
        if !is_whole || text::json_len(&self.text) > LEDGER_BYTES {
            self.text.truncate(2 * self.condensed);
            self.quoted = Hash::default();
        }
        self.key = Hash::of(&self.text);
    }

    pub fn note_anchors(&mut self, transcript: &Transcript, state: &State) {
        let State { decisions, facts, seen, .. } = state;
        let mut anchors = vec![seen.anchor, seen.settled, seen.before_user];
        anchors.extend(seen.fed_back.map(|fed_back| fed_back.result));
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
        self.passed.len <= self.condensed
            && self.condensed < 1 << 28
            && self.system_messages.max(self.messages) <= MAX_MESSAGES
            && self.passed_raw <= 500_000_000
            && self.standing.iter().all(|&(from, to)| from < to && to <= self.messages)
            && self.standing.is_sorted_by(|earlier, later| earlier.1 <= later.0)
            && self.pinned.iter().all(|&message| message < self.messages)
            && self.lasting.iter().chain(&self.ours).all(|&entry| entry < self.passed.len)
    }
}
