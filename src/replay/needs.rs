//! Finds the steps that needed something removed: those that quote a name or a line which the history held
//! and the prompt no longer does.

use super::Replay;
use crate::base::json::Node;
use crate::base::text;
use crate::base::text::names::names;
use crate::engine::{Engine, Removal, Shown};
use crate::history::{Entry, Role};
use rustc_hash::FxHashMap;

/// Shorter lines, such as `return nil, err`, can be written without having seen them.
const SHORTEST_LINE: usize = 30;

/// What one could only repeat exactly by reading it.
fn quotables(text: &str) -> impl Iterator<Item = &str> {
    let lines = text::line_ranges(text).filter(|line| line.len() >= SHORTEST_LINE).map(|line| {
        let line = &text[line];
        text::split_line_number(line).map_or(line, |(_, rest)| rest).trim()
    });
    names(text).chain(lines.filter(|line| line.len() >= SHORTEST_LINE))
}

fn quotables_in(entry: &Entry) -> impl Iterator<Item = &str> {
    entry.parts.iter().flat_map(|part| quotables(part.plain()))
}

struct Quote {
    text: String,
    /// The entries that hold it, in order.
    sources: Vec<usize>,
    /// The system prompt or the tools hold it, and those are never removed.
    is_permanent: bool,
}

#[derive(Default)]
pub struct Needs {
    quotes: Vec<Quote>,
    /// For each call, the quotes in the reply to it.
    by_call: Vec<Vec<usize>>,
}

impl Needs {
    pub fn of(replay: &Replay) -> Needs {
        let (entries, calls) = (&replay.history.entries, &replay.calls);
        let (mut needs, mut numbers) = (Needs::default(), FxHashMap::default());
        for (index, call) in calls.iter().enumerate() {
            let end = calls.get(index + 1).map_or(entries.len(), |next| next.entries);
            let reply = entries[call.entries..end].iter().filter(|entry| entry.role == Role::Assistant);
            let said = reply.flat_map(|entry| &entry.parts).filter(|part| part.is_text() || part.call().is_some());
            let quoted = said.flat_map(|part| quotables(part.plain())).map(|text| {
                *numbers.entry(text).or_insert_with(|| {
                    needs.quotes.push(Quote { text: text.into(), sources: Vec::new(), is_permanent: false });
                    needs.quotes.len() - 1
                })
            });
            needs.by_call.push(quoted.collect());
        }
        for (index, entry) in entries.iter().enumerate() {
            for &number in quotables_in(entry).filter_map(|text| numbers.get(text)) {
                let sources = &mut needs.quotes[number].sources;
                sources.extend((sources.last() != Some(&index)).then_some(index));
            }
        }
        let mut permanent: Vec<_> = replay.history.system.iter().flat_map(quotables_in).collect();
        for node in [replay.recording.system, replay.recording.tools] {
            node.walk("", &mut |_, node: &Node| permanent.extend(node.text().into_iter().flat_map(quotables)));
        }
        permanent
            .iter()
            .filter_map(|text| numbers.get(text))
            .for_each(|&number| needs.quotes[number].is_permanent = true);
        needs
    }

    /// Whether the reply to a call, which sent `entries` of the history, quotes something that is out of `sight`.
    pub fn is_blind(&self, call: usize, entries: usize, sight: &Sight) -> bool {
        let is_lost = |quote: &Quote| {
            let earlier = &quote.sources[..quote.sources.partition_point(|&source| source < entries)];
            !quote.is_permanent
                && !earlier.is_empty()
                && earlier.iter().rev().all(|&source| sight.is_removed.get(source) == Some(&true))
                && !text::contains(&sight.remains, &quote.text)
        };
        self.by_call.get(call).is_some_and(|quotes| quotes.iter().any(|&number| is_lost(&self.quotes[number])))
    }
}

/// What a prompt shows of the history.
#[derive(Default)]
pub struct Sight {
    is_removed: Vec<bool>,
    /// The record, and what is left of the entries that were shortened.
    remains: String,
}

impl Sight {
    pub fn of(engine: &Engine, shown: &Shown) -> Sight {
        let mut sight = Sight {
            is_removed: vec![false; engine.transcript.len()],
            remains: shown.record.reminders.concat() + &shown.record.text,
        };
        // A mend is no policy's doing.
        for removed in shown.removed.iter().filter(|removed| removed.how != Removal::Mended) {
            sight.is_removed[removed.entry] = true;
            if removed.how == Removal::Shortened {
                sight.remains += &engine.shortened_text(removed.entry);
            }
        }
        sight
    }
}
