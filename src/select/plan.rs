//! Where to cut, and how much room that leaves for the record. All sizes are raw tokens.

use super::dialogue::under_way_from;
use super::{Contents, SummarySource, part_of};
use crate::base::error::{Code, Error};
use crate::base::order;
use crate::base::text::grouped;
use crate::history::{Kind, Role, markup, total};
use crate::reading::{Inputs, is_typed, pins};
use crate::request::{Layout, Limits, Origin, Piece, clip};
use crate::state::{Clip, Gauge, State};
use rustc_hash::FxHashSet;

/// The record's opening words, with those about the recall tool and two bridges.
const FRAME_TOKENS: u32 = 115;
/// The id of a record that replaces one in the history.
const SERIAL_TOKENS: u32 = 11;
/// Of each kind of entry that is kept whole without being pinned. It keeps the state small.
const MOST_KEPT: usize = 400;
const MOST_SYSTEM_MESSAGES: usize = 64;

/// The shares of the room that may go to what is kept whole but not pinned, in the order in which they take it.
const ADDITIONS_SHARE: f64 = 0.85;
const RULED_SHARE: f64 = 0.7;
const INSTRUCTIONS_SHARE: f64 = 0.3;
const ATTACHMENTS_SHARE: f64 = 0.5;
/// The recent turns may take this share of the room, which leaves some for the record and the next turn.
const RECENT_SHARE: f64 = 0.85;
/// A compacted request comes to about this share of the threshold at most, so that the next compaction is some way off.
const GOAL_SHARE: f64 = 0.6;

#[derive(Clone, Debug)]
pub struct Plan {
    pub cut: usize,
    pub kept: Vec<usize>,
    pub shortens_kept: bool,
    /// Everything but what the record chooses to hold.
    pub certain: u32,
    /// What the record may choose to hold, and what the present one does.
    pub space: u32,
    pub old_record: u32,
    /// The live turns that leave.
    pub leaving: u32,
}

impl Plan {
    /// Room for a summary, or `None` if there is too little to ask for one.
    pub fn summary_tokens(&self) -> Option<u32> {
        const LEAST: u32 = 40;
        const USUAL: u32 = 300;
        const MOST: u32 = 2000;
        Some((self.space / 3).max(part_of(self.space, 0.7).min(USUAL)).min(MOST)).filter(|&tokens| tokens >= LEAST)
    }
}

pub struct Planner<'s, 'a> {
    inputs: &'s Inputs<'a>,
    layout: &'s Layout<'a>,
    limits: Limits,
    generous: bool,
    /// The system prompt, tools, facts and the record's frame.
    base: u32,
    facts: u32,
    keep_turns: usize,
    kept: Vec<usize>,
    /// Where each pinned stretch starts, with the weight of it and all before it.
    pinned: Vec<(usize, u32)>,
    /// For each live entry and for the end, the weight from there on.
    tails: Vec<u32>,
    /// No cut comes before this.
    floor: usize,
}

fn frame_tokens(inputs: &Inputs) -> u32 {
    FRAME_TOKENS + inputs.carried_record().map_or(0, |_| SERIAL_TOKENS)
}

impl<'s, 'a> Planner<'s, 'a> {
    /// With `generous`, later system messages and whatever adds to the task stay too, while there is room.
    /// Without it, even the results beside a pinned message are cut short.
    pub fn new(
        inputs: &'s Inputs<'a>,
        state: &State,
        layout: &'s Layout<'a>,
        limits: Limits,
        keep_turns: usize,
        generous: bool,
    ) -> Self {
        let live = &layout.live.range;
        let mut tails = vec![0u32; live.len() + 1];
        // Facts and reminders move into the record, and are counted there.
        let moves = |piece: &Piece| match &piece.origin {
            Origin::Said(text) => markup::fact_items(text).next().is_some(),
            origin => matches!(origin, Origin::Record(_)),
        };
        for piece in layout.live_pieces().iter().filter(|piece| !moves(piece)) {
            // A note about a stray result leaves with that result, which stands before it.
            let is_note = matches!(piece.origin, Origin::Said(_));
            let weight = &mut tails[(piece.at - live.start).saturating_sub(is_note as usize)];
            *weight = weight.saturating_add(limits.weigh(piece.tokens, piece.bytes, piece.images));
        }
        (0..live.len()).rev().for_each(|offset| tails[offset] = total([tails[offset], tails[offset + 1]]));
        let facts = total(state.facts.list.iter().map(|fact| inputs.counter.text(&fact.text) + 6));
        let system = total(layout.pieces[..layout.body].iter().map(|piece| piece.tokens));
        let base = inputs.preamble.tokens() + system + facts + frame_tokens(inputs);
        let after_record = inputs.carried_record().map_or(0, |(id, _)| id.entry + 1);
        let opening_end =
            if generous { inputs.opening.end } else { inputs.opening.required().end.min(inputs.opening.end) };
        let floor = live.start.max(opening_end).max(after_record);
        let mut planner = Planner {
            inputs,
            layout,
            limits,
            generous,
            base,
            facts,
            keep_turns,
            kept: Vec::new(),
            pinned: Vec::new(),
            tails,
            floor,
        };
        planner.weigh_pinned();
        if generous && planner.keep_optional(state) {
            planner.weigh_pinned();
        }
        planner
    }

