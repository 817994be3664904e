//! The parts of a passage: our own words, and spans of the caller's history.

use crate::base::hash::Hash;
use crate::base::{order, text};
use crate::history::{Part, PartId, Transcript, markup};
use rustc_hash::FxHashMap;

/// What stays or goes as a whole: one message, one action or one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub topic: Topic,
    /// The entry that it is about.
    pub entry: usize,
    /// It is in the report, and not in the prompt, which says the same elsewhere.
    pub is_silent: bool,
    pub segments: Vec<Segment>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    /// The start or the end of a block.
    Frame,
    File,
    Output,
    Changed,
    Examined,
    Action,
    Said,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    Words(String),
    Quote(Span),
}

/// A range of bytes in a part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub entry: usize,
    /// The part's place when its entry's parts are sorted by fingerprint, since a store may reorder them.
    pub rank: usize,
    /// The range is of the part's JSON as one would read it.
    pub is_unpacked: bool,
    pub start: usize,
    pub len: usize,
    pub margin: Margin,
}

/// What comes off the start of each line after the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Margin {
    None,
    LineNumber,
    /// A patch's `+`, `-` or space.
    Sign,
    /// Nothing, and nothing is escaped either: it is from a record of ours.
    Ours,
}

impl Margin {
    pub fn strip(self, line: &str) -> &str {
        match self {
            Margin::None | Margin::Ours => line,
            Margin::LineNumber => text::split_line_number(line).map_or(line, |(_, rest)| rest),
            Margin::Sign => line.get(1..).unwrap_or(""),
        }
    }
}

/// Finds parts by rank.
pub struct Ranks<'t> {
    pub transcript: &'t Transcript,
    sorted: FxHashMap<usize, Vec<usize>>,
    /// The part that was last asked for, by its entry and rank. Spans of one part come in runs.
    last: Option<((usize, usize), &'t Part)>,
}

impl<'t> Ranks<'t> {
    pub fn of(transcript: &'t Transcript) -> Ranks<'t> {
        Ranks { transcript, sorted: FxHashMap::default(), last: None }
    }

    fn sorted(&mut self, entry: usize) -> &[usize] {
        let parts = self.transcript.entries.get(entry).map_or(&[][..], |entry| &entry.parts);
        if parts.len() <= 1 {
            return &[0];
        }
        self.sorted.entry(entry).or_insert_with(|| {
            let mut sorted: Vec<_> = (0..parts.len()).collect();
            order::sort_by(&mut sorted, |&index| order::wide_key(parts[index].fingerprint().0));
            sorted
        })
    }

    pub fn rank(&mut self, id: PartId) -> usize {
        self.sorted(id.entry).iter().position(|&index| index == id.part).unwrap_or(0)
    }

    fn part(&mut self, span: &Span) -> Option<&'t Part> {
        let key = (span.entry, span.rank);
        if self.last.is_none_or(|(last, _)| last != key) {
            let part = *self.sorted(span.entry).get(span.rank)?;
            self.last = Some((key, self.transcript.part(PartId { entry: span.entry, part })?));
        }
        self.last.map(|(_, part)| part)
    }
}

impl Span {
    /// Stands for the bytes that it points at.
    pub(in crate::state) fn key(&self) -> Hash {
        Hash(self.entry as u64 | (self.start as u64) << 32)
            .then(Hash(self.len as u64 | (2 * self.rank as u64 + u64::from(self.is_unpacked)) << 32).and(0))
    }

    pub(in crate::state) fn quoted<'t>(&self, ranks: &mut Ranks<'t>) -> &'t str {
        let Transcript { entries, quotes, .. } = ranks.transcript;
        if entries.held(self.entry).is_none()
            && let Some(&start) = quotes.starts.get(&self.key())
            && let Some(quoted) = quotes.text.get(start..start.saturating_add(self.len))
        {
            return quoted;
        }
        let whole = ranks.part(self).map_or("", |part| if self.is_unpacked { part.plain() } else { &part.text });
        whole.get(self.start..self.start + self.len).unwrap_or("")
    }

    pub(super) fn write(&self, ranks: &mut Ranks, out: &mut String) {
        let quoted = self.quoted(ranks);
        match self.margin {
            Margin::Ours => out.push_str(quoted),
            Margin::None => markup::quote(quoted, out),
            margin => {
                for (nth, line) in text::line_ranges(quoted).map(|line| &quoted[line]).enumerate() {
                    out.push_str(if nth > 0 { "\n" } else { "" });
                    markup::quote(if nth > 0 { margin.strip(line) } else { line }, out);
                }
            }
        }
    }
}

impl Item {
    pub fn new(topic: Topic, entry: usize) -> Item {
        Item { topic, entry, is_silent: false, segments: Vec::new() }
    }

    pub fn of_words(topic: Topic, entry: usize, words: String) -> Item {
        Item { segments: vec![Segment::Words(words)], ..Item::new(topic, entry) }
    }

    pub fn write(&self, ranks: &mut Ranks, out: &mut String) {
        for segment in &self.segments {
            match segment {
                Segment::Words(words) => out.push_str(words),
                Segment::Quote(span) => span.write(ranks, out),
            }
        }
    }

    pub fn text(&self, ranks: &mut Ranks) -> String {
        let mut text = String::new();
        self.write(ranks, &mut text);
        text
    }
}
