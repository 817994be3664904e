//! A request that fits. It is compacted only if that is due, the summary is at hand and the moment is good.

use super::{Decider, Draft, Next};
use crate::policy::classify::{self, Verdict};
use crate::policy::{self, Decision, Situation};
use crate::select::plan::Plan;
use crate::select::{self, SummarySource};
use crate::state::Cause;

impl<'a> Decider<'_, 'a> {
    pub(super) fn below_ceiling(self) -> Next<'a> {
        let (mut decision, mut plan) = self.what_is_due();
        if !decision.cause.compacts()
            && let Some((for_room, its_plan)) = self.making_room()
        {
            (decision, plan) = (for_room, Some(its_plan));
        }
        let Some(plan) = plan else { return self.send(decision, None) };
        let (call, pacing) = (&self.engine.call, &self.state.pacing);
        // A compaction that only saves money does not buy a summary of what it can quote.
        let is_priced = matches!(decision.cause, Cause::Pays | Cause::CacheExpired);
        let needs_summary = self.needs_summary(&plan)
            && !(is_priced && select::quotes_all_that_matters(self.inputs, self.state, &self.contents, &plan));
        let is_backing_off = call.summary_failed
            || self.state.tally.requests < pacing.summary_backoff.until_turn && decision.cause != Cause::Forced;

        if needs_summary && self.works_in_background(&decision) && !is_backing_off {
            return self.prepare_summary(decision, &plan);
        }
        if !decision.cause.compacts() {
            return self.send(decision, None);
        }
        if needs_summary && (is_backing_off || !self.may_ask()) {
            if let Some((for_room, compacted)) = self.making_room_unsummarized(&plan) {
                return self.send_compacted(for_room, &plan, compacted);
            }
            return self.send(decision.hold(Cause::BackingOff, "there is no usable summary"), None);
        }
        if self.inputs.settings.classifies
            && self.contents.summary != SummarySource::None
            && !matches!(decision.cause, Cause::Forced | Cause::Agent)
        {
            if call.verdict.is_none() && self.state.tally.requests >= pacing.classify_backoff.until_turn {
                return Next::Classify(classify::prompt(self.inputs, &self.current.layout.live.turns));
            }
            if let Some(why) = reason_to_hold(call.verdict) {
                return self.send(decision.hold(Cause::Held, why), None);
            }
        }
        if needs_summary && self.engine.job.is_some() {
            return Next::Wait(self.due(&decision));
        }
        if needs_summary && let Some((job, ask)) = self.job(&plan) {
            return Next::Summarize(self.due(&decision), Box::new(job), ask);
        }
        self.compact_if_smaller(decision, &plan)
    }

    /// The decision, with a plan if a compaction is due or its summary is to be prepared.
    fn what_is_due(&self) -> (Decision, Option<Plan>) {
        let (inputs, state, request) = (self.inputs, self.state, &self.engine.call.request);
        let Draft { layout, continuity, gauge, .. } = &self.current;
        let situation = Situation {
            inputs,
            state,
            layout,
            continuity,
            gauge: *gauge,
            threshold: self.bounds.threshold,
            now: request.now,
        };
        if !(request.force || state.pacing.requested_by_agent || policy::of(inputs.settings).may_be_due(&situation)) {
            return (policy::decide(&situation, None, false), None);
        }
        let planner = self.planner(true);
        let plan = planner.voluntary_cut().map(|cut| planner.plan(cut, &self.contents));
        let decision = policy::decide(&situation, plan.as_ref(), request.force);
        let prepares_ahead = self.works_in_background(&decision) && decision.is_near && decision.cause == Cause::NotDue;
        match plan {
            Some(plan) if decision.cause.compacts() || prepares_ahead => {
                (decision, Some(self.plan_at_summary(&planner, plan)))
            }
            _ => (decision, None),
        }
    }

    fn works_in_background(&self, decision: &Decision) -> bool {
        self.inputs.settings.background && decision.cause != Cause::Forced
    }

    fn prepare_summary(self, decision: Decision, plan: &Plan) -> Next<'a> {
        let is_under_way =
            self.engine.job.is_some() || self.state.pacing.preparing_until as f64 > self.engine.call.request.now;
        let job = if is_under_way { None } else { self.job(plan) };
        let decision = if decision.cause.compacts() {
            decision.hold(Cause::Preparing, "the summary is being prepared")
        } else {
            decision
        };
        self.send(decision, job)
    }

    fn compact_if_smaller(self, decision: Decision, plan: &Plan) -> Next<'a> {
        match self.compact(plan) {
            // A window counts turns, so it moves even when they are shorter than the record.
            Some(compacted)
                if compacted.draft.layout.raw < self.current.layout.raw || decision.cause == Cause::Window =>
            {
                self.send_compacted(decision, plan, compacted)
            }
            // The wait starts again, or every turn from now on would build a record.
            _ => self.send(
                Decision {
                    waste: f64::NEG_INFINITY,
                    ..decision.hold(Cause::NothingToGain, "the record would be no smaller")
                },
                None,
            ),
        }
    }
}

/// `verdict` is unset if `classify` was not asked on this call.
fn reason_to_hold(verdict: Option<Option<Verdict>>) -> Option<&'static str> {
    match verdict {
        None => Some("`classify` said to wait a moment ago"),
        Some(None) => Some("`classify` gave no clear answer"),
        Some(Some(Verdict::MidDerivation)) => Some("the run is mid_derivation"),
        Some(Some(Verdict::Stuck)) => Some("the run is stuck"),
        Some(Some(Verdict::Resolved | Verdict::Converging)) => None,
    }
}
