//! Compacts when that pays, and keeps a working set beside what `structured` keeps.
//!
//! Rent or buy: compact once carrying the removable text has cost as much as the rewrite will. That needs no guess at how
//! long the run will last, and if the prompt grows steadily it is also the cheapest rhythm. The figures below were chosen
//! on recorded runs; `docs/benchmarks.md` has the method.

mod chat;

use super::{Decision, LEAST_GAIN, Policy, Situation};
use crate::base::cost::{CostModel, USUAL_CARRYING_SHARE, from_nano};
use crate::base::text::{dollars, grouped};
use crate::history::total;
use crate::request::Continuity;
use crate::select::plan::Plan;
use crate::select::{Allowance, Contents, SummarySource, part_of, retention_factor};
use crate::state::Cause;

/// The least saving worth pricing, in raw tokens.
const LEAST_SAVING: u32 = 3000;
/// How far a rewrite may put the run's bill above that of never compacting, as a share of it.
const LARGEST_BET: f64 = 0.1;
/// A cheap cache makes it wait up to this many times as long.
const MOST_PATIENCE: f64 = 4.0;
/// Less once the cache is lost, since no later moment will be as cheap.
const MOST_PATIENCE_UNCACHED: f64 = 1.5;
/// Of the tokens that leave, the share that a record keeps, until this conversation's own records show otherwise.
const USUAL_KEPT_PERMILLE: u32 = 400;
/// The size at which a record levels off.
const USUAL_RECORD: u32 = 22_000;
/// A summary is prepared in the background once this share of the wait is over.
const NEAR: f64 = 0.7;

/// The most that reports and actions take, since what is beyond that competes in the working set.
const REPORT_TOKENS: u32 = 3000;
const ACTION_TOKENS: u32 = 2000;

pub struct Auto;

impl Policy for Auto {
    fn contents(&self) -> Contents {
        Contents {
            summary: SummarySource::WhatMatters,
            words: Allowance::share(0.65),
            reports: Allowance::share(0.4).at_most(REPORT_TOKENS),
            replies: Allowance::share(0.4).at_most(1200),
            actions: Allowance::share(0.35).at_most(ACTION_TOKENS),
            summary_is_enough: false,
            has_working_set: true,
        }
    }

    /// Below the ceiling, only a saving is a reason to rewrite.
    fn threshold_share(&self) -> f64 {
        1.0
    }

    fn may_be_due(&self, situation: &Situation) -> bool {
        situation.layout.raw > LEAST_SAVING || situation.is_near_threshold()
    }

    fn forecast(&self, situation: &Situation, plan: &Plan) -> u32 {
        let kept = f64::from(situation.state.pacing.kept_permille.unwrap_or(USUAL_KEPT_PERMILLE)) / 1000.0;
        let staying = plan.old_record.saturating_sub(chat::recalled_tokens(situation));
        (staying + part_of(plan.leaving, kept)).min(USUAL_RECORD.max(staying))
    }

    fn when(&self, situation: &Situation, plan: Option<&Plan>) -> Decision {
        let by_threshold = situation.by_threshold();
        let least_saving = part_of(situation.layout.raw, LEAST_GAIN).max(LEAST_SAVING);
        match plan {
            Some(plan)
                if !by_threshold.cause.compacts()
                    && situation.size_after(plan) + least_saving.max(chat::worth_keeping(situation, plan))
                        <= situation.layout.raw =>
            {
                let priced = Prices::of(situation, plan).decide(situation);
                Decision { is_near: priced.is_near || by_threshold.is_near, ..priced }
            }
            _ => by_threshold,
        }
    }
}

/// What a plan would cost and save, in USD.
struct Prices {
    costs: CostModel,
    /// In the provider's tokens.
    before: u32,
    after: u32,
    is_cache_lost: bool,
    /// For each turn that the removable text stays.
    waste: f64,
    /// Writing the new prefix, and of that, the summary.
    rewrite: f64,
    summary: f64,
    /// What staying would pay to put a lost prefix back.
    refill: f64,
    /// The summary was prepared ahead. It is paid for, and only of use if the compaction follows.
    is_prepared: bool,
}

