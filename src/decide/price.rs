//! Whether a compaction pays.

use super::{Cause, Decision, Situation};
use crate::base::cost::{CostModel, USUAL_CARRYING_SHARE, from_nano};
use crate::base::text::{dollars, grouped};
use crate::compact::plan::Plan;
use crate::compact::summary;
use crate::request::{Continuity, Layout};
use crate::scene::Scene;

/// How far a rewrite may put the run's bill above that of never compacting, as a share of it.
const LARGEST_BET: f64 = 0.1;

/// Rent or buy: compact once carrying the removable text has cost as much as the rewrite will.
/// That needs no guess at how long the run will last, and if the prompt grows steadily it is also the cheapest rhythm.
pub fn price(situation: &Situation, plan: &Plan, likely: u32, decision: Decision) -> Decision {
    let Situation { scene, layout, continuity, gauge, .. } = *situation;
    let costs = CostModel::of(scene);
    let (before, after) = (gauge.expected(layout.raw), gauge.expected(likely));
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
    // A summary that was prepared ahead is paid for, and only of use if the compaction follows.
    let is_ready = summary::latest(scene, plan.cut).1 > scene.state.upto();
    let summary = if is_ready { 0.0 } else { summary_cost(scene, plan) };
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
    let is_affordable =
        is_ready || last.is_none() || rewrite - refill - waste <= uncompacted * (1.0 + LARGEST_BET) - spent;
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
            "would cost too much if the run ended soon"
        };
        let (rewrite, waste, rent) = (money(rewrite), money(waste), money(rent + refill));
        let figures = format!("it costs {rewrite} and saves {waste} a turn, and waiting has cost {rent}");
        (if pays { Cause::Pays } else { Cause::NotDue }, format!("Compacting {sizes} {verdict}: {figures}."))
    };
    Decision { cause, reason, waste, is_near: decision.is_near || rent >= rewrite * patience * 0.7 && is_affordable }
}

/// The turn that any request would have to write.
fn newest_tokens(layout: &Layout) -> u32 {
    let newest = layout.live.turns.last().copied().unwrap_or(0);
    crate::history::total(
        layout.live_pieces().iter().rev().take_while(|piece| piece.at >= newest).map(|piece| piece.tokens),
    )
}

fn summary_cost(scene: &Scene, plan: &Plan) -> f64 {
    const INSTRUCTIONS: u32 = 700;
    let Some(most) = plan
        .summary_tokens()
        .filter(|_| scene.settings.summarizes && scene.settings.policy != crate::settings::PolicyName::SlidingWindow)
    else {
        return 0.0;
    };
    let earlier = summary::latest(scene, plan.cut).0.len() as u32 / 4;
    let mut costs = CostModel::new(&scene.settings.summary_model, false);
    if scene.settings.model.prices.is_none() {
        costs = CostModel::new(&scene.settings.model, false);
    }
    costs.call(INSTRUCTIONS + earlier + plan.leaving / 5, earlier.max(most / 3))
}
