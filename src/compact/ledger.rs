//! The files and commands of the turns that left, taken from the calls by code, so that no model can drop or invent one.

use super::carried_record;
use crate::base::estimate::estimate;
use crate::base::text;
use crate::history::action::{How, same_file};
use crate::history::markup;
use crate::history::{MOST_PARALLEL, Part, PartId, Transcript};
use crate::scene::Scene;
use crate::state::Ledger;

const ENTRIES_SCANNED: usize = 2000;
const MOST_FILES: usize = 40;
const COMMAND_BYTES: usize = 200;
/// Keeps the state small.
const MOST_BYTES: usize = 6000;

/// Whether an output reports that its action failed. Not every format has a flag for that.
pub fn has_failed(output: &Part) -> bool {
    let start = text::head(output.plain().trim_start(), 120);
    output.result().is_some_and(|link| link.failed)
        || text::starts_with_any(start, &["error", "<tool_use_error", "failed", "could not"])
        || ["verification failed", "No replacement"].iter().any(|phrase| text::contains(start, phrase))
}

/// Whether an action's output says that it failed.
pub fn action_failed(transcript: &Transcript, action: PartId) -> bool {
    const REACH: usize = 32;
    if action.part >= MOST_PARALLEL {
        return false;
    }
    let mut later = transcript.parts(action.entry..transcript.len().min(action.entry + REACH)).take(2 * MOST_PARALLEL);
    let output = later.find(|(id, _)| transcript.is_output(*id) && transcript.action_of(*id) == Some(action));
    output.is_some_and(|(_, output)| has_failed(output))
}

fn add(list: &mut Vec<String>, item: &str, most: usize, is_same: fn(&str, &str) -> bool) {
    if list.len() < most && !list.iter().any(|known| is_same(known, item)) {
        list.push(item.into());
    }
}

/// Each list from the newest back.
fn gather(scene: &Scene, cut: usize, most_commands: usize) -> Ledger {
    let transcript = scene.transcript;
    let start = cut.saturating_sub(ENTRIES_SCANNED);
    let mut ledger = Ledger::default();
    for (id, part) in transcript.parts(start..cut).rev().filter(|(id, _)| transcript.is_action(*id)) {
        let (action, failed) = (part.action(), action_failed(transcript, id));
        for touch in action.files.iter().filter(|_| !failed) {
            let list = if touch.how >= How::Edited { &mut ledger.changed } else { &mut ledger.examined };
            add(list, &touch.path, MOST_FILES, same_file);
        }
        action.directory.iter().for_each(|directory| add(&mut ledger.examined, directory, MOST_FILES, |a, b| a == b));
        if ledger.commands.len() < most_commands && action.command().is_some() && action.file_read().is_none() {
            let name = part
                .call()
                .filter(|_| !action.is_shell)
                .map_or(String::new(), |call| text::one_line(&call.name, 60) + " ");
            let line = name + &action.brief(COMMAND_BYTES) + if failed { " (failed)" } else { "" };
            add(&mut ledger.commands, &line, most_commands, |a, b| {
                a.strip_suffix(" (failed)").unwrap_or(a) == b.strip_suffix(" (failed)").unwrap_or(b)
            });
        }
    }
    // What the history no longer holds lives on in the last record.
    let earlier =
        scene.state.checkpoint().map(|checkpoint| &checkpoint.ledger).filter(|_| start > 0 || scene.state.lost > 0);
    let carried = carried_record(transcript).map_or("", |(_, record)| record);
    for (list, name, most, earlier) in [
        (&mut ledger.changed, markup::CHANGED, MOST_FILES, earlier.map(|earlier| &earlier.changed)),
        (&mut ledger.examined, markup::EXAMINED, MOST_FILES, earlier.map(|earlier| &earlier.examined)),
        (&mut ledger.commands, markup::COMMANDS, most_commands, earlier.map(|earlier| &earlier.commands)),
    ] {
        let carried = markup::items(carried, name, "- ").into_iter().map(|item| carried[item].trim_start_matches("- "));
        for item in earlier.into_iter().flatten().map(String::as_str).chain(carried).rev() {
            add(list, item, most, |a, b| a == b);
        }
    }
    ledger.examined.retain(|path| !ledger.changed.iter().any(|changed| same_file(changed, path)));
    ledger
}

/// Takes from the three lists by turns until the budget is spent.
pub fn ledger(scene: &Scene, cut: usize, budget: u32, most_commands: usize) -> Ledger {
    let Ledger { changed, examined, commands } = gather(scene, cut, most_commands);
    let mut lists = [changed, examined, commands].map(|list| (list.into_iter(), Vec::new()));
    let (mut tokens, mut bytes) = (budget, MOST_BYTES);
    for _ in 0..MOST_FILES.max(most_commands) {
        for (candidates, chosen) in &mut lists {
            let Some(item) = candidates.next() else { continue };
            let heading = if chosen.is_empty() { 16 } else { 0 };
            let left =
                (tokens.checked_sub(estimate(&item) + 2 + heading), bytes.checked_sub(text::json_len(&item) + 1));
            if let (Some(tokens_left), Some(bytes_left)) = left {
                (tokens, bytes) = (tokens_left, bytes_left);
                chosen.insert(0, item);
            }
        }
    }
    let [changed, examined, commands] = lists.map(|(_, chosen)| chosen);
    Ledger { changed, examined, commands }
}
