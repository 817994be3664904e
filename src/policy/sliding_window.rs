//! The last few turns, and a little of what the user said before them. No model is called.

use super::{Decision, Policy, Situation, keep_turns};
use crate::select::plan::Plan;
use crate::select::{Allowance, Contents, SummarySource};
use crate::settings::Settings;
use crate::state::Cause;

pub struct SlidingWindow;

/// The window moves by several turns at a time, since each move costs the cache.
fn turns_when_full(settings: &Settings) -> usize {
    keep_turns(settings) + settings.stride.unwrap_or(keep_turns(settings))
}

impl Policy for SlidingWindow {
    fn contents(&self) -> Contents {
        Contents {
            summary: SummarySource::None,
            words: Allowance::share(1.0).at_most(1500),
            reports: Allowance::NONE,
            replies: Allowance::NONE,
            actions: Allowance::NONE,
            summary_is_enough: false,
            has_working_set: false,
        }
    }

    fn usual_keep_turns(&self) -> usize {
        10
    }

    fn may_be_due(&self, situation: &Situation) -> bool {
        situation.layout.live.turns.len() >= turns_when_full(situation.inputs.settings)
    }

    fn when(&self, situation: &Situation, _: Option<&Plan>) -> Decision {
        let (settings, turns) = (situation.inputs.settings, situation.layout.live.turns.len());
        let reason = format!(
            "The window holds {turns} turns; it moves back to {} at {}.",
            keep_turns(settings),
            turns_when_full(settings)
        );
        Decision::new(if self.may_be_due(situation) { Cause::Window } else { Cause::NotDue }, reason)
    }
}
