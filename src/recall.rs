//! Finds the original of whatever left the prompt, in the caller's own history.

use crate::base::text;
use crate::formats::tools::RECALL;
use crate::history::Reference;
use crate::history::{Entry, Kind, Part, PartId, Transcript};
use crate::state::State;

/// How much the agent's tool returns at once. More would undo the compaction.
const PAGE_BYTES: usize = 12_000;

fn original(part: &Part) -> String {
    match &part.kind {
        Kind::Call(call) => format!("{} {}", call.name, part.text),
        Kind::Media => "[media]".into(),
        _ => part.text.clone(),
    }
}

fn whole(entry: &Entry) -> String {
    let parts = if entry.parts.is_empty() { &entry.reasoning } else { &entry.parts };
    parts.iter().map(original).collect::<Vec<_>>().join("\n")
}

/// The entry and its text: all of it for a reference, the part with the match for a search.
pub fn recall(transcript: &Transcript, state: &State, query: &str) -> Option<(usize, String)> {
    if let Some(entry) = Reference::parse(query).and_then(|reference| reference.find(transcript, state.lost)) {
        return Some((entry, whole(&transcript.entries[entry])));
    }
    // A search would otherwise find the call that makes it.
    let is_recall = |id: PartId| transcript.part(id).and_then(Part::call).is_some_and(|call| call.name == RECALL);
    let is_original = |id: PartId| {
        !transcript.entries[id.entry].ours && !is_recall(id) && !transcript.action_of(id).is_some_and(is_recall)
    };
    let finder = memchr::memmem::Finder::new(Some(query).filter(|query| !query.trim().is_empty())?);
    let is_escaped_in_json = query.contains(['"', '\\', '\n', '\t']);
    let upto = state.upto().min(transcript.len());
    let mut parts = transcript.parts(0..upto).rev().chain(transcript.parts(upto..transcript.len()).rev());
    let in_body = parts.find_map(|(id, part)| {
        let has = |text: &str| finder.find(text.as_bytes()).is_some() && is_original(id);
        let found = if has(&part.text) {
            Some(original(part))
        } else {
            (is_escaped_in_json && has(part.plain())).then(|| part.plain().into())
        };
        Some((id.entry, found?))
    });
    in_body.or_else(|| {
        let mut reasoning = transcript
            .entries
            .iter()
            .enumerate()
            .rev()
            .flat_map(|(index, entry)| entry.reasoning.iter().map(move |part| (index, part)));
        reasoning
            .find(|(_, part)| finder.find(part.text.as_bytes()).is_some())
            .map(|(index, part)| (index, part.text.clone()))
    })
}

/// For the agent: one page, at the match or at the offset in a query such as `m12kq@12000`.
pub fn recall_page(transcript: &Transcript, state: &State, query: &str) -> String {
    let paged = query
        .split_once('@')
        .and_then(|(name, offset)| Reference::parse(name).and(offset.trim().parse().ok()).map(|offset| (name, offset)));
    let (query, offset): (_, usize) = paged.unwrap_or((query, 0));
    let Some((entry, found)) = recall(transcript, state, query) else {
        return "Nothing earlier in this conversation has that reference or that exact text.".into();
    };
    if found.len() <= PAGE_BYTES && offset == 0 {
        return found;
    }
    let all = whole(&transcript.entries[entry]);
    let start = text::find(&all, query)
        .filter(|_| Reference::parse(query).is_none())
        .map_or(offset, |at| at.saturating_sub(PAGE_BYTES / 3));
    let rest = text::tail(&all, all.len().saturating_sub(start));
    let page = text::head(rest, PAGE_BYTES);
    let (start, reference) = (all.len() - rest.len(), Reference::to(transcript, entry, state.lost));
    let end = start + page.len();
    let more = if end < all.len() { format!(" Recall {reference}@{end} for what follows.") } else { String::new() };
    format!("[Bytes {start} to {end} of {} in {reference}.{more}]\n{page}", all.len())
}
