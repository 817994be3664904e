//! Decides what this request will be, changing nothing: `commit` does that once there is an outcome.

mod at_ceiling;
mod below_ceiling;
mod bounds;
mod draft;
mod reminding;
mod summarizing;

pub use bounds::Bounds;
pub use draft::Draft;

use super::{Ask, Due, Engine};
use crate::base::error::Result;
use crate::base::text::grouped;
use crate::policy::{self, Decision};
use crate::reading::Inputs;
use crate::request::{Limits, Record, View};
use crate::select::plan::{Plan, Planner};
use crate::select::recollection::Recollection;
use crate::select::summary::Job;
use crate::select::{self, Contents, part_of};
use crate::state::{Checkpoint, Clip, Learnt, State};
use std::cell::OnceCell;

pub enum Next<'a> {
    Classify(String),
    Summarize(Due, Box<Job>, Ask),
    /// For the summary that is being prepared in the background.
    Wait(Due),
    Send(Box<Outcome<'a>>),
}

pub struct Outcome<'a> {
    pub decision: Decision,
    pub draft: Draft<'a>,
    /// A new checkpoint, or the last one with a reminder more.
    pub checkpoint: Option<(Checkpoint, Record)>,
    /// Of the tokens that a compaction took out, how many in a thousand its record kept.
    pub kept_permille: Option<u32>,
    pub clip: Option<Clip>,
    pub tokens_before: u32,
    pub bounds: Bounds,
    pub prepare: Option<(Job, Ask)>,
    /// What was learnt from the provider would have refused the request, so it was set aside.
    pub ignores_learnt: bool,
}

/// A request with another checkpoint.
struct Rewritten<'a> {
    draft: Draft<'a>,
    checkpoint: Checkpoint,
    record: Record,
}

/// One attempt at deciding the request.
struct Decider<'s, 'a> {
    engine: &'a Engine,
    inputs: &'s Inputs<'a>,
    state: &'a State,
    learnt: &'s Learnt,
    contents: Contents,
    clips: Vec<Clip>,
    new_clip: Option<Clip>,
    /// The request as it stands.
    current: Draft<'a>,
    tokens_before: u32,
    bounds: Bounds,
    /// What the user's new message calls for, once that has been looked into.
    recollection: OnceCell<Option<Recollection>>,
}

pub fn decide<'a>(engine: &'a Engine, inputs: &Inputs<'a>) -> Result<Next<'a>> {
    let learnt = &engine.state.learnt;
    Decider::new(engine, inputs, learnt).run().or_else(|_| {
        // Only the provider may refuse a request that fits by our own count.
        let mut next = Decider::new(engine, inputs, &Learnt::nothing_of(learnt.model)).run()?;
        if let Next::Send(outcome) = &mut next {
            outcome.ignores_learnt = true;
        }
        Ok(next)
    })
}

impl<'s, 'a> Decider<'s, 'a> {
    fn new(engine: &'a Engine, inputs: &'s Inputs<'a>, learnt: &'s Learnt) -> Self {
        let state = &engine.state;
        let current = Draft::of(inputs, state, learnt, engine.view());
        let bounds = Bounds::of(inputs.settings, state, learnt, engine.call.request.overflow, &current);
        let (contents, clips) = (policy::of(inputs.settings).contents(), state.decisions.clips.clone());
        Decider {
            engine,
            inputs,
            state,
            learnt,
            contents,
            clips,
            new_clip: None,
            tokens_before: current.tokens(),
            current,
            bounds,
            recollection: OnceCell::new(),
        }
    }

    fn run(self) -> Result<Next<'a>> {
        if self.fits() { Ok(self.below_ceiling()) } else { self.at_ceiling() }
    }

    fn due(&self, decision: &Decision) -> Due {
        Due { cause: decision.cause, tokens_before: self.tokens_before }
    }

    fn view(&self) -> View<'_> {
        View { clips: &self.clips, bare_until: self.current.bare_until, ..self.engine.view() }
    }

    /// What the provider has measured needs no margin, so the present request may be larger than a new one.
    fn measured_limits(&self) -> Limits {
        let mut limits = self.bounds.limits;
        limits.room = self.current.gauge.room(self.inputs.settings.ceiling).min(self.bounds.raw_cap);
        limits
    }

    fn fits(&self) -> bool {
        self.measured_limits().admit(&self.current.layout)
    }

    fn planner(&self, is_generous: bool) -> Planner<'_, 'a> {
        Planner::new(
            self.inputs,
            self.state,
            &self.current.layout,
            self.bounds.limits,
            policy::keep_turns(self.inputs.settings),
            is_generous,
        )
    }

    fn rewritten(&self, checkpoint: Checkpoint, record: Record) -> Rewritten<'a> {
        let view = View { checkpoint: Some((&checkpoint, &record)), ..self.view() };
        Rewritten { draft: Draft::of(self.inputs, self.state, self.learnt, view), checkpoint, record }
    }

    /// Builds the record, with less space each time if the request does not fit.
    fn compact(&self, plan: &Plan) -> Option<Rewritten<'a>> {
        const LEAST_SPACE: u32 = 100;
        let mut space = plan.space;
        loop {
            let checkpoint = select::checkpoint(self.inputs, self.state, &self.contents, plan, space);
            let record = Record::of(self.inputs, self.state, &checkpoint);
            let rewritten = self.rewritten(checkpoint, record);
            // Choices are made by estimate, and the caller's tokenizer may count far more.
            let is_within_plan = rewritten.draft.layout.raw <= plan.certain + part_of(plan.space, 1.125) + 64;
            if self.bounds.limits.admit(&rewritten.draft.layout) && (is_within_plan || space <= plan.space / 4) {
                return Some(rewritten);
            }
            space = match space {
                0 => return None,
                1..LEAST_SPACE => 0,
                _ => part_of(space, 0.6),
            };
        }
    }

    fn outcome(self, decision: Decision, rewritten: Option<Rewritten<'a>>) -> Box<Outcome<'a>> {
        let Decider { current, new_clip: clip, tokens_before, bounds, .. } = self;
        let (draft, checkpoint) = match rewritten {
            Some(Rewritten { draft, checkpoint, record }) => (draft, Some((checkpoint, record))),
            None => (current, None),
        };
        Box::new(Outcome {
            decision,
            draft,
            checkpoint,
            kept_permille: None,
            clip,
            tokens_before,
            bounds,
            prepare: None,
            ignores_learnt: false,
        })
    }

    /// Sends the request as it stands, with a reminder if its new turns call for one.
    fn send(self, decision: Decision, prepare: Option<(Job, Ask)>) -> Next<'a> {
        let reminded = self.reminded();
        let mut outcome = self.outcome(decision, reminded);
        outcome.prepare = prepare;
        if outcome.checkpoint.is_some() {
            outcome.tokens_before = outcome.draft.tokens();
        }
        Next::Send(outcome)
    }

    fn send_compacted(self, mut decision: Decision, plan: &Plan, compacted: Rewritten<'a>) -> Next<'a> {
        let kept = compacted.draft.layout.raw.saturating_sub(plan.certain + plan.old_record);
        let compacted = self.reminded_after(&compacted).unwrap_or(compacted);
        decision.reason += &format!(" It came to {} tokens.", grouped(compacted.draft.tokens()));
        let mut outcome = self.outcome(decision, Some(compacted));
        outcome.kept_permille = Some((u64::from(kept) * 1000 / u64::from(plan.leaving.max(1))).min(1000) as u32);
        Next::Send(outcome)
    }
}
