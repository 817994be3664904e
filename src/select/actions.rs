//! The evidence of what was done: the files that were changed or read, and each action with its target and its result.
//! Code takes it from the calls, so no model can drop or invent any of it.

use super::budget::Budget;
use super::earlier::Earlier;
use super::writer::{Writer, block, block_cost};
use crate::base::hash::Hash;
use crate::base::{order, text};
use crate::formats::tools::REMEMBER;
use crate::history::{PartId, markup};
use crate::reading::files::{File, Files};
use crate::reading::{Action, Inputs, Outcome, Reading, Tool, Yield, is_named, pins};
use crate::state::{Item, Topic};
use rustc_hash::FxHashSet;
use std::ops::Range;

const MOST_FILES: usize = 30;
/// Of the actions that only look or check, the newest few show where the work stood.
const MOST_LOOKS: usize = 6;
const CALL_BYTES: usize = 160;
const GIST_BYTES: usize = 100;
/// What a command printed says less than that it ran, unless it failed.
const PRINTED_BYTES: usize = 50;
/// Words that suggest a command which only checks the work. A wrong guess ranks it lower.
const CHECKS: &[&str] = &["test", "lint", "check", "build", "vet", "tsc", "clippy", "view", "list", "status"];
const ASKING: &[&str] = &["get", "list", "search", "query", "fetch", "lookup", "question"];
/// Keeps the time linear where one message holds thousands of calls.
const MOST_COMPARED: usize = 200;
const COPIED_BYTES: usize = 2500;
const INCOMPLETE: &str = "Earlier ones may be left out: do not take this list for all that was done.\n";
const NOTE: &str = "Oldest first, each with how it ended.";

#[derive(Default)]
pub struct Evidence {
    changed: Vec<Item>,
    examined: Vec<Item>,
    actions: Vec<Item>,
    /// The lines that say nothing more than a quotation of the result would, each with that result.
    echoes: Vec<(PartId, Item)>,
}

/// An action on one line.
fn describe(inputs: &Inputs, action: &Action) -> String {
    let reference = inputs.reference(action.result.unwrap_or(action.call).entry);
    let times = if action.times > 1 { format!(" (call {} of the same)", action.times) } else { String::new() };
    markup::quoted(&format!(
        "{reference} {}{times} → {}",
        action.brief(CALL_BYTES),
        action.gist(if action.yields == Yield::Bulk && action.outcome != Outcome::Failed {
            PRINTED_BYTES
        } else {
            GIST_BYTES
        })
    ))
}

fn only_looks(action: &Action) -> bool {
    let words = action.intent.command.split(|letter: char| !letter.is_ascii_alphanumeric()).take(24);
    let checks = || {
        action.intent.touches.iter().all(|touch| !touch.effect.is_change())
            && words.clone().any(|word| CHECKS.contains(&word))
    };
    match action.intent.tool {
        Tool::Shell | Tool::Program => {
            action.intent.only_looks || !action.intent.sweeps && checks() && !action.intent.command.contains("git ")
        }
        _ => action.intent.only_looks,
    }
}

/// A guess, which only saves a line whose result is quoted anyway. A deed keeps its line, since the list of actions is
/// what outlasts a record that comes back as the history.
fn sounds_like_question(action: &Action) -> bool {
    matches!(action.yields, Yield::Data | Yield::Report) && is_named(action.name, ASKING)
}

/// Whether the lists of files say all there is to say of it.
fn is_in_file_lists(action: &Action) -> bool {
    let is_proven_change = action.intent.tool == Tool::File && action.outcome == Outcome::Worked;
    is_proven_change || action.intent.only_looks && action.yields == Yield::FileText
}

