//! Chooses what the record quotes of what was said, and writes it in the order in which it was said.

mod priority;
mod said;

use super::Allowance;
use super::budget::Budget;
use super::earlier::Earlier;
use super::writer::{Writer, block, block_cost};
use crate::base::estimate::estimate;
use crate::base::order;
use crate::base::text;
use crate::history::{PartId, markup};
use crate::reading::lifetimes::Matter;
use crate::reading::{Inputs, Reading, closes_request};
use crate::state::{Item, Topic};
use said::{Extent, Said};
use std::ops::Range;

/// A longer message is mostly pasted. Its ends come first, where people type, and the rest if there is room.
const TYPED_TOKENS: u32 = 1000;
const PASTED_TOKENS: u32 = 300;
/// Of a request that is under way, and of a reply.
const REQUEST_TOKENS: u32 = 4000;
const REPLY_TOKENS: u32 = 500;
/// A message up to this long may make no sense without the end of the reply that it answers.
const ANSWER_BYTES: usize = 80;
const QUESTION_BYTES: usize = 200;
/// For the mark that says how many messages are left out.
const GAP: Budget = Budget { tokens: 14, bytes: 60 };
/// The share of the room for the user's words that goes to the newest, whatever they say.
const NEWEST: Allowance = Allowance::share(0.55);

const DIALOGUE_NOTE: &str = "Earlier messages, already answered, with many of your replies left out. A rule holds until a later one changes it.";
const UNDER_WAY_NOTE: &str = "Since your last closing reply. The turns after this record go on from here.";

pub struct Dialogue<'s, 't> {
    inputs: &'s Inputs<'t>,
    reading: &'s Reading<'t>,
    writer: Writer<'t>,
    said: Vec<Said<'s>>,
    /// The entries from this one on have had no closing reply before the cut.
    under_way: usize,
    /// The summariser has been shown the entries before this one.
    summarized: usize,
}

/// The first entry after the last reply that closed a request.
pub fn under_way_from(inputs: &Inputs, range: Range<usize>) -> usize {
    range.clone().rfind(|&entry| closes_request(inputs.transcript, entry)).map_or(range.start, |reply| reply + 1)
}

impl<'s, 't> Dialogue<'s, 't> {
    pub fn new(
        inputs: &'s Inputs<'t>,
        reading: &'s Reading<'t>,
        earlier: &'s [Earlier],
        cut: usize,
        kept: &[Range<usize>],
        summarized: usize,
    ) -> Self {
        let (said, under_way) =
            (said::gather(reading, earlier, cut, kept), under_way_from(inputs, reading.range.start..cut));
        Dialogue { inputs, reading, writer: Writer::new(inputs.transcript), said, under_way, summarized }
    }

    /// What the delimiters take, for the blocks that there may be.
    pub fn frames(&self) -> Budget {
        let cost = |is_there: bool, name, note| if is_there { block_cost(name, note) } else { Budget::default() };
        let settled =
            cost(self.said.first().is_some_and(|said| said.id.entry < self.under_way), markup::DIALOGUE, DIALOGUE_NOTE);
        let open = cost(
            self.said.last().is_some_and(|said| said.id.entry >= self.under_way),
            markup::UNDER_WAY,
            UNDER_WAY_NOTE,
        );
        Budget { tokens: settled.tokens + open.tokens + GAP.tokens, bytes: settled.bytes + open.bytes + GAP.bytes }
    }

    /// Quotes more of one thing, if there is room.
    fn show(&mut self, index: usize, extent: Extent, budget: &mut Budget) -> bool {
        let said = &self.said[index];
        // No text is that sparse, so it need not be counted to be refused.
        let is_hopeless =
            matches!(extent, Extent::Whole) && said.text.len() / 64 > budget.tokens as usize + said.shown_bytes;
        if is_hopeless || said.shown.is_some() && said.shown_bytes == said.text.len() {
            return !is_hopeless;
        }
        let (item, bytes) = said.write(self.inputs, self.reading, extent, &mut self.writer);
        if said.shown.is_some() && bytes <= said.shown_bytes {
            return true;
        }
        let cost = self.writer.cost(&item);
        let fits = budget.spend(cost.less(said.shown.as_ref().map(|(_, paid)| *paid).unwrap_or_default()));
        if fits {
            (self.said[index].shown, self.said[index].shown_bytes) = (Some((item, cost)), bytes);
        }
        fits
    }

