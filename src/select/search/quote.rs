//! Writes excerpts out word for word, each under the name of who said it.

use super::Excerpt;
use crate::history::{Gap, Reference, Transcript, markup};
use crate::reading::{Voice, voice};
use crate::select::writer::Writer;
use crate::state::{Item, Topic};

pub struct Quoted<'q> {
    pub excerpt: &'q Excerpt,
    /// For a result: the call that it answers, if that is known.
    pub call: Option<&'q str>,
}

/// An item for each stretch of `quoted`, which is in the history's order.
pub fn quote(transcript: &Transcript, gap: Gap, quoted: &[Quoted]) -> Vec<Item> {
    let (mut writer, mut items) = (Writer::new(transcript), Vec::new());
    let adjoin = |before: &Excerpt, after: &Excerpt| before.id == after.id && before.bytes.end == after.bytes.start;
    for stretch in quoted.chunk_by(|before, after| adjoin(before.excerpt, after.excerpt)) {
        let (first, last) = (stretch[0].excerpt, stretch[stretch.len() - 1].excerpt);
        let (id, bytes) = (first.id, first.bytes.start..last.bytes.end);
        let whole = transcript.part(id).map_or("", |part| part.plain());
        let Some(text) = whole.get(bytes.clone()).map(str::trim_end) else { continue };
        writer.words(&label(transcript, &stretch[0], Reference::to(transcript, id.entry, gap)));
        writer.words(if text.contains('\n') { "\n" } else { " " });
        writer.words(if bytes.start > 0 { "[...] " } else { "" });
        writer.quote(id, text);
        writer.words(if bytes.end < whole.len() { " [...]\n" } else { "\n" });
        items.push(writer.finish(Topic::Said, id.entry));
    }
    items
}

fn label(transcript: &Transcript, &Quoted { excerpt, call }: &Quoted, reference: Reference) -> String {
    let entry = &transcript.entries[excerpt.id.entry];
    let part = &entry.parts[excerpt.id.part];
    let mut label = String::from(match voice(transcript, excerpt.id.entry) {
        _ if part.result().is_some() => markup::TOOL,
        Voice::User => markup::USER,
        Voice::System => markup::SYSTEM,
        Voice::Tool => markup::TOOL,
        Voice::Agent | Voice::Ours => markup::AGENT,
    });
    label += &format!(" {reference}");
    if let Some(call) = call {
        label += &format!(" result of {}", markup::attribute(call, 180));
    } else if let Some(call) = part.call() {
        label += &format!(" gave this to {}", markup::attribute(&call.name, 60));
    } else if !entry.speaker.is_empty() {
        label += &format!(" name=\"{}\"", markup::attribute(&entry.speaker, 64));
    }
    if part.is_text() && !part.label.is_empty() {
        label += &format!(" attached {}", markup::attribute(&part.label, 160));
    }
    label + ">"
}
