//! Our copy of the caller's history, kept in step with it from the first changed message on.

use super::{Entry, Kind, Part, PartId, Role, Side};
use crate::base::error::{Code, Result};
use crate::base::hash::{Hash, Index};
use crate::base::text;
use crate::history::markup;
use std::ops::Range;

pub const MAX_MESSAGES: usize = 200_000;
/// Past this many in one message, an output is not traced to its call for labels and ranking, so that time stays linear.
pub const MOST_PARALLEL: usize = 256;

/// Indexes count from the first entry after the leading system messages, so that those can change freely.
#[derive(Default)]
pub struct Transcript {
    pub system: Vec<Entry>,
    pub entries: Vec<Entry>,
    /// For each entry, the fingerprint of everything up to and including it.
    chain: Vec<Hash>,
    /// The counts of parts that were last taken back, since most return unchanged.
    counts: Index,
    /// The entries that hold something lasting or a summary by the provider.
    pub lasting: Vec<usize>,
    /// The entries that are records or notes of ours.
    pub ours: Vec<usize>,
    messages: usize,
    /// Roughly the memory held.
    pub bytes: usize,
}

fn footprint(entry: &Entry) -> usize {
    let parts = entry.parts.iter().chain(&entry.reasoning);
    size_of::<Entry>() + parts.map(|part| size_of::<Part>() + part.text.len()).sum::<usize>()
}

impl Transcript {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn part(&self, id: PartId) -> Option<&Part> {
        self.entries.get(id.entry)?.parts.get(id.part)
    }

    /// The fingerprint of the first `len` entries, if there are that many.
    pub fn chain(&self, len: usize) -> Option<Hash> {
        len.checked_sub(1).map_or(Some(Hash(0)), |last| self.chain.get(last).copied())
    }

    /// Forgets the messages from index `messages` on.
    pub fn truncate(&mut self, messages: usize) {
        if messages >= self.messages {
            return;
        }
        self.counts.clear();
        for list in [&mut self.system, &mut self.entries] {
            for entry in list.drain(list.partition_point(|entry| entry.source < messages)..) {
                self.bytes -= footprint(&entry);
                let parts = entry.parts.iter().chain(&entry.reasoning);
                self.counts.extend(parts.filter_map(|part| Some((part.content, part.counted.get()? as usize))));
            }
        }
        self.chain.truncate(self.entries.len());
        self.lasting.retain(|&index| index < self.entries.len());
        self.ours.retain(|&index| index < self.entries.len());
        self.messages = messages;
    }

    /// How many of the caller's messages it holds.
    pub fn messages(&self) -> usize {
        self.messages
    }

    /// Adds the entries of the next message.
    pub fn push(&mut self, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
        if self.messages >= MAX_MESSAGES {
            return Err(Code::TooLarge.because("The history has more than 200,000 messages."));
        }
        entries.into_iter().for_each(|entry| self.add(entry));
        self.messages += 1;
        Ok(())
    }

    pub(crate) fn add(&mut self, mut entry: Entry) {
        self.bytes += footprint(&entry);
        if !self.counts.is_empty() {
            for part in entry.parts.iter().chain(&entry.reasoning) {
                part.counted.set(self.counts.get(&part.content).map(|&tokens| tokens as u32));
            }
        }
        if entry.role == Role::System && self.entries.is_empty() && entry.parts.iter().all(Part::is_text) {
            return self.system.push(entry);
        }
        if entry.role == Role::User {
            entry.ours = entry.parts.len() == 1 && markup::is_ours(entry.first_text());
            entry.observation = !entry.ours && self.entries.last().is_some_and(|last| is_observation(last, &entry));
        }
        self.ours.extend(entry.ours.then_some(self.entries.len()));
        if entry.has(|part| matches!(part.kind, Kind::Lasting | Kind::ServerSummary)) {
            self.lasting.push(self.entries.len());
        }
        self.chain.push(self.chain.last().copied().unwrap_or_default().then(entry.fingerprint));
        self.entries.push(entry);
    }

    pub fn parts(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = (PartId, &Part)> {
        range.flat_map(|entry| {
            self.entries[entry].parts.iter().enumerate().map(move |(part, found)| (PartId { entry, part }, found))
        })
    }

    /// Whether a part is a call, or text that an agent without tool calls wrote as one.
    pub fn is_action(&self, id: PartId) -> bool {
        match self.part(id).map(|part| &part.kind) {
            Some(Kind::Call(link)) => link.side != Side::Approval,
            Some(Kind::Text) => self.entries.get(id.entry + 1).is_some_and(|next| next.observation),
            _ => false,
        }
    }

    pub fn is_output(&self, id: PartId) -> bool {
        match self.part(id).map(|part| &part.kind) {
            Some(Kind::Result(link)) => link.side != Side::Approval,
            Some(Kind::Text) => self.entries[id.entry].observation,
            _ => false,
        }
    }

    /// The action that an output answers, if it is close by.
    pub fn action_of(&self, result: PartId) -> Option<PartId> {
        if self.entries.get(result.entry)?.observation && self.part(result)?.is_text() {
            return self.parts(result.entry - 1..result.entry).find(|(_, part)| part.is_text()).map(|(id, _)| id);
        }
        let link = self.part(result)?.result()?;
        let answers = |part: &Part| part.call().is_some_and(|call| link.answers(call));
        // Without ids, the nth result of a name answers the nth call of it.
        let earlier = &self.entries[result.entry].parts[..result.part];
        let twins =
            || earlier.iter().rev().take(MOST_PARALLEL).filter_map(Part::result).filter(|twin| twin.name == link.name);
        let nth = if link.id.is_empty() { twins().count() } else { 0 };
        (0..=result.entry).rev().take(128).find_map(|entry| {
            let mut calls =
                self.entries[entry].parts.iter().enumerate().take(MOST_PARALLEL).filter(|(_, part)| answers(part));
            calls.nth(nth).map(|(part, _)| PartId { entry, part })
        })
    }
}

/// Agents without tool calls write an action in a block, and get machine-made text back as the user.
fn is_observation(previous: &Entry, entry: &Entry) -> bool {
    let (action, reply) = (previous.first_text().trim_end(), entry.first_text().trim_start());
    previous.role == Role::Assistant
        && text::starts_with_any(reply, &["<", "[", "{", "observation", "output", "exit code", "exitcode", "tool "])
        && !previous.has_calls()
        && (action.ends_with(['>', '}']) || text::contains(action, "```") || text::contains(action, "Action"))
}