    fn weight(&self, entry: usize) -> u32 {
        let (inputs, whole) = (self.inputs, &self.inputs.transcript.entries[entry]);
        let mut piece = Piece::of(inputs, whole, entry);
        if !self.generous {
            let shortened = clip::apply(inputs, clip::BESIDE_PINS, entry, &mut piece);
            piece.remeasure(inputs, whole, &shortened, &[]);
        }
        self.limits.weigh(piece.tokens, piece.bytes, piece.images)
    }

    fn weigh_pinned(&mut self) {
        const BRIDGE_TOKENS: u32 = 20;
        let mut sum = 0;
        let stretches = self.inputs.stretches(&self.kept, self.inputs.transcript.len()).into_iter();
        self.pinned = stretches
            .map(|stretch| {
                let bridge = if stretch.start > 0 { BRIDGE_TOKENS } else { 0 };
                sum = total(stretch.clone().map(|entry| self.weight(entry)).chain([sum, bridge]));
                (stretch.start, sum)
            })
            .collect();
    }

    /// Adds to `kept` what is sent whole while there is room. False if there is nothing of the kind.
    fn keep_optional(&mut self, state: &State) -> bool {
        let (inputs, live) = (self.inputs, self.layout.live.range.clone());
        let entries = &inputs.transcript.entries;
        let earlier = state.decisions.checkpoint().map_or(&[][..], |checkpoint| &checkpoint.kept);
        let candidates = || {
            earlier
                .iter()
                .copied()
                .chain(live.clone())
                .filter(|&index| index >= inputs.opening.end && !inputs.is_pinned(index))
        };
        let mut additions: Vec<_> = inputs.opening.additions().filter(|&index| !inputs.is_pinned(index)).collect();
        order::sort_by(&mut additions, |&entry| [self.weight(entry) as usize]);
        let ruled = pins::kept_by_rule(inputs, candidates());
        let mut seen = FxHashSet::default();
        let is_instruction =
            |index: &usize| entries[*index].role == Role::System && seen.insert(entries[*index].fingerprint);
        let instructions = candidates().rev().filter(is_instruction).take(MOST_SYSTEM_MESSAGES).collect();
        // No summary can stand in for a picture that the work is still about.
        let has_media = |index: &usize| {
            entries[*index].has(|part| matches!(part.kind, Kind::Media)) && is_typed(inputs.transcript, *index)
        };
        let mut attachments: Vec<_> = candidates().rev().filter(has_media).collect();
        if !attachments.is_empty() {
            let under_way = under_way_from(inputs, live.clone());
            attachments.retain(|&index| index >= under_way || under_way == live.start);
        }

        let spans_messages = inputs.settings.format.rules().replies_span_messages;
        let mut left = self.available(entries.len()).unwrap_or(0);
        for (candidates, share) in [
            (additions, ADDITIONS_SHARE),
            (ruled, RULED_SHARE),
            (instructions, INSTRUCTIONS_SHARE),
            (attachments, ATTACHMENTS_SHARE),
        ] {
            let mut budget = part_of(left, share);
            for entry in candidates.into_iter().take(MOST_KEPT) {
                let weight =
                    total(pins::step_around(inputs.transcript, entry, spans_messages).map(|entry| self.weight(entry)));
                if weight <= budget {
                    (budget, left) = (budget - weight, left - weight);
                    self.kept.push(entry);
                }
            }
        }
        order::sort_numbers(&mut self.kept);
        self.kept.dedup();
        !self.kept.is_empty()
    }

    fn pinned_before(&self, cut: usize) -> u32 {
        self.pinned[..self.pinned.partition_point(|(start, _)| *start < cut)].last().map_or(0, |(_, weight)| *weight)
    }

    /// What is left for the record and the turns from `cut` on.
    fn available(&self, cut: usize) -> Option<u32> {
        self.limits.room.checked_sub(self.base + self.pinned_before(cut))
    }

    fn tail(&self, cut: usize) -> u32 {
        self.tails[cut - self.layout.live.range.start]
    }

    fn cuts_from(&self, first: usize) -> impl Iterator<Item = usize> {
        let (live, entries) = (&self.layout.live, &self.inputs.transcript.entries);
        // What the user has just said is never taken away whole.
        let last = live.range.end
            - entries
                .last()
                .is_some_and(|entry| entry.role == Role::System || is_typed(self.inputs.transcript, entries.len() - 1))
                as usize;
        (first.max(self.floor)..=last).filter(move |&cut| live.can_cut(cut))
    }

    fn newest_turn(&self) -> usize {
        let live = &self.layout.live;
        live.turns.last().map_or(live.range.start, |&turn| live.cut_keeping(turn))
    }

    /// The cut that keeps the recent turns, if there is anything before them.
    fn recent_cut(&self) -> Option<usize> {
        Some(self.layout.live.recent(self.inputs.transcript, self.keep_turns)).filter(|&cut| cut > self.floor)
    }

