//! Finds the names and lines in a message that one could only repeat exactly by reading them, and whose they are.

use crate::base::text;
use crate::base::text::names::names;
use crate::history::{Entry, Part, Role};

/// Shorter lines, such as `return nil, err`, can be written without having seen them.
const SHORTEST_LINE: usize = 30;
/// An action of fewer lines is a command and its description, not a file or a plan.
const FEWEST_WRITTEN_LINES: usize = 5;
/// The syntax of a patch, which is no quote from a file.
const PATCH_HEADERS: [&str; 3] = ["*** ", "@@", "diff --git "];

/// How a text came into the history, from the easiest to come up with again to the hardest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Voice {
    /// The agent's prose.
    Remark,
    /// A short action of the agent's.
    Command,
    /// A long one, such as writing a file.
    Written,
    /// From a person or a tool.
    Given,
}

fn quotables(text: &str) -> impl Iterator<Item = &str> {
    let lines = text::line_ranges(text).filter(|line| line.len() >= SHORTEST_LINE).map(|line| {
        let line = &text[line];
        // A patch quotes a line with a sign before it.
        text::split_line_number(line).map_or(line, |(_, rest)| rest).trim_start_matches(['+', '-']).trim()
    });
    // A path or an address counts by the names in it, since the rest can be put together again.
    let is_quotable =
        |line: &&str| line.len() >= SHORTEST_LINE && line.contains(' ') && !text::starts_with_any(line, &PATCH_HEADERS);
    lines.filter(is_quotable).chain(names(text))
}

pub fn quotables_in(entry: &Entry) -> impl Iterator<Item = (&str, Voice)> {
    let passages = entry.parts.iter().flat_map(|part| passages(entry.role, part));
    passages.flat_map(|(passage, voice)| quotables(passage).map(move |text| (text, voice)))
}

fn passages(role: Role, part: &Part) -> Vec<(&str, Voice)> {
    let text = part.plain();
    if part.call().is_some() {
        return vec![(text, voice_of_action(&part.text))];
    }
    if role != Role::Assistant || !part.is_text() {
        return vec![(text, Voice::Given)];
    }
    // An agent without tool calls acts in code blocks, which are every second passage.
    let voice = |nth: usize, passage| if nth % 2 == 1 { voice_of_action(passage) } else { Voice::Remark };
    text.split("```").enumerate().map(|(nth, passage)| (passage, voice(nth, passage))).collect()
}

/// `action` is a code block, or a call's arguments as JSON.
fn voice_of_action(action: &str) -> Voice {
    let lines = action.trim().lines().flat_map(|line| line.split("\\n")).take(FEWEST_WRITTEN_LINES).count();
    if lines < FEWEST_WRITTEN_LINES { Voice::Command } else { Voice::Written }
}
