//! Walks the history from the newest turn back, and says of each text what it is and whether it still holds.

use super::chunking::{Chunker, Standing};
use super::pool::{Age, Chunk, File, Kind, LAST_TURNS, Pool, Source};
use super::staleness::Changes;
use crate::base::hash::{Hash, Index, Set};
use crate::base::text;
use crate::compact::ledger::has_failed;
use crate::history::action::{How, Touch, Use, file_name, same_file};
use crate::history::markup;
use crate::history::{Part, PartId, Role, Transcript};
use crate::sort::pins;
use crate::state::Span;
use std::ops::Range;

/// Text further back than this is a candidate only if the last record held it.
const LOOK_BACK_BYTES: usize = 1_000_000;
/// Of one part, so that a single huge result does not use all of that up.
const PART_BYTES: usize = 100_000;
/// How many files of one name are told apart.
const MOST_NAMESAKES: usize = 64;

/// A shorter result only acknowledges its call.
const SHORTEST_ANSWER: usize = 200;

fn is_look_up(call: &Part) -> bool {
    !call.action().is_shell && call.action().files.is_empty()
}

struct Gatherer<'t> {
    transcript: &'t Transcript,
    pool: Pool<'t>,
    chunker: Chunker<'t>,
    /// By file name and by place among its namesakes.
    files: Index,
    /// Every file's changes, for output that could be about any of them.
    changes: Changes<'t>,
    /// By entry and part, the actions that failed.
    failed: Set,
    /// The same for those that found an answer.
    looked_up: Set,
    /// The size of the newest output of each distinct action.
    answered: Index,
}

pub struct Scope<'s> {
    /// Entries are read up to `end`. Those from `cut` on stay in the prompt, and so do those in `kept`.
    pub cut: usize,
    pub end: usize,
    pub kept: &'s [Range<usize>],
    /// The last record's excerpts.
    pub earlier: &'s [Span],
    /// If there are any, text that is about none of these files is skipped.
    pub files: &'s [&'s str],
}

impl Scope<'_> {
    fn takes(&self, transcript: &Transcript, id: PartId) -> bool {
        let action = || transcript.part(if transcript.is_action(id) { id } else { transcript.action_of(id)? });
        let is_wanted =
            |touch: &Touch| touch.how >= How::Read && self.files.iter().any(|path| same_file(path, &touch.path));
        self.files.is_empty() || action().is_some_and(|part| part.action().files.iter().any(is_wanted))
    }
}

pub fn gather<'t>(transcript: &'t Transcript, scope: &Scope) -> Pool<'t> {
    let Scope { cut, end, kept, earlier, .. } = *scope;
    let (pool, chunker, files, changes, failed, looked_up, answered) = Default::default();
    let mut gatherer = Gatherer { transcript, pool, chunker, files, changes, failed, looked_up, answered };
    if scope.files.is_empty() {
        let sizes = transcript.parts(0..end).rev().take(5000).map(|(_, part)| part.text.len().min(PART_BYTES));
        gatherer.pool.reserve(sizes.sum::<usize>().min(LOOK_BACK_BYTES));
    }
    let (mut age, mut bytes) = (Age::default(), 0);
    for (index, entry) in transcript.entries[..end].iter().enumerate().rev() {
        let is_kept = pins::covers(kept, index);
        let standing = if index >= cut || is_kept { Standing::Visible } else { Standing::Candidate };
        let was_held = earlier.binary_search_by_key(&index, |span| span.id.entry).is_ok();
        let is_near = bytes < LOOK_BACK_BYTES;
        if !is_near && !scope.files.is_empty() {
            break;
        }
        for (id, part) in transcript.parts(index..index + 1).rev() {
            bytes += part.text.len().min(PART_BYTES) * (index < cut) as usize;
            if (is_near || was_held || is_kept) && (age.turns < LAST_TURNS || scope.takes(transcript, id)) {
                gatherer.add_part(part, Source { id, text: part.plain(), age, ..Source::default() }, standing);
            } else if transcript.is_action(id) && (is_near || earlier.first().is_some_and(|span| span.id.entry < index))
            {
                gatherer.note_changes(part, age, scope.takes(transcript, id));
            }
        }
        let starts_turn = entry.role == Role::Assistant
            && (entry.has_results() || index > 0 && transcript.entries[index - 1].role != Role::Assistant);
        age.turns += starts_turn as u32;
        for (_, call) in transcript.parts(index..index + 1).filter(|(id, _)| is_near && transcript.is_action(*id)) {
            age.reads += call.action().reads_files() as u32;
        }
        age.requests += entry.is_typed() as u32;
    }
    gatherer.finish()
}