    /// The same, or a later cut if those turns alone would pass the caller's threshold and the caller has not asked for them.
    pub fn voluntary_cut(&self) -> Option<usize> {
        let (settings, recent, newest) = (self.inputs.settings, self.recent_cut(), self.newest_turn());
        if settings.threshold.is_none() || settings.keep_turns.is_some() {
            return recent;
        }
        let is_under = |cut: &usize| {
            self.base + self.pinned_before(*cut) + self.tail(*cut) <= part_of(self.limits.threshold, RECENT_SHARE)
        };
        let cuts = self.cuts_from(recent.unwrap_or(0)).take_while(|&cut| cut <= newest);
        cuts.into_iter().find(is_under).filter(|&cut| cut > self.floor).or(recent)
    }

    pub fn allows(&self, cut: usize) -> bool {
        cut > self.floor && self.layout.live.can_cut(cut)
    }

    /// Shortens the newest turn, if it would not fit even alone.
    pub fn clip(&self) -> Option<Clip> {
        let spoken = self.layout.live.recent(self.inputs.transcript, 1);
        for cut in self.cuts_from(self.newest_turn().max(spoken)).take(16) {
            let available = self.available(cut)?;
            if self.tail(cut) <= part_of(available, 0.9) {
                return None;
            }
            match clip::plan(self.inputs, self.limits, cut, available) {
                None if self.tail(cut) > available => {}
                clip => return clip,
            }
        }
        None
    }

    /// Keeps as many of the recent turns as leave some room for the record and for the next turn.
    pub fn fitting_cut(&self) -> Option<usize> {
        let newest = self.newest_turn();
        self.cuts_from(self.recent_cut().unwrap_or(0)).find(|&cut| {
            self.available(cut).is_some_and(|available| {
                self.tail(cut) <= if cut < newest { part_of(available, RECENT_SHARE) } else { available }
            })
        })
    }

    pub fn plan(&self, cut: usize, contents: &Contents) -> Plan {
        let live_start = self.layout.live.range.start;
        let (available, tail) = (self.available(cut).unwrap_or(0), self.tail(cut));
        let fixed = self.base + self.pinned_before(cut);
        let is_record = |piece: &&Piece| matches!(piece.origin, Origin::Record(_));
        let records = total(self.layout.pieces.iter().filter(is_record).map(|piece| piece.tokens));
        let newly_pinned = self.pinned_before(cut) - self.pinned_before(live_start);
        let leaving = (self.tail(live_start) - tail).saturating_sub(newly_pinned);
        let old_record = records.saturating_sub(frame_tokens(self.inputs) + self.facts);
        // A threshold that the fixed part all but reaches cannot be kept to, and must not starve the record.
        let goal = self
            .limits
            .threshold
            .saturating_sub(fixed)
            .max(part_of(self.limits.threshold.min(available), 0.3))
            .min(available);
        let mut space = part_of(goal, GOAL_SHARE)
            .saturating_sub(tail)
            .max(goal / 4)
            .min(part_of(available, 0.97).saturating_sub(tail));
        // A window moves by turns. Any other compaction has to gain something.
        if contents.summary != SummarySource::None {
            let frame = if records > 0 { 0 } else { frame_tokens(self.inputs) };
            space = space.min((old_record + part_of(leaving, 0.75)).saturating_sub(frame));
        }
        let kept = self.kept.iter().copied().filter(|&entry| entry < cut).collect();
        Plan { cut, kept, shortens_kept: !self.generous, certain: fixed + tail, space, old_record, leaving }
    }

    pub fn cannot_fit(&self, gauge: &Gauge, ceiling: u32) -> Error {
        let (inputs, end) = (self.inputs, self.inputs.transcript.len());
        let system = self.base - frame_tokens(inputs) - self.facts - inputs.preamble.tool_tokens;
        let newest = self.cuts_from(0).last().map_or(self.tail(self.floor.min(end)), |cut| self.tail(cut));
        let sizes = [
            ("the system prompt", system),
            ("the tools", inputs.preamble.tool_tokens),
            ("the task and other pinned messages", self.pinned_before(end)),
            ("facts", self.facts),
            (
                "the newest turn, which cannot be shortened enough",
                if self.available(end).is_some() { newest } else { 0 },
            ),
        ];
        let mut listed: Vec<_> = (sizes.into_iter().filter(|(_, raw)| *raw > 0))
            .map(|(what, raw)| format!("{what} {}", grouped((f64::from(raw) * gauge.ratio) as u32)))
            .collect();
        listed.extend(
            (gauge.expected(0) > 0).then(|| format!("reserved or unseen input {}", grouped(gauge.expected(0)))),
        );
        let bytes = match self.layout.bytes > self.limits.max_bytes {
            true => format!(" Media is weighed against a limit of {} bytes.", grouped(self.limits.max_bytes as u64)),
            false => String::new(),
        };
        let ceiling = grouped(ceiling);
        Code::CannotFit.because(format!(
            "The request cannot fit {ceiling} tokens with a safety margin. In tokens: {}.{bytes}",
            listed.join("; ")
        ))
    }
}
