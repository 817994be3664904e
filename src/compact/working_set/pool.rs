//! The chunks that could be kept, the evidence of what is in use, and what the prompt already holds.

use super::staleness::Changes;
use crate::base::hash::{Hash, Index};
use crate::base::text;
use crate::base::text::names::names;
use crate::history::PartId;
use crate::state::Span;
use std::ops::Range;

/// A name in one of these turns is in use now.
pub const LAST_TURNS: u32 = 3;
/// A line that the prompt has, but between other lines, adds one part in this many: an edit quotes its neighbours too.
const IN_NEW_PLACE: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    Read,
    Output,
    /// What a tool other than a shell found, such as a customer's record or a search's results.
    Answer,
    Written,
    Command,
    Argument,
    #[default]
    Prose,
    User,
    /// What an edit replaced: evidence, never an excerpt.
    Replaced,
}

impl Kind {
    pub fn is_action(self) -> bool {
        matches!(self, Kind::Written | Kind::Command | Kind::Argument | Kind::Replaced)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Source<'t> {
    pub id: PartId,
    pub(super) text: &'t str,
    pub kind: Kind,
    pub file: Option<usize>,
    /// For output that shows several files, the first.
    pub about: Option<usize>,
    pub age: Age,
    pub bytes: usize,
    pub failed: bool,
    /// Its file was changed afterwards.
    pub outdated: bool,
}

/// How many turns, messages from the user and reads of files have come since.
#[derive(Clone, Copy, Default)]
pub struct Age {
    pub turns: u32,
    pub requests: u32,
    pub reads: u32,
}

impl Age {
    /// How much something of this age says about what is in use now.
    pub fn weight(self) -> f32 {
        1.0 / (1.0 + self.turns as f32 / 8.0)
    }
}

#[derive(Clone)]
pub struct Chunk {
    pub source: usize,
    pub lines: Range<usize>,
    pub mentions: Range<usize>,
    pub is_first: bool,
    /// One line of a listing.
    pub is_path: bool,
}

pub struct Line {
    pub(super) range: Range<usize>,
    pub bytes: usize,
    pub usage: Option<usize>,
    /// A fingerprint of its indentation and of the lines on either side.
    pub(super) place: u32,
}

/// Where a line or a name has appeared, each time weighted by its age.
#[derive(Clone, Default)]
pub struct Usage<'t> {
    pub text: &'t str,
    pub in_actions: f32,
    pub in_talk: f32,
    pub in_outputs: f32,
    pub actions: u32,
    pub sources: u32,
    /// The newest source that has it, the oldest so far, and the age of the newest action.
    pub newest: usize,
    pub(super) oldest: usize,
    pub action_turns: u32,
    pub smallest_source: usize,
    /// Whether the prompt has it already and, for a line, in what place.
    pub covered: bool,
    pub(super) place: u32,
}

#[derive(Default)]
pub struct File<'t> {
    pub path: &'t str,
    pub looks: f32,
    pub edits: f32,
    pub age: Age,
    /// How much the user and the agent have spoken of it.
    pub in_talk: f32,
    pub(super) changes: Changes<'t>,
}

impl File<'_> {
    pub fn read_once(age: Age) -> Self {
        File { looks: age.weight(), age, ..File::default() }
    }
}

#[derive(Default)]
pub struct Usages<'t> {
    pub list: Vec<Usage<'t>>,
    index: Index,
}

impl<'t> Usages<'t> {
    pub(super) fn intern(&mut self, hash: Hash, text: &'t str) -> usize {
        let at = *self.index.entry(hash).or_insert(self.list.len());
        if at == self.list.len() {
            self.list.push(Usage { text, ..Usage::default() });
        }
        at
    }

    pub(super) fn find(&mut self, text: &str) -> Option<&mut Usage<'t>> {
        self.list.get_mut(*self.index.get(&Hash::passing(text))?)
    }
}

#[derive(Default)]
pub struct Pool<'t> {
    pub sources: Vec<Source<'t>>,
    pub chunks: Vec<Chunk>,
    pub lines: Vec<Line>,
    /// For each name in a chunk, its index in `names` and the start of its line.
    pub mentions: Vec<(usize, usize)>,
    pub line_usage: Usages<'t>,
    pub names: Usages<'t>,
    pub files: Vec<File<'t>>,
    /// How many files have been looked at lately.
    pub reading: f32,
}

/// A line without what a viewer or a diff put before it.
pub fn bare(line: &str, is_numbered: bool) -> &str {
    let line = if is_numbered { text::split_line_number(line).map_or(line, |(_, line)| line) } else { line };
    let line = line.trim_ascii();
    line[line.bytes().take_while(|byte| matches!(byte, b'+' | b'-')).count()..].trim_ascii_start()
}

impl<'t> Pool<'t> {
    /// Makes room for about this much text, since growing would copy and rehash it all several times.
    pub(super) fn reserve(&mut self, bytes: usize) {
        self.lines.reserve(bytes / 32);
        for (usages, count) in [(&mut self.line_usage, bytes / 64), (&mut self.names, bytes / 96)] {
            usages.list.reserve(count);
            usages.index.reserve(count);
        }
    }

