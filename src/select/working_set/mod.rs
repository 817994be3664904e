//! The working set: the files and outputs most likely to be needed again, for as long as that pays for their place.

mod choose;
pub mod pool;
pub mod signs;
pub mod usage;
pub mod weights;
mod write;

use super::budget::Budget;
use super::writer::Writer;
use crate::base::cost::USUAL_CARRYING_SHARE;
use crate::base::text;
use crate::history::PartId;
use crate::reading::files::{Files, file_name};
use crate::reading::{Effect, Inputs, Intent, Reading};
use crate::request::Record;
use crate::state::{Checkpoint, Item, Passage, State, Topic};
use choose::Worth;
use pool::Pool;
use rustc_hash::FxHashSet;
use std::ops::Range;

/// At the default `retention` and usual prices, text earns a place at this chance of reuse for each token.
/// It was chosen on recorded runs; see `docs/benchmarks.md`.
const USUAL_BAR: f32 = 7e-5;
/// The weights are fitted to records, so they underrate a file that was edited just now. Chosen as `USUAL_BAR` was.
const REMINDER_BAR_SHARE: f32 = 0.25;
const LEAST_STEPS_SERVED: f32 = 0.02;
/// The record leaves this much of a checkpoint's stored bytes to its reminders.
const REMINDER_BYTES: usize = 2500;
const REMINDER_LEAD: &str = "Not a new request: carry on. Here is more of what you are editing, as your reads and edits \
    left it. A program or a person may have changed it since.\n";

pub struct Scope<'s> {
    /// The entries from `cut` on stay in the prompt, and so do those in `kept`.
    pub cut: usize,
    pub kept: &'s [Range<usize>],
    /// The parts that the record quotes whole, in order, and all its text so far.
    pub quoted: &'s [PartId],
    pub in_prompt: &'s str,
    /// For a note: the only files to choose from.
    pub only_files: Option<&'s [usize]>,
}

/// The least chance of reuse for each token that earns a place. Dear storage raises it, and so do frequent pauses.
fn bar(inputs: &Inputs, state: &State) -> f32 {
    let carrying = state.costs(inputs.settings).carrying_share().clamp(USUAL_CARRYING_SHARE, 0.3);
    let rewriting = f64::from(state.pacing.expired_permille) / 1000.0;
    let wanted = super::retention_factor(inputs.settings);
    USUAL_BAR * ((carrying + rewriting) / USUAL_CARRYING_SHARE / (wanted * wanted)) as f32
}

#[derive(Default)]
pub(super) struct Chosen {
    pub items: Vec<Item>,
    /// The files that it shows text of, and the other parts that it shows from their start.
    pub files: Vec<usize>,
    pub parts: Vec<PartId>,
    /// How many later steps it is expected to serve.
    served: f32,
}

/// The best choice that fits.
fn best(inputs: &Inputs, reading: &Reading, files: &Files, scope: &Scope, budget: Budget, mut bar: f32) -> Chosen {
    const TRIES: usize = 40;
    let pool = Pool::gather(reading, files, scope);
    let worth = Worth::of(&pool, &signs::Reader::new(&pool, reading, files));
    let mut writer = Writer::new(inputs.transcript);
    let lead = if scope.only_files.is_some() { "" } else { write::FILES_LEAD };
    for _ in 0..TRIES {
        let choice = choose::choose(&pool, &worth, bar);
        let mut excess = choice.tokens / budget.tokens.max(1) as f32;
        if excess <= 1.0 {
            let items = write::Page { inputs, reading, files, pool: &pool, choice: &choice, lead }.items(&mut writer);
            let bytes: usize = items.iter().map(Item::stored_bytes).sum();
            excess = bytes as f32 / budget.bytes.max(1) as f32;
            // Counting is worth its time only if the rough size is close to the limit.
            if choice.tokens * 2.0 + 100.0 > budget.tokens as f32 {
                let tokens: u32 = items.iter().map(|item| writer.cost(item).tokens).sum();
                excess = excess.max(tokens as f32 / budget.tokens.max(1) as f32);
            }
            if excess <= 1.0 {
                let files = pool
                    .sources
                    .iter()
                    .filter(|source| choice.shows(source))
                    .filter_map(|source| source.file)
                    .collect();
                let is_begun = |source: &&pool::Source| {
                    source.file.is_none() && !source.chunks.is_empty() && choice.is_kept[source.chunks.start]
                };
                let parts = pool.sources.iter().filter(is_begun).map(|source| source.id).collect();
                return Chosen { items, files, parts, served: choice.served };
            }
        }
        bar *= excess.clamp(1.12, 2.0);
    }
    Chosen::default()
}

