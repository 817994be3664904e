//! Finds the later turns that may have corrected an excerpt. They need share no word with the question.
//!
//! No wording marks a correction in every language. But it either comes at once, or names what it corrects.

use crate::base::order;
use crate::history::Transcript;
use crate::select::search::{Excerpt, Query, Source, Terms, each_term};

/// A word ties two excerpts together if no more than this many have it, or this share of all.
const RARE_COUNT: usize = 4;
const RARE_SHARE: f32 = 0.004;
const MOST_TIED: usize = 2;
/// How many excerpts a reply may run to, for the user's answer to it to count as coming at once.
const LONGEST_REPLY: usize = 12;

pub struct Corrections<'s> {
    transcript: &'s Transcript,
    excerpts: &'s [Excerpt],
    /// Of the words of the originals.
    query: Query,
    counts: [usize; Terms::BITS as usize],
    rare: Terms,
    /// The places of the excerpts that have any of those, and which they have.
    sharing: Vec<(usize, Terms)>,
}

impl<'s> Corrections<'s> {
    /// For the excerpts at the places in `originals`.
    pub fn of(transcript: &'s Transcript, excerpts: &'s [Excerpt], originals: &[usize]) -> Corrections<'s> {
        let mut query = Query::default();
        originals.iter().for_each(|&place| _ = query.add(excerpts[place].text(transcript)));
        let most = RARE_COUNT.max((excerpts.len() as f32 * RARE_SHARE) as usize);
        let (mut counts, mut rare, mut sharing) = ([0; _], Terms::MAX, Vec::new());
        // A reply that corrects something starts with that, and a reply seldom corrects the user.
        let has_other = originals.iter().any(|&place| excerpts[place].source != Source::User);
        let may_correct = |excerpt: &Excerpt| match excerpt.source {
            Source::User => true,
            Source::Reply => has_other && excerpt.bytes.start == 0,
            Source::Tool => false,
        };
        for (place, excerpt) in excerpts.iter().enumerate().filter(|(_, excerpt)| may_correct(excerpt)) {
            let terms = query.terms_in(excerpt.text(transcript)) & rare;
            for term in each_term(terms) {
                counts[term] += 1;
                if counts[term] > most {
                    rare &= !(1 << term);
                    query.narrow(rare);
                }
            }
            sharing.extend((terms != 0).then_some((place, terms)));
        }
        Corrections { transcript, excerpts, query, counts, rare, sharing }
    }

    /// The places of the later excerpts that share most of this one's rare words, and of the user's next message.
    pub fn after(&self, place: usize) -> Vec<usize> {
        /// The worth of a word that only one excerpt has.
        const UNIQUE: usize = 1000;
        let (excerpts, original) = (self.excerpts, &self.excerpts[place]);
        let ties = self.query.terms_in(original.text(self.transcript)) & self.rare;
        let is_later = |later: &usize| excerpts[*later].id.entry > original.id.entry;
        let mut following = (place..excerpts.len()).filter(is_later).take(LONGEST_REPLY);
        let next = following.find(|&later| excerpts[later].source == Source::User && original.source != Source::Tool);
        let mut tied: Vec<(usize, usize)> = Vec::new();
        for &(later, terms) in &self.sharing {
            let may_correct = excerpts[later].source == Source::User || original.source != Source::User;
            if terms & ties != 0 && is_later(&later) && Some(later) != next && may_correct {
                tied.push((each_term(terms & ties).map(|term| UNIQUE / self.counts[term]).sum(), later));
            }
        }
        order::sort_pairs(&mut tied);
        tied.into_iter().rev().take(MOST_TIED).map(|(_, later)| later).chain(next).collect()
    }
}
