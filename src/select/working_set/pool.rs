//! The text that could be kept, cut into chunks: the files as they stand, and the outputs that nothing has replaced.

use super::Scope;
use super::usage::{Home, Usage, Within, bare};
use crate::base::order;
use crate::base::text::{self, names::names};
use crate::history::PartId;
use crate::reading::files::{Files, Line};
use crate::reading::{Action, Effect, Reading, Tool, Voice, Yield, pins, voice};
use crate::settings::ToolRule;
use std::ops::Range;

/// Outputs and talk further back than this are neither kept nor counted.
const LOOK_BACK_BYTES: usize = 1_200_000;
/// Of one text, so that a single huge result does not use all of that up.
const TEXT_BYTES: usize = 100_000;
/// A chunk ends after this many lines or bytes. In a file it ends early at a blank line.
const FILE_CHUNK: (usize, usize) = (10, 500);
const OUTPUT_CHUNK: (usize, usize) = (4, 200);
/// A longer line, such as JSON, is broken after a comma or a space.
const LONGEST_ROW: usize = 400;
/// The agent relies on this much of what a look-up found, and on all of a file this small that it changed this lately.
const ANSWER_BYTES: usize = 4000;
const IN_HAND_TURNS: usize = 12;
/// How much of a call the label of its result shows.
pub const LABEL_BYTES: usize = 70;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    File,
    /// What a command or a search printed.
    Bulk,
    /// What a look-up found, or the page as it now is.
    Data,
    Report,
    /// A command line, or other arguments.
    Call,
    /// The text of a change that failed or may have.
    Attempt,
    AgentWords,
    UserWords,
}

impl Kind {
    /// Whether the agent wrote it. The names that stand in for such texts are listed together, with no label.
    pub fn is_agents(self) -> bool {
        matches!(self, Kind::Call | Kind::Attempt | Kind::AgentWords)
    }
}

pub struct Source {
    pub kind: Kind,
    pub id: PartId,
    /// A place in the files or in the reading's actions.
    pub file: Option<usize>,
    pub action: Option<usize>,
    pub turns: u32,
    pub bytes: usize,
    pub chunks: Range<usize>,
    /// How many bytes at its start the agent is known to be relying on, whatever the signs say.
    pub relied_on: usize,
    /// The agent's tool answers "unchanged" in place of this text.
    pub is_only_copy: bool,
    /// What an old search or read was given is not worth quoting, though a name in it may be.
    pub is_only_names: bool,
}

pub struct Row<'t> {
    pub id: PartId,
    pub text: &'t str,
    /// For a file: its number where that is known, and what else is known of it.
    pub number: Option<u32>,
    pub line: Option<&'t Line<'t>>,
}

pub struct Chunk {
    pub source: usize,
    pub rows: Range<usize>,
    /// Places in `Pool::mentions`.
    pub mentions: Range<usize>,
    pub bytes: usize,
    /// Nothing is missing between the chunk before and this one, or between the start of the text and this one.
    pub follows_on: bool,
    /// Of its distinct lines: how many there are, how many the prompt lacks, and how much calls have quoted them.
    pub distinct: u32,
    pub new: u32,
    pub quoted: f32,
}

#[derive(Default)]
pub struct Pool<'t> {
    pub sources: Vec<Source>,
    pub chunks: Vec<Chunk>,
    pub rows: Vec<Row<'t>>,
    /// Places in `usage.names`.
    pub mentions: Vec<usize>,
    pub usage: Usage<'t>,
}

/// A text that is not a file.
struct Offer<'t> {
    source: Source,
    rows: Vec<&'t str>,
}

fn rows_of(whole: &str) -> Vec<&str> {
    let whole = text::head(whole.trim_end(), TEXT_BYTES);
    let mut rows = Vec::new();
    for mut line in text::line_ranges(whole).map(|line| &whole[line]) {
        while line.len() > 2 * LONGEST_ROW {
            let head = text::head(line, LONGEST_ROW / 2);
            let end =
                head.rfind(',').or(head.rfind(' ')).filter(|&at| at > LONGEST_ROW / 4).map_or(head.len(), |at| at + 1);
            rows.push(&line[..end]);
            line = &line[end..];
        }
        rows.push(line);
    }
    rows
}

