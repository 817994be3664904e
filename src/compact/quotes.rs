//! Chooses which of the user's words, and of the agent's own, the record quotes.

use super::carried_record;
use crate::base::estimate::estimate;
use crate::base::hash::{Hash, Set};
use crate::base::order;
use crate::base::text;
use crate::base::text::rules::{Cues, Firmness};
use crate::history::markup;
use crate::history::{Entry, PartId, Role};
use crate::scene::Scene;
use crate::sort::pins;
use crate::state::Span;
use std::ops::Range;

const LABEL_TOKENS: u32 = 8;
/// Some agents send tool output in the user's role, so no one message may take all the room.
const MESSAGE_TOKENS: u32 = 1000;
/// A longer one is mostly pasted, with what was typed at its ends.
const PASTED_TOKENS: u32 = 300;
const REQUEST_TOKENS: u32 = 4000;
const NOTE_TOKENS: u32 = 500;
/// These keep the state small.
const MOST_WORDS: usize = 500;
const MOST_NOTES: usize = 60;

/// Quotes within a budget, by the message that they come from.
struct Selection<'s, 'a> {
    scene: &'s Scene<'a>,
    left: u32,
    slots: usize,
    /// In order of message, each with its ranges and their tokens.
    chosen: Vec<(Span, Vec<Range<usize>>, u32)>,
}

impl<'s, 'a> Selection<'s, 'a> {
    fn new(scene: &'s Scene<'a>, left: u32, slots: usize) -> Self {
        Selection { scene, left, slots, chosen: Vec::new() }
    }

    /// Adds ranges of a message to those already chosen, if there is room.
    fn add(&mut self, message: Span, ranges: &[Range<usize>]) -> bool {
        let at = self.chosen.partition_point(|(other, ..)| *other < message);
        let known = self.chosen.get(at).filter(|(other, ..)| *other == message);
        let (_, old, old_cost) = known.cloned().unwrap_or_default();
        let mut all = [&old, ranges].concat();
        order::sort_by(&mut all, |range| [range.start]);
        all.dedup_by(|next, last| {
            let touches = next.start <= last.end + 1;
            last.end = if touches { last.end.max(next.end) } else { last.end };
            touches
        });
        let cost =
            |range: &Range<usize>| estimate(Span::new(message.id, range.clone()).text(self.scene.transcript)) + 3;
        let cost = LABEL_TOKENS + all.iter().map(cost).sum::<u32>();
        let (Some(left), Some(slots)) =
            ((self.left + old_cost).checked_sub(cost), (self.slots + old.len()).checked_sub(all.len()))
        else {
            return false;
        };
        (self.left, self.slots) = (left, slots);
        if old.is_empty() {
            self.chosen.insert(at, Default::default());
        }
        self.chosen[at] = (message, all, cost);
        true
    }

    fn add_capped(&mut self, message: Span, most: u32) -> bool {
        self.add_whole_or_ends(message, most, most)
    }

    /// The whole message or, past `most` tokens, `ends` tokens from its two ends.
    fn add_whole_or_ends(&mut self, message: Span, most: u32, ends: u32) -> bool {
        let whole = message.text(self.scene.transcript);
        let start = text::head(whole, 16 * most as usize);
        let tokens = estimate(start);
        if tokens <= most && start.len() == whole.len() {
            return self.add(message, std::slice::from_ref(&(message.start..message.end)));
        }
        let bytes = (start.len() as u64 * u64::from(ends) / u64::from(tokens.max(most).max(1))) as usize;
        let (head, tail) = (text::head(whole, bytes / 4 * 3), text::tail(whole, bytes / 4));
        bytes >= 40
            && self.add(message, &[message.start..message.start + head.len(), message.end - tail.len()..message.end])
    }

    fn spans(self) -> Vec<Span> {
        let mut spans = Vec::new();
        for (message, ranges, _) in self.chosen {
            spans.extend(ranges.into_iter().map(|range| Span::new(message.id, range)));
        }
        Span::sort(&mut spans);
        spans
    }
}

/// The text parts in `range` that pass `test` and leave the prompt, after those in a carried record's `blocks`.
fn messages(
    scene: &Scene,
    range: Range<usize>,
    kept: &[Range<usize>],
    blocks: &[&str],
    test: impl Fn(&Entry) -> bool,
) -> Vec<Span> {
    let transcript = scene.transcript;
    let mut found = Vec::new();
    if let Some((id, record)) = carried_record(transcript).filter(|(id, _)| range.contains(&id.entry)) {
        found.extend(blocks.iter().flat_map(|name| markup::items(record, name, "[m")).map(|item| Span::new(id, item)));
    }
    let wanted = |id: &PartId| test(&transcript.entries[id.entry]) && !pins::covers(kept, id.entry);
    found.extend(
        transcript
            .parts(range)
            .filter(|(id, part)| part.is_text() && wanted(id))
            .map(|(id, part)| Span::new(id, 0..part.text.len())),
    );
    found
}

/// The user's last message before `cut`, if the turns after it are still answering it.
pub fn open_request(scene: &Scene, cut: usize) -> Option<usize> {
    scene.transcript.entries.iter().rposition(Entry::is_typed).filter(|&entry| entry < cut)
}

