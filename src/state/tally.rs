//! Running totals, kept in the state, and the figures that `metrics()` makes of them.

use crate::base::cost::{CostModel, from_nano, to_nano};
use crate::formats::usage::Usage;
use crate::history::total;
use crate::state::Cause;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const MOST_CALLS: usize = 20;
const MOST_TURNS: usize = 400;
const MOST_COMPACTIONS: usize = 50;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct HistorySize {
    entries: usize,
    raw: u32,
    /// How many more tokens the entries take than the last request did.
    removed: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct PastCompaction {
    turn: u32,
    cause: u8,
    before: u32,
    after: u32,
    /// As a position in the whole conversation.
    cut: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub requests: u32,
    /// Tokens, cached tokens and the cause's number.
    turns: VecDeque<(u32, u32, u8)>,
    compaction_count: u32,
    compactions: VecDeque<PastCompaction>,
    tokens: u64,
    cached: u64,
    /// In billionths of a dollar.
    input_cost: u64,
    callback_cost: u64,
    uncompacted_cost: u64,
    /// The last request's share of those, which its usage will replace.
    last_costs: (u64, u64),
    history: HistorySize,
    repeats: Repeats,
}

/// One request, in the provider's tokens.
pub struct Billed {
    pub cause: Cause,
    pub tokens: u32,
    pub tokens_before: u32,
    pub cached: u32,
    pub is_cache_alive: bool,
    /// Of the messages after the system prompt.
    pub body_raw: u32,
    pub ratio: f64,
    pub cut: usize,
}

fn push_capped<T>(list: &mut VecDeque<T>, item: T, most: usize) {
    list.drain(..(list.len() + 1).saturating_sub(most));
    list.push_back(item);
}

/// What is new in the history since the last request.
pub struct Growth {
    pub entries: usize,
    pub raw: u32,
    pub repeats: Vec<Repeat>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Repeats {
    pub count: u32,
    pub unrelated: u32,
    pub calls: VecDeque<RepeatedCall>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RepeatedCall {
    pub turn: u32,
    pub tool: String,
    pub r#ref: String,
    pub compaction_turn: u32,
}

/// A call that was made before.
pub struct Repeat {
    pub tool: String,
    pub reference: String,
    /// The position of the output that it fetched again, if a compaction is to blame.
    pub lost_at: Option<usize>,
}

impl Repeats {
    pub fn add(&mut self, repeat: Repeat, turn: u32, to_blame: Option<u32>) {
        let Some(compaction_turn) = to_blame else { return self.unrelated = self.unrelated.saturating_add(1) };
        self.count = self.count.saturating_add(1);
        push_capped(
            &mut self.calls,
            RepeatedCall { turn, tool: repeat.tool, r#ref: repeat.reference, compaction_turn },
            MOST_CALLS,
        );
    }
}

impl Tally {
    /// How many entries of the history its size is known for.
    pub fn counted_entries(&self) -> usize {
        self.history.entries
    }

    pub fn counted_raw(&self) -> u32 {
        self.history.raw
    }

    pub fn forget_history(&mut self) {
        (self.history.entries, self.history.raw) = (0, 0);
    }

    pub fn add_turn(&mut self, turn: Billed, growth: Growth, costs: &CostModel) {
        self.requests += 1;
        let last_uncompacted = self.turns.back().map_or(0, |(tokens, ..)| tokens.saturating_add(self.history.removed));
        let history_raw = total([self.history.raw, growth.raw]);
        let has_compacted = self.compaction_count > 0 || turn.cause.compacts();
        let removed =
            if has_compacted { (f64::from(history_raw.saturating_sub(turn.body_raw)) * turn.ratio) as u32 } else { 0 };
        self.history = HistorySize { entries: growth.entries, raw: history_raw, removed };
        let cost = costs.bill(turn.tokens, turn.cached, None);
        let uncompacted =
            costs.request(turn.tokens.saturating_add(removed), if turn.is_cache_alive { last_uncompacted } else { 0 });
        self.last_costs = (0, 0);
        push_capped(&mut self.turns, (0, 0, turn.cause as u8), MOST_TURNS);
        self.restate_last(
            turn.tokens,
            turn.cached,
            (to_nano(cost), to_nano(if has_compacted { uncompacted } else { cost })),
        );
        for repeat in growth.repeats {
            let to_blame = repeat
                .lost_at
                .and_then(|position| self.compactions.iter().find(|compaction| compaction.cut > position));
            self.repeats.add(repeat, self.requests - 1, to_blame.map(|compaction| compaction.turn));
        }
        if turn.cause.compacts() {
            self.compaction_count = self.compaction_count.saturating_add(1);
            self.compactions.iter_mut().for_each(|earlier| earlier.cut = earlier.cut.min(turn.cut));
            push_capped(
                &mut self.compactions,
                PastCompaction {
                    turn: self.requests,
                    cause: turn.cause as u8,
                    before: turn.tokens_before,
                    after: turn.tokens,
                    cut: turn.cut,
                },
                MOST_COMPACTIONS,
            );
        }
    }

    fn restate_last(&mut self, tokens: u32, cached: u32, costs: (u64, u64)) {
        let Some(last) = self.turns.back_mut() else { return };
        let replace = |sum: &mut u64, old: u64, new: u64| *sum = sum.saturating_sub(old).saturating_add(new);
        replace(&mut self.tokens, last.0.into(), tokens.into());
        replace(&mut self.cached, last.1.into(), cached.into());
        replace(&mut self.input_cost, self.last_costs.0, costs.0);
        replace(&mut self.uncompacted_cost, self.last_costs.1, costs.1);
        (last.0, last.1, self.last_costs) = (tokens, cached, costs);
    }

    /// Puts the provider's figures in place of ours.
    pub fn observe(&mut self, usage: &Usage, costs: &CostModel) {
        let Some(&(tokens, cached, _)) = self.turns.back() else { return };
        let read = usage.read.unwrap_or(cached.min(usage.input));
        let cost = to_nano(costs.bill(usage.input, read, usage.written));
        let scaled = self.last_costs.1 as f64 * f64::from(usage.input.saturating_add(self.history.removed))
            / f64::from(tokens.saturating_add(self.history.removed).max(1));
        self.restate_last(
            usage.input,
            read,
            (cost, if self.compaction_count == 0 { cost } else { scaled.min(1e15) as u64 }),
        );
    }

    /// USD so far: what was spent, and what would have been with no compaction.
    pub fn bills(&self) -> (f64, f64) {
        (from_nano(self.input_cost.saturating_add(self.callback_cost)), from_nano(self.uncompacted_cost))
    }

    pub fn add_callback(&mut self, usd: f64) {
        self.callback_cost = self.callback_cost.saturating_add(to_nano(usd));
    }

    pub fn metrics(&self, is_priced: bool) -> Metrics<'_> {
        let cause = |number: u8| Cause::ALL.get(usize::from(number)).copied().unwrap_or(Cause::NotDue);
        let first = (self.requests + 1).saturating_sub(self.turns.len() as u32);
        let turns = (first..).zip(&self.turns).map(|(turn, &(tokens, cached_tokens, number))| TurnFigures {
            turn,
            tokens,
            cached_tokens,
            compacted: cause(number).compacts(),
            cause: cause(number),
        });
        let compactions = (self.compactions.iter()).map(
            |&PastCompaction { turn, cause: number, before: tokens_before, after: tokens, .. }| Compaction {
                turn,
                cause: cause(number),
                tokens_before,
                tokens,
            },
        );
        let [input, callbacks, without_compaction] =
            [self.input_cost, self.callback_cost, self.uncompacted_cost].map(from_nano);
        let total = input + callbacks;
        Metrics {
            requests: self.requests,
            turns: turns.collect(),
            compaction_count: self.compaction_count,
            compactions: compactions.collect(),
            cache_hit_rate: self.cached as f64 / self.tokens.max(1) as f64,
            cost: is_priced.then_some(Cost {
                input,
                callbacks,
                total,
                without_compaction,
                saving: without_compaction - total,
            }),
            repeated_work: &self.repeats,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Metrics<'t> {
    pub requests: u32,
    pub turns: Vec<TurnFigures>,
    pub compaction_count: u32,
    pub compactions: Vec<Compaction>,
    pub cache_hit_rate: f64,
    pub cost: Option<Cost>,
    pub repeated_work: &'t Repeats,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TurnFigures {
    pub turn: u32,
    pub tokens: u32,
    pub cached_tokens: u32,
    pub compacted: bool,
    pub cause: Cause,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Compaction {
    pub turn: u32,
    pub cause: Cause,
    pub tokens_before: u32,
    pub tokens: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cost {
    pub input: f64,
    pub callbacks: f64,
    pub total: f64,
    pub without_compaction: f64,
    pub saving: f64,
}