impl<'t> Gatherer<'t> {
    fn finish(self) -> Pool<'t> {
        let mut pool = self.pool;
        for file in &mut pool.files {
            file.in_talk = pool.names.find(file_name(file.path)).map_or(0.0, |name| name.in_talk);
            pool.reading += file.looks;
        }
        pool
    }

    fn file(&mut self, path: &'t str, age: Age) -> usize {
        let (name, files) = (Hash::of(file_name(path)), &mut self.pool.files);
        let mut file = 0;
        for nth in 0..MOST_NAMESAKES {
            file = *self.files.entry(name.and(nth)).or_insert(files.len());
            if file == files.len() {
                files.push(File { path, age, ..File::default() });
            }
            if same_file(files[file].path, path) {
                break;
            }
        }
        file
    }

    fn add_part(&mut self, part: &'t Part, source: Source<'t>, standing: Standing) {
        let (transcript, id) = (self.transcript, source.id);
        let (entry, whole) = (&transcript.entries[id.entry], 0..source.text.len());
        if entry.ours {
            self.add_carried(source, standing);
        } else if transcript.is_action(id) {
            self.add_action(part, Source { failed: self.failed.has(id.key()), ..source }, standing);
        } else if transcript.is_output(id) {
            let action_id = transcript.action_of(id);
            let action = action_id.and_then(|id| transcript.part(id));
            let failed = has_failed(part);
            self.failed.extend(action_id.filter(|_| failed).map(PartId::key));
            let read = action.and_then(|action| action.action().file_read()).filter(|_| !failed);
            let file = read.map(|path| self.file(path, source.age));
            let same_action =
                action.map_or(part.content, |action| action.action().command().map_or(action.content, Hash::of));
            // A much shorter answer to reading a file again only says that it has not changed.
            let is_superseded =
                self.answered.get(&same_action).is_some_and(|&newer| file.is_none() || newer > whole.end / 4);
            self.answered.entry(same_action).or_insert(whole.end);
            let is_answer = !failed && whole.end >= SHORTEST_ANSWER && action.is_some_and(is_look_up);
            self.looked_up.extend(action_id.filter(|_| is_answer).map(PartId::key));
            let kind = if file.is_some() {
                Kind::Read
            } else if is_answer {
                Kind::Answer
            } else {
                Kind::Output
            };
            let printed = action
                .into_iter()
                .flat_map(|action| &action.action().files)
                .find(|touch| touch.how == How::Read && !failed);
            let about = printed.map(|touch| self.file(&touch.path, source.age));
            self.add_source(Source { kind, file, about, failed, ..source }, whole, standing.unless(is_superseded));
        } else if part.is_text() {
            let kind = if entry.role == Role::Assistant { Kind::Prose } else { Kind::User };
            self.add_source(Source { kind, ..source }, whole, standing);
        }
    }

    fn add_action(&mut self, part: &'t Part, source: Source<'t>, standing: Standing) {
        let action = part.action();
        // A question is of no use without its answer, whose label repeats it.
        let standing = standing.unless(action.text.len() < SHORTEST_ANSWER * 2 && self.looked_up.has(source.id.key()));
        if let (true, Some(section)) = (part.is_text(), action.sections.first()) {
            self.add_source(source, 0..section.range.start, standing);
        }
        for section in &action.sections {
            let file = section.file.map(|file| self.file(&action.files[file].path, source.age));
            let kind = match section.role {
                Use::Replaced => Kind::Replaced,
                Use::Argument => Kind::Argument,
                Use::Command if file.is_none() => Kind::Command,
                _ => Kind::Written,
            };
            self.add_source(
                Source { kind, file, ..source },
                section.range.clone(),
                standing.unless(kind == Kind::Replaced),
            );
        }
        if !source.failed {
            self.note_changes(part, source.age, true);
        }
    }

    fn note_changes(&mut self, part: &'t Part, age: Age, by_line: bool) {
        const MOST_HUNKS: usize = 200;
        let action = part.action();
        let mut later = &action.sections[..];
        for (index, touch) in action.files.iter().enumerate() {
            // Sections come in the order of their files.
            let count = later.iter().take_while(|section| section.file.is_none_or(|file| file <= index)).count();
            let own = later.split_off(..count).unwrap_or_default();
            let file = self.file(&touch.path, age);
            let file = &mut self.pool.files[file];
            if touch.how < How::Edited {
                file.looks += age.weight();
                continue;
            }
            file.edits += age.weight();
            file.changes.restored |= touch.how == How::Restored;
            if file.changes.restored || !by_line {
                continue;
            }
            file.changes.overwritten |= touch.how == How::Overwritten;
            let of = |role| {
                let sections = own.iter().filter(move |section| section.file == Some(index) && section.role == role);
                sections.map(|section| &action.text[section.range.clone()])
            };
            let kept = Changes::lines_of(&mut of(Use::Written));
            for old in of(Use::Replaced).take(MOST_HUNKS) {
                file.changes.note_replacement(old, &kept);
                self.changes.note_replacement(old, &kept);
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
                let first = self.pool.chunks.len();
                let is_intact = self.add_source(Source { kind, file, ..source }, item, standing);
                let parts = self.pool.chunks.split_off(first);
                if let (Some(start), Some(end), true) = (parts.first(), parts.last(), is_intact) {
                    let (lines, mentions) = (start.lines.start..end.lines.end, start.mentions.start..end.mentions.end);
                    self.pool.chunks.push(Chunk { lines, mentions, is_path: false, ..start.clone() });
                }
            }
        }
        for (_, body) in markup::blocks(record, markup::NAMES) {
            self.add_source(source, body, standing.unless(true));
        }
    }

    /// False if a later edit removed some of it.
    fn add_source(&mut self, mut source: Source<'t>, range: Range<usize>, standing: Standing) -> bool {
        let range = range.start..range.start + text::head(&source.text[range.clone()], PART_BYTES).len();
        let file = source.file.map(|file| &mut self.pool.files[file]);
        (source.bytes, source.outdated) = (range.len(), file.as_ref().is_some_and(|file| file.edits > 0.0));
        let own = file.map(|file| std::mem::take(&mut file.changes));
        let standing = standing.unless(
            own.as_ref().is_some_and(|changes| changes.overwritten || changes.restored && source.kind == Kind::Written),
        );
        let changes = own.as_ref().or(matches!(source.kind, Kind::Output | Kind::Answer).then_some(&self.changes));
        let is_intact = self.chunker.add(&mut self.pool, source, range, standing, changes);
        if let Some((file, changes)) = source.file.zip(own) {
            self.pool.files[file].changes = changes;
        }
        is_intact
    }
}
