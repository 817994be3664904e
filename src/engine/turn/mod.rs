//! Decides what this request will be, changing nothing: `commit` does that once there is an outcome.

mod draft;
mod limits;
mod summarizing;

pub use draft::Draft;
pub use limits::raw_cap;

use super::{Ask, Engine};
use crate::base::error::Result;
use crate::base::text::grouped;
use crate::compact;
use crate::compact::plan::{Limits, Plan, Planner};
use crate::compact::summary::Job;
use crate::compact::working_set;
use crate::decide;
use crate::decide::classify;
use crate::decide::classify::Verdict;
use crate::decide::{Cause, Decision, Situation};
use crate::formats::overflow::Overflow;
use crate::record::{Record, Written};
use crate::request::View;
use crate::scene::Scene;
use crate::state::{Checkpoint, Clip};

pub enum Next<'a> {
    Classify(String),
    Summarize(Job, Ask),
    Wait,
    Send(Box<Outcome<'a>>),
}

pub struct Outcome<'a> {
    pub decision: Decision,
    pub draft: Draft<'a>,
    pub compaction: Option<(Checkpoint, Record)>,
    pub clip: Option<Clip>,
    pub tokens_before: u32,
    pub limits: Limits,
    pub prepare: Option<(Job, Ask)>,
    /// The record was made without the summary that it should have had.
    pub lacks_summary: bool,
}

impl<'a> Outcome<'a> {
    fn take(&mut self, (draft, checkpoint, record): Compacted<'a>) {
        (self.draft, self.compaction) = (draft, Some((checkpoint, record)));
    }
}

pub struct Turn<'s, 'a> {
    engine: &'a Engine,
    scene: &'s Scene<'a>,
    clips: Vec<Clip>,
    clip: Option<Clip>,
    current: Draft<'a>,
    tokens_before: u32,
    /// For a request that is laid out anew.
    limits: Limits,
    threshold: u32,
}

impl<'s, 'a> Turn<'s, 'a> {
    pub fn run(engine: &'a Engine, scene: &'s Scene<'a>) -> Result<Next<'a>> {
        let state = scene.state;
        let current = Draft::of(
            scene,
            View { checkpoint: engine.checkpoint(), clips: &state.clips, bare_until: state.bare_until },
        );
        let (limits, threshold) = limits::limits(engine, &current);
        let tokens_before = current.tokens();
        let turn =
            Turn { engine, scene, clips: state.clips.clone(), clip: None, current, tokens_before, limits, threshold };
        if turn.fits() {
            return Ok(turn.below_ceiling());
        }
        turn.at_ceiling()
    }

    fn view(&self) -> View<'_> {
        View { checkpoint: self.engine.checkpoint(), clips: &self.clips, bare_until: self.current.bare_until }
    }

    /// What the provider has measured needs no margin, so the present request may be larger than a new one.
    fn fits(&self) -> bool {
        let measured = self.current.gauge.room(self.scene.settings.ceiling).min(raw_cap(self.engine, &self.current));
        Limits { room: measured, ..self.limits }.admit(&self.current.layout)
    }

