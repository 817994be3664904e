//! What an earlier record held of turns that are no longer read: those beyond the look-back, those that a store has
//! dropped, and those of a record that came back as the history. Such items compete for a place again, each as a whole.

use super::writer::Writer;
use crate::history::markup;
use crate::reading::Inputs;
use crate::state::{Facts, Item, Margin, State, Topic};

pub struct Earlier {
    pub item: Item,
    pub text: String,
}

/// `start` is the first entry that is read afresh.
pub fn items(inputs: &Inputs, state: &State, start: usize, writer: &mut Writer) -> Vec<Earlier> {
    let mut found = carried(inputs, &state.facts, writer);
    let carried_at = inputs.carried_record().map(|(id, _)| id.entry);
    // An item about an entry that is gone has been moved to the first.
    let is_unread =
        |item: &Item| (item.entry < start || item.entry == 0 && inputs.gap.len > 0) && Some(item.entry) != carried_at;
    let is_list = |topic| matches!(topic, Topic::Changed | Topic::Examined | Topic::Action | Topic::Said);
    let listed = state.decisions.checkpoint().map_or(Vec::new(), |last| last.body.items(&is_list));
    found.extend(listed.into_iter().filter(is_unread));
    found.into_iter().map(|item| Earlier { text: item.text(&mut writer.ranks), item }).collect()
}

/// The items of the record and the notes that are in the history itself. Its summary and its files are read elsewhere.
pub fn carried(inputs: &Inputs, facts: &Facts, writer: &mut Writer) -> Vec<Item> {
    let mut items = Vec::new();
    let known: rustc_hash::FxHashSet<_> = if inputs.transcript.ours.is_empty() {
        Default::default()
    } else {
        facts.list.iter().map(|fact| markup::fact_item(&fact.text)).collect()
    };
    for (id, part) in inputs.transcript.ours.iter().flat_map(|&entry| inputs.transcript.parts(entry..entry + 1)) {
        let mut add = |topic: Topic, label: &str, text: &str| {
            writer.words(label);
            writer.quote_less(id, text, Margin::Ours);
            items.push(writer.finish(topic, id.entry));
        };
        if inputs.is_pinned(id.entry) {
            continue;
        }
        // A fact that came back without its state is kept as the user's words are.
        for fact in markup::fact_items(&part.text).filter(|fact| !known.contains(*fact) && !facts.was_forgotten(fact)) {
            add(Topic::Said, "", fact);
        }
        for block in markup::blocks(&part.text) {
            let lines = block.body.split_inclusive('\n').filter(|line| line.starts_with("- "));
            match block.name {
                markup::CHANGED => lines.for_each(|line| add(Topic::Changed, "", line)),
                markup::EXAMINED => lines.for_each(|line| add(Topic::Examined, "", line)),
                markup::ACTIONS | "commands_run" => lines.for_each(|line| add(Topic::Action, "", line)),
                markup::DIALOGUE | markup::UNDER_WAY | markup::OUTPUTS => {
                    markup::labelled_items(block.body).for_each(|item| add(Topic::Said, "", item))
                }
                // The last two are the names that release 0.1.0 gave them.
                markup::TASK | "earlier_user_messages" | "latest_request" => {
                    add(Topic::Said, &format!("{}> ", markup::USER), block.body)
                }
                markup::FACTS if !block.body.starts_with(markup::FACT) => add(Topic::Said, markup::FACT, block.body),
                _ => {}
            }
        }
    }
    items
}
