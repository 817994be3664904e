//! Reads the history, from the newest turn back, into chunks that could be kept and evidence of what is in use.

use super::staleness::Changes;
use crate::compact::ledger::has_failed;
use crate::hash::Hash;
use crate::read::action::{How, Use, same_file};
use crate::read::{Part, PartId, Role, Transcript};
use crate::record::markup;
use crate::state::Span;
use crate::text::{self, names::names};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// Text further back than this is a candidate only if the last record held it.
const LOOK_BACK_BYTES: usize = 1_000_000;
/// Of one part, so that a single huge result does not use all of that up.
const PART_BYTES: usize = 100_000;
const CHUNK_LINES: usize = 10;
const CHUNK_BYTES: usize = 600;
/// Shorter lines say too little to tell one place from another.
const DISTINCT_LINE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Read,
    Output,
    Written,
    Command,
    Prose,
    User,
    /// What an edit replaced: evidence, never an excerpt.
    Replaced,
}

impl Kind {
    fn is_action(self) -> bool {
        matches!(self, Kind::Written | Kind::Command | Kind::Replaced)
    }
}

#[derive(Clone)]
pub struct Source<'t> {
    pub id: PartId,
    text: &'t str,
    pub kind: Kind,
    pub file: Option<usize>,
    pub age: Age,
    pub bytes: usize,
    pub failed: bool,
    /// Its file was changed afterwards.
    pub outdated: bool,
}

/// How many turns, and how many of the user's messages, have come since.
#[derive(Clone, Copy, Default)]
pub struct Age {
    pub turns: u32,
    pub requests: u32,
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
}

pub struct Line {
    range: Range<usize>,
    pub bytes: usize,
    pub usage: Option<usize>,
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
    /// The newest source that has it, and the newest action.
    pub newest: usize,
    pub age: Age,
    pub action_age: Option<Age>,
    pub kind: Option<Kind>,
    pub smallest_source: usize,
    pub file_heat: f32,
    last_source: usize,
    /// Whether the prompt has it already.
    pub covered: bool,
}

#[derive(Default)]
pub struct File<'t> {
    path: &'t str,
    pub looks: f32,
    pub edits: f32,
    pub age: Age,
    changes: Changes<'t>,
}

#[derive(Default)]
pub struct Pool<'t> {
    pub sources: Vec<Source<'t>>,
    pub chunks: Vec<Chunk>,
    pub lines: Vec<Line>,
    /// For each name in a chunk, its index in `names` and the start of its line.
    pub mentions: Vec<(usize, usize)>,
    pub line_usage: Vec<Usage<'t>>,
    pub names: Vec<Usage<'t>>,
    pub files: Vec<File<'t>>,
    line_index: FxHashMap<Hash, usize>,
    name_index: FxHashMap<Hash, usize>,
    file_index: FxHashMap<Hash, Vec<usize>>,
    /// Every file's changes, for output that could be about any of them.
    changes: Changes<'t>,
    failed: FxHashSet<PartId>,
    /// The size of the newest output of each distinct action.
    answered: FxHashMap<Hash, usize>,
}

/// Whether a source's text is in the prompt, could be put there, or is only evidence.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Visible,
    Candidate,
    Evidence,
}

impl<'t> Usage<'t> {
    fn note(&mut self, index: usize, source: &Source, standing: Standing) {
        self.covered |= standing == Standing::Visible;
        if self.sources > 0 && self.last_source == index {
            return;
        }
        if self.sources == 0 {
            (self.newest, self.age, self.kind, self.smallest_source) =
                (index, source.age, Some(source.kind), source.bytes);
        }
        (self.last_source, self.sources) = (index, self.sources + 1);
        self.smallest_source = self.smallest_source.min(source.bytes);
        let weight = source.age.weight();
        match source.kind {
            Kind::Read | Kind::Output => self.in_outputs += weight,
            Kind::Prose | Kind::User => self.in_talk += weight,
            _ => {
                (self.in_actions, self.actions) = (self.in_actions + weight, self.actions + 1);
                self.action_age.get_or_insert(source.age);
            }
        }
    }
}

fn intern<'t>(index: &mut FxHashMap<Hash, usize>, list: &mut Vec<Usage<'t>>, hash: Hash, text: &'t str) -> usize {
    *index.entry(hash).or_insert_with(|| {
        list.push(Usage { text, ..Usage::default() });
        list.len() - 1
    })
}

/// A line without what a viewer or a diff put before it.
pub fn bare(line: &str, is_numbered: bool) -> &str {
    let line = if is_numbered { text::split_line_number(line).map_or(line, |(_, line)| line) } else { line };
    line.trim_ascii().trim_start_matches(['+', '-']).trim_ascii_start()
}

