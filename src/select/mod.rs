//! What stays: where to cut, and what the record keeps of the turns before the cut.

mod actions;
mod budget;
mod checkpoint;
mod dialogue;
mod earlier;
pub mod plan;
pub mod recall;
pub mod recollection;
pub mod search;
pub mod summary;
pub mod working_set;
mod writer;

pub use budget::Budget;
pub use checkpoint::{body, checkpoint, quotes_all_that_matters};

/// What a policy's record is made of. Shares are of the room that is left when that part's turn comes.
#[derive(Clone, Copy, Debug)]
pub struct Contents {
    pub summary: SummarySource,
    /// The user's own words, with the questions that they answer.
    pub words: Allowance,
    /// Plans, and reports that came through a tool.
    pub reports: Allowance,
    /// What the agent said, for as long as no summary covers it.
    pub replies: Allowance,
    /// The files that were changed or read, and the actions with their results.
    pub actions: Allowance,
    /// A summary of everything takes the place of reports and actions.
    pub summary_is_enough: bool,
    /// Files and outputs take the rest, as far as they are likely to be needed.
    pub has_working_set: bool,
}

/// What the summariser is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SummarySource {
    /// No model is called.
    None,
    /// All that matters, and a glimpse of the rest.
    WhatMatters,
    Everything,
}

#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub share: f64,
    pub most_tokens: u32,
}

impl Allowance {
    pub const NONE: Allowance = Allowance::share(0.0);

    pub const fn share(share: f64) -> Allowance {
        Allowance { share, most_tokens: u32::MAX }
    }

    pub const fn at_most(self, most_tokens: u32) -> Allowance {
        Allowance { most_tokens, ..self }
    }
}

/// The first entry that is read, going back from `end` by at most `most_entries` and 3 MB of text.
fn look_back(transcript: &crate::history::Transcript, end: usize, most_entries: usize) -> usize {
    const MOST_BYTES: usize = 3_000_000;
    let mut bytes = 0;
    let within_reach = transcript.entries.range(0..end).rev().take(most_entries).take_while(|entry| {
        bytes += entry.parts.iter().map(|part| part.text.len()).sum::<usize>();
        bytes <= MOST_BYTES
    });
    end - within_reach.count()
}

/// A share of a number of tokens.
pub fn part_of(tokens: u32, share: f64) -> u32 {
    (f64::from(tokens) * share) as u32
}

/// `retention` on a scale from a quarter to four, with 1 for the default.
pub fn retention_factor(settings: &crate::settings::Settings) -> f64 {
    let steps = 2.0 * settings.retention - 1.0;
    let factor = (1.0 + steps.abs()) * (1.0 + steps.abs());
    if steps < 0.0 { 1.0 / factor } else { factor }
}