/// A line of a list, and the call or the action that it repeats.
enum Line<'e, 't> {
    File(Topic, usize, &'e File<'t>),
    Action(&'e Action<'t>),
    Earlier(&'e Earlier),
}

struct Lister<'e, 't> {
    inputs: &'e Inputs<'t>,
    writer: Writer<'t>,
    budget: &'e mut Budget,
    known: FxHashSet<Hash>,
    /// Lines are copied into the state while this lasts, so that they outlive the messages that a store drops.
    bytes_to_copy: usize,
    echoes: Vec<(PartId, Item)>,
}

impl Lister<'_, '_> {
    /// Adds a line to its list. False if there is none, or no room.
    fn take(&mut self, line: Option<Line>, list: &mut Vec<Item>, frame: Budget) -> bool {
        let Some(line) = line else { return false };
        let text = match line {
            Line::File(_, _, file) => format!("- {}\n", markup::quoted(&file.shown_path)),
            Line::Action(action) => format!("- {}\n", describe(self.inputs, action)),
            Line::Earlier(earlier) => earlier.text.clone(),
        };
        if !self.known.insert(Hash::passing(&text)) {
            return true;
        }
        self.bytes_to_copy = self.bytes_to_copy.saturating_sub(text.len());
        let item = match line {
            Line::Earlier(earlier) => Item { is_silent: false, ..earlier.item.clone() },
            Line::File(topic, entry, _) if self.bytes_to_copy > 0 => Item::of_words(topic, entry, text),
            Line::Action(action) if self.bytes_to_copy > 0 => Item::of_words(Topic::Action, action.call.entry, text),
            Line::File(topic, entry, file) => {
                self.writer.echo(&text, &[(file.named_in, file.path)]);
                self.writer.finish(topic, entry)
            }
            Line::Action(action) => {
                self.writer.echo_action(&text, action);
                self.writer.finish(Topic::Action, action.call.entry)
            }
        };
        let fits = (!list.is_empty() || self.budget.spend(frame)) && self.budget.spend(self.writer.cost(&item));
        if let Line::Action(action) = line
            && (action.intent.only_looks || sounds_like_question(action))
            && action.outcome != Outcome::Failed
        {
            self.echoes.extend(action.result.map(|result| (result, item.clone())));
        }
        list.extend(fits.then_some(item));
        fits
    }
}

impl Evidence {
    pub fn choose(
        inputs: &Inputs,
        reading: &Reading,
        files: &Files,
        earlier: &[Earlier],
        (cut, kept): (usize, &[Range<usize>]),
        budget: &mut Budget,
    ) -> Evidence {
        let earlier =
            |topic| earlier.iter().rev().filter(move |earlier| earlier.item.topic == topic).map(Line::Earlier);
        let listed = |topic: Topic, entries: for<'f> fn(&'f File) -> &'f [usize]| {
            let mut used: Vec<_> = files
                .list
                .iter()
                .enumerate()
                .filter_map(|(place, file)| Some((*entries(file).last()?, place)))
                .collect();
            order::sort_pairs(&mut used);
            used.into_iter()
                .rev()
                .map(move |(entry, place)| Line::File(topic, entry, &files.list[place]))
                .chain(earlier(topic))
                .take(MOST_FILES)
        };
        let is_listed = |action: &&Action| {
            action.repeated_by.is_none_or(|later| later >= cut)
                // The record states its fact, until the caller has that forgotten.
                && action.name != REMEMBER
                && !is_in_file_lists(action)
                && !pins::covers(kept, action.call.entry)
        };
        let newest_first = || reading.actions[..reading.actions_before(cut)].iter().rev().filter(is_listed);
        let mut deeds =
            newest_first().filter(|action| !only_looks(action)).map(Line::Action).chain(earlier(Topic::Action));
        let mut looks = newest_first().filter(|action| only_looks(action)).take(MOST_LOOKS).map(Line::Action);
        let mut changed = listed(Topic::Changed, |file| if file.is_changed { &file.changes } else { &[] });
        let mut examined = listed(Topic::Examined, |file| if file.is_changed { &[] } else { &file.looks });

        // Taken by turns, so that no list starves the others.
        let bytes_to_copy = if inputs.gap.len > 0 { usize::MAX } else { COPIED_BYTES };
        let mut lister = Lister {
            inputs,
            writer: Writer::new(inputs.transcript),
            budget,
            known: FxHashSet::default(),
            bytes_to_copy,
            echoes: Vec::new(),
        };
        let (mut evidence, mut goes_on) = (Evidence::default(), [true; 4]);
        let (action_frame, file_frame) = (block_cost(markup::ACTIONS, NOTE), block_cost(markup::CHANGED, ""));
        // What an earlier record had no room for cannot be read again.
        let mut is_partial = inputs.carried_record().is_some() || inputs.gap.len > 0 || reading.range.start > 0;
        while goes_on.contains(&true) {
            let deed = if goes_on[0] { deeds.next() } else { None };
            let has_deed = deed.is_some();
            goes_on = [
                lister.take(deed, &mut evidence.actions, action_frame),
                goes_on[1] && lister.take(changed.next(), &mut evidence.changed, file_frame),
                goes_on[2] && lister.take(looks.next(), &mut evidence.actions, action_frame),
                goes_on[3] && lister.take(examined.next(), &mut evidence.examined, file_frame),
            ];
            is_partial |= has_deed && !goes_on[0];
        }
        evidence.echoes = lister.echoes;
        for list in [&mut evidence.changed, &mut evidence.examined, &mut evidence.actions] {
            list.reverse();
            order::sort_by(list, |item| [item.entry]);
        }
        if is_partial && !evidence.actions.is_empty() {
            evidence.actions.insert(0, Item::of_words(Topic::Frame, 0, INCOMPLETE.into()));
        }
        evidence
    }

    /// The calls whose command or arguments `written`, which holds the list of actions, gives in full.
    pub fn whole_calls(&self, reading: &Reading, written: &str) -> Vec<PartId> {
        let at =
            |item: &Item| &reading.actions[reading.actions_before(item.entry)..reading.actions_before(item.entry + 1)];
        let is_whole = |action: &&Action| {
            if action.intent.tool == Tool::Other {
                let line = action.brief(CALL_BYTES);
                return action.intent.arguments.iter().all(|field| text::contains(&line, field.value))
                    && text::contains(written, &line);
            }
            let command = action.intent.own_command();
            (1..=CALL_BYTES).contains(&command.len()) && text::contains(written, command)
        };
        self.actions.iter().flat_map(at).take(MOST_COMPARED).filter(is_whole).map(|action| action.call).collect()
    }

    /// `is_shown` says whether the record has the text of the file on a line of a list. It also has the parts in `quoted`.
    pub fn into_items(mut self, mut is_shown: impl FnMut(&Item) -> bool, quoted: &[PartId]) -> Vec<Item> {
        for (_, line) in self.echoes.iter().filter(|(result, _)| quoted.contains(result)) {
            self.actions.iter_mut().filter(|item| *item == line).for_each(|item| item.is_silent = true);
        }
        self.examined.iter_mut().for_each(|item| item.is_silent = is_shown(item));
        [
            block(markup::CHANGED, "", self.changed),
            block(markup::EXAMINED, "", self.examined),
            block(markup::ACTIONS, NOTE, self.actions),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.changed.iter().chain(&self.examined).chain(&self.actions)
    }
}
