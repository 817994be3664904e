//! A request that does not fit. It is made to fit whatever that costs, and waits for no good moment.

use super::{Decider, Draft, Next};
use crate::base::error::Result;
use crate::base::text::grouped;
use crate::formats::overflow::Overflow;
use crate::policy::Decision;
use crate::state::Cause;

impl<'a> Decider<'_, 'a> {
    fn why_too_large(&self) -> Decision {
        let (layout, limits) = (&self.current.layout, self.bounds.limits);
        if self.engine.call.request.overflow.is_some_and(|overflow| overflow != Overflow::Unrelated) {
            return Decision::new(Cause::Overflow, "The provider found the last request too long.".into());
        }
        let reason = if layout.bytes > limits.max_bytes {
            format!("At {} bytes, the request is larger than the provider takes.", grouped(layout.bytes as u64))
        } else if !limits.admit_images(layout) {
            format!("With {} images, the request has more than the provider takes.", layout.images.count)
        } else {
            let (tokens, ceiling) = (grouped(self.tokens_before), grouped(self.bounds.ceiling));
            format!("At {tokens} tokens, the prompt leaves no safe margin under the ceiling of {ceiling}.")
        };
        Decision::new(Cause::Ceiling, reason)
    }

    pub(super) fn at_ceiling(mut self) -> Result<Next<'a>> {
        let decision = self.why_too_large();
        if self.current.layout.bytes <= self.bounds.limits.max_bytes {
            self.bounds.limits.room = self.bounds.limits.room.min(self.measured_limits().room);
        }
        for is_generous in [true, false] {
            if let Some(clip) = self.planner(is_generous).clip() {
                self.clips.push(clip);
                self.new_clip = Some(clip);
                self.current = Draft::of(self.inputs, self.state, self.learnt, self.view());
                if self.fits() {
                    let reason = format!("{} Its newest turn was shortened.", decision.reason);
                    return Ok(self.send(Decision { reason, ..decision }, None));
                }
            }
            let planner = self.planner(is_generous);
            let Some(cut) = planner.fitting_cut() else { continue };
            let plan = self.plan_at_summary(&planner, planner.plan(cut, &self.contents));
            let lacks_summary = self.needs_summary(&plan);
            if lacks_summary && self.engine.job.is_some() {
                return Ok(Next::Wait(self.due(&decision)));
            }
            if lacks_summary
                && self.may_ask()
                && let Some((job, ask)) = self.job(&plan)
            {
                return Ok(Next::Summarize(self.due(&decision), Box::new(job), ask));
            }
            if let Some(mut compacted) = self.compact(&plan) {
                compacted.checkpoint.lacks_summary = lacks_summary;
                return Ok(self.send_compacted(decision, &plan, compacted));
            }
        }
        Err(self
            .planner(false)
            .cannot_fit(&self.learnt.calibration.gauge(self.inputs.settings, false), self.bounds.ceiling))
    }
}
