//! Finds the steps that needed something removed: those that use a name or a line which the history held
//! and the prompt no longer does.

use super::Replay;
use super::quotes::{Voice, quotables_in};
use super::result::{Excerpt, MissingText};
use crate::base::json::Node;
use crate::base::text;
use crate::engine::{Engine, Removal, Shown};
use crate::history::{Entry, Role};
use rustc_hash::{FxHashMap, FxHashSet};

const MOST_LISTED: usize = 10;
/// Of an excerpt, on each side of the text.
const CONTEXT_BYTES: usize = 100;
/// What only the agent has written, and this often, is a habit, such as the last line of its commit messages.
const HABIT: usize = 3;

struct Quote {
    text: String,
    /// The entries that hold it, in order.
    sources: Vec<Mention>,
}

#[derive(Clone, Copy)]
struct Mention {
    entry: usize,
    voice: Voice,
}

/// A quote in a reply.
struct Need {
    quote: usize,
    mention: Mention,
}

#[derive(Default)]
pub struct Needs {
    quotes: Vec<Quote>,
    /// For each call, those of the reply to it.
    by_call: Vec<Vec<Need>>,
    /// The system prompt and the tools, which are never removed.
    permanent: String,
}

impl Quote {
    /// The latest entry that held it, if the agent had to read it there and all such entries are removed.
    fn lost_from(&self, needed_as: Voice, sent: usize, sight: &Sight) -> Option<usize> {
        let earlier = &self.sources[..self.sources.partition_point(|source| source.entry < sent)];
        let is_removed = |source: &Mention| sight.is_removed.get(source.entry) == Some(&true);
        if !earlier.iter().rev().all(is_removed) {
            return None;
        }
        let is_coined_by_agent = earlier.first()?.voice != Voice::Given;
        let is_habit = earlier.len() >= HABIT && earlier.iter().all(|source| source.voice != Voice::Given);
        if is_habit || is_coined_by_agent && needed_as == Voice::Remark {
            return None;
        }
        earlier.iter().rfind(|source| matches!(source.voice, Voice::Given | Voice::Written)).map(|source| source.entry)
    }
}

impl Needs {
    pub fn of(replay: &Replay) -> Needs {
        let (entries, calls) = (&replay.history.entries, &replay.calls);
        let (mut needs, mut numbers) = (Needs::default(), FxHashMap::default());
        for (index, call) in calls.iter().enumerate() {
            let end = calls.get(index + 1).map_or(entries.len(), |next| next.entries);
            let mut in_reply = Vec::new();
            for entry in (call.entries..end).filter(|&entry| entries[entry].role == Role::Assistant) {
                for (text, voice) in quotables_in(&entries[entry]).filter(|(_, voice)| *voice != Voice::Given) {
                    let quote = *numbers.entry(text).or_insert_with(|| {
                        needs.quotes.push(Quote { text: text.into(), sources: Vec::new() });
                        needs.quotes.len() - 1
                    });
                    in_reply.push(Need { quote, mention: Mention { entry, voice } });
                }
            }
            needs.by_call.push(in_reply);
        }
        for (index, entry) in entries.iter().enumerate() {
            for (text, voice) in quotables_in(entry) {
                let Some(&number) = numbers.get(text) else { continue };
                let sources = &mut needs.quotes[number].sources;
                match sources.last_mut() {
                    Some(last) if last.entry == index => last.voice = last.voice.max(voice),
                    _ => sources.push(Mention { entry: index, voice }),
                }
            }
        }
        let system = replay.history.system.iter().flat_map(|entry| &entry.parts);
        needs.permanent.extend(system.flat_map(|part| [part.plain(), "\n"]));
        for node in [replay.recording.system, replay.recording.tools] {
            node.walk("", &mut |key, node: &Node| needs.permanent.extend([key, "\n", node.text().unwrap_or(""), "\n"]));
        }
        needs
    }

    /// What the reply to a call uses that is out of `sight`. The history is `sent`, then `unsent`.
    pub fn missing(&self, call: usize, sent: &[Entry], unsent: &[Entry], sight: &Sight) -> Vec<MissingText> {
        let mut checked = FxHashSet::default();
        let lost = self.by_call.get(call).into_iter().flatten().filter_map(|need| {
            let quote = &self.quotes[need.quote];
            let source = quote.lost_from(need.mention.voice, sent.len(), sight)?;
            let is_missing = checked.insert(need.quote)
                && !text::contains(&self.permanent, &quote.text)
                && !sight.shows(sent, &quote.text);
            is_missing.then(|| MissingText {
                text: quote.text.clone(),
                needed_by: excerpt(&unsent[need.mention.entry - sent.len()], &quote.text),
                held_by: excerpt(&sent[source], &quote.text),
            })
        });
        lost.take(MOST_LISTED).collect()
    }
}

fn excerpt(entry: &Entry, quote: &str) -> Excerpt {
    let around = |whole: &str| {
        let (before, rest) = whole.split_at(text::find(whole, quote)?);
        let after = &rest[quote.len()..];
        let (lead, trail) = (text::tail(before, CONTEXT_BYTES), text::head(after, CONTEXT_BYTES));
        let ellipsis = |shown: &str, all: &str| if shown.len() < all.len() { "…" } else { "" };
        Some([ellipsis(lead, before), lead, quote, trail, ellipsis(trail, after)].concat().trim().to_owned())
    };
    let excerpt = entry.parts.iter().find_map(|part| around(part.plain())).unwrap_or_default();
    Excerpt { index: entry.source, excerpt }
}

/// What a prompt shows of the history.
#[derive(Default)]
pub struct Sight {
    is_removed: Vec<bool>,
    /// The entries that are not, of those that there were.
    kept: Vec<usize>,
    /// The record, and what is left of the entries that were shortened.
    remains: String,
}

impl Sight {
    pub fn of(engine: &Engine, shown: &Shown) -> Sight {
        let mut sight = Sight {
            is_removed: vec![false; engine.transcript.len()],
            kept: Vec::new(),
            remains: shown.record.reminders.concat() + &shown.record.text,
        };
        // A mend is no policy's doing.
        for removed in shown.removed.iter().filter(|removed| removed.how != Removal::Mended) {
            sight.is_removed[removed.entry] = true;
            if removed.how == Removal::Shortened {
                sight.remains += &engine.shortened_text(removed.entry);
            }
        }
        sight.kept = (0..sight.is_removed.len()).filter(|&entry| !sight.is_removed[entry]).collect();
        sight
    }

    /// Anywhere, also within a longer line, as in the results of a search.
    fn shows(&self, sent: &[Entry], quote: &str) -> bool {
        let kept = self.kept.iter().copied().chain(self.is_removed.len()..sent.len());
        text::contains(&self.remains, quote)
            || kept.flat_map(|entry| &sent[entry].parts).any(|part| text::contains(part.plain(), quote))
    }
}