    /// The whole text or, past `most` tokens, about `ends` tokens of its ends.
    fn capped(&self, index: usize, most: u32, ends: u32) -> Extent {
        let text = self.said[index].text;
        if text.len() <= most as usize {
            return Extent::Whole;
        }
        let start = text::head(text, 16 * most as usize);
        match estimate(start) {
            tokens if tokens <= most && start.len() == text.len() => Extent::Whole,
            tokens => Extent::Ends(
                (start.len() as u64 * u64::from(ends) / u64::from(tokens.max(most).max(1))).max(40) as usize
            ),
        }
    }

    fn indexes(&self, wanted: &[Matter]) -> Vec<usize> {
        (0..self.said.len()).filter(|&index| wanted.contains(&self.said[index].matter)).collect()
    }

    /// A message of the user's, with the question that it answers.
    fn show_words(&mut self, index: usize, budget: &mut Budget) -> bool {
        let extent = self.capped(index, TYPED_TOKENS.min(budget.tokens), PASTED_TOKENS.min(budget.tokens / 2));
        if !self.show(index, extent, budget) {
            return false;
        }
        if let Some(previous) = index
            .checked_sub(1)
            .filter(|&previous| matches!(self.said[previous].matter, Matter::Reply | Matter::Narration))
        {
            let asks = text::tail(self.said[previous].text, QUESTION_BYTES).contains(['?', '？', '؟']);
            let is_bare = self.said[index].text.len() <= ANSWER_BYTES / 3;
            if is_bare || asks && self.said[index].text.len() <= ANSWER_BYTES {
                self.show(previous, Extent::Tail(QUESTION_BYTES), budget);
            }
        }
        true
    }

    /// The requests under way, then the newest messages, then the older ones by priority. Each step stops at the first
    /// that does not fit, since a later one may correct an earlier one.
    pub fn keep_words(&mut self, budget: &mut Budget) {
        let words = self.indexes(&[Matter::UserWords, Matter::Instruction]);
        let is_fact = |index: &usize| self.said[*index].text.starts_with(markup::FACT);
        for index in words.iter().copied().filter(is_fact).collect::<Vec<_>>() {
            self.show(index, Extent::Whole, budget);
        }
        let open = &words[words.partition_point(|&index| self.said[index].id.entry < self.under_way)..];
        let mut older = &words[..];
        budget.lend(NEWEST, |budget| {
            for &index in open.iter().rev() {
                let most = REQUEST_TOKENS.min(budget.tokens - budget.tokens / 4);
                if !self.show(index, self.capped(index, most, most), budget) {
                    break;
                }
            }
            while let [rest @ .., newest] = older
                && self.show_words(*newest, budget)
            {
                older = rest;
            }
        });
        let task = self.inputs.opening.task.map_or("", |task| self.inputs.transcript.entries[task].first_text());
        let priorities =
            priority::priorities(task, &older.iter().map(|&index| self.said[index].text).collect::<Vec<_>>());
        // Positive floats order as their bits do.
        let mut ranked: Vec<_> =
            priorities.iter().map(|priority| priority.to_bits() as usize).zip(0..older.len()).collect();
        order::sort_pairs(&mut ranked);
        for (_, place) in ranked.into_iter().rev() {
            let is_shown = |place: usize| older.get(place).is_none_or(|&index| self.said[index].shown.is_some());
            let opens_gap = !is_shown(place + 1) && !is_shown(place.wrapping_sub(1));
            if opens_gap && !budget.spend(GAP) || !self.show_words(older[place], budget) {
                return;
            }
        }
        for index in words.into_iter().rev() {
            if self.said[index].id.entry >= self.summarized.min(self.under_way) {
                self.show(index, Extent::Whole, budget);
            }
        }
    }

