//! Finds the original of whatever left the prompt, in the caller's own history.

use crate::base::text;
use crate::formats::tools::RECALL;
use crate::history::Gap;
use crate::history::Reference;
use crate::history::{Entry, Kind, Part, PartId, Transcript};
use crate::reading::Reading;
use crate::settings::Settings;

/// How much the agent's tool returns at once. More would undo the compaction.
const PAGE_BYTES: usize = 12_000;

fn original(part: &Part) -> String {
    match &part.kind {
        Kind::Call(call) => format!("{} {}", call.name, part.text),
        Kind::Media => format!("[{}]", part.label),
        _ => part.text.clone(),
    }
}

fn whole(entry: &Entry) -> String {
    let parts = if entry.parts.is_empty() { &entry.reasoning } else { &entry.parts };
    parts.iter().map(original).collect::<Vec<_>>().join("\n")
}

/// The entry and its text: all of it for a reference, the part with the match for a search.
pub fn recall(
    transcript: &Transcript,
    settings: &Settings,
    gap: Gap,
    upto: usize,
    query: &str,
) -> Option<(usize, String)> {
    if let Some(entry) = Reference::parse(query).and_then(|reference| reference.find(transcript, gap)) {
        return Some((entry, whole(&transcript.entries[entry])));
    }
    // A search would otherwise find the call that makes it.
    let reading = Reading::of(transcript, 0..transcript.len(), settings);
    let is_original = |id: PartId| {
        !transcript.entries[id.entry].ours && reading.action(id).is_none_or(|action| action.name != RECALL)
    };
    let finder = memchr::memmem::Finder::new(Some(query).filter(|query| !query.trim().is_empty())?);
    let is_escaped_in_json = query.contains(['"', '\\', '\n', '\t']);
    let upto = upto.min(transcript.len());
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
pub fn recall_page(transcript: &Transcript, settings: &Settings, gap: Gap, upto: usize, query: &str) -> String {
    let paged = query
        .split_once('@')
        .and_then(|(name, offset)| Reference::parse(name).and(offset.trim().parse().ok()).map(|offset| (name, offset)));
    let (query, offset): (_, usize) = paged.unwrap_or((query, 0));
    let Some((entry, found)) = recall(transcript, settings, gap, upto, query) else {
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
    let (start, reference) = (all.len() - rest.len(), Reference::to(transcript, entry, gap));
    let end = start + page.len();
    let more = if end < all.len() { format!(" Recall {reference}@{end} for what follows.") } else { String::new() };
    format!("[Bytes {start} to {end} of {} in {reference}.{more}]\n{page}", all.len())
}
