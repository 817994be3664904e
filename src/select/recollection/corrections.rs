//! Finds the later turns that may have corrected an excerpt. They need share no word with the question.
//!
//! No wording marks a correction in every language. But it either comes at once, or names what it corrects.

use crate::history::Transcript;
use crate::select::search::{Query, Reach, Search, Source, Terms, each_term};
use std::ops::Range;

/// A word ties two excerpts together if no more than this many have it, or this share of all.
const RARE_COUNT: u32 = 4;
const RARE_SHARE: f32 = 0.004;
const MOST_TIED: usize = 2;
/// How many excerpts a reply may run to, for the user's answer to it to count as coming at once.
const LONGEST_REPLY: usize = 12;

pub struct Corrections {
    search: Search,
    rare: Terms,
}

impl Corrections {
    /// `range` is that of the search that found `texts`, so that places mean the same in both.
    pub fn of<'t>(transcript: &Transcript, range: Range<usize>, texts: impl Iterator<Item = &'t str>) -> Corrections {
        let mut query = Query::default();
        texts.for_each(|text| _ = query.add(text));
        let mut search = Search::new(query, Reach::Dialogue);
        search.scan(transcript, range);
        let most = RARE_COUNT.max((search.excerpts.len() as f32 * RARE_SHARE) as u32);
        let rare =
            each_term(Terms::MAX).filter(|&term| search.counts[term] <= most).fold(0, |rare, term| rare | 1 << term);
        Corrections { search, rare }
    }

    /// The places of the user's next message, and of the later excerpts that share most of this one's rare words.
    pub fn after(&self, place: usize, text: &str) -> Vec<usize> {
        let (excerpts, worths) = (&self.search.excerpts, self.search.worths());
        let (original, ties) = (&excerpts[place], self.search.query.terms_in(text) & self.rare);
        let later = || (place + 1..excerpts.len()).filter(|&later| excerpts[later].id.entry > original.id.entry);
        let next = later().take(LONGEST_REPLY).find(|&later| excerpts[later].source == Source::User);
        let next = next.filter(|_| original.source != Source::Tool);
        let mut tied: Vec<(usize, usize)> = Vec::new();
        for later in later().filter(|&later| excerpts[later].terms & ties != 0 && Some(later) != next) {
            let excerpt = &excerpts[later];
            // A reply that repeats the user's words does not correct them.
            if excerpt.source == Source::User || original.source != Source::User {
                tied.push((worths.of(excerpt.terms & ties).to_bits() as usize, later));
            }
        }
        tied.sort_unstable();
        tied.into_iter().rev().take(MOST_TIED).map(|(_, later)| later).chain(next).collect()
    }
}