impl Prices {
    fn of(situation: &Situation, plan: &Plan) -> Prices {
        let Situation { inputs, state, layout, continuity, gauge, now, .. } = *situation;
        let costs = state.costs(inputs.settings);
        let (before, after) = (gauge.expected(layout.raw), gauge.expected(situation.size_after(plan)));
        let tokens_before = |pieces| gauge.expected(Continuity::tokens_before(inputs, layout, pieces));
        let last = state.last_request();
        let is_cache_lost = continuity.is_cache_lost(state, &costs, now);
        let (cached, cached_opening) = match last {
            _ if is_cache_lost => (0, 0),
            None => (before, tokens_before(continuity.opening)),
            Some(_) => (tokens_before(continuity.shared), tokens_before(continuity.opening.min(continuity.shared))),
        };
        // Any request would have to write the newest turn.
        let newest = layout.live.turns.last().copied().unwrap_or(0);
        let newest =
            total(layout.live_pieces().iter().rev().take_while(|piece| piece.at >= newest).map(|piece| piece.tokens));
        let is_prepared =
            state.decisions.summary_before(plan.cut).is_some_and(|summary| summary.upto > state.decisions.upto());
        let summary = if is_prepared { 0.0 } else { summary_cost(situation, plan, cached) };
        Prices {
            costs,
            before,
            after,
            is_cache_lost,
            waste: costs.request(before, before) - costs.request(after, after),
            rewrite: costs.request(after, cached_opening) - costs.request(after, after) + summary,
            summary,
            refill: (costs.request(before, cached) - costs.request(before, gauge.expected(layout.raw - newest)))
                .max(0.0),
            is_prepared,
        }
    }

    fn decide(&self, situation: &Situation) -> Decision {
        let Prices { costs, before, after, waste, rewrite, refill, .. } = *self;
        let state = situation.state;
        let rent = from_nano(state.pacing.rent) + waste;
        // Text that stays is of some use, which outweighs more of its rent the cheaper the cache is.
        let most_patience = if self.is_cache_lost { MOST_PATIENCE_UNCACHED } else { MOST_PATIENCE };
        let patience = (USUAL_CARRYING_SHARE / costs.carrying_share()).clamp(1.0, most_patience)
            * retention_factor(situation.inputs.settings);
        // A run may end at any turn, so a rewrite may only ever put it a little behind never having compacted.
        let (spent, uncompacted) = state.tally.bills();
        let is_affordable = self.is_prepared
            || state.last_request().is_none()
            || rewrite - refill - waste <= uncompacted * (1.0 + LARGEST_BET) - spent;
        let pays = rent + refill >= rewrite * patience && is_affordable;

        let money = |usd: f64| {
            if costs.is_priced { dollars(usd) } else { format!("{} tokens' worth", grouped((usd * 1e6) as u64)) }
        };
        let sizes = format!("from {} tokens to a forecast {}", grouped(before), grouped(after));
        let (cause, reason) = if pays && self.is_cache_lost && costs.cache.is_some() {
            let (stay, go) = (money(costs.request(before, 0)), money(costs.request(after, 0) + self.summary));
            (
                Cause::CacheExpired,
                format!("The cache is lost anyway, so compacting {sizes} should cost about {go} instead of {stay}."),
            )
        } else {
            let verdict = match (pays, is_affordable) {
                (true, _) => "pays",
                (false, true) => "does not pay yet",
                (false, false) => "would cost too much if the run ended soon",
            };
            let figures = format!(
                "it costs about {} extra and saves {} a turn, and waiting has cost {}",
                money(rewrite),
                money(waste),
                money(rent + refill)
            );
            (if pays { Cause::Pays } else { Cause::NotDue }, format!("Compacting {sizes} {verdict}: {figures}."))
        };
        Decision { cause, reason, waste, is_near: rent >= rewrite * patience * NEAR && is_affordable }
    }
}

/// `cached` is how many tokens of the last request the cache still holds.
fn summary_cost(situation: &Situation, plan: &Plan, cached: u32) -> f64 {
    const INSTRUCTION_TOKENS: u32 = 700;
    /// Of the tokens that leave, about this share is shown to the summariser.
    const SHOWN: f64 = 0.2;
    let settings = situation.inputs.settings;
    let (Some(most), true) = (plan.summary_tokens(), settings.summarizes) else { return 0.0 };
    let earlier = situation.state.decisions.summary_before(plan.cut).map_or(0, |summary| summary.text.len() as u32 / 4);
    let reply = earlier.max(most / 3);
    let is_over_prefix = situation.state.pacing.summarizes_over_prefix.or(settings.summarizes_with_own_model());
    if is_over_prefix == Some(true) && cached > 0 {
        return situation.state.costs(settings).call_after(cached, INSTRUCTION_TOKENS, reply);
    }
    // Assumed prices are in no currency, so they cannot be set against real ones.
    let model = if settings.model.prices.is_some() { &settings.summary_model } else { &settings.model };
    CostModel::new(model, false).call(INSTRUCTION_TOKENS + earlier + part_of(plan.leaving, SHOWN), reply)
}
