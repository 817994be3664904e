//! Puts the excerpts of a note in the order in which they are wanted.

use super::corrections::Corrections;
use super::sources::Sources;
use crate::base::estimate::estimate;
use crate::history::Transcript;
use crate::select::budget::Budget;
use crate::select::search::{Excerpt, Hit, Search};

/// Who said an excerpt, and the pointer to it.
const LABEL: Budget = Budget { tokens: 12, bytes: 64 };
/// The best hits, down to this share of the best score, come with what surrounds and corrects them.
const MOST_LEADS: usize = 2;
const LEAD_SHARE: f32 = 0.8;
/// An excerpt's chance of being the one that is needed goes with this power of its score.
const SHARPNESS: i32 = 4;

pub struct Pick {
    pub place: usize,
    pub excerpt: Excerpt,
    pub cost: Budget,
    /// For a result: the call that it answers.
    pub call: Option<String>,
}

pub struct Picker<'s, 't> {
    pub transcript: &'t Transcript,
    pub search: &'s Search,
    pub sources: &'s Sources<'s, 't>,
    pub ranked: &'s [Hit],
    pub left: Budget,
    pub picks: Vec<Pick>,
}

impl<'t> Picker<'_, 't> {
    fn text(&self, place: usize) -> &'t str {
        self.search.excerpts[place].text(self.transcript)
    }

    /// Whether the prompt or the note has these very words, from here or from another message.
    fn is_repeat(&self, place: usize) -> bool {
        let (excerpts, excerpt) = (&self.search.excerpts, &self.search.excerpts[place]);
        let is_same = |other: usize| {
            excerpts[other].terms == excerpt.terms
                && excerpts[other].bytes.len() == excerpt.bytes.len()
                && self.text(other) == self.text(place)
        };
        let mut hits = self.ranked.iter().take(super::MOST_HITS);
        self.sources.is_held(excerpt)
            || self.picks.iter().any(|pick| is_same(pick.place))
            || hits.any(|hit| is_same(hit.place) && self.sources.is_held(&excerpts[hit.place]))
    }

    /// Adds an excerpt if it takes no more than `most_tokens`.
    fn pick(&mut self, place: usize, most_tokens: u32) {
        let Some(excerpt) = self.search.excerpts.get(place) else { return };
        let tokens = estimate(self.text(place)) + LABEL.tokens;
        if tokens > most_tokens.min(self.left.tokens) || self.is_repeat(place) || !self.sources.may_quote(excerpt) {
            return;
        }
        let call = self.sources.call(excerpt);
        let entry = &self.transcript.entries[excerpt.id.entry];
        let named = [call.as_deref().unwrap_or(""), &entry.speaker, &entry.parts[excerpt.id.part].label].concat();
        let cost = Budget { tokens: tokens + estimate(&named), bytes: LABEL.bytes + 2 * named.len() };
        if self.left.spend(cost) {
            self.picks.push(Pick { place, excerpt: excerpt.clone(), cost, call });
        }
    }

    /// The best hits. Each is followed by its corrections, so that a note that is cut short seldom has one without the other.
    pub fn pick_leads(&mut self, candidates: &[Hit]) {
        let is_lead = |hit: &&Hit| hit.score >= LEAD_SHARE * candidates[0].score;
        let leads: Vec<_> = candidates.iter().take(MOST_LEADS).filter(is_lead).map(|hit| hit.place).collect();
        let corrections = Corrections::of(self.transcript, &self.search.excerpts, &leads);
        for lead in leads {
            self.pick(lead, u32::MAX);
            for place in corrections.after(lead).into_iter().chain([lead + 1, lead.wrapping_sub(1)]) {
                self.pick(place, u32::MAX);
            }
        }
    }

    /// `bar` is the least share of the candidates' chances that pays for one token.
    pub fn pick_rest(&mut self, candidates: &[Hit], bar: f32) {
        let odds = |hit: &Hit| (hit.score / candidates[0].score).powi(SHARPNESS);
        let all: f32 = candidates.iter().map(odds).sum();
        candidates.iter().for_each(|hit| self.pick(hit.place, (odds(hit) / all / bar) as u32));
    }
}
