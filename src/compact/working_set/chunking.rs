//! Cuts one text into chunks of about ten lines, and notes the lines and the names that it holds.

use super::pool::{Chunk, Kind, Line, Pool, Source, Usage, bare};
use super::staleness::Changes;
use crate::base::hash::Hash;
use crate::base::text;
use crate::base::text::names::names;
use std::ops::Range;

const CHUNK_LINES: usize = 10;
const CHUNK_BYTES: usize = 500;
/// Shorter lines say too little to tell one place from another.
const DISTINCT_LINE: usize = 12;

/// Whether a text is in the prompt, could be put there, or is only evidence.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Visible,
    Candidate,
    Evidence,
}

impl Standing {
    pub fn unless(self, is_stale: bool) -> Standing {
        if is_stale && self == Standing::Candidate { Standing::Evidence } else { self }
    }
}

struct Segment<'t> {
    range: Range<usize>,
    /// Without its line number, and without its margins too.
    shown: &'t str,
    bare: &'t str,
    hash: Hash,
    /// The nearest lines before and after it that are not blank.
    around: [Hash; 2],
}

#[derive(Default)]
pub struct Chunker<'t> {
    segments: Vec<Segment<'t>>,
}

impl Usage<'_> {
    fn note(&mut self, sources: &[Source], standing: Standing) {
        let (index, source) = (sources.len() - 1, &sources[sources.len() - 1]);
        self.covered |= standing == Standing::Visible;
        if self.sources == 0 {
            (self.newest, self.smallest_source) = (index, source.bytes);
        } else if self.oldest == index {
            return;
        }
        (self.oldest, self.sources) = (index, self.sources + 1);
        self.smallest_source = self.smallest_source.min(source.bytes);
        let weight = source.age.weight();
        match source.kind {
            Kind::Read | Kind::Output => self.in_outputs += weight,
            Kind::Prose | Kind::User => self.in_talk += weight,
            _ => {
                self.action_turns = if self.actions == 0 { source.age.turns } else { self.action_turns };
                (self.in_actions, self.actions) = (self.in_actions + weight, self.actions + 1);
            }
        }
    }
}

/// A very long line, such as JSON, is broken after a comma or a space.
fn first_segment(line: &str) -> usize {
    if line.len() <= CHUNK_BYTES * 2 {
        return line.len();
    }
    let head = text::head(line, CHUNK_BYTES / 2);
    head.rfind(',').or(head.rfind(' ')).filter(|&at| at > 100).map_or(head.len(), |at| at + 1)
}

fn is_path(line: &str) -> bool {
    line.len() >= DISTINCT_LINE && !line.bytes().any(|byte| matches!(byte, b' ' | b'"' | b'(')) && line.contains('/')
}

impl<'t> Chunker<'t> {
    fn split(&mut self, source: &Source<'t>, range: Range<usize>) {
        let text = source.text;
        let is_numbered = !source.kind.is_action() && text::has_line_numbers(&text[range.clone()]);
        let mut before = Hash(0);
        self.segments.clear();
        for line in text::line_ranges(&text[range.clone()]) {
            let (mut start, end) = (range.start + line.start, range.start + line.end);
            loop {
                let range = start..start + first_segment(&text[start..end]);
                let raw = &text[range.clone()];
                let shown = if is_numbered { text::split_line_number(raw).map_or(raw, |(_, line)| line) } else { raw };
                let (bare, around) = (bare(shown, false), [before, Hash(0)]);
                let hash = if bare.is_empty() { Hash(0) } else { Hash::passing(bare) };
                before = if bare.is_empty() { before } else { hash };
                start = range.end;
                self.segments.push(Segment { range, shown, bare, hash, around });
                if start == end {
                    break;
                }
            }
        }
        let mut after = Hash(0);
        for segment in self.segments.iter_mut().rev().filter(|segment| !segment.bare.is_empty()) {
            segment.around[1] = std::mem::replace(&mut after, segment.hash);
        }
    }

    /// False if `changes` removed some of the text.
    pub fn add(
        &mut self,
        pool: &mut Pool<'t>,
        source: Source<'t>,
        range: Range<usize>,
        standing: Standing,
        changes: Option<&Changes>,
    ) -> bool {
        self.split(&source, range.clone());
        let changes = changes.filter(|_| standing == Standing::Candidate);
        let fragments = changes.map(|changes| changes.fragments_in(&source.text[range.clone()])).unwrap_or_default();
        let (index, mut open, mut is_intact) = (pool.sources.len(), None::<Chunk>, true);
        let is_call = matches!(source.kind, Kind::Command | Kind::Argument);
        pool.sources.push(source);
        for segment in &self.segments {
            let place = segment.around[0].then(segment.around[1]).and(segment.shown.trim_ascii_end().len()).short();
            let is_distinct =
                segment.bare.len() >= DISTINCT_LINE || source.kind == Kind::Command && !segment.bare.is_empty();
            let usage = is_distinct.then(|| pool.line_usage.intern(segment.hash, segment.bare));
            if let Some(usage) = usage.map(|usage| &mut pool.line_usage.list[usage]) {
                usage.place = if standing == Standing::Visible && !usage.covered { place } else { usage.place };
                usage.note(&pool.sources, standing);
            }
            let is_gone = changes.is_some_and(|changes| changes.removed(segment.hash, segment.around))
                || fragments.iter().any(|fragment| fragment.find(segment.shown.as_bytes()).is_some());
            is_intact &= !is_gone;
            let is_candidate = standing == Standing::Candidate && !is_gone;
            let is_path = is_candidate && source.file.is_none() && is_path(segment.bare);
            if !is_candidate || is_path && !is_call {
                pool.chunks.extend(open.take());
            }
            if is_candidate && open.is_none() {
                let (lines, mentions) = (pool.lines.len()..0, pool.mentions.len()..0);
                open = Some(Chunk {
                    source: index,
                    lines,
                    mentions,
                    is_first: segment.range.start == range.start,
                    is_path,
                });
            }
            for name in names(segment.bare) {
                let name = pool.names.intern(Hash::passing(name), name);
                pool.names.list[name].note(&pool.sources, standing);
                pool.mentions.extend(is_candidate.then_some((name, segment.range.start)));
            }
            let Some(chunk) = &mut open else { continue };
            let place = if source.file.or(source.about).is_some() { place } else { 0 };
            pool.lines.push(Line { range: segment.range.clone(), bytes: segment.shown.len() + 1, usage, place });
            (chunk.lines.end, chunk.mentions.end) = (pool.lines.len(), pool.mentions.len());
            let bytes = segment.range.end - pool.lines[chunk.lines.start].range.start;
            let is_paragraph_end = segment.bare.is_empty() && chunk.lines.len() >= CHUNK_LINES / 2;
            if chunk.lines.len() >= CHUNK_LINES || bytes >= CHUNK_BYTES || is_paragraph_end || chunk.is_path {
                pool.chunks.extend(open.take());
            }
        }
        pool.chunks.extend(open);
        is_intact
    }
}