    /// The present request with a reminder, if its new turns call for one and there is room.
    fn reminded(&self) -> Option<Compacted<'a>> {
        let (checkpoint, record) =
            self.engine.checkpoint().filter(|_| self.clip.is_none() && self.current.continuity.extends)?;
        let space = self.limits.threshold.min(self.limits.room).checked_sub(self.current.layout.raw)? / 4;
        let reminder = working_set::reminder(self.scene, &self.current.layout, checkpoint, space)?;
        let (mut checkpoint, mut record) = (checkpoint.clone(), record.clone());
        record.0.push(Written::reminder(self.scene, &reminder.excerpts));
        checkpoint.reminders.push(reminder);
        let draft = Draft::of(self.scene, View { checkpoint: Some((&checkpoint, &record)), ..self.view() });
        // Some models forget their reasoning at a user message.
        let loses_nothing = draft.layout.raw >= self.current.layout.raw + record.0.last()?.tokens;
        (loses_nothing && draft.continuity.extends && self.limits.admit(&draft.layout))
            .then_some((draft, checkpoint, record))
    }

    /// The present request, as it stands.
    fn outcome(self, decision: Decision) -> Box<Outcome<'a>> {
        let Turn { current: draft, clip, tokens_before, limits, .. } = self;
        let (compaction, prepare, lacks_summary) = (None, None, false);
        Box::new(Outcome { decision, draft, compaction, clip, tokens_before, limits, prepare, lacks_summary })
    }

    fn send(self, decision: Decision, prepare: Option<(Job, Ask)>) -> Next<'a> {
        let reminded = self.reminded();
        let mut outcome = self.outcome(decision);
        outcome.prepare = prepare;
        if let Some(reminded) = reminded {
            outcome.take(reminded);
            outcome.tokens_before = outcome.draft.tokens();
        }
        Next::Send(outcome)
    }

    fn send_compacted(self, decision: Decision, compacted: Compacted<'a>, lacks_summary: bool) -> Next<'a> {
        let mut outcome = self.outcome(decision);
        outcome.take(compacted);
        outcome.lacks_summary = lacks_summary;
        outcome.decision.reason += &format!(" It came to {} tokens.", grouped(outcome.draft.tokens()));
        Next::Send(outcome)
    }

    fn at_ceiling(mut self) -> Result<Next<'a>> {
        let (scene, call) = (self.scene, &self.engine.call);
        let ceiling = scene.settings.ceiling;
        let decision = match call.request.overflow {
            Some(overflow) if overflow != Overflow::Unrelated => {
                Decision::new(Cause::Overflow, "The provider found the last request too long.".into())
            }
            _ if self.current.layout.bytes > self.limits.max_bytes => {
                let bytes = grouped(self.current.layout.bytes as u64);
                Decision::new(
                    Cause::Ceiling,
                    format!("At {bytes} bytes, the request is larger than the provider takes."),
                )
            }
            _ => {
                let (tokens, ceiling) = (grouped(self.tokens_before), grouped(ceiling));
                Decision::new(
                    Cause::Ceiling,
                    format!("At {tokens} tokens, the prompt leaves no safe margin under the ceiling of {ceiling}."),
                )
            }
        };
        if self.current.layout.bytes <= self.limits.max_bytes {
            self.limits.room = self.limits.room.min(self.current.gauge.room(ceiling));
        }
        for generous in [true, false] {
            if let Some(clip) = Planner::new(scene, &self.current.layout, self.limits, generous).clip() {
                self.clips.push(clip);
                self.clip = Some(clip);
                self.current = Draft::of(scene, self.view());
                if self.fits() {
                    let reason = format!("{} Its newest turn was shortened.", decision.reason);
                    return Ok(self.send(Decision { reason, ..decision }, None));
                }
            }
            let planner = Planner::new(scene, &self.current.layout, self.limits, generous);
            let Some(cut) = planner.fitting_cut() else { continue };
            let plan = self.plan_at_summary(&planner, planner.plan(cut));
            let lacks_summary = self.needs_summary(&plan, false);
            if lacks_summary && self.engine.job.is_some() {
                return Ok(Next::Wait);
            }
            if let Some((job, ask)) = (lacks_summary && self.may_ask()).then(|| self.job(&plan)).flatten() {
                return Ok(Next::Summarize(job, ask));
            }
            if let Some(compacted) = self.compact(&plan) {
                return Ok(self.send_compacted(decision, compacted, lacks_summary));
            }
        }
        let gauge = scene.state.calibration.gauge(scene.settings, false);
        let ceiling = ceiling.min(gauge.expected(raw_cap(self.engine, &self.current)));
        Err(Planner::new(scene, &self.current.layout, self.limits, false).cannot_fit(&gauge, ceiling))
    }

    fn below_ceiling(self) -> Next<'a> {
        let (scene, call, state) = (self.scene, &self.engine.call, self.scene.state);
        let Draft { layout, continuity, gauge, .. } = &self.current;
        let situation =
            Situation { scene, layout, continuity, gauge: *gauge, threshold: self.threshold, now: call.request.now };
        let is_possible = call.request.force || state.requested_by_agent || decide::may_be_due(&situation);
        let planner = is_possible.then(|| Planner::new(scene, layout, self.limits, true));
        let plan = planner.as_ref().and_then(|planner| Some(planner.plan(planner.recent_cut()?)));
        let decision = decide::decide(&situation, plan.as_ref(), call.request.force);
        let (Some(planner), Some(plan)) = (planner, plan) else { return self.send(decision, None) };

        let is_demanded = matches!(decision.cause, Cause::Forced | Cause::Agent);
        let is_priced = matches!(decision.cause, Cause::Pays | Cause::CacheExpired);
        let in_background = scene.settings.background && decision.cause != Cause::Forced;
        let prepares_ahead = in_background && decision.is_near && decision.cause == Cause::NotDue;
        if !(decision.cause.compacts() || prepares_ahead) {
            return self.send(decision, None);
        }
        let plan = self.plan_at_summary(&planner, plan);
        let needs_summary = self.needs_summary(&plan, is_priced);
        let turn = state.tally.requests;
        let is_backing_off =
            call.summary_failed || turn < state.summary_backoff.until_turn && decision.cause != Cause::Forced;
        let is_preparing = self.engine.job.is_some() || (state.preparing_until as f64) > call.request.now;
        if needs_summary && in_background && !is_backing_off {
            let prepare = (!is_preparing).then(|| self.job(&plan)).flatten();
            let decision = if decision.cause.compacts() {
                decision.hold(Cause::Preparing, "the summary is being prepared")
            } else {
                decision
            };
            return self.send(decision, prepare);
        }
        if !decision.cause.compacts() {
            return self.send(decision, None);
        }
        if needs_summary && (is_backing_off || !self.may_ask()) {
            return self.send(decision.hold(Cause::BackingOff, "there is no usable summary"), None);
        }
        if scene.settings.classifies
            && scene.settings.policy != crate::settings::PolicyName::SlidingWindow
            && !is_demanded
        {
            let why = match call.verdict {
                None if turn >= state.classify_backoff.until_turn => {
                    return Next::Classify(classify::prompt(scene, &layout.live.turns));
                }
                None => Some("`classify` said to wait a moment ago"),
                Some(None) => Some("`classify` gave no clear answer"),
                Some(Some(Verdict::MidDerivation)) => Some("the run is mid_derivation"),
                Some(Some(Verdict::Stuck)) => Some("the run is stuck"),
                Some(Some(_)) => None,
            };
            if let Some(why) = why {
                return self.send(decision.hold(Cause::Held, why), None);
            }
        }
        if needs_summary && self.engine.job.is_some() {
            return Next::Wait;
        }
        if let Some((job, ask)) = needs_summary.then(|| self.job(&plan)).flatten() {
            return Next::Summarize(job, ask);
        }
        match self.compact(&plan).filter(|(draft, ..)| draft.layout.raw < layout.raw || decision.cause == Cause::Window)
        {
            Some(compacted) => self.send_compacted(decision, compacted, false),
            None => self.send(
                Decision {
                    waste: f64::NEG_INFINITY,
                    ..decision.hold(Cause::NothingToGain, "the record would be no smaller")
                },
                None,
            ),
        }
    }

    /// Builds the record, with less space each time if the request does not fit.
    fn compact(&self, plan: &Plan) -> Option<Compacted<'a>> {
        let mut space = plan.space;
        loop {
            let checkpoint = compact::checkpoint(self.scene, plan, space);
            let record = Record::of(self.scene, &checkpoint);
            let draft = Draft::of(self.scene, View { checkpoint: Some((&checkpoint, &record)), ..self.view() });
            let fits = self.limits.admit(&draft.layout);
            // Choices are made by estimate, and the caller's tokenizer may count far more.
            let is_within_plan = draft.layout.raw <= plan.certain + plan.space + plan.space / 8 + 64;
            match space {
                _ if fits && (is_within_plan || space <= plan.space / 4) => return Some((draft, checkpoint, record)),
                0 => return None,
                1..100 => space = 0,
                _ => space = space / 5 * 3,
            }
        }
    }
}

type Compacted<'a> = (Draft<'a>, Checkpoint, Record);
