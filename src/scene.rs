use crate::count::Counter;
use crate::options::Settings;
use crate::read::{Preamble, Transcript};
use crate::record::Reference;
use crate::sort::pins::{self, Opening};
use crate::state::State;
use std::ops::Range;

/// Everything that one decision is made from. The stages read it and change nothing.
pub struct Scene<'a> {
    pub settings: &'a Settings,
    pub transcript: &'a Transcript,
    pub preamble: &'a Preamble,
    pub counter: &'a Counter,
    pub state: &'a State,
    pub opening: Opening,
    /// Entries that are pinned or that the provider must keep seeing. In order.
    pub held: Vec<usize>,
}

impl Scene<'_> {
    pub fn reference(&self, entry: usize) -> Reference {
        Reference::to(self.transcript, entry, self.state.lost)
    }

    /// The stretches before `upto` that stay in the prompt, given the entries that a checkpoint keeps.
    pub fn stretches(&self, kept: &[usize], upto: usize) -> Vec<Range<usize>> {
        let spans_messages = self.settings.format.rules().replies_span_messages;
        pins::stretches(self.transcript, &mut [kept, &self.held].concat(), upto, spans_messages)
    }
}
