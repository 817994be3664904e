//! What the summariser is shown: all of what matters, however many calls that takes, and a glimpse of the rest.

use crate::base::text::{self, abridged};
use crate::history::{Kind, Part, PartId, markup};
use crate::reading::lifetimes::{Matter, matter};
use crate::reading::{Action, Inputs, Outcome, Reading, Voice, Yield, voice};
use crate::select::writer::Writer;
use crate::select::{SummarySource, earlier};
use crate::settings::ToolRule;
use crate::state::Facts;
use std::collections::VecDeque;
use std::ops::Range;

/// How many bytes of each are a glimpse.
const CALL_BYTES: usize = 200;
const BULK_BYTES: usize = 180;
const FAILURE_BYTES: usize = 400;
const DATA_BYTES: usize = 1500;
const REASONING_BYTES: usize = 300;
const TAG_TOKENS: u32 = 8;

/// A part of the span that fits the summariser's window.
#[derive(Default)]
pub struct Portion {
    pub transcript: String,
    pub tokens: u32,
    /// The entries that are covered once it is, if it ends one, and those that it shows anything of.
    pub covers: Option<usize>,
    pub reaches: usize,
}

fn shown_output(action: &Action, source: SummarySource) -> String {
    let status = action.exit_code.filter(|&code| code != 0).map(|code| format!("exit code {code}\n"));
    let status = status.unwrap_or_else(|| if action.outcome == Outcome::Failed { "failed\n" } else { "" }.into());
    let bytes = match action.yields {
        _ if action.rule == Some(ToolRule::Drop) => return status,
        _ if source == SummarySource::Everything || action.output_matters() || action.rule.is_some() => usize::MAX,
        _ if action.outcome == Outcome::Failed => FAILURE_BYTES,
        Yield::Data if action.superseded_by.is_none() => DATA_BYTES,
        Yield::FileText => return status,
        _ => BULK_BYTES,
    };
    status + &abridged(action.output.trim(), bytes)
}

/// A part's label, less its closing bracket, and its text.
#[inline(never)]
fn shown(reading: &Reading, id: PartId, part: &Part, source: SummarySource) -> Option<(String, String)> {
    let entry = &reading.transcript.entries[id.entry];
    let speaker = if entry.speaker.is_empty() {
        String::new()
    } else {
        format!(" name=\"{}\"", markup::attribute(&entry.speaker, 64))
    };
    let attached = if part.label.is_empty() {
        String::new()
    } else {
        format!(" attached {}", markup::attribute(&part.label, 160))
    };
    let matter = matter(reading, id);
    let (tag, text) = match (reading.action(id), voice(reading.transcript, id.entry)) {
        (Some(action), _) if action.result == Some(id) => (markup::TOOL, shown_output(action, source)),
        (Some(action), _)
            if !part.is_text() && (matter == Some(Matter::Plan) || source == SummarySource::Everything) =>
        {
            ("<ctx:call", format!("{} {}", action.name, part.plain()))
        }
        (Some(action), _) if !part.is_text() => ("<ctx:call", action.brief(CALL_BYTES)),
        _ if part.result().is_some() => (markup::TOOL, abridged(part.plain(), DATA_BYTES)),
        (_, Voice::User) if matches!(part.kind, Kind::Media) && attached.is_empty() => {
            (markup::USER, "(an attachment)".into())
        }
        (_, Voice::User) => (markup::USER, part.text.clone()),
        (_, Voice::System) => (markup::SYSTEM, part.text.clone()),
        (_, Voice::Agent) if part.is_text() => ("<ctx:assistant", part.text.clone()),
        (_, Voice::Tool) if part.is_text() => (markup::TOOL, abridged(&part.text, DATA_BYTES)),
        _ => return None,
    };
    (!text.is_empty() || !attached.is_empty()).then(|| (format!("{tag}{speaker}{attached}"), text))
}

struct Splitter<'s, 'a> {
    inputs: &'s Inputs<'a>,
    room: u32,
    entry: usize,
    portions: VecDeque<Portion>,
}

impl Splitter<'_, '_> {
    /// `label` is empty for text that has its own, and is quoted already.
    fn add(&mut self, label: &str, text: &str, tokens: u32) {
        let tokens = tokens + TAG_TOKENS + label.len() as u32 / 3;
        if tokens > self.room && text.len() > 16 {
            let bytes = (text.len() as f64 * f64::from(self.room) / f64::from(tokens) * 0.9).max(8.0) as usize;
            let mut rest = text;
            while !rest.is_empty() {
                let length = text::head(rest, bytes).len();
                // A line that is cut in two would reach neither call whole.
                let at_break = rest[..length]
                    .rfind(['\n', '.'])
                    .filter(|&at| at > length / 2 && length < rest.len())
                    .map(|at| at + 1);
                let (piece, after) =
                    rest.split_at(at_break.unwrap_or(length).max(rest.chars().next().map_or(0, char::len_utf8)));
                self.add(label, piece, self.inputs.counter.text(piece));
                rest = after;
            }
            return;
        }
        if self.portions.back().is_none_or(|portion| portion.tokens + tokens > self.room) {
            self.portions.push_back(Portion::default());
        }
        if let Some(portion) = self.portions.back_mut() {
            (portion.tokens, portion.reaches) = (portion.tokens + tokens, self.entry + 1);
            if label.is_empty() {
                portion.transcript.push_str(text);
            } else {
                portion.transcript.extend([label, ">\n"]);
                markup::quote(text, &mut portion.transcript);
            }
            portion.transcript.push('\n');
        }
    }
}

/// The entries in `range`, in portions of at most `room` tokens. Nothing is left out to make them fit.
pub fn portions(
    inputs: &Inputs,
    facts: &Facts,
    range: Range<usize>,
    source: SummarySource,
    room: u32,
) -> VecDeque<Portion> {
    let (transcript, counter) = (inputs.transcript, inputs.counter);
    let reading = Reading::of(transcript, range.clone(), inputs.settings);
    let mut writer = Writer::new(transcript);
    let mut carried =
        earlier::carried(inputs, facts, &mut writer).into_iter().skip_while(|item| item.entry < range.start).peekable();
    let mut splitter = Splitter { inputs, room, entry: 0, portions: VecDeque::new() };
    for index in range.clone().filter(|&index| Some(index) != inputs.opening.task) {
        let entry = &transcript.entries[index];
        splitter.entry = index;
        while let Some(item) = carried.next_if(|item| item.entry <= index) {
            let text = item.text(&mut writer.ranks);
            splitter.add("", text.trim_end(), counter.text(&text));
        }
        // An agent that says little reaches its conclusions at the end of its reasoning.
        if let (Some(reasoning), false) = (entry.reasoning.last(), entry.has_text()) {
            let end = text::tail(reasoning.text.trim(), REASONING_BYTES);
            if !end.is_empty() {
                splitter.add("<ctx:end_of_reasoning", end, counter.text(end));
            }
        }
        for (id, part) in transcript.parts(index..index + 1) {
            if let Some((label, text)) = shown(&reading, id, part, source) {
                let is_counted = text.trim() == part.text.trim();
                splitter.add(&label, &text, if is_counted { counter.text_of(part) } else { counter.text(&text) });
            }
        }
        if let Some(portion) = splitter.portions.back_mut() {
            (portion.covers, portion.reaches) = (Some(index + 1), index + 1);
        }
    }
    splitter.portions
}
