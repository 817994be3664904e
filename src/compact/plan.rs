//! Where to cut, and how much room that leaves for the record. All sizes are raw tokens.

use super::{carried_record, clip};
use crate::base::error::{Code, Error};
use crate::base::hash::Set;
use crate::base::order;
use crate::base::text::grouped;
use crate::history::Role;
use crate::history::markup;
use crate::history::total;
use crate::request::{Layout, Origin, Piece};
use crate::scene::Method;
use crate::scene::Scene;
use crate::state::Clip;
use crate::state::Gauge;

/// The record's opening words, with those about the recall tool and a bridge.
const FRAME_TOKENS: u32 = 100;
const MOST_SYSTEM_MESSAGES: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most that a request may hold.
    pub room: u32,
    pub threshold: u32,
    pub max_bytes: usize,
}

impl Limits {
    /// Tokens and bytes on one scale, so that what fits by weight fits by both.
    pub fn weigh(&self, tokens: u32, bytes: usize) -> u32 {
        tokens.max((bytes as f64 / self.max_bytes as f64 * f64::from(self.room)).min(1e8) as u32)
    }

    pub fn admit(&self, layout: &Layout) -> bool {
        layout.raw <= self.room && layout.bytes <= self.max_bytes
    }
}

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
        Some((self.space / 3).max((self.space / 5 * 4).min(300)).min(2000)).filter(|&tokens| tokens >= 40)
    }
}

pub struct Planner<'s, 'a> {
    scene: &'s Scene<'a>,
    layout: &'s Layout<'a>,
    limits: Limits,
    generous: bool,
    /// The system prompt, tools, facts and the record's frame.
    base: u32,
    facts: u32,
    kept: Vec<usize>,
    /// Where each pinned stretch starts, with the weight of it and all before it.
    pinned: Vec<(usize, u32)>,
    /// For each live entry and for the end, the weight from there on.
    tails: Vec<u32>,
    /// No cut comes before this.
    floor: usize,
}

impl<'s, 'a> Planner<'s, 'a> {
    /// With `generous`, later system messages and whatever adds to the task stay too, while there is room.
    /// Without it, even the results beside a pinned message are cut short.
    pub fn new(scene: &'s Scene<'a>, layout: &'s Layout<'a>, limits: Limits, generous: bool) -> Self {
        let live = &layout.live.range;
        let mut tails = vec![0u32; live.len() + 1];
        // Facts and reminders move into the record, and are counted there.
        let moves = |piece: &Piece| match &piece.origin {
            Origin::Said(text) => markup::is_fact_note(text),
            origin => matches!(origin, Origin::Record(_)),
        };
        for piece in layout.live_pieces().iter().filter(|piece| !moves(piece)) {
            // A note about a stray result leaves with that result, which stands before it.
            let is_note = matches!(piece.origin, Origin::Said(_)) && piece.role == Role::User;
            let weight = &mut tails[(piece.at - live.start).saturating_sub(is_note as usize)];
            *weight = weight.saturating_add(limits.weigh(piece.tokens, piece.bytes));
        }
        (0..live.len()).rev().for_each(|offset| tails[offset] = total([tails[offset], tails[offset + 1]]));
        let facts = total(scene.state.facts.iter().map(|fact| scene.counter.text(&fact.text) + 3));
        let system = total(layout.pieces[..layout.body].iter().map(|piece| piece.tokens));
        let base = scene.preamble.tokens() + system + facts + FRAME_TOKENS;
        let kept: Vec<_> = scene.opening.required().collect();
        let after_record = carried_record(scene.transcript).map_or(0, |(id, _)| id.entry + 1);
        let opening_end =
            if generous { scene.opening.end } else { scene.opening.required().end.min(scene.opening.end) };
        let floor = live.start.max(opening_end).max(after_record);
        let mut planner =
            Planner { scene, layout, limits, generous, base, facts, kept, pinned: Vec::new(), tails, floor };
        planner.weigh_pinned();
        if generous && planner.keep_optional() {
            planner.weigh_pinned();
        }
        planner
    }

    fn weight(&self, entry: usize) -> u32 {
        let (scene, whole) = (self.scene, &self.scene.transcript.entries[entry]);
        let mut piece = Piece::of(scene, whole, entry);
        if !self.generous {
            let shortened = clip::apply(scene, clip::BESIDE_PINS, entry, &mut piece);
            piece.remeasure(scene, whole, &shortened, &[]);
        }
        self.limits.weigh(piece.tokens, piece.bytes)
    }

    fn weigh_pinned(&mut self) {
        const BRIDGE_TOKENS: u32 = 20;
        let mut sum = 0;
        let stretches = self.scene.stretches(&self.kept, self.scene.transcript.len()).into_iter();
        self.pinned = stretches
            .map(|stretch| {
                let bridge = if stretch.start > 0 { BRIDGE_TOKENS } else { 0 };
                sum = total(stretch.clone().map(|entry| self.weight(entry)).chain([sum, bridge]));
                (stretch.start, sum)
            })
            .collect();
    }