pub(super) fn choose(
    inputs: &Inputs,
    state: &State,
    reading: &Reading,
    files: &Files,
    scope: &Scope,
    budget: Budget,
) -> Chosen {
    best(inputs, reading, files, scope, budget.less(Budget { tokens: 0, bytes: REMINDER_BYTES }), bar(inputs, state))
}

/// An edit makes the rest of its file likely to be needed, and adding that text after it breaks no cache.
pub fn reminder(
    inputs: &Inputs,
    state: &State,
    (checkpoint, record): (&Checkpoint, &Record),
    tokens: u32,
) -> Option<Passage> {
    let (transcript, new) = (inputs.transcript, state.seen.anchor.len.max(checkpoint.upto));
    let edits = |action: &crate::reading::Action| {
        action.intent.touches.iter().any(|touch| matches!(touch.effect, Effect::Edits(_)))
    };
    let latest = Reading::of(transcript, new.min(transcript.len())..transcript.len(), inputs.settings);
    let touches = latest.actions.iter().filter(|action| edits(action)).flat_map(|action| &action.intent.touches);
    let paths: Vec<_> = touches.map(|touch| touch.path).collect();
    if paths.iter().all(|path| was_changed(inputs, path, checkpoint.upto..latest.range.start)) {
        return None;
    }
    let reading =
        Reading::of(transcript, super::checkpoint::range_to_read(inputs, state, checkpoint.upto), inputs.settings);
    // The step will be run again once the store has given more.
    if transcript.entries.has_missed() {
        return None;
    }
    let names: FxHashSet<_> = paths.into_iter().map(file_name).collect();
    let files = Files::replay_some(&reading, transcript.len(), inputs.carried_record(), &|name| names.contains(name));
    let edited = reading.actions[reading.actions_before(new)..].iter().filter(|action| edits(action));
    let edited: Vec<_> =
        edited.flat_map(|action| action.intent.touches.iter().filter_map(|touch| files.find(action, touch))).collect();
    let lines = |&file: &usize| files.list[file].text.stretches.iter().flat_map(|stretch| &stretch.lines);
    if edited.iter().flat_map(lines).all(|line| line.source.entry >= checkpoint.upto) {
        return None;
    }
    let (kept, in_prompt) = (inputs.stretches(&checkpoint.kept, checkpoint.upto), record.strings().join("\n"));
    let scope =
        Scope { cut: checkpoint.upto, kept: &kept, quoted: &[], in_prompt: &in_prompt, only_files: Some(&edited) };
    let budget = Budget { tokens, bytes: checkpoint.spare_bytes().saturating_sub(200) };
    let Chosen { mut items, served, .. } =
        best(inputs, &reading, &files, &scope, budget, REMINDER_BAR_SHARE * bar(inputs, state));
    items.insert(0, Item::of_words(Topic::Frame, 0, REMINDER_LEAD.into()));
    (served >= LEAST_STEPS_SERVED).then(|| Passage::of(&items))
}

/// Whether a call in `range` has changed the file already. If so, what it called for was weighed then.
fn was_changed(inputs: &Inputs, path: &str, range: Range<usize>) -> bool {
    inputs.transcript.parts(range).rev().any(|(_, part)| {
        let Some(call) = part.call().filter(|_| text::contains(part.plain(), path)) else { return false };
        Intent::of_call(&call.name, part.arguments())
            .touches
            .iter()
            .any(|touch| touch.path == path && touch.effect.is_change())
    })
}
