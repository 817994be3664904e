//! What took the place of what: a command run again, a record looked up again, a page's next state, a plan's next version.
//! Files are followed in `files`.

use super::action::{Action, Yield};
use super::intent::Tool;
use super::outcome::Outcome;
use crate::base::hash::Hash;
use crate::settings::ToolRule;
use rustc_hash::{FxHashMap, FxHashSet};

#[inline(never)]
pub fn mark(actions: &mut [Action]) {
    let mut last_call: FxHashMap<Hash, usize> = FxHashMap::default();
    let mut last_full_answer: FxHashMap<Hash, usize> = FxHashMap::default();
    let mut last_of_tool: FxHashMap<&str, usize> = FxHashMap::default();
    let mut last_snapshot = None;
    for index in 0..actions.len() {
        let (earlier, [action, ..]) = actions.split_at_mut(index) else { break };
        let entry = Some(action.call.entry);
        if let Some(same) = last_call.insert(action.intent.key, index) {
            action.times = earlier[same].times + 1;
            earlier[same].repeated_by = entry;
            if earlier[same].yields == Yield::Brief && action.result.is_some() {
                earlier[same].superseded_by = entry;
            }
        }
        if action.result.is_none() {
            continue;
        }
        // A few words from a look-up, such as "unchanged" or an error, may only point to the answer before.
        let is_full =
            action.intent.tool == Tool::Shell || action.yields != Yield::Brief && action.outcome != Outcome::Failed;
        if is_full
            && let Some(same) = last_full_answer.insert(action.intent.key, index)
            // Asking the same again may well bring other news.
            && (earlier[same].yields != Yield::Report || earlier[same].output == action.output)
        {
            earlier[same].superseded_by = entry;
        }
        if action.yields == Yield::Snapshot
            && let Some(page) = last_snapshot.replace(index)
        {
            earlier[page].superseded_by = entry;
        }
        if (action.rule == Some(ToolRule::Latest) || action.outcome != Outcome::Failed && action.states_plan())
            && let Some(previous) = last_of_tool.insert(action.name, index).map(|previous| &mut earlier[previous])
            && (action.rule == Some(ToolRule::Latest) || is_next_version(previous, action))
        {
            (previous.superseded_by, previous.repeated_by) = (entry, entry);
        }
    }
    actions
        .iter_mut()
        .filter(|action| action.rule == Some(ToolRule::Keep))
        .for_each(|action| action.superseded_by = None);
}

/// A list that is saved again keeps most of its items. Two letters with one body differ outside any list, in whom they go to.
fn is_next_version(old: &Action, new: &Action) -> bool {
    let items = |action: &Action| -> FxHashSet<Hash> {
        let listed = action.intent.arguments.iter().filter(|field| field.depth > 1 && field.value.contains(' '));
        listed.map(|field| Hash::passing(field.value)).collect()
    };
    let targets = |action: &Action| {
        let unlisted = action.intent.arguments.iter().filter(|field| field.depth <= 1 && !field.value.contains(' '));
        Hash::sum(unlisted.map(|field| Hash::passing(field.value)))
    };
    let (before, after) = (items(old), items(new));
    old.yields == Yield::Brief
        && before.len() > 1
        && before.intersection(&after).count() * 2 >= before.len()
        && targets(old) == targets(new)
}
