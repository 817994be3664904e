//! When to compact below the ceiling.

pub mod classify;
pub mod cost;

use crate::compact::plan::Plan;
use crate::compact::summary;
use crate::count::Gauge;
use crate::emit::{Continuity, Layout};
use crate::options::{Method, Trigger};
use crate::scene::Scene;
use crate::text::{dollars, grouped};
use cost::{CostModel, USUAL_CARRYING_SHARE, from_nano};
use serde::Serialize;

/// The share of the threshold at which a summary is prepared in the background.
const NEAR: f64 = 0.85;
/// In raw tokens: the least saving worth pricing, and the size at which a record with a working set levels off.
const LEAST_GAIN: u32 = 3000;
const USUAL_RECORD: u32 = 20_000;
/// How far a rewrite may put the run's bill above that of never compacting, as a share of it.
const LARGEST_BET: f64 = 0.08;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Ceiling,
    Overflow,
    Forced,
    Agent,
    Threshold,
    Window,
    CacheExpired,
    Pays,
    NotDue,
    NothingToGain,
    Held,
    BackingOff,
    Preparing,
}

impl Cause {
    /// In the order of their numbers in stored state.
    pub const ALL: [Cause; 13] = {
        use Cause::*;
        [
            Ceiling,
            Overflow,
            Forced,
            Agent,
            Threshold,
            Window,
            CacheExpired,
            Pays,
            NotDue,
            NothingToGain,
            Held,
            BackingOff,
            Preparing,
        ]
    };

    pub fn compacts(self) -> bool {
        (self as u8) < Cause::NotDue as u8
    }
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub cause: Cause,
    pub reason: String,
    /// USD that this turn pays for text that a compaction would remove.
    pub waste: f64,
    /// Whether a compaction is close enough to prepare its summary.
    pub is_near: bool,
}

impl Decision {
    pub fn new(cause: Cause, reason: String) -> Decision {
        Decision { cause, reason, waste: 0.0, is_near: false }
    }

    /// A compaction is due, but does not happen.
    pub fn hold(self, cause: Cause, why: &str) -> Decision {
        Decision { cause, reason: format!("Holding, because {why}. {}", self.reason), ..self }
    }
}

pub struct Situation<'s, 'a> {
    pub scene: &'s Scene<'a>,
    pub layout: &'s Layout<'a>,
    pub continuity: &'s Continuity,
    pub gauge: Gauge,
    /// In the provider's tokens.
    pub threshold: u32,
    pub now: f64,
}

/// The raw size that a plan is likely to come to. Building its record to find out would cost more than a turn may.
pub fn likely_size(scene: &Scene, plan: &Plan) -> u32 {
    let record = match scene.settings.method {
        Method::WorkingSet => (plan.old_record + plan.leaving / 2).min(plan.old_record.max(USUAL_RECORD)),
        _ => plan.old_record + plan.leaving / 8,
    };
    plan.certain + record.min(plan.space)
}

/// False if there is no need to plan a compaction to know that none is due.
pub fn may_be_due(situation: &Situation) -> bool {
    let Situation { scene, layout, .. } = *situation;
    match scene.settings.trigger {
        Trigger::Window => layout.live.turns.len() >= scene.settings.keep_turns + scene.settings.stride,
        Trigger::Priced if layout.raw > LEAST_GAIN => true,
        _ => f64::from(situation.gauge.expected(layout.raw)) > f64::from(situation.threshold) * NEAR,
    }
}

/// `plan` is what a compaction would do now, if there is anything before the recent turns.
pub fn decide(situation: &Situation, plan: Option<&Plan>, force: bool) -> Decision {
    let Situation { scene, layout, .. } = *situation;
    let settings = scene.settings;
    let tokens = situation.gauge.expected(layout.raw);
    let (size, threshold) = (grouped(tokens), grouped(situation.threshold));
    let turns = layout.live.turns.len();
    let (cause, reason) = match settings.trigger {
        _ if force => (Cause::Forced, "The caller forced a compaction.".into()),
        _ if scene.state.requested_by_agent => (Cause::Agent, "The agent asked for a compaction.".into()),
        Trigger::Window => {
            let (keep, stride) = (settings.keep_turns, settings.stride);
            let cause = if turns >= keep + stride { Cause::Window } else { Cause::NotDue };
            (cause, format!("The window holds {turns} turns; it moves back to {keep} at {}.", keep + stride))
        }
        _ if tokens > situation.threshold => {
            (Cause::Threshold, format!("At {size} tokens, the prompt is past the threshold of {threshold}."))
        }
        _ => (Cause::NotDue, format!("At {size} tokens, the prompt is under the threshold of {threshold}.")),
    };
    let is_near = f64::from(tokens) > f64::from(situation.threshold) * NEAR;
    let decision = Decision { is_near, ..Decision::new(cause, reason) };
    let gain = plan.map_or(0, |plan| layout.raw.saturating_sub(likely_size(scene, plan)));
    let least_gain = match cause {
        Cause::Window => 0,
        Cause::Forced | Cause::Agent => 1,
        _ => layout.raw / 10,
    };
    match plan {
        _ if cause.compacts() && gain < least_gain.max(plan.is_none() as u32) => decision
            .hold(Cause::NothingToGain, "too little lies before the recent turns for a compaction to gain anything"),
        Some(plan)
            if cause == Cause::NotDue
                && settings.trigger == Trigger::Priced
                && gain >= (layout.raw / 10).max(LEAST_GAIN) =>
        {
            price(situation, plan, decision)
        }
        _ => decision,
    }
}

