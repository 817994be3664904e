//! The token counts of the last request's long texts, so that a compactor rebuilt from state need not count them again.

use super::Anchor;
use crate::history::{Part, Transcript};
use serde::{Deserialize, Serialize};

const SHORTEST_BYTES: usize = 256;
const MOST_PARTS: usize = 500;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    anchor: Anchor,
    /// From the newest back.
    parts: Vec<u32>,
    /// For each text of the record, a short fingerprint and its count.
    record: Vec<(u32, u32)>,
}

fn long_parts(transcript: &Transcript, range: std::ops::Range<usize>) -> impl Iterator<Item = &Part> {
    transcript.parts(range).rev().map(|(_, part)| part).filter(|part| part.text.len() >= SHORTEST_BYTES)
}

impl Counts {
    pub fn of(transcript: &Transcript, live_start: usize, record: Vec<(u32, u32)>) -> Counts {
        let parts = long_parts(transcript, live_start..transcript.len()).map_while(|part| part.counted.get());
        Counts { anchor: Anchor::at(transcript, transcript.len()), parts: parts.take(MOST_PARTS).collect(), record }
    }

    pub fn restore(&self, transcript: &Transcript) {
        if self.anchor.holds(transcript) {
            for (&tokens, part) in
                self.parts.iter().zip(long_parts(transcript, transcript.entries.tail_start()..self.anchor.len))
            {
                part.counted.set(part.counted.get().or(Some(tokens)));
            }
        }
    }

    pub fn of_record_text(&self, short_fingerprint: u32) -> Option<u32> {
        self.record.iter().find(|(known, _)| *known == short_fingerprint).map(|(_, tokens)| *tokens)
    }

    pub(super) fn is_plausible(&self) -> bool {
        self.parts.iter().chain(self.record.iter().map(|(_, tokens)| tokens)).all(|tokens| *tokens <= 100_000_100)
    }
}
