//! Finds the original of whatever left the prompt, in the caller's own history: by reference, exact text or keywords.

use super::search::{Echoes, Query, Quoted, Reach, Search, quote};
use crate::base::order;
use crate::base::text;
use crate::history::{Entry, Gap, Kind, Part, PartId, Reference, Transcript};
use crate::state::Passage;
use std::ops::Range;

/// How much the agent's tool returns at once. More would undo the compaction.
const PAGE_BYTES: usize = 12_000;
/// A keyword search gives this many excerpts at most, down to this share of the best one's score.
const MOST_EXCERPTS: usize = 12;
const LEAST_SHARE: f32 = 0.5;
/// It finds nothing unless the best has this share of what the keywords are worth.
const LEAST_MATCH: f32 = 0.4;
/// Keywords are taken from this much of a query.
const QUERY_BYTES: usize = 2000;

const CLOSEST: &str = "[The closest passages, oldest first. Recall a reference for its whole message.]\n";
const NOTHING: &str = "Nothing earlier in this conversation has that reference or those words.";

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

/// One query. Unless it is a reference that the history has, `scan` all the entries, oldest first, before asking for the answer.
pub struct Recall {
    query: String,
    gap: Gap,
    /// The first live entry.
    upto: usize,
    keywords: Search,
    echoes: Echoes,
    /// The newest parts that have the exact text.
    condensed: Option<PartId>,
    live: Option<PartId>,
    reasoning: Option<PartId>,
    condensed_matches: usize,
}

enum Found {
    Original { entry: usize, text: String },
    Excerpts(String),
}

impl Recall {
    pub fn new(query: &str, gap: Gap, upto: usize) -> Recall {
        let mut keywords = Query::default();
        keywords.add(text::head(query, QUERY_BYTES));
        let (keywords, echoes) = (Search::new(keywords, Reach::ResultsAndCalls), Echoes::default());
        let (condensed, live, reasoning) = (None, None, None);
        Recall { query: query.into(), gap, upto, keywords, echoes, condensed, live, reasoning, condensed_matches: 0 }
    }

    /// The reference and the offset in a query such as `m12kq@12000`.
    fn paged(&self) -> (&str, usize) {
        let (name, offset) = self.query.split_once('@').unwrap_or_default();
        Reference::parse(name).and(offset.trim().parse().ok()).map_or((&self.query, 0), |offset| (name, offset))
    }

    pub fn referred_entry(&self, transcript: &Transcript) -> Option<usize> {
        Reference::parse(self.paged().0)?.find(transcript, self.gap)
    }

    pub fn scan(&mut self, transcript: &Transcript, range: Range<usize>) {
        if self.query.trim().is_empty() {
            return;
        }
        self.keywords.scan(transcript, range.clone());
        let finder = memchr::memmem::Finder::new(&self.query);
        let has = |text: &str| finder.find(text.as_bytes()).is_some();
        let is_escaped_in_json = self.query.contains(['"', '\\', '\n', '\t']);
        for entry in range {
            let whole = &transcript.entries[entry];
            for (part, found) in whole.parts.iter().enumerate() {
                if !self.echoes.is_echo(whole, found) && (has(&found.text) || is_escaped_in_json && has(found.plain()))
                {
                    self.condensed_matches += usize::from(entry < self.upto);
                    *if entry < self.upto { &mut self.condensed } else { &mut self.live } =
                        Some(PartId { entry, part });
                }
            }
            if let Some(part) = whole.reasoning.iter().position(|part| has(&part.text)) {
                self.reasoning = Some(PartId { entry, part });
            }
        }
    }