/// Lines, with very long ones, such as JSON, broken after a comma or a space.
fn segments(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    text::line_ranges(&text[range.clone()]).flat_map(move |line| {
        let (mut start, end) = (range.start + line.start, range.start + line.end);
        let mut is_done = false;
        std::iter::from_fn(move || {
            let rest = &text[start..end];
            let mut len = rest.len();
            if len > CHUNK_BYTES * 3 / 2 {
                let head = text::head(rest, CHUNK_BYTES / 2);
                len = head.rfind(',').or(head.rfind(' ')).filter(|&at| at > 100).map_or(head.len(), |at| at + 1);
            }
            let segment = (!is_done).then_some(start..start + len);
            (start, is_done) = (start + len, start + len == end);
            segment
        })
    })
}

impl<'t> Pool<'t> {
    /// `kept` and the entries from `cut` on stay in the prompt. `earlier` is the last record's excerpts.
    pub fn gather(transcript: &'t Transcript, cut: usize, kept: &[Range<usize>], earlier: &[Span]) -> Pool<'t> {
        Pool::gather_until(transcript, cut, transcript.len(), kept, earlier)
    }

    pub fn gather_until(
        transcript: &'t Transcript,
        cut: usize,
        end: usize,
        kept: &[Range<usize>],
        earlier: &[Span],
    ) -> Pool<'t> {
        let (mut pool, mut age, mut bytes) = (Pool::default(), Age::default(), 0);
        for (index, entry) in transcript.entries[..end].iter().enumerate().rev() {
            let is_kept =
                kept.get(kept.partition_point(|kept| kept.end <= index)).is_some_and(|kept| kept.contains(&index));
            let standing = if index >= cut || is_kept { Standing::Visible } else { Standing::Candidate };
            let was_held = earlier.binary_search_by_key(&index, |span| span.id.entry).is_ok();
            let is_near = bytes < LOOK_BACK_BYTES;
            for (id, part) in transcript.parts(index..index + 1).rev() {
                bytes += part.text.len().min(PART_BYTES) * (index < cut) as usize;
                let source = Source {
                    id,
                    text: "",
                    kind: Kind::Prose,
                    file: None,
                    age,
                    bytes: 0,
                    failed: false,
                    outdated: false,
                };
                if is_near || was_held || is_kept {
                    pool.add_part(transcript, part, source, standing);
                } else if transcript.is_action(id) && earlier.first().is_some_and(|span| span.id.entry < index) {
                    pool.note_changes(part, age);
                }
            }
            let starts_turn = entry.role == Role::Assistant
                && (entry.has_results() || index > 0 && transcript.entries[index - 1].role != Role::Assistant);
            age.turns += starts_turn as u32;
            age.requests += entry.is_typed() as u32;
        }
        for name in &mut pool.names {
            name.file_heat =
                pool.sources[name.newest].file.map_or(0.0, |file| pool.files[file].looks + pool.files[file].edits);
        }
        pool
    }

    fn file(&mut self, path: &'t str, age: Age) -> usize {
        let namesakes = self.file_index.entry(Hash::of(path.rsplit(['/', '\\']).next().unwrap_or(path))).or_default();
        namesakes.iter().copied().take(64).find(|&file| same_file(self.files[file].path, path)).unwrap_or_else(|| {
            namesakes.push(self.files.len());
            self.files.push(File { path, age, ..File::default() });
            self.files.len() - 1
        })
    }

    fn add_part(&mut self, transcript: &'t Transcript, part: &'t Part, source: Source<'t>, standing: Standing) {
        let (id, entry) = (source.id, &transcript.entries[source.id.entry]);
        let source = Source { text: part.plain(), ..source };
        let whole = 0..source.text.len();
        if entry.ours {
            self.add_carried(source, standing);
        } else if transcript.is_action(id) {
            self.add_action(part, Source { failed: self.failed.contains(&id), ..source }, standing);
        } else if transcript.is_output(id) {
            let action_id = transcript.action_of(id);
            let action = action_id.and_then(|id| transcript.part(id));
            let failed = has_failed(part);
            self.failed.extend(action_id.filter(|_| failed));
            let file = action
                .and_then(|action| action.action().file_read())
                .filter(|_| !failed)
                .map(|path| self.file(path, source.age));
            let same_action =
                action.map_or(part.content, |action| action.action().command().map_or(action.content, Hash::of));
            // A much shorter answer to reading a file again only says that it has not changed.
            let is_superseded =
                self.answered.get(&same_action).is_some_and(|&newer| file.is_none() || newer > whole.end / 4);
            self.answered.entry(same_action).or_insert(whole.end);
            let standing = if is_superseded && standing == Standing::Candidate { Standing::Evidence } else { standing };
            let kind = if file.is_some() { Kind::Read } else { Kind::Output };
            self.add_source(Source { kind, file, failed, ..source }, whole, standing);
        } else if part.is_text() {
            self.add_source(
                Source { kind: if entry.role == Role::Assistant { Kind::Prose } else { Kind::User }, ..source },
                whole,
                standing,
            );
        }
    }

