//! One thing that was said, and how the record quotes it.

use crate::base::order;
use crate::base::text;
use crate::history::{Kind, PartId, markup};
use crate::reading::lifetimes::{Matter, matter};
use crate::reading::{Inputs, Reading, pins};
use crate::select::budget::Budget;
use crate::select::earlier::Earlier;
use crate::select::writer::Writer;
use crate::state::{Item, Topic};
use std::ops::Range;

pub struct Said<'t> {
    pub id: PartId,
    pub matter: Matter,
    pub text: &'t str,
    /// As an earlier record had it, which is kept whole or not at all.
    pub earlier: Option<&'t Item>,
    /// What is quoted of it so far.
    pub shown: Option<(Item, Budget)>,
    pub shown_bytes: usize,
    /// For a plan: the answer that it got is quoted apart.
    pub is_answer_shown: bool,
}

/// How much of a text to quote.
#[derive(Clone, Copy)]
pub enum Extent {
    Whole,
    /// About so many bytes: most from its start, the rest from its end.
    Ends(usize),
    Tail(usize),
}

/// What was said before `cut`, in order, apart from the entries in `kept`.
pub fn gather<'t>(reading: &Reading<'t>, earlier: &'t [Earlier], cut: usize, kept: &[Range<usize>]) -> Vec<Said<'t>> {
    let new = |id, matter, text, earlier| Said {
        id,
        matter,
        text,
        earlier,
        shown: None,
        shown_bytes: 0,
        is_answer_shown: false,
    };
    let mut all = Vec::new();
    for Earlier { item, text } in earlier.iter().filter(|earlier| earlier.item.topic == Topic::Said) {
        let matter = if text.starts_with(markup::AGENT) {
            Matter::Narration
        } else if text.starts_with(markup::TOOL) {
            Matter::Report
        } else if text.starts_with(markup::GAP) {
            continue;
        } else {
            Matter::UserWords
        };
        all.push(new(PartId { entry: item.entry, part: 0 }, matter, text.as_str(), Some(item)));
    }
    for (id, part) in reading.transcript.parts(reading.range.start..cut).filter(|(id, _)| !pins::covers(kept, id.entry))
    {
        let Some(matter) = matter(reading, id) else { continue };
        let text = match (matter, reading.action(id)) {
            (Matter::Report, Some(action)) => action.output,
            _ => part.plain(),
        };
        if !text.trim().is_empty() || matter == Matter::UserWords && !part.is_text() {
            all.push(new(id, matter, text.trim(), None));
        }
    }
    order::sort_by(&mut all, |said| [said.id.entry]);
    all
}

impl Said<'_> {
    fn label(&self, inputs: &Inputs, reading: &Reading, is_cut: bool) -> String {
        let (entry, action) = (&inputs.transcript.entries[self.id.entry], reading.action(self.id));
        let part = &entry.parts[self.id.part];
        let mut about = Vec::new();
        let tag = match (self.matter, action) {
            (Matter::Report, Some(action)) => {
                about.push(format!("result of {}", markup::attribute(&action.brief(120), 180)));
                markup::TOOL
            }
            (Matter::Plan, Some(action)) => {
                about.push(format!("gave this to {}", markup::attribute(action.name, 60)));
                markup::AGENT
            }
            (Matter::UserWords, _) => markup::USER,
            (Matter::Instruction, _) => markup::SYSTEM,
            _ => markup::AGENT,
        };
        if !entry.speaker.is_empty() {
            about.push(format!("name=\"{}\"", markup::attribute(&entry.speaker, 64)));
        }
        let is_attachment = self.matter == Matter::UserWords && (!part.is_text() || !part.label.is_empty());
        if is_attachment {
            let kind = if part.label.is_empty() { "an attachment" } else { &part.label };
            let fate = if matches!(part.kind, Kind::Media) { ", which is no longer shown" } else { "" };
            about.push(format!("attached {}{fate}", markup::attribute(kind, 160)));
        }
        if is_cut || is_attachment || action.is_some_and(|action| action.call != self.id) {
            about.insert(0, inputs.reference(self.id.entry).to_string());
        }
        let space = if about.is_empty() { "" } else { " " };
        format!("{tag}{space}{}>{}", about.join(" "), if self.text.contains('\n') { "\n" } else { " " })
    }

    /// The item that quotes it, and how many of its bytes that does.
    pub fn write(&self, inputs: &Inputs, reading: &Reading, extent: Extent, writer: &mut Writer) -> (Item, usize) {
        if let Some(item) = self.earlier {
            return (item.clone(), self.text.len());
        }
        let (head, tail) = match extent {
            Extent::Ends(bytes) if bytes < self.text.len() => {
                (text::head(self.text, bytes / 4 * 3), text::tail(self.text, bytes / 4))
            }
            Extent::Tail(bytes) if bytes < self.text.len() => ("", last_sentences(self.text, bytes)),
            _ => (self.text, ""),
        };
        let is_cut = head.len() < self.text.len();
        writer.words(&self.label(inputs, reading, is_cut && !head.is_empty()));
        writer.quote(self.id, head);
        if is_cut {
            writer.words(if head.is_empty() { "[...] " } else { " [...] " });
            writer.quote(self.id, tail);
        }
        writer.words("\n");
        if let (Matter::Plan, Some(action)) = (self.matter, reading.action(self.id))
            && !self.is_answer_shown
        {
            writer.words(&format!("{} its result> {}\n", markup::TOOL, markup::quoted(&action.gist(120))));
        }
        (writer.finish(Topic::Said, self.id.entry), head.len() + tail.len())
    }
}

/// The end of a text, from the start of a sentence or a line if one is near.
fn last_sentences(text: &str, bytes: usize) -> &str {
    let tail = text::tail(text, bytes);
    let start = text::head(tail, bytes / 2)
        .find(['\n', '.', '。'])
        .map_or(tail, |at| tail[at..].trim_start_matches(['.', '。']));
    start.trim_start()
}
