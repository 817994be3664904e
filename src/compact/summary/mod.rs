//! Asks the caller's model for a summary, a piece at a time if need be, and checks what comes back.

mod check;
mod prompt;

pub use check::{Reply, section};
pub use prompt::own_model_instruction;

use super::carried_record;
use crate::history::Counter;
use crate::history::markup;
use crate::scene::Scene;
use crate::state::Anchor;
use std::collections::VecDeque;

/// A part of the span that fits the summariser's window.
#[derive(Default)]
struct Portion {
    transcript: String,
    tokens: u32,
    /// What the agent said in it: the source of names that a summary must not drop.
    prose: String,
    /// The entries that are covered once it is, if it ends between two.
    covers: Option<Anchor>,
}

pub struct Job {
    portions: VecDeque<Portion>,
    task: String,
    so_far: String,
    pub max_tokens: u32,
}

pub struct Progress {
    pub text: String,
    pub covers: Option<Anchor>,
}

/// The newest summary that stops at or before `cut`, and the entry where it does.
pub fn latest<'s>(scene: &Scene<'s>, cut: usize) -> (&'s str, usize) {
    let stored =
        scene.state.summaries.iter().rfind(|summary| summary.upto <= cut).map(|summary| (&*summary.text, summary.upto));
    stored.unwrap_or_else(|| {
        let carried = carried_record(scene.transcript)
            .and_then(|(_, record)| Some(&record[markup::blocks(record, markup::SUMMARY).next()?.1]));
        (carried.unwrap_or(""), 0)
    })
}

impl Job {
    pub fn new(scene: &Scene, cut: usize, max_tokens: u32) -> Job {
        let (settings, (so_far, from)) = (scene.settings, latest(scene, cut));
        let assumed = settings.ceiling.clamp(16_000, 100_000).min(settings.model.window.unwrap_or(u32::MAX));
        let window = settings.summary_model.window.unwrap_or(assumed);
        let max_tokens = max_tokens.min(window / 6);
        let task = scene.opening.task.map_or("", |task| scene.transcript.entries[task].first_text());
        let task = crate::base::text::abridged(task, (window as usize / 8).min(2000));
        // The summariser's vocabulary may be denser than the one that we count in.
        let density = if settings.summary_model.known { settings.summary_model.token_ratio * 1.1 } else { 1.35 };
        let frame = scene.counter.text(&prompt::write(&task, so_far, "", max_tokens)) + max_tokens / 4 * 5;
        let room = ((f64::from(window - max_tokens) / density) as u32).saturating_sub(frame).max(200);
        Job { portions: prompt::portions(scene, from..cut, room), task, so_far: so_far.into(), max_tokens }
    }

    pub fn is_single(&self) -> bool {
        self.portions.len() == 1
    }

    pub fn prompt(&self) -> Option<String> {
        Some(prompt::write(&self.task, &self.so_far, &self.portions.front()?.transcript, self.max_tokens))
    }

    pub fn prompt_tokens(&self, counter: &Counter) -> u32 {
        let frame = counter.text(&prompt::write(&self.task, &self.so_far, "", self.max_tokens));
        frame + self.portions.front().map_or(0, |portion| portion.tokens)
    }

    /// Takes the reply to the last prompt, or says why it is of no use.
    pub fn accept(&mut self, reply: &Reply, counter: &Counter) -> Result<Progress, String> {
        let portion = self.portions.pop_front().ok_or("came when none was asked for")?;
        let text = reply.usable_summary(self.max_tokens, counter)?;
        self.so_far = check::with_dropped_names(&text, [&portion.prose, &self.so_far], self.max_tokens / 8);
        Ok(Progress { text: self.so_far.clone(), covers: portion.covers })
    }
}