/// A line of a search's output, without the `path:12:` before it.
fn matched_text(line: &str) -> &str {
    let mut fields = line.splitn(3, ':');
    match (fields.next(), fields.next(), fields.next()) {
        (Some(_), Some(number), Some(rest)) if number.parse::<u32>().is_ok() => rest.trim_ascii_start(),
        (Some(number), Some(_), _) if number.parse::<u32>().is_ok() => line[number.len() + 1..].trim_ascii_start(),
        _ => line,
    }
}

impl<'t> Pool<'t> {
    fn with_room_for(bytes: usize) -> Pool<'t> {
        let (rows, mentions) = (Vec::with_capacity(bytes / 48), Vec::with_capacity(bytes / 32));
        Pool { rows, mentions, usage: Usage::with_room_for(bytes), ..Pool::default() }
    }

    #[inline(never)]
    pub fn gather(reading: &'t Reading<'t>, files: &'t Files<'t>, scope: &Scope<'t>) -> Pool<'t> {
        let size = reading
            .transcript
            .parts(reading.range.clone())
            .map(|(_, part)| part.text.len().min(TEXT_BYTES))
            .sum::<usize>();
        let mut pool = Pool::with_room_for(size.min(LOOK_BACK_BYTES));
        pool.usage.note_text(scope.in_prompt, None, 0, true);
        let offers = pool.take_evidence(reading, files, scope);
        let mut by_age: Vec<_> = (0..files.list.len()).map(|place| (files.list[place].last_used(), place)).collect();
        order::sort_pairs(&mut by_age);
        let mut bytes = 0;
        for (_, place) in by_age.into_iter().rev() {
            let is_wanted = scope.only_files.is_none_or(|only| only.contains(&place));
            if is_wanted
                && bytes < LOOK_BACK_BYTES
                && !files.list[place].text.is_empty()
                && !is_replaced_later(reading, files, place, scope.cut)
            {
                pool.add_file(reading, files, place);
                bytes += pool.sources[pool.sources.len() - 1].bytes;
            }
        }
        if !offers.is_empty() {
            for line in files.gone.iter().map(|line| bare(line)).filter(|line| line.len() >= text::DISTINCT_LINE) {
                let line = pool.usage.line(line);
                line.is_gone = !line.is_offered;
            }
        }
        offers.into_iter().for_each(|offer| pool.add_offer(offer));
        pool
    }

    /// Walks back from the newest part, noting what is in use. Gives the texts that may be quoted, newest first.
    #[inline(never)]
    fn take_evidence(&mut self, reading: &'t Reading<'t>, files: &'t Files<'t>, scope: &Scope) -> Vec<Offer<'t>> {
        let (transcript, mut offers, mut bytes) = (reading.transcript, Vec::new(), 0);
        for (id, part) in transcript.parts(reading.range.clone()).rev() {
            let is_in_prompt = id.entry >= scope.cut || pins::covers(scope.kept, id.entry);
            let (turns, place) = (reading.turns_since(id.entry) as u32, reading.action_place(id));
            let action = place.map(|place| &reading.actions[place]);
            let within = match (action, voice(transcript, id.entry)) {
                (Some(action), _) if action.call == id => Within::Call,
                (Some(_), _) | (_, Voice::Tool | Voice::Ours) => Within::Output,
                _ => Within::Talk,
            };
            // A note about some files needs only the latest signs of what else is in use.
            let reach = if scope.only_files.is_some() { LOOK_BACK_BYTES / 20 } else { LOOK_BACK_BYTES };
            if !is_in_prompt && bytes > reach {
                continue;
            }
            bytes += if is_in_prompt { 0 } else { part.text.len().min(TEXT_BYTES) };
            if is_in_prompt || within != Within::Output {
                self.usage.note_text(text::head(part.plain(), 2 * TEXT_BYTES), Some(within), turns, is_in_prompt);
            }
            if is_in_prompt || scope.only_files.is_some() || scope.quoted.binary_search(&id).is_ok() {
                continue;
            }
            let offered = match (action, place) {
                (Some(action), Some(place)) => offer_of(action, id, place, files),
                _ if within == Within::Talk && part.is_text() => {
                    let is_agent = voice(transcript, id.entry) == Voice::Agent;
                    // Loose lines of what a person typed could outlive their correction, so only pasted text is offered.
                    (is_agent || part.text.len() > 4000)
                        .then(|| (if is_agent { Kind::AgentWords } else { Kind::UserWords }, rows_of(&part.text)))
                }
                _ => None,
            };
            if let Some((kind, rows)) = offered.filter(|(_, rows)| !rows.is_empty()) {
                let bytes = rows.iter().map(|row| row.len() + 1).sum();
                let relied_on = if kind == Kind::Data { ANSWER_BYTES } else { 0 };
                let is_only_names = kind == Kind::Call && action.is_some_and(|action| action.intent.only_looks);
                offers.push(Offer {
                    source: Source {
                        kind,
                        id,
                        file: None,
                        action: place,
                        turns,
                        bytes,
                        chunks: 0..0,
                        relied_on,
                        is_only_copy: false,
                        is_only_names,
                    },
                    rows,
                });
            }
        }
        offers
    }

    #[inline(never)]
    fn add_file(&mut self, reading: &Reading, files: &'t Files<'t>, place: usize) {
        let file = &files.list[place];
        let turns = reading.turns_since(file.last_used()) as u32;
        let mut source = Source {
            kind: Kind::File,
            id: file.named_in,
            file: Some(place),
            action: None,
            turns,
            bytes: 0,
            chunks: self.chunks.len()..0,
            relied_on: 0,
            is_only_copy: file.was_pointed_to,
            is_only_names: false,
        };
        self.usage.start_text();
        for stretch in &file.text.stretches {
            let row = |(nth, line): (u32, &'t Line<'t>)| Row {
                id: line.source,
                text: &line.text,
                number: stretch.first.map(|first| first.saturating_add(nth)),
                line: Some(line),
            };
            let start = self.rows.len();
            let mut bytes = source.bytes;
            self.rows.extend((0..).zip(&stretch.lines).map(row).take_while(|row| {
                bytes += row.text.len() + 1;
                bytes <= 3 * TEXT_BYTES
            }));
            self.cut_chunks(&mut source, start, stretch.first == Some(1));
        }
        source.chunks.end = self.chunks.len();
        let is_in_hand = file.last_attempt.is_some_and(|entry| reading.turns_since(entry) <= IN_HAND_TURNS);
        if file.was_pointed_to || is_in_hand && source.bytes <= ANSWER_BYTES {
            source.relied_on = source.bytes;
        }
        self.sources.push(source);
    }

    fn add_offer(&mut self, Offer { mut source, rows }: Offer<'t>) {
        (source.chunks.start, source.bytes) = (self.chunks.len(), 0);
        self.usage.start_text();
        let may_be_stale = matches!(source.kind, Kind::Bulk | Kind::Data);
        let (mut start, mut follows_on) = (self.rows.len(), true);
        for text in rows {
            let quoted = matched_text(bare(text));
            if may_be_stale && quoted.len() >= text::DISTINCT_LINE && self.usage.line(quoted).is_gone {
                self.cut_chunks(&mut source, start, follows_on);
                (start, follows_on) = (self.rows.len(), false);
            } else {
                self.rows.push(Row { id: source.id, text, number: None, line: None });
            }
        }
        self.cut_chunks(&mut source, start, follows_on);
        source.chunks.end = self.chunks.len();
        self.sources.push(source);
    }

    /// Cuts the rows from `start` on, which follow each other, into chunks.
    fn cut_chunks(&mut self, source: &mut Source, start: usize, mut follows_on: bool) {
        let is_file = source.kind == Kind::File;
        let (most_rows, most_bytes) = if is_file { FILE_CHUNK } else { OUTPUT_CHUNK };
        let mut open: Option<Chunk> = None;
        for (index, row) in self.rows.iter().enumerate().skip(start) {
            let chunk = open.get_or_insert_with(|| {
                let (rows, mentions) = (index..index, self.mentions.len()..self.mentions.len());
                Chunk {
                    source: self.sources.len(),
                    rows,
                    mentions,
                    bytes: 0,
                    follows_on: std::mem::replace(&mut follows_on, true),
                    distinct: 0,
                    new: 0,
                    quoted: 0.0,
                }
            });
            let bare = bare(row.text);
            if bare.len() >= text::DISTINCT_LINE {
                let line = self.usage.line(bare);
                // The same line in another file is another line, with other neighbours.
                chunk.new += u32::from(!line.is_in_prompt && (is_file || !line.is_offered));
                chunk.quoted = chunk.quoted.max(line.in_calls.weighted);
                (chunk.distinct, line.is_offered) = (chunk.distinct + 1, true);
            }
            for name in names(row.text) {
                let is_counted = source.kind.is_agents() || source.kind == Kind::UserWords;
                let place = self.usage.note_name(
                    name,
                    Within::Output,
                    if is_counted { super::usage::NEVER } else { source.turns },
                );
                self.usage.names[place].home.get_or_insert(Home { chunk: self.chunks.len(), row: index, text: name });
                self.mentions.push(place);
            }
            (chunk.rows.end, chunk.mentions.end, chunk.bytes) =
                (index + 1, self.mentions.len(), chunk.bytes + row.text.len() + 1);
            source.bytes += row.text.len() + 1;
            let ends_paragraph = bare.is_empty() && chunk.rows.len() * 2 >= most_rows;
            let is_path = !is_file && bare.contains('/') && !bare.contains(' ');
            if chunk.rows.len() >= most_rows || chunk.bytes >= most_bytes || ends_paragraph || is_path {
                self.chunks.extend(open.take());
            }
        }
        self.chunks.extend(open);
    }
}

