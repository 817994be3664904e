//! Keyword search over the history, with no index to build or store.
//!
//! One pass notes which of the query's terms each excerpt has. It takes the entries a range at a time, oldest first, and
//! keeps none of their text. Ranking needs those notes alone, and only the winners are read again.

mod excerpt;
mod query;
mod quote;

pub use excerpt::{Excerpt, Source};
pub use query::{Query, Terms, each_term};
pub use quote::{Quoted, quote};

use crate::base::order;
use crate::formats::tools::RECALL;
use crate::history::{Entry, Kind, Part, PartId, Role, Transcript};
use std::ops::Range;

/// What a term counts for when it is one, two or more excerpts away. A question names what its answer only calls "it".
const NEARBY: [f32; 4] = [0.65, 0.5, 0.3, 0.2];
/// A longer excerpt makes more sense by itself, and takes less from those around it.
const SHORT_BYTES: f32 = 300.0;
/// A match lends this much of its score to the excerpts on either side.
const SPILL: f32 = 0.2;
/// BM25's allowance for length, where each term counts once.
const LENGTH_PENALTY: f32 = 0.1;
/// Excerpts that score under this share of the best are not ranked.
const LEAST_SHARE: f32 = 0.2;

/// What a search looks into, besides dialogue.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Results,
    ResultsAndCalls,
}

pub struct Search {
    query: Query,
    reach: Reach,
    /// In order.
    pub excerpts: Vec<Excerpt>,
    /// For each term, how many excerpts have it.
    counts: [u32; Terms::BITS as usize],
    echoes: Echoes,
}

#[derive(Clone, Copy)]
pub struct Hit {
    /// Its place in `Search::excerpts`.
    pub place: usize,
    pub score: f32,
}

/// Tells what only repeats the history: our own records, and the recall tool's calls and results.
#[derive(Default)]
pub struct Echoes {
    open_calls: Vec<String>,
}

impl Echoes {
    /// Must be shown every part, in order.
    pub fn is_echo(&mut self, entry: &Entry, part: &Part) -> bool {
        const MOST_OPEN: usize = 64;
        match &part.kind {
            Kind::Call(call) if call.name == RECALL => {
                if !call.id.is_empty() && self.open_calls.len() < MOST_OPEN {
                    self.open_calls.push(call.id.clone());
                }
                true
            }
            Kind::Result(result) => {
                let call = self.open_calls.iter().position(|id| *id == result.id);
                call.map(|call| self.open_calls.swap_remove(call)).is_some() || result.name == RECALL
            }
            _ => entry.ours,
        }
    }
}

impl Search {
    pub fn new(query: Query, reach: Reach) -> Search {
        Search { query, reach, excerpts: Vec::new(), counts: [0; _], echoes: Echoes::default() }
    }

    pub fn scan(&mut self, transcript: &Transcript, range: Range<usize>) {
        for index in range {
            let entry = &transcript.entries[index];
            let speaker = self.query.terms_in(&entry.speaker);
            for (nth, part) in entry.parts.iter().enumerate() {
                let source = match part.kind {
                    _ if self.echoes.is_echo(entry, part) => continue,
                    Kind::Text if entry.role == Role::User => Source::User,
                    Kind::Text => Source::Reply,
                    Kind::Result(_) => Source::Tool,
                    Kind::Call(_) if self.reach == Reach::ResultsAndCalls => Source::Tool,
                    _ => continue,
                };
                self.scan_part(PartId { entry: index, part: nth }, part.plain(), source, speaker);
            }
        }
    }

    fn scan_part(&mut self, id: PartId, text: &str, source: Source, speaker: Terms) {
        let mut start = 0;
        while start < text.len() {
            let bytes = start..start + excerpt::first_length(&text[start..]);
            let terms = self.query.terms_in(&text[bytes.clone()]) | speaker;
            each_term(terms).for_each(|term| self.counts[term] += 1);
            start = bytes.end;
            self.excerpts.push(Excerpt { id, bytes, terms, source });
        }
    }

    /// Whether no excerpt has one of the query's words.
    pub fn lacks_a_word(&self) -> bool {
        self.query.terms.iter().zip(&self.counts).any(|(term, &count)| count == 0 && !term.is_fragment)
    }

    /// What each term is worth: the rarer, the more.
    pub fn worths(&self) -> Worths {
        // A word that the history lacks may be a synonym, or just the asker's way of asking.
        const UNKNOWN_WORD: f32 = 0.45;
        const UNKNOWN_FRAGMENT: f32 = 0.15;
        let all = self.excerpts.len() as f32;
        let worth = |(term, &count): (&query::Term, &u32)| {
            let rarity = ((all + 1.0) / (count as f32 + 0.5)).ln();
            let unknown = if term.is_fragment { UNKNOWN_FRAGMENT } else { UNKNOWN_WORD };
            term.weight * rarity * if count == 0 { unknown } else { 1.0 }
        };
        Worths(self.query.terms.iter().zip(&self.counts).map(worth).collect())
    }

    /// The best first and, among equals, the newest.
    pub fn ranked(&self) -> Vec<Hit> {
        let (worths, excerpts) = (self.worths(), &self.excerpts);
        let usual_length =
            excerpts.iter().map(|excerpt| excerpt.bytes.len() as f32).sum::<f32>() / excerpts.len() as f32;
        let own_score = |excerpt: &Excerpt| {
            worths.of(excerpt.terms) / (1.0 + LENGTH_PENALTY * (excerpt.bytes.len() as f32 / usual_length - 1.0))
        };
        let own: Vec<_> = excerpts.iter().map(own_score).collect();
        let score = |place: usize| {
            let terms_at = |place: usize| excerpts.get(place).map_or(0, |excerpt| excerpt.terms);
            let own_at = |place: usize| own.get(place).copied().unwrap_or(0.0);
            let mut borrowed = SPILL * own_at(place.wrapping_sub(1)).max(own_at(place + 1));
            let mut counted = terms_at(place);
            for (share, distance) in NEARBY.iter().zip(1..) {
                let near = terms_at(place.wrapping_sub(distance)) | terms_at(place + distance);
                borrowed += share * worths.of(near & !counted);
                counted |= near;
            }
            own[place] + borrowed * (SHORT_BYTES / excerpts[place].bytes.len() as f32).min(1.0)
        };
        let scores: Vec<_> = (0..excerpts.len()).map(score).collect();
        let least = LEAST_SHARE * scores.iter().copied().fold(0.0, f32::max);
        // Positive floats order as their bits do.
        let keyed = scores.iter().zip(0..).filter(|(score, _)| **score > least);
        let mut keyed: Vec<(usize, usize)> = keyed.map(|(score, place)| (score.to_bits() as usize, place)).collect();
        order::sort_pairs(&mut keyed);
        keyed.into_iter().rev().map(|(_, place)| Hit { place, score: scores[place] }).collect()
    }
}

pub struct Worths(Vec<f32>);

impl Worths {
    pub fn of(&self, terms: Terms) -> f32 {
        each_term(terms).map(|term| self.0[term]).sum()
    }

    pub fn of_all(&self) -> f32 {
        self.0.iter().sum()
    }
}