    fn keep_optional(&mut self) -> bool {
        let (scene, before) = (self.scene, self.kept.len());
        let available = self.available(scene.transcript.len()).unwrap_or(0);
        let mut additions: Vec<_> = (scene.opening.required().end..scene.opening.end).collect();
        order::sort_by(&mut additions, |&entry| [self.weight(entry) as usize]);
        let earlier = scene.state.checkpoint().map_or(&[][..], |checkpoint| &checkpoint.kept);
        let later = self.layout.live.range.clone().rev().chain(earlier.iter().rev().copied());
        let mut seen = Set::default();
        let instructions = later.filter(|&index| {
            let entry = &scene.transcript.entries[index];
            entry.role == Role::System && index >= scene.opening.end && seen.add(entry.fingerprint)
        });
        let instructions = instructions.take(MOST_SYSTEM_MESSAGES).collect();
        let mut left = available;
        for (candidates, share) in [(additions, 0.85), (instructions, 0.3)] {
            let mut budget = (f64::from(left) * share) as u32;
            for entry in candidates {
                let weight = self.weight(entry);
                if weight <= budget {
                    (budget, left) = (budget - weight, left - weight);
                    self.kept.push(entry);
                }
            }
        }
        order::sort_numbers(&mut self.kept);
        self.kept.len() > before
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
        let (live, entries) = (&self.layout.live, &self.scene.transcript.entries);
        // What the user has just said is never taken away whole.
        let last = live.range.end
            - entries.last().is_some_and(|entry| entry.is_typed() || entry.role == Role::System) as usize;
        (first.max(self.floor)..=last).filter(move |&cut| live.can_cut(cut))
    }

    fn newest_turn(&self) -> usize {
        let live = &self.layout.live;
        live.turns.last().map_or(live.range.start, |&turn| live.cut_keeping(turn))
    }

    /// The cut that keeps the recent turns, if there is anything before them.
    pub fn recent_cut(&self) -> Option<usize> {
        Some(self.layout.live.recent(self.scene.transcript, self.scene.settings.kept_turns()))
            .filter(|&cut| cut > self.floor)
    }

    pub fn allows(&self, cut: usize) -> bool {
        cut > self.floor && self.layout.live.can_cut(cut)
    }

    /// Shortens the newest turn, if it would not fit even alone.
    pub fn clip(&self) -> Option<Clip> {
        let spoken = self.layout.live.recent(self.scene.transcript, 1);
        for cut in self.cuts_from(self.newest_turn().max(spoken)).take(16) {
            let available = self.available(cut)?;
            if self.tail(cut) <= available / 10 * 9 {
                return None;
            }
            match clip::plan(self.scene, self.limits, cut, available) {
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
            self.available(cut)
                .is_some_and(|available| self.tail(cut) <= if cut < newest { available / 20 * 17 } else { available })
        })
    }

    pub fn plan(&self, cut: usize) -> Plan {
        let live_start = self.layout.live.range.start;
        let (available, tail) = (self.available(cut).unwrap_or(0), self.tail(cut));
        let fixed = self.base + self.pinned_before(cut);
        let record = self.layout.pieces.iter().find(|piece| matches!(piece.origin, Origin::Record(0)));
        let newly_pinned = self.pinned_before(cut) - self.pinned_before(live_start);
        let leaving = (self.tail(live_start) - tail).saturating_sub(newly_pinned);
        let old_record = record.map_or(0, |record| record.tokens.saturating_sub(FRAME_TOKENS + self.facts));
        // Stay well under the threshold, so that the next compaction is some way off.
        let goal = self.limits.threshold.saturating_sub(fixed).clamp(available / 10 * 3, available);
        let mut space =
            (goal / 5 * 3).saturating_sub(tail).max(goal / 4).min((available - available / 32).saturating_sub(tail));
        if self.scene.settings.method() != Method::Forget {
            let frame = if record.is_some() { 0 } else { FRAME_TOKENS };
            space = space.min((old_record + leaving / 4 * 3).saturating_sub(frame));
        }
        let kept = self.kept.iter().copied().filter(|&entry| entry < cut).collect();
        Plan { cut, kept, shortens_kept: !self.generous, certain: fixed + tail, space, old_record, leaving }
    }

    pub fn cannot_fit(&self, gauge: &Gauge, ceiling: u32) -> Error {
        let (scene, end) = (self.scene, self.scene.transcript.len());
        let system = self.base - FRAME_TOKENS - self.facts - scene.preamble.tool_tokens;
        let newest = self.cuts_from(0).last().map_or(self.tail(self.floor.min(end)), |cut| self.tail(cut));
        let sizes = [
            ("the system prompt", system),
            ("the tools", scene.preamble.tool_tokens),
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