/// Whether a live turn has written the file anew or removed it.
fn is_replaced_later(reading: &Reading, files: &Files, place: usize, cut: usize) -> bool {
    let live = reading.actions[reading.actions_before(cut)..]
        .iter()
        .filter(|action| action.outcome == crate::reading::Outcome::Worked);
    let replaces = |action: &Action| {
        action.intent.touches.iter().any(|touch| {
            matches!(touch.effect, Effect::Writes(_) | Effect::Removes) && files.find(action, touch) == Some(place)
        })
    };
    live.take(64).any(replaces)
}

/// What may be quoted of a call or its result.
#[inline(never)]
fn offer_of<'t>(action: &Action<'t>, id: PartId, place: usize, files: &Files<'t>) -> Option<(Kind, Vec<&'t str>)> {
    if action.call == id {
        let writes_file =
            action.intent.touches.iter().any(|touch| matches!(touch.effect, Effect::Writes(_) | Effect::Edits(_)));
        if files.attempts.binary_search(&place).is_ok() && writes_file {
            let written = action.intent.touches.iter().flat_map(|touch| match &touch.effect {
                Effect::Writes(lines) => lines.clone(),
                Effect::Edits(hunks) => hunks.iter().flat_map(|hunk| hunk.new.iter().copied()).collect(),
                _ => Vec::new(),
            });
            return Some((Kind::Attempt, written.take(TEXT_BYTES / 20).collect()));
        }
        let fits_label = || {
            let sizes = action.intent.arguments.iter().map(|field| field.key.len() + field.value.len() + ": , ".len());
            sizes.sum::<usize>() <= LABEL_BYTES
        };
        let values = action.intent.arguments.iter().take(200).map(|field| field.value);
        return match action.intent.tool {
            _ if action.repeated_by.is_some() || writes_file => None,
            Tool::Shell | Tool::Program if action.intent.only_looks && action.yields == Yield::FileText => None,
            Tool::Shell | Tool::Program => Some((Kind::Call, rows_of(action.intent.command))),
            Tool::Search | Tool::Other if action.intent.only_looks => {
                Some((Kind::Call, values.flat_map(rows_of).collect()))
            }
            // The label of its result, and the list of actions, say as much.
            Tool::Search | Tool::Other if fits_label() => None,
            Tool::Search | Tool::Other => {
                // A mode or a flag says nothing without its key.
                let is_telling = |value: &&str| {
                    value.len() >= 2 * text::DISTINCT_LINE || value.contains(|letter: char| letter.is_ascii_digit())
                };
                Some((Kind::Call, values.filter(is_telling).flat_map(rows_of).collect()))
            }
            Tool::File => None,
        };
    }
    if action.superseded_by.is_some() || action.rule == Some(ToolRule::Drop) {
        return None;
    }
    match action.yields {
        Yield::FileText => {
            Some((Kind::Bulk, files.leftovers.get(&place).cloned().unwrap_or_else(|| rows_of(action.output))))
        }
        Yield::Brief if action.intent.tool == Tool::File => None,
        Yield::Brief | Yield::Bulk => Some((Kind::Bulk, rows_of(action.output))),
        Yield::Data | Yield::Snapshot => Some((Kind::Data, rows_of(action.output))),
        Yield::Report => Some((Kind::Report, rows_of(action.output))),
    }
}