/// Rent or buy: compact once carrying the removable text has cost as much as the rewrite will.
/// That needs no guess at how long the run will last, and if the prompt grows steadily it is also the cheapest rhythm.
fn price(situation: &Situation, plan: &Plan, decision: Decision) -> Decision {
    let Situation { scene, layout, continuity, gauge, .. } = *situation;
    let costs = CostModel::of(scene);
    let (before, after) = (gauge.expected(layout.raw), gauge.expected(likely_size(scene, plan)));
    let tokens_before = |pieces| gauge.expected(Continuity::tokens_before(scene, layout, pieces));
    let last = scene.state.last_request();
    let is_cold = last.is_some_and(|sent| costs.has_expired(situation.now - sent.at as f64) || continuity.head_changed);
    let (shared, opening) = match last {
        _ if is_cold => (0, 0),
        // With nothing known of it, the cache is taken to be warm.
        None => (before, tokens_before(continuity.opening)),
        Some(_) => (tokens_before(continuity.shared), tokens_before(continuity.opening.min(continuity.shared))),
    };
    let waste = costs.request(before, before) - costs.request(after, after);
    let summary = summary_cost(scene, plan);
    let rewrite = costs.request(after, opening) - costs.request(after, after) + summary;
    // What staying would pay to put a lost prefix back.
    let refill = (costs.request(before, shared)
        - costs.request(before, gauge.expected(layout.raw - newest_tokens(layout))))
    .max(0.0);
    let rent = from_nano(scene.state.rent) + waste;
    // Text that stays is of some use, which outweighs more of its rent the cheaper the cache is.
    let patience = (USUAL_CARRYING_SHARE / costs.carrying_share()).clamp(1.0, 4.0) * scene.settings.retention_factor();
    let money = |usd: f64| {
        if costs.is_priced { dollars(usd) } else { format!("{} tokens' worth", grouped((usd * 1e6) as u64)) }
    };
    let sizes = format!("from {} tokens to a forecast {}", grouped(before), grouped(after));
    // A run may end at any turn, so a rewrite may only ever put it a little behind never having compacted.
    let (spent, uncompacted) = scene.state.tally.bills();
    let is_affordable = last.is_none() || rewrite - refill - waste <= uncompacted * (1.0 + LARGEST_BET) - spent;
    let pays = rent + refill >= rewrite * patience && is_affordable;
    let (cause, reason) = if pays && is_cold && costs.cache.is_some() {
        let (stay, go) = (money(costs.request(before, 0)), money(costs.request(after, 0) + summary));
        (Cause::CacheExpired, format!("The cache is lost anyway, so compacting {sizes} costs {go} instead of {stay}."))
    } else {
        let verdict = if pays {
            "pays"
        } else if is_affordable {
            "does not pay yet"
        } else {
            "is too large a bet so early in the run"
        };
        let (rewrite, waste, rent) = (money(rewrite), money(waste), money(rent + refill));
        let figures = format!("it costs {rewrite} and saves {waste} a turn, and waiting has cost {rent}");
        (if pays { Cause::Pays } else { Cause::NotDue }, format!("Compacting {sizes} {verdict}: {figures}."))
    };
    Decision { cause, reason, waste, is_near: decision.is_near || rent >= rewrite * patience * 0.7 }
}

/// The turn that any request would have to write.
fn newest_tokens(layout: &Layout) -> u32 {
    let newest = layout.live.turns.last().copied().unwrap_or(0);
    crate::count::total(
        layout.live_pieces().iter().rev().take_while(|piece| piece.at >= newest).map(|piece| piece.tokens),
    )
}

fn summary_cost(scene: &Scene, plan: &Plan) -> f64 {
    const INSTRUCTIONS: u32 = 700;
    let Some(most) = plan.summary_tokens().filter(|_| scene.settings.summarizes) else { return 0.0 };
    let earlier = summary::latest(scene, plan.cut).0.len() as u32 / 4;
    let mut costs = CostModel::new(&scene.settings.summary_model, false);
    if scene.settings.model.prices.is_none() {
        costs = CostModel::new(&scene.settings.model, false);
    }
    costs.call(INSTRUCTIONS + earlier + plan.leaving / 5, earlier.max(most / 3))
}
