//! Says why a file's text may not be what the file holds.

use crate::base::hash::Hash;
use crate::base::{order, text};
use crate::history::markup;
use crate::reading::files::{Doubt, File};
use crate::reading::{Action, Outcome, Reading};
use crate::select::writer::{Writer, block};
use crate::state::{Item, Topic};
use rustc_hash::FxHashSet;

/// Of the calls that may have changed a file, the newest few are named.
const MOST_DOUBTS: usize = 2;
const SHARED_NOTE: &str = "Since you saw it, each file marked unsure may have been changed by one of these.";

pub struct Cautions<'p, 't> {
    reading: &'p Reading<'t>,
    /// The calls that may have changed several of the files. They are named once, after the files.
    shared: FxHashSet<usize>,
    /// The newest of those for each file, in order.
    named: Vec<usize>,
}

fn later_calls(file: &File) -> Vec<usize> {
    let call = |doubt: &Doubt| if let Doubt::MayHaveChanged(action) = doubt { Some(*action) } else { None };
    let mut calls: Vec<_> = file.doubts.iter().filter_map(call).collect();
    calls.dedup();
    calls
}

/// How a command ended says little about a file, whereas a tool's answer is all there is to go by.
fn describe(action: &Action) -> String {
    let is_command =
        !action.intent.command.is_empty() && (action.outcome != Outcome::Failed || action.exit_code.is_some());
    let result = if is_command { String::new() } else { format!(" → {}", text::one_line(&action.gist(60), 120)) };
    markup::quoted(&(action.brief(100) + &result))
}

impl<'p, 't> Cautions<'p, 't> {
    pub fn of(reading: &'p Reading<'t>, shown: &[&File]) -> Self {
        let (mut met, mut shared) = (FxHashSet::default(), FxHashSet::default());
        shared.extend(shown.iter().flat_map(|file| later_calls(file)).filter(|&action| !met.insert(action)));
        let newest = |file: &&File| later_calls(file).into_iter().rfind(|action| shared.contains(action));
        let mut named: Vec<_> = shown.iter().filter_map(newest).collect();
        order::sort_numbers(&mut named);
        Cautions { reading, shared, named }
    }

    pub fn is_unsure(&self, file: &File) -> bool {
        later_calls(file).iter().any(|action| self.shared.contains(action))
    }

    /// The newest `most` of these calls that read differently, oldest first.
    fn newest(&self, calls: &[usize], most: usize) -> Vec<(&'p Action<'t>, String)> {
        let mut known = FxHashSet::default();
        let actions = calls.iter().rev().map(|&action| &self.reading.actions[action]);
        let lines =
            actions.map(|action| (action, describe(action))).filter(|(_, line)| known.insert(Hash::passing(line)));
        let mut newest: Vec<_> = lines.take(most).collect();
        newest.reverse();
        newest
    }

    /// Those that are about this file alone.
    pub fn write(&self, file: &File, writer: &mut Writer) {
        let own: Vec<_> = later_calls(file).into_iter().filter(|action| !self.shared.contains(action)).collect();
        for (action, line) in self.newest(&own, MOST_DOUBTS) {
            writer.echo_action(&format!("{}May have changed since, by: {line}\n", markup::CAUTION), action);
        }
        let mut caution = |words: &str| writer.words(&format!("{}{words}\n", markup::CAUTION));
        if file.doubts.contains(&Doubt::Differed) && own.is_empty() {
            caution("Something else changed this file, so lines that you have not read since may differ.");
        } else if file.doubts.contains(&Doubt::Listed) && own.is_empty() {
            caution("Version control has since listed this file as changed. The user may have edited it.");
        }
        let assumed = file.doubts.iter().filter_map(|doubt| {
            if let Doubt::Assumed(action) = doubt { Some(self.reading.actions[*action].gist(80)) } else { None }
        });
        let mut assumed: Vec<_> = assumed.collect();
        assumed.dedup();
        for gist in &assumed[assumed.len().saturating_sub(MOST_DOUBTS)..] {
            caution(&format!("This assumes that a change of yours was made. Its result: {}", markup::quoted(gist)));
        }
    }

    pub fn shared(&self, writer: &mut Writer) -> Vec<Item> {
        let line = |(action, line): (&Action, String)| {
            writer.echo_action(&format!("- {line}\n"), action);
            writer.finish(Topic::File, action.call.entry)
        };
        block(markup::LATER_CALLS, SHARED_NOTE, self.newest(&self.named, usize::MAX).into_iter().map(line).collect())
    }
}