/// The open request first, then whatever reads like a rule, then whole messages from the newest back.
pub fn user_words(scene: &Scene, cut: usize, kept: &[Range<usize>], budget: u32, rules_only: bool) -> Vec<Span> {
    let transcript = scene.transcript;
    let is_unknown_fact = |entry: &Entry| {
        let note = entry.first_text();
        entry.ours
            && markup::is_fact_note(note)
            && !scene.state.facts.iter().any(|fact| markup::states_fact(note, &fact.text))
    };
    let blocks = [markup::TASK, markup::WORDS, markup::REQUEST];
    let mut all = messages(scene, 0..cut, kept, &blocks, |entry| {
        entry.is_typed() || entry.role == Role::System || is_unknown_fact(entry)
    });
    // Facts that came back in a result, without the state, are only the user's words now: they outlast the rest.
    let mut facts = Vec::new();
    if let Some((id, record)) = carried_record(transcript).filter(|(id, _)| id.entry < cut) {
        let is_known = |item: &Range<usize>| {
            scene.state.facts.iter().any(|fact| fact.text.contains(record[item.clone()].trim_start_matches("- ")))
        };
        facts.extend(
            markup::items(record, markup::FACTS, "- ")
                .into_iter()
                .filter(|item| !is_known(item))
                .map(|item| Span::new(id, item)),
        );
    }
    let mut seen = Set::default();
    all.reverse();
    all.retain(|message| seen.add(Hash::of(message.text(transcript))));

    let mut selection = Selection::new(scene, budget, MOST_WORDS);
    facts.into_iter().for_each(|fact| _ = selection.add_capped(fact, MESSAGE_TOKENS));
    let request = open_request(scene, cut);
    for &message in all.iter().filter(|message| Some(message.id.entry) == request) {
        selection.add_capped(message, REQUEST_TOKENS.min(selection.left / 2));
    }
    for (message, rule) in ranked_rules(scene, &all, rules_only) {
        if selection.left < 2 * LABEL_TOKENS || selection.slots == 0 {
            break;
        }
        selection.add(message, &[rule]);
    }
    let mut refused = 0;
    for &message in all.iter().filter(|_| !rules_only) {
        refused += !selection.add_whole_or_ends(message, MESSAGE_TOKENS, PASTED_TOKENS) as usize;
        if refused > 20 {
            break;
        }
    }
    selection.spans()
}

/// Firm rules before mild ones and those in short messages before those in pasted documents; within each class,
/// the oldest and the newest by turns, since rules are set early and revised late.
fn ranked_rules(scene: &Scene, newest_first: &[Span], firm_only: bool) -> Vec<(Span, Range<usize>)> {
    const TYPED_BYTES: usize = 4000;
    const MOST_FROM_ONE: usize = 12;
    let cues = Cues::default();
    let (mut classes, mut seen) = (<[Vec<_>; 3]>::default(), Set::default());
    for message in newest_first.iter().rev() {
        let Some(part) = scene.transcript.part(message.id) else { continue };
        let rules = part.memo().rules.get_or_init(|| cues.rules(text::head(&part.text, 200_000)).collect());
        let first = rules.partition_point(|(rule, _)| rule.start < message.start);
        let within = rules[first..].iter().take_while(|(rule, _)| rule.end <= message.end);
        let is_pasted = message.end - message.start > TYPED_BYTES;
        let wanted = within.filter(|(_, firmness)| *firmness == Firmness::Firm || !(firm_only || is_pasted));
        for (rule, firmness) in
            wanted.filter(|(rule, _)| seen.add(Hash::of(&part.text[rule.clone()]))).take(MOST_FROM_ONE)
        {
            classes[if is_pasted { 1 } else { 2 * (*firmness == Firmness::Mild) as usize }]
                .push((*message, rule.clone()));
        }
    }
    let from_both_ends = |class: Vec<_>| {
        let mut class = std::collections::VecDeque::from(class);
        (0..class.len()).filter_map(move |nth| if nth % 2 == 0 { class.pop_front() } else { class.pop_back() })
    };
    classes.into_iter().flat_map(from_both_ends).collect()
}

/// What the agent said in `range`.
pub fn agent_prose(scene: &Scene, range: Range<usize>, kept: &[Range<usize>]) -> Vec<Span> {
    messages(scene, range, kept, &[markup::NOTES], |entry| entry.role == Role::Assistant)
}

/// All of `prose` if it fits; else the replies that finished a sub-task, then the rest, each from the newest back.
pub fn agent_notes(scene: &Scene, prose: &[Span], budget: u32) -> Vec<Span> {
    if fits_whole(scene, prose, budget) {
        return prose.to_vec();
    }
    let entries = &scene.transcript.entries;
    let finishes = |note: &&Span| entries.get(note.id.entry + 1).is_some_and(Entry::is_typed);
    let mut selection = Selection::new(scene, budget, MOST_NOTES);
    let newest = prose.iter().rev();
    for &note in newest
        .clone()
        .take(3)
        .chain(newest.clone().filter(finishes).take(MOST_NOTES))
        .chain(newest.take(4 * MOST_NOTES))
    {
        selection.add_capped(note, NOTE_TOKENS.min(budget / 3));
    }
    selection.spans()
}

pub fn fits_whole(scene: &Scene, prose: &[Span], budget: u32) -> bool {
    let cost = |note: &Span| estimate(note.text(scene.transcript)) + LABEL_TOKENS;
    prose.len() <= MOST_NOTES && prose.iter().try_fold(budget, |left, note| left.checked_sub(cost(note))).is_some()
}
