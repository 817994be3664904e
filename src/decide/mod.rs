//! When to compact below the ceiling.

pub mod classify;
mod forecast;
mod price;

use crate::base::text::grouped;
use crate::compact::plan::Plan;
use crate::request::{Continuity, Layout};
use crate::scene::Scene;
use crate::scene::Trigger;
use crate::state::Gauge;
use serde::Serialize;

/// The share of the threshold at which a summary is prepared in the background.
const NEAR: f64 = 0.85;
/// The least saving worth pricing, in raw tokens.
const LEAST_GAIN: u32 = 3000;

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

/// False if there is no need to plan a compaction to know that none is due.
pub fn may_be_due(situation: &Situation) -> bool {
    let Situation { scene, layout, .. } = *situation;
    match scene.settings.trigger() {
        Trigger::Window => layout.live.turns.len() >= scene.settings.kept_turns() + scene.settings.strides(),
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
    let (cause, reason) = match settings.trigger() {
        _ if force => (Cause::Forced, "The caller forced a compaction.".into()),
        _ if scene.state.requested_by_agent => (Cause::Agent, "The agent asked for a compaction.".into()),
        Trigger::Window => {
            let (keep, stride) = (settings.kept_turns(), settings.strides());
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
    let likely = plan.map_or(layout.raw, |plan| forecast::likely_size(scene, layout, plan));
    let gain = layout.raw.saturating_sub(likely);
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
                && settings.trigger() == Trigger::Priced
                && gain >= (layout.raw / 10).max(LEAST_GAIN) =>
        {
            price::price(situation, plan, likely, decision)
        }
        _ => decision,
    }
}
