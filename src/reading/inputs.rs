use super::pins::{self, Opening};
use crate::formats::Preamble;
use crate::history::{Counter, Gap, PartId, Reference, Transcript, markup};
use crate::settings::Settings;
use std::ops::Range;

/// What the caller has given for one request. It holds nothing that we decided or learnt.
pub struct Inputs<'a> {
    pub settings: &'a Settings,
    pub transcript: &'a Transcript,
    pub preamble: &'a Preamble,
    pub counter: &'a Counter,
    pub gap: Gap,
    pub opening: Opening,
    /// The entries that are never removed or reworded, in order.
    pub pinned: Vec<usize>,
}

impl<'a> Inputs<'a> {
    pub fn reference(&self, entry: usize) -> Reference {
        Reference::to(self.transcript, entry, self.gap)
    }

    pub fn is_pinned(&self, entry: usize) -> bool {
        self.pinned.binary_search(&entry).is_ok()
    }

    /// The stretches before `upto` that stay in the prompt: the pinned entries and those in `kept`, each with its step.
    pub fn stretches(&self, kept: &[usize], upto: usize) -> Vec<Range<usize>> {
        let spans_messages = self.settings.format.rules().replies_span_messages;
        pins::stretches(self.transcript, &mut [kept, &self.pinned].concat(), upto, spans_messages)
    }

    /// The record in a result that came back as the history.
    pub fn carried_record(&self) -> Option<(PartId, &'a str)> {
        let text = |entry: usize| self.transcript.entries[entry].first_text();
        let is_carried = |entry: &usize| markup::is_record(text(*entry)) && !self.is_pinned(*entry);
        let entry = self.transcript.ours.iter().copied().find(is_carried)?;
        Some((PartId { entry, part: 0 }, text(entry)))
    }
}