    /// Notes that the prompt holds this text.
    pub fn cover(&mut self, text: &str) {
        for line in text::line_ranges(text).map(|line| bare(&text[line], false)) {
            self.line_usage.find(line).into_iter().for_each(|usage| usage.covered = true);
            names(line).for_each(|name| self.names.find(name).into_iter().for_each(|name| name.covered = true));
        }
    }

    /// The same for excerpts, in order, whose lines are then known in their places.
    pub fn cover_spans(&mut self, spans: &[Span]) {
        for index in 0..self.chunks.len() {
            let chunk = self.chunks[index].clone();
            let id = self.sources[chunk.source].id;
            let (start, end) = (self.lines[chunk.lines.start].range.start, self.lines[chunk.lines.end - 1].range.end);
            let from = spans.partition_point(|span| (span.id, span.end) <= (id, start));
            for &span in spans[from..].iter().take_while(|span| span.id == id && span.start < end) {
                self.cover_chunk(&chunk, span);
            }
        }
    }

    pub fn cover_chunk(&mut self, chunk: &Chunk, span: Span) {
        for line in &self.lines[chunk.lines.clone()] {
            if let Some(usage) = line.usage.filter(|_| (span.start..span.end).contains(&line.range.start)) {
                let usage = &mut self.line_usage.list[usage];
                (usage.covered, usage.place) = (true, line.place);
            }
        }
        let shown = self.mentions[chunk.mentions.clone()].iter().filter(|(_, at)| (span.start..span.end).contains(at));
        shown.for_each(|(name, _)| self.names.list[*name].covered = true);
    }

    /// The bytes of a line that are new to the prompt.
    fn gain(&self, line: &Line) -> usize {
        match line.usage.map(|usage| &self.line_usage.list[usage]) {
            Some(usage) if !usage.covered => line.bytes,
            Some(usage) if line.place != 0 && usage.place != line.place => line.bytes / IN_NEW_PLACE,
            _ => 0,
        }
    }

    /// A chunk's lines, less those at either end that the prompt already has. One stays, to show where it joins.
    fn needed_lines(&self, chunk: &Chunk) -> Range<usize> {
        let lines = &self.lines[chunk.lines.clone()];
        let source = &self.sources[chunk.source];
        if source.kind == Kind::Command || source.text[lines[0].range.clone()].starts_with("[m") {
            return chunk.lines.clone();
        }
        let is_old = |line: &Line| line.usage.is_some() && self.gain(line) == 0;
        let first = lines.iter().position(|line| self.gain(line) > 0).unwrap_or(0);
        let last = lines.iter().rposition(|line| self.gain(line) > 0).unwrap_or(0);
        let start = lines[..first].iter().rposition(is_old).unwrap_or(0);
        let end = lines[last..].iter().position(is_old).map_or(lines.len(), |after| last + after + 1);
        chunk.lines.start + start..chunk.lines.start + end
    }

    /// The bytes that keeping a chunk would add, and the share of its distinct lines that is new to the prompt.
    pub fn novelty(&self, chunk: &Chunk) -> (usize, f32) {
        let distinct = self.lines[chunk.lines.clone()].iter().filter(|line| line.usage.is_some());
        let (new, all) = distinct.fold((0, 0), |(new, all), line| (new + self.gain(line), all + line.bytes));
        (self.lines[self.needed_lines(chunk)].iter().map(|line| line.bytes).sum(), new as f32 / all.max(1) as f32)
    }

    /// The excerpt for a chunk. In a file it takes in the short lines around it, such as a closing brace.
    pub fn excerpt(&self, index: usize) -> (Span, &'t str) {
        const MOST_AROUND: usize = 3;
        let chunk = &self.chunks[index];
        let (mut lines, source) = (self.needed_lines(chunk), &self.sources[chunk.source]);
        let beside =
            |other: usize| self.chunks.get(other).filter(|other| other.source == chunk.source && source.file.is_some());
        let joins = |before: usize| self.lines[before].range.end + 1 == self.lines[before + 1].range.start;
        let is_short = |line: usize| self.lines[line].usage.is_none();
        if let Some(previous) = beside(index.wrapping_sub(1)).filter(|_| lines.start == chunk.lines.start) {
            lines.start -= previous
                .lines
                .clone()
                .rev()
                .take(MOST_AROUND)
                .take_while(|&line| joins(line) && is_short(line))
                .count();
        }
        if let Some(next) = beside(index + 1).filter(|_| lines.end == chunk.lines.end) {
            lines.end +=
                next.lines.clone().take(MOST_AROUND).take_while(|&line| joins(line - 1) && is_short(line)).count();
        }
        let range = self.lines[lines.start].range.start..self.lines[lines.end - 1].range.end;
        (Span::new(source.id, range.clone()), &source.text[range])
    }

    /// Where a name last appeared.
    pub fn span_of(&self, name: &Usage) -> Span {
        let source = &self.sources[name.newest];
        let start = name.text.as_ptr().addr() - source.text.as_ptr().addr();
        Span::new(source.id, start..start + name.text.len())
    }
}