    fn add_action(&mut self, part: &'t Part, source: Source<'t>, standing: Standing) {
        let action = part.action();
        if let (true, Some(section)) = (part.is_text(), action.sections.first()) {
            self.add_source(source.clone(), 0..section.range.start, standing);
        }
        for section in &action.sections {
            let file = section.file.map(|file| self.file(&action.files[file].path, source.age));
            let kind = match section.role {
                Use::Replaced => Kind::Replaced,
                Use::Command if file.is_none() => Kind::Command,
                _ => Kind::Written,
            };
            let never_held = kind == Kind::Replaced || kind == Kind::Written && source.failed;
            let standing = if never_held && standing == Standing::Candidate { Standing::Evidence } else { standing };
            self.add_source(Source { kind, file, ..source.clone() }, section.range.clone(), standing);
        }
        // Paths are no part of an edit's text, but they are names in use.
        for path in action
            .files
            .iter()
            .map(|touch| &touch.path)
            .chain(&action.directory)
            .filter(|_| !action.is_shell || action.directory.is_some())
        {
            let standing = if standing == Standing::Candidate { Standing::Evidence } else { standing };
            if action.command().is_none_or(|command| !text::contains(command, path)) {
                self.add_source(Source { kind: Kind::Command, text: path, ..source.clone() }, 0..path.len(), standing);
            }
        }
        if !source.failed {
            self.note_changes(part, source.age);
        }
    }

    fn note_changes(&mut self, part: &'t Part, age: Age) {
        let action = part.action();
        for (index, touch) in action.files.iter().enumerate() {
            let file = self.file(&touch.path, age);
            let file = &mut self.files[file];
            *(if touch.how >= How::Edited { &mut file.edits } else { &mut file.looks }) += age.weight();
            file.changes.any |= touch.how >= How::Edited;
            file.changes.overwritten |= touch.how == How::Overwritten;
            let of = |role| {
                action.sections.iter().filter(move |section| section.file == Some(index) && section.role == role)
            };
            let new =
                of(Use::Written).map(|section| &action.text[section.range.clone()]).collect::<Vec<_>>().join("\n");
            for old in of(Use::Replaced).take(200).map(|section| &action.text[section.range.clone()]) {
                file.changes.note_replacement(old, &new);
                self.changes.note_replacement(old, &new);
            }
        }
    }

    /// The excerpts and names of a record that was carried forward compete again, each item whole.
    fn add_carried(&mut self, source: Source<'t>, standing: Standing) {
        let record = source.text;
        for (about, body) in markup::blocks(record, markup::FILE).chain(markup::blocks(record, markup::HISTORY)) {
            let file = about.strip_prefix("path=\"").map(|path| self.file(path.trim_end_matches('"'), source.age));
            for item in markup::split_items(record, body, "[m") {
                let kind = if file.is_some() { Kind::Written } else { Kind::Command };
                let (first, lines) = (self.chunks.len(), self.lines.len());
                self.add_source(Source { kind, file, ..source.clone() }, item.clone(), standing);
                let parts: Vec<_> = self.chunks.drain(first..).collect();
                let is_intact =
                    parts.iter().map(|chunk| chunk.lines.len()).sum::<usize>() == segments(record, item).count();
                if let (Some(start), Some(end), true) = (parts.first(), parts.last(), is_intact) {
                    self.chunks.push(Chunk {
                        lines: lines..end.lines.end,
                        mentions: start.mentions.start..end.mentions.end,
                        ..start.clone()
                    });
                }
            }
        }
        for (_, body) in markup::blocks(record, markup::NAMES) {
            self.add_source(
                source.clone(),
                body,
                if standing == Standing::Visible { standing } else { Standing::Evidence },
            );
        }
    }