    /// Plans and reports: those that sound as if they stand, those of the request under way, then those that no summary covers.
    pub fn keep_reports(&mut self, budget: &mut Budget) {
        let mut ranked = Vec::new();
        let mut tools = rustc_hash::FxHashSet::default();
        for index in self.indexes(&[Matter::Plan, Matter::Report]).into_iter().rev() {
            let said = &self.said[index];
            let action = if said.earlier.is_none() { self.reading.action(said.id) } else { None };
            let is_standing = action.is_some_and(|action| action.sounds_standing() || action.rule.is_some());
            // Of the texts that the agent gave to a tool, only the last may still be its plan.
            let is_latest = action.is_none_or(|action| said.matter == Matter::Report || tools.insert(action.name));
            let is_asked = said.matter == Matter::Plan
                && !is_standing
                && action.is_some_and(|action| action.output.len() > said.text.len() / 2);
            let is_open = said.id.entry >= self.under_way;
            if is_latest && !is_asked && (is_standing || is_open || said.id.entry >= self.summarized) {
                ranked.push((2 * usize::from(is_standing) + usize::from(is_open), index));
            }
        }
        order::sort_pairs(&mut ranked);
        for (_, index) in ranked.into_iter().rev() {
            let result = self.reading.action(self.said[index].id).and_then(|action| action.result);
            self.said[index].is_answer_shown =
                self.said.get(index + 1).is_some_and(|next| Some(next.id) == result && next.shown.is_some());
            if !self.show(index, Extent::Whole, budget) && budget.tokens > 2 * PASTED_TOKENS {
                self.show(index, self.capped(index, budget.tokens / 2, budget.tokens / 2), budget);
            }
        }
    }

    /// What the agent said that no summary covers: all of it if it fits, or else the last words, the closing replies and then the rest.
    pub fn keep_replies(&mut self, budget: &mut Budget) {
        if budget.tokens == 0 {
            return;
        }
        let mut replies = self.indexes(&[Matter::Reply, Matter::Narration]);
        replies.retain(|&index| self.said[index].id.entry >= self.summarized);
        replies.reverse();
        let closing: Vec<_> =
            replies.iter().copied().filter(|&index| self.said[index].matter == Matter::Reply).collect();
        let most = REPLY_TOKENS.min(budget.tokens / 3);
        let mut refused = 0;
        for &index in replies.iter().take(3).chain(&closing).chain(&replies) {
            refused += usize::from(!self.show(index, self.capped(index, most, most), budget));
            if refused > 20 {
                return;
            }
        }
        replies.into_iter().for_each(|index| _ = self.show(index, Extent::Whole, budget));
    }

    /// Whether everything that no summary covers is quoted whole.
    pub fn is_complete(&self) -> bool {
        let mut unsummarized = self.said.iter().filter(|said| said.id.entry >= self.summarized);
        unsummarized.all(|said| said.shown.is_some() && said.shown_bytes == said.text.len())
    }

    /// The parts that are quoted whole.
    pub fn quoted(&self) -> impl Iterator<Item = PartId> {
        self.said
            .iter()
            .filter(|said| said.shown.is_some() && said.shown_bytes == said.text.len() && said.earlier.is_none())
            .map(|said| said.id)
    }

    pub fn into_items(self) -> Vec<Item> {
        let (mut settled, mut open) = (Vec::new(), Vec::new());
        let mut left_out: Option<(usize, usize)> = None;
        let gap = |(first, count): (usize, usize)| {
            let words =
                format!("{} {count} of the user's left out, from {}>\n", markup::GAP, self.inputs.reference(first));
            Item::of_words(Topic::Frame, first, words)
        };
        for said in self.said {
            let items = if said.id.entry < self.under_way { &mut settled } else { &mut open };
            match said.shown {
                Some((item, _)) => items.extend(left_out.take().map(gap).into_iter().chain([item])),
                None if said.matter == Matter::UserWords => left_out.get_or_insert((said.id.entry, 0)).1 += 1,
                None => {}
            }
        }
        if !(settled.is_empty() && open.is_empty()) {
            if open.is_empty() { &mut settled } else { &mut open }.extend(left_out.map(gap));
        }
        [block(markup::DIALOGUE, DIALOGUE_NOTE, settled), block(markup::UNDER_WAY, UNDER_WAY_NOTE, open)]
            .into_iter()
            .flatten()
            .collect()
    }
}
