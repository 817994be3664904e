//! Asks the caller's model for a summary, a portion at a time if need be, and checks what comes back.

mod check;
mod portions;
mod prompt;
mod reply;

pub use check::section;
pub use reply::Reply;

use super::SummarySource;
use crate::base::text;
use crate::history::Counter;
use crate::reading::Inputs;
use crate::state::{Anchor, State};
use prompt::Brief;
use std::collections::VecDeque;

/// The summariser's tokens for each of ours, where its vocabulary is not known.
const UNKNOWN_DENSITY: f64 = 1.35;

pub struct Job {
    brief: Brief,
    asks: VecDeque<Pending>,
    so_far: String,
    /// Everything that the writers of `so_far` have seen.
    seen: Anchor,
    /// What the writer sees if it is sent `messages` in place of the prompt, and they are the conversation's own.
    pub seen_in_messages: Anchor,
    /// How many tokens of those the cache should hold.
    pub prefix_tokens: Option<u32>,
}

struct Pending {
    portion: portions::Portion,
    reaches: Anchor,
}

/// A usable reply, and the entries that it covers if it ends between two.
pub struct Progress {
    pub text: String,
    pub upto: Option<usize>,
    pub seen: Anchor,
}

impl Job {
    /// `focus` is what the caller asks of this one summary.
    pub fn new(inputs: &Inputs, state: &State, source: SummarySource, cut: usize, max_tokens: u32, focus: &str) -> Job {
        let (settings, earlier) = (inputs.settings, state.decisions.summary_before(cut));
        let assumed = settings.ceiling.clamp(16_000, 100_000).min(settings.model.window.unwrap_or(u32::MAX));
        let window = settings.summary_model.window.unwrap_or(assumed);
        let task = inputs.opening.task.map_or("", |task| inputs.transcript.entries[task].first_text());
        let brief = Brief {
            task: text::abridged(task, (window as usize / 8).min(2000)),
            instructions: [settings.instructions.trim(), focus.trim()].join("\n").trim().into(),
            max_tokens: max_tokens.min(window / 6),
        };
        let so_far = earlier.map_or("", |summary| &summary.text);
        let density =
            if settings.summary_model.known { settings.summary_model.token_ratio * 1.1 } else { UNKNOWN_DENSITY };
        // A later portion comes with the reply to the one before.
        let frame = inputs.counter.text(&brief.write(so_far, "")) + super::part_of(brief.max_tokens, 1.25);
        let room = ((f64::from(window - brief.max_tokens) / density) as u32).saturating_sub(frame).max(200);
        let portions =
            portions::portions(inputs, &state.facts, earlier.map_or(0, |summary| summary.upto)..cut, source, room);
        let asks = portions
            .into_iter()
            .map(|portion| Pending { reaches: Anchor::at(inputs.transcript, portion.reaches), portion })
            .collect();
        let seen = earlier.map(|summary| summary.anchor).unwrap_or_default();
        Job { brief, asks, so_far: so_far.into(), seen, seen_in_messages: Anchor::default(), prefix_tokens: None }
    }

    pub fn max_tokens(&self) -> u32 {
        self.brief.max_tokens
    }

    pub fn is_single(&self) -> bool {
        self.asks.len() == 1
    }

    pub fn prompt(&self) -> Option<String> {
        Some(self.brief.write(&self.so_far, &self.asks.front()?.portion.transcript))
    }

    /// The instruction that follows the conversation's own messages.
    pub fn own_model_instruction(&self) -> String {
        self.brief.for_own_model()
    }

    pub fn prompt_tokens(&self, counter: &Counter) -> u32 {
        counter.text(&self.brief.write(&self.so_far, "")) + self.asks.front().map_or(0, |ask| ask.portion.tokens)
    }

    /// Takes the reply to the last prompt, or says why it is of no use.
    pub fn accept(&mut self, reply: &Reply, counter: &Counter) -> Result<Progress, String> {
        let Pending { portion, reaches } = self.asks.pop_front().ok_or("came when none was asked for")?;
        self.so_far = check::usable_summary(
            reply,
            &[&self.brief.task, &self.so_far, &portion.transcript],
            self.brief.max_tokens,
            counter,
        )?;
        self.seen =
            self.seen.or_longer(reaches).or_longer(if reply.saw_messages { self.seen_in_messages } else { reaches });
        Ok(Progress { text: self.so_far.clone(), upto: portion.covers, seen: self.seen })
    }
}