    fn add_source(&mut self, mut source: Source<'t>, range: Range<usize>, mut standing: Standing) {
        let (index, text) = (self.sources.len(), source.text);
        let range = range.start..range.start + text::head(&text[range.clone()], PART_BYTES).len();
        let changes = source.file.map(|file| &self.files[file].changes);
        source.bytes = range.len();
        source.outdated = changes.is_some_and(|changes| changes.any);
        if standing == Standing::Candidate && changes.is_some_and(|changes| changes.overwritten) {
            standing = Standing::Evidence;
        }
        let changes = changes
            .or((source.kind == Kind::Output).then_some(&self.changes))
            .filter(|_| standing == Standing::Candidate);
        let fragments = changes.map(|changes| changes.fragments_in(&text[range.clone()])).unwrap_or_default();
        let is_numbered = !source.kind.is_action() && text::has_line_numbers(&text[range.clone()]);
        let mut open: Option<Chunk> = None;
        for segment in segments(text, range.clone()) {
            let raw = &text[segment.clone()];
            let shown = if is_numbered { text::split_line_number(raw).map_or(raw, |(_, line)| line) } else { raw };
            let line = bare(shown, false);
            let hash = Hash::of(line);
            let is_distinct = line.len() >= DISTINCT_LINE || source.kind == Kind::Command && !line.is_empty();
            let usage = is_distinct.then(|| intern(&mut self.line_index, &mut self.line_usage, hash, line));
            usage.inspect(|&usage| self.line_usage[usage].note(index, &source, standing));
            let is_gone = changes.is_some_and(|changes| changes.removed(hash))
                || fragments.iter().any(|fragment| shown.contains(fragment));
            let is_candidate = standing == Standing::Candidate && !is_gone;
            if !is_candidate {
                self.chunks.extend(open.take());
            } else if open.is_none() {
                let (lines, mentions) = (self.lines.len(), self.mentions.len());
                open = Some(Chunk {
                    source: index,
                    lines: lines..lines,
                    mentions: mentions..mentions,
                    is_first: segment.start == range.start,
                });
            }
            for name in names(line) {
                let name = intern(&mut self.name_index, &mut self.names, Hash::of(name), name);
                self.names[name].note(index, &source, standing);
                self.mentions.extend(is_candidate.then_some((name, segment.start)));
            }
            let Some(chunk) = &mut open else { continue };
            self.lines.push(Line { range: segment.clone(), bytes: shown.len() + 1, usage });
            (chunk.lines.end, chunk.mentions.end) = (self.lines.len(), self.mentions.len());
            let bytes = segment.end - self.lines[chunk.lines.start].range.start;
            let is_paragraph_end = line.is_empty() && chunk.lines.len() >= CHUNK_LINES * 2 / 3;
            if chunk.lines.len() >= CHUNK_LINES + 2 || bytes >= CHUNK_BYTES || is_paragraph_end {
                self.chunks.extend(open.take());
            }
        }
        self.chunks.extend(open);
        self.sources.push(source);
    }

    /// Notes that the prompt holds this text.
    pub fn cover(&mut self, text: &str) {
        for line in text.lines().map(|line| bare(line, false)) {
            self.line_index.get(&Hash::of(line)).inspect(|&&usage| self.line_usage[usage].covered = true);
            names(line)
                .filter_map(|name| self.name_index.get(&Hash::of(name)))
                .for_each(|&name| self.names[name].covered = true);
        }
    }

    pub fn cover_chunk(&mut self, chunk: &Chunk, span: Span) {
        self.lines[chunk.lines.clone()]
            .iter()
            .filter_map(|line| line.usage)
            .for_each(|usage| self.line_usage[usage].covered = true);
        let shown = self.mentions[chunk.mentions.clone()].iter().filter(|(_, at)| (span.start..span.end).contains(at));
        shown.for_each(|(name, _)| self.names[*name].covered = true);
    }

    pub fn is_new(&self, line: &Line) -> bool {
        line.usage.is_some_and(|usage| !self.line_usage[usage].covered)
    }

    /// A chunk's lines, less those at either end that the prompt already has. One stays, to show where it joins.
    fn needed_lines(&self, chunk: &Chunk) -> &[Line] {
        let lines = &self.lines[chunk.lines.clone()];
        let source = &self.sources[chunk.source];
        if source.kind == Kind::Command || source.text[lines[0].range.clone()].starts_with("[m") {
            return lines;
        }
        let is_old = |line: &Line| line.usage.is_some() && !self.is_new(line);
        let first = lines.iter().position(|line| self.is_new(line)).unwrap_or(0);
        let last = lines.iter().rposition(|line| self.is_new(line)).unwrap_or(0);
        let start = lines[..first].iter().rposition(is_old).unwrap_or(0);
        &lines[start..lines[last..].iter().position(is_old).map_or(lines.len(), |after| last + after + 1)]
    }

    /// The bytes that keeping a chunk would add, and the share of its distinct lines that are new to the prompt.
    pub fn novelty(&self, chunk: &Chunk) -> (usize, f32) {
        let distinct = self.lines[chunk.lines.clone()].iter().filter(|line| line.usage.is_some());
        let (new, all) =
            distinct.fold((0, 0), |(new, all), line| (new + self.is_new(line) as usize * line.bytes, all + line.bytes));
        (self.needed_lines(chunk).iter().map(|line| line.bytes).sum(), new as f32 / all.max(1) as f32)
    }

    pub fn trimmed(&self, chunk: &Chunk) -> (Span, &'t str) {
        let (lines, source) = (self.needed_lines(chunk), &self.sources[chunk.source]);
        let range = lines[0].range.start..lines[lines.len() - 1].range.end;
        (Span::new(source.id, range.clone()), &source.text[range])
    }
}