    /// The best excerpts before entry `end`, if the best of them has `least_match` of the keywords' worth.
    fn excerpts(&self, transcript: &Transcript, end: usize, least_match: f32) -> Option<String> {
        let (excerpts, worths) = (&self.keywords.excerpts, self.keywords.worths());
        let mut hits = self.keywords.ranked();
        hits.retain(|hit| excerpts[hit.place].id.entry < end);
        let best = hits.first()?.score;
        hits.truncate(MOST_EXCERPTS);
        hits.retain(|hit| hit.score >= LEAST_SHARE * best);
        if !hits.iter().any(|hit| worths.of(excerpts[hit.place].terms) >= least_match * worths.of_all()) {
            return None;
        }
        let mut places: Vec<_> = hits.iter().map(|hit| hit.place).collect();
        order::sort_numbers(&mut places);
        let quoted: Vec<_> = places.iter().map(|&place| Quoted { excerpt: &excerpts[place], call: None }).collect();
        let mut text = String::from(CLOSEST);
        Passage::of(&quote(transcript, self.gap, &quoted)).write(transcript, &mut text);
        Some(text)
    }

    /// What was condensed comes first: a match among the live turns may only be the question that prompted the search.
    fn find(&self, transcript: &Transcript) -> Option<Found> {
        const EVERY_KEYWORD: f32 = 0.999;
        if let Some(entry) = self.referred_entry(transcript) {
            return Some(Found::Original { entry, text: whole(&transcript.entries[entry]) });
        }
        let exact = |id: Option<PartId>| {
            let (entry, part) = (id?.entry, transcript.part(id?)?);
            let text = if text::contains(&part.text, &self.query) { original(part) } else { part.plain().into() };
            Some(Found::Original { entry, text })
        };
        let thought = |id: PartId| Found::Original {
            entry: id.entry,
            text: transcript.entries[id.entry].reasoning[id.part].text.clone(),
        };
        let excerpts = |end, least_match| self.excerpts(transcript, end, least_match).map(Found::Excerpts);
        let is_question = |id: PartId| crate::reading::is_typed(transcript, id.entry);
        exact(self.condensed)
            .or_else(|| self.live.filter(|&id| is_question(id)).and_then(|_| excerpts(self.upto, EVERY_KEYWORD)))
            .or_else(|| exact(self.live))
            .or_else(|| self.reasoning.map(thought))
            .or_else(|| excerpts(self.upto, LEAST_MATCH))
            .or_else(|| excerpts(usize::MAX, LEAST_MATCH))
    }

    /// For the caller: a whole message, the part with the exact text, or excerpts.
    pub fn text(&self, transcript: &Transcript) -> Option<String> {
        self.find(transcript).map(|(Found::Original { text, .. } | Found::Excerpts(text))| text)
    }

    /// For the agent: one page, at the match or at the offset.
    pub fn page(&self, transcript: &Transcript) -> String {
        let (query, offset) = self.paged();
        let (entry, found) = match self.find(transcript) {
            None => return NOTHING.into(),
            Some(Found::Excerpts(text)) => return text,
            Some(Found::Original { entry, text }) => (entry, text),
        };
        if found.len() <= PAGE_BYTES && offset == 0 {
            // The newest use of a word is seldom all that there is to know about it.
            let others = (self.condensed_matches > 1).then(|| self.excerpts(transcript, entry, LEAST_MATCH)).flatten();
            return match others {
                Some(others) if found.len() + others.len() <= PAGE_BYTES => [&found, "\n\n", &others].concat(),
                _ => found,
            };
        }
        let all = whole(&transcript.entries[entry]);
        let start = text::find(&all, query)
            .filter(|_| Reference::parse(query).is_none())
            .map_or(offset, |at| at.saturating_sub(PAGE_BYTES / 3));
        let rest = text::tail(&all, all.len().saturating_sub(start));
        let page = text::head(rest, PAGE_BYTES);
        let (start, reference) = (all.len() - rest.len(), Reference::to(transcript, entry, self.gap));
        let end = start + page.len();
        let more = if end < all.len() { format!(" Recall {reference}@{end} for what follows.") } else { String::new() };
        format!("[Bytes {start} to {end} of {} in {reference}.{more}]\n{page}", all.len())
    }
}
