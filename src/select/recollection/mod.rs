//! Brings back, word for word, the condensed passages that the user's newest message bears on.
//!
//! An excerpt earns its place as the working set's text does: by its chance of being needed, for each token that it costs.

mod corrections;
mod picker;
mod question;
mod sources;

pub use question::newest_message;

use super::budget::Budget;
use super::search::{Hit, Quoted, Reach, Search, Terms, quote};
use super::{look_back, part_of, retention_factor};
use crate::base::cost::USUAL_CARRYING_SHARE;
use crate::base::order;
use crate::reading::Inputs;
use crate::request::Record;
use crate::state::{Checkpoint, Item, Passage, Reminder, State, Topic};
use picker::{Pick, Picker};
use question::{Question, Signs};
use sources::Sources;

const LEAD: &str = "Not a new request. Excerpts from condensed turns that may bear on the user's latest message, oldest \
    first. Anything said later overrides them.\n";
/// The lead, the note's delimiters and a bridge.
const FRAME: Budget = Budget { tokens: 64, bytes: 320 };

/// How far back a search goes that nobody asked for.
const LOOK_BACK_ENTRIES: usize = 20_000;
/// How many hits are looked at, and how many of them may be quoted.
const MOST_HITS: usize = 400;
const MOST_CANDIDATES: usize = 60;

/// At the default `retention` and usual prices: the least chance of being needed, for each token, that earns a place.
const USUAL_BAR: f32 = 6.0e-5;
/// A note is also a distraction, so none is added below the first chance. The more notes a prompt has, the nearer to the second.
const LEAST_CHANCE: f32 = 0.45;
const LEAST_CHANCE_IF_CROWDED: f32 = 0.8;
const CHANCE_WORTH_A_COMPACTION: f32 = 0.8;
/// The most that one note takes: of the threshold, and at the default `retention`.
const NOTE_SHARE: f64 = 0.3;
const NOTE_TOKENS: u32 = 2000;

/// What is worth bringing back for one message, whether or not there is room.
pub struct Recollection {
    /// The most wanted first.
    picks: Vec<Pick>,
    chance: f32,
}

pub fn is_recollection(reminder: &Reminder) -> bool {
    reminder.body.has(Topic::Said)
}

/// The raw tokens of the notes of this kind in a prompt. The next compaction drops them.
pub fn recalled_tokens(checkpoint: &Checkpoint, record: &Record) -> u32 {
    let notes = checkpoint.reminders.iter().zip(&record.texts[1..]);
    notes.filter(|(reminder, _)| is_recollection(reminder)).map(|(_, written)| written.tokens).sum()
}

impl Recollection {
    /// `threshold` is in raw tokens.
    #[inline(never)]
    pub fn of(
        inputs: &Inputs,
        state: &State,
        (checkpoint, record): (&Checkpoint, &Record),
        threshold: u32,
    ) -> Option<Recollection> {
        let transcript = inputs.transcript;
        let Question { entry, query, asked } = Question::of(transcript)?;
        let range = look_back(transcript, entry, LOOK_BACK_ENTRIES)..entry;
        // The step will be run again once the store has given more.
        if transcript.entries.has_missed() {
            return None;
        }
        let mut search = Search::new(query, Reach::Results);
        search.scan(transcript, range.clone());
        let sources = Sources::new(inputs, checkpoint, range.start..transcript.len());
        let ranked = search.ranked();
        let is_candidate = |hit: &Hit| {
            let excerpt = &search.excerpts[hit.place];
            !sources.is_live(excerpt) && sources.may_quote(excerpt)
        };
        let mut candidates =
            ranked.iter().copied().take(MOST_HITS).filter(is_candidate).take(MOST_CANDIDATES).peekable();
        let best = candidates.peek()?.score;
        let live = ranked.iter().find(|hit| sources.is_live(&search.excerpts[hit.place])).map_or(0.0, |hit| hit.score);
        let chance = signs(&search, entry, asked, best, live).chance();

        let wanted = retention_factor(inputs.settings).sqrt();
        let most_tokens = part_of(threshold, NOTE_SHARE).min(part_of(NOTE_TOKENS, wanted));
        let crowding = (recalled_tokens(checkpoint, record) as f32 / (2 * most_tokens).max(1) as f32).min(1.0);
        if chance < LEAST_CHANCE / wanted as f32 * (1.0 - crowding) + LEAST_CHANCE_IF_CROWDED * crowding {
            return None;
        }
        let candidates: Vec<_> = candidates.collect();
        let left = Budget { tokens: most_tokens, bytes: usize::MAX }.less(FRAME);
        let mut picker =
            Picker { transcript, search: &search, sources: &sources, ranked: &ranked, left, picks: Vec::new() };
        picker.pick_leads(&candidates);
        // The less sure it is that anything is needed, the less sure is the ranking too.
        picker.pick_rest(&candidates, bar(inputs, state) / chance.powi(3));
        (!picker.picks.is_empty()).then_some(Recollection { picks: picker.picks, chance })
    }

    /// Whether it is likely enough to be needed to pay for a rewrite. If not, it takes what room there is.
    pub fn is_worth_a_compaction(&self) -> bool {
        self.chance >= CHANCE_WORTH_A_COMPACTION
    }

    /// What the whole note would take.
    pub fn cost(&self) -> Budget {
        self.picks.iter().fold(FRAME, |all, pick| Budget {
            tokens: all.tokens + pick.cost.tokens,
            bytes: all.bytes + pick.cost.bytes,
        })
    }

    /// The note, with as many of the picks as there is room for.
    pub fn note(&self, inputs: &Inputs, mut budget: Budget) -> Option<Passage> {
        budget.spend(FRAME).then_some(())?;
        let fitting = self.picks.iter().take_while(|pick| budget.spend(pick.cost));
        let mut places: Vec<(usize, usize)> = fitting.map(|pick| pick.place).zip(0..).collect();
        order::sort_pairs(&mut places);
        let picks = places.iter().map(|&(_, nth)| &self.picks[nth]);
        let quoted: Vec<_> = picks.map(|pick| Quoted { excerpt: &pick.excerpt, call: pick.call.as_deref() }).collect();
        let mut items = quote(inputs.transcript, inputs.gap, &quoted);
        items.first()?;
        items.insert(0, Item::of_words(Topic::Frame, 0, LEAD.into()));
        Some(Passage::of(&items))
    }
}

fn signs(search: &Search, question: usize, asked: Terms, best: f32, live: f32) -> Signs {
    let (worths, excerpts) = (search.worths(), &search.excerpts);
    let last_exchange = excerpts.iter().rev().take_while(|excerpt| excerpt.id.entry + 2 >= question);
    let continued = last_exchange.fold(0, |terms, excerpt| terms | excerpt.terms);
    let (all, rare_word) = (worths.of_all(), (excerpts.len() as f32 + 1.0).ln());
    Signs {
        asked: worths.of(asked) / all,
        continued: worths.of(continued) / all,
        condensed: best / all,
        live: live / all,
        has_new_word: search.lacks_a_word(),
        length: all / rare_word,
        rare_words: (best - live) / rare_word,
    }
}

/// A note stays until the next compaction, so it costs more where the cache saves less.
fn bar(inputs: &Inputs, state: &State) -> f32 {
    let carrying = state.costs(inputs.settings).carrying_share().clamp(USUAL_CARRYING_SHARE, 0.3);
    USUAL_BAR * (carrying / USUAL_CARRYING_SHARE / retention_factor(inputs.settings)) as f32
}
