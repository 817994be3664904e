//! When to compact below the ceiling, and what the record is made of. Each policy is one file.

mod auto;
pub mod classify;
mod sliding_window;
mod structured;
mod threshold;

use crate::base::text::grouped;
use crate::reading::Inputs;
use crate::request::{Continuity, Layout};
use crate::select::plan::Plan;
use crate::select::{Contents, part_of};
use crate::settings::{PolicyName, Settings};
use crate::state::{Cause, Gauge, State};

/// The share of the threshold at which a summary is prepared in the background.
const NEAR: f64 = 0.85;
const USUAL_THRESHOLD_SHARE: f64 = 0.8;
/// A cheap cache is no reason to bury the task under more than this.
const LARGEST_THRESHOLD: u32 = 200_000;
/// A compaction that is due saves at least this share of the prompt, or is not made.
const LEAST_GAIN: f64 = 0.1;

pub trait Policy {
    fn contents(&self) -> Contents;

    /// How many turns stay verbatim, unless the caller says.
    fn usual_keep_turns(&self) -> usize {
        3
    }

    /// The share of the ceiling at which to compact, unless the caller gives a threshold.
    fn threshold_share(&self) -> f64 {
        USUAL_THRESHOLD_SHARE
    }

    /// False if there is no need to plan a compaction to know that none is due.
    fn may_be_due(&self, situation: &Situation) -> bool {
        situation.is_near_threshold()
    }

    /// The raw size that a plan's record is likely to come to. Building it to find out would cost more than a turn may.
    fn forecast(&self, _situation: &Situation, plan: &Plan) -> u32 {
        plan.old_record + plan.leaving / 8
    }

    /// `plan` is what a compaction would do now, if there is anything before the recent turns.
    fn when(&self, situation: &Situation, _plan: Option<&Plan>) -> Decision {
        situation.by_threshold()
    }
}

pub fn of(settings: &Settings) -> &'static dyn Policy {
    match settings.policy {
        PolicyName::Auto => &auto::Auto,
        PolicyName::Structured => &structured::Structured,
        PolicyName::Threshold => &threshold::Threshold,
        PolicyName::SlidingWindow => &sliding_window::SlidingWindow,
    }
}

pub fn keep_turns(settings: &Settings) -> usize {
    settings.keep_turns.unwrap_or(of(settings).usual_keep_turns())
}

/// The size past which a compaction is due whatever it costs.
pub fn threshold(settings: &Settings, ceiling: u32) -> u32 {
    let tier = settings.model.tier.map_or(u32::MAX, |tier| tier.above);
    settings.threshold.unwrap_or(part_of(ceiling, of(settings).threshold_share()).min(tier).min(LARGEST_THRESHOLD))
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

/// The request as it would be with no compaction.
pub struct Situation<'s, 'a> {
    pub inputs: &'s Inputs<'a>,
    pub state: &'s State,
    pub layout: &'s Layout<'a>,
    pub continuity: &'s Continuity,
    pub gauge: Gauge,
    /// In the provider's tokens.
    pub threshold: u32,
    pub now: f64,
}

impl Situation<'_, '_> {
    fn tokens(&self) -> u32 {
        self.gauge.expected(self.layout.raw)
    }

    fn is_near_threshold(&self) -> bool {
        self.tokens() > part_of(self.threshold.min(part_of(self.inputs.settings.ceiling, USUAL_THRESHOLD_SHARE)), NEAR)
    }

    fn by_threshold(&self) -> Decision {
        let (cause, side) =
            if self.tokens() > self.threshold { (Cause::Threshold, "past") } else { (Cause::NotDue, "under") };
        let reason = format!(
            "At {} tokens, the prompt is {side} the threshold of {}.",
            grouped(self.tokens()),
            grouped(self.threshold)
        );
        Decision { is_near: self.is_near_threshold(), ..Decision::new(cause, reason) }
    }

    /// The raw size that the request is likely to have after a plan.
    fn size_after(&self, plan: &Plan) -> u32 {
        plan.certain + of(self.inputs.settings).forecast(self, plan).min(plan.space)
    }
}

/// The policy's decision, unless the caller or the agent has asked for a compaction or there is too little to gain.
pub fn decide(situation: &Situation, plan: Option<&Plan>, is_forced: bool) -> Decision {
    let decision = if is_forced {
        Decision::new(Cause::Forced, "The caller forced a compaction.".into())
    } else if situation.state.pacing.requested_by_agent {
        Decision::new(Cause::Agent, "The agent asked for a compaction.".into())
    } else {
        of(situation.inputs.settings).when(situation, plan)
    };
    let gains = |plan: &Plan| {
        let gain = situation.layout.raw.saturating_sub(situation.size_after(plan));
        match decision.cause {
            Cause::Window => true,
            Cause::Forced | Cause::Agent => gain > 0,
            _ => gain >= part_of(situation.layout.raw, LEAST_GAIN),
        }
    };
    if decision.cause.compacts() && !plan.is_some_and(gains) {
        return decision
            .hold(Cause::NothingToGain, "too little lies before the recent turns for a compaction to gain anything");
    }
    decision
}
