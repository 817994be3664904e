//! The evidence of what was done: the files that were changed or read, and each action with its target and its result.
//! Code takes it from the calls, so no model can drop or invent any of it.

use super::budget::Budget;
use super::earlier::Earlier;
use super::writer::{Writer, block, block_cost};
use crate::history::markup;
use crate::reading::files::{File, Files};
use crate::reading::{Action, Inputs, Outcome, Reading, Tool, Yield, pins};
use crate::state::{Item, Topic};
use rustc_hash::FxHashSet;
use std::ops::Range;

const MOST_FILES: usize = 40;
/// Of the actions that only look or check, the newest few show where the work stood.
const MOST_LOOKS: usize = 6;
const CALL_BYTES: usize = 160;
const GIST_BYTES: usize = 100;
/// Words that suggest a command which only checks the work. A wrong guess ranks it lower.
const CHECKS: &[&str] = &["test", "lint", "check", "build", "vet", "tsc", "clippy", "view", "list", "status"];
const NOTE: &str = "Oldest first, each with how it ended.";

#[derive(Default)]
pub struct Evidence {
    changed: Vec<Item>,
    examined: Vec<Item>,
    actions: Vec<Item>,
}

/// An action on one line.
pub fn line(inputs: &Inputs, action: &Action) -> String {
    let reference = inputs.reference(action.result.unwrap_or(action.call).entry);
    let times = if action.times > 1 { format!(" (call {} of the same)", action.times) } else { String::new() };
    markup::quoted(&format!("{reference} {}{times} → {}", action.brief(CALL_BYTES), action.gist(GIST_BYTES)))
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

/// Whether the lists of files say all there is to say of it.
fn is_in_file_lists(action: &Action) -> bool {
    let is_proven_change = action.intent.tool == Tool::File && action.outcome == Outcome::Worked;
    is_proven_change || action.intent.only_looks && action.yields == Yield::FileText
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
        let earlier = |topic| {
            earlier
                .iter()
                .rev()
                .filter(move |earlier| earlier.item.topic == topic)
                .map(|earlier| Item { is_silent: false, ..earlier.item.clone() })
        };
        let listed = |topic: Topic, entries: for<'f> fn(&'f File) -> &'f [usize]| {
            let mut used: Vec<_> = files
                .list
                .iter()
                .enumerate()
                .filter_map(|(place, file)| Some((*entries(file).last()?, place)))
                .collect();
            used.sort_unstable();
            let item = move |(entry, place): (usize, usize)| {
                Item::of_words(topic, entry, format!("- {}\n", markup::quoted(files.list[place].path)))
            };
            used.into_iter().rev().map(item).chain(earlier(topic)).take(MOST_FILES)
        };
        let is_listed = |action: &&Action| {
            action.repeated_by.is_none_or(|later| later >= cut)
                && !is_in_file_lists(action)
                && !pins::covers(kept, action.call.entry)
        };
        let newest_first = || reading.actions[..reading.actions_before(cut)].iter().rev().filter(is_listed);
        let item =
            |action: &Action| Item::of_words(Topic::Action, action.call.entry, format!("- {}\n", line(inputs, action)));
        let mut deeds = newest_first().filter(|action| !only_looks(action)).map(item).chain(earlier(Topic::Action));
        let mut looks = newest_first().filter(|action| only_looks(action)).take(MOST_LOOKS).map(item);
        let mut changed = listed(Topic::Changed, |file| &file.changes);
        let mut examined = listed(Topic::Examined, |file| if file.changes.is_empty() { &file.looks } else { &[] });

        // Taken by turns, so that no list starves the others.
        let (mut evidence, mut writer, mut known) =
            (Evidence::default(), Writer::new(inputs.transcript), FxHashSet::default());
        let mut take = |item: Option<Item>, list: &mut Vec<Item>, frame: Budget| {
            let Some(item) = item else { return false };
            if !known.insert(item.text(&mut writer.ranks)) {
                return true;
            }
            let fits = (!list.is_empty() || budget.spend(frame)) && budget.spend(writer.cost(&item));
            list.extend(fits.then_some(item));
            fits
        };
        let frames = [block_cost(markup::ACTIONS, NOTE), block_cost(markup::CHANGED, "")];
        let mut goes_on = [true; 4];
        while goes_on.contains(&true) {
            goes_on = [
                goes_on[0] && take(deeds.next(), &mut evidence.actions, frames[0]),
                goes_on[1] && take(changed.next(), &mut evidence.changed, frames[1]),
                goes_on[2] && take(looks.next(), &mut evidence.actions, frames[0]),
                goes_on[3] && take(examined.next(), &mut evidence.examined, frames[1]),
            ];
        }
        for list in [&mut evidence.changed, &mut evidence.examined, &mut evidence.actions] {
            list.reverse();
            list.sort_by_key(|item| item.entry);
        }
        if deeds.next().is_some() && !evidence.actions.is_empty() {
            evidence.actions.insert(
                0,
                Item::of_words(
                    Topic::Frame,
                    0,
                    "Earlier ones are left out: do not take this list for all that was done.\n".into(),
                ),
            );
        }
        evidence
    }

    /// `is_shown` says whether the record has the text of the file on a line of a list.
    pub fn into_items(mut self, is_shown: impl Fn(&Item) -> bool) -> Vec<Item> {
        self.examined.iter_mut().for_each(|item| item.is_silent = is_shown(item));
        [
            block(markup::CHANGED, "", self.changed),
            block(markup::EXAMINED, "", self.examined),
            block(markup::ACTIONS, NOTE, self.actions),
        ]
        .concat()
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.changed.iter().chain(&self.examined).chain(&self.actions)
    }
}
