//! Decides what this request will be, changing nothing: `commit` does that once there is an outcome.

use super::{Ask, Engine};
use crate::compact::plan::{Limits, Plan, Planner};
use crate::compact::summary::{self, Job};
use crate::compact::{self, quotes, working_set};
use crate::count::Gauge;
use crate::decide::classify::{self, Verdict};
use crate::decide::{self, Cause, Decision, Situation};
use crate::emit::{self, Continuity, Layout, Piece, View, markers};
use crate::error::Result;
use crate::options::Method;
use crate::read::Role;
use crate::read::overflow::Overflow;
use crate::record::{Record, Written};
use crate::scene::Scene;
use crate::state::{Checkpoint, Clip};
use crate::text::grouped;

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

/// A request that could be sent.
pub struct Draft<'a> {
    pub layout: Layout<'a>,
    pub continuity: Continuity,
    pub bare_until: usize,
    pub gauge: Gauge,
}

impl<'a> Draft<'a> {
    fn of(scene: &Scene<'a>, view: View) -> Draft<'a> {
        let layout = Layout::of(scene, view);
        let continuity = Continuity::of(scene, &layout);
        // Stripping it all is always accepted, and happens at most once for each change to the prefix.
        if scene.settings.model.binds_reasoning()
            && view.bare_until < scene.transcript.len()
            && continuity.strands_reasoning(&layout)
        {
            let mut bare = Draft::of(scene, View { bare_until: scene.transcript.len(), ..view });
            bare.continuity.break_at_stripped_reasoning(&layout);
            bare.gauge = scene.state.calibration.gauge(scene.settings, bare.continuity.extends);
            return bare;
        }
        let gauge = scene.state.calibration.gauge(scene.settings, continuity.extends);
        Draft { layout, continuity, bare_until: view.bare_until, gauge }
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
        let (limits, threshold) = limits(engine, &current);
        let tokens_before = current.gauge.expected(current.layout.raw);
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

    fn send(self, decision: Decision, prepare: Option<(Job, Ask)>) -> Next<'a> {
        let reminded = self.reminded();
        let Turn { current, clip, limits, .. } = self;
        let (draft, compaction) =
            reminded.map_or((current, None), |(draft, checkpoint, record)| (draft, Some((checkpoint, record))));
        let tokens_before = if clip.is_some() { self.tokens_before } else { draft.gauge.expected(draft.layout.raw) };
        Next::Send(Box::new(Outcome {
            decision,
            draft,
            compaction,
            clip,
            tokens_before,
            limits,
            prepare,
            lacks_summary: false,
        }))
    }

    fn send_compacted(
        self,
        decision: Decision,
        (draft, checkpoint, record): Compacted<'a>,
        lacks_summary: bool,
    ) -> Next<'a> {
        let Turn { clip, tokens_before, limits, .. } = self;
        let compaction = Some((checkpoint, record));
        let reason =
            format!("{} It came to {} tokens.", decision.reason, grouped(draft.gauge.expected(draft.layout.raw)));
        let decision = Decision { reason, ..decision };
        Next::Send(Box::new(Outcome {
            decision,
            draft,
            compaction,
            clip,
            tokens_before,
            limits,
            prepare: None,
            lacks_summary,
        }))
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
        if scene.settings.classifies && !is_demanded {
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

    /// The history may have changed under the first summary, but not for ever.
    fn may_ask(&self) -> bool {
        !self.engine.call.summary_failed && self.engine.call.summaries_asked < 2
    }

    /// A summary that is ready, but stops a little short of the cut, moves the cut back to it.
    fn plan_at_summary(&self, planner: &Planner, plan: Plan) -> Plan {
        let (_, upto) = summary::latest(self.scene, plan.cut);
        if upto == plan.cut || !planner.allows(upto) {
            return plan;
        }
        let earlier = planner.plan(upto);
        let is_enough = earlier.leaving >= plan.leaving / 2
            && earlier.space >= plan.space / 2
            && earlier.certain < self.limits.room / 4 * 3;
        if is_enough { earlier } else { plan }
    }

    /// With `may_defer`, a little prose is quoted in the record until there is enough to be worth a call.
    fn needs_summary(&self, plan: &Plan, may_defer: bool) -> bool {
        let scene = self.scene;
        let (earlier, upto) = summary::latest(scene, plan.cut);
        let is_little = || {
            let prose = quotes::agent_prose(scene, upto..plan.cut, &[]);
            scene.settings.method == Method::WorkingSet
                && quotes::fits_whole(scene, &prose, (working_set::NOTES_TOKENS - 100).min(plan.space / 12))
        };
        let is_new = upto.max(scene.opening.end) < plan.cut;
        scene.settings.summarizes
            && is_new
            && plan.summary_tokens().is_some()
            && !(may_defer && !earlier.is_empty() && is_little())
    }

    fn job(&self, plan: &Plan) -> Option<(Job, Ask)> {
        let job = Job::new(self.scene, plan.cut, plan.summary_tokens()?);
        let mut ask = Ask::alone(self.scene.settings.format, job.prompt()?, job.max_tokens);
        if let Some(pieces) = self.cached_prefix(plan.cut, job.max_tokens).filter(|_| job.is_single()) {
            ask.messages = emit::output(self.scene.settings.format, &pieces).0;
            ask.record = self.engine.checkpoint().map(|(_, record)| record.texts()).unwrap_or_default();
        }
        Some((job, ask))
    }

    /// The last request, or as much more as it takes to reach `cut`, followed by the instruction to summarise.
    fn cached_prefix(&self, cut: usize, max_tokens: u32) -> Option<Vec<Piece<'a>>> {
        let scene = self.scene;
        let mut layout = Layout::of(scene, self.view());
        let sent = scene.state.seen.anchor.0.clamp(cut, scene.transcript.len());
        let end = (sent..=scene.transcript.len()).chain((cut..sent).rev()).find(|&at| layout.live.can_insert(at))?;
        let shared = layout.body + self.current.continuity.shared;
        let through = layout.pieces.iter().rposition(|piece| piece.at < end).map_or(0, |last| last + 1);
        let notes = layout.pieces[through..]
            .iter()
            .take(shared.saturating_sub(through))
            .take_while(|piece| piece.entry().is_none())
            .count();
        layout.pieces.truncate((through + notes).max(layout.live_start));
        let continuity = Continuity::of(scene, &layout);
        markers::place(scene, &mut layout, &continuity);
        layout.pieces.push(Piece::said(scene, Role::User, summary::own_model_instruction(max_tokens), end));
        let raw = Continuity::tokens_before(scene, &layout, layout.pieces.len() - layout.body);
        let window =
            scene.settings.model.window.map_or(scene.settings.ceiling, |window| window.saturating_sub(max_tokens));
        let bytes = layout.pieces.iter().map(|piece| piece.bytes).fold(0, usize::saturating_add);
        let room = self.current.gauge.room(window).min(raw_cap(self.engine, &self.current));
        (raw <= room && bytes <= self.limits.max_bytes).then_some(layout.pieces)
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

/// The most raw tokens that the provider's errors allow.
pub fn raw_cap(engine: &Engine, current: &Draft) -> u32 {
    let learnt = engine.state.max_raw.unwrap_or(u32::MAX);
    let refused = f64::from(engine.state.last_request().map_or(current.layout.raw, |sent| sent.raw));
    let share = match engine.call.request.overflow {
        None | Some(Overflow::Unrelated) => return learnt,
        Some(Overflow::Tokens { limit: Some(limit), counted }) => {
            let counted = counted.unwrap_or(current.gauge.expected(refused as u32)).max(1);
            (f64::from(limit) / f64::from(counted) * 0.92).min(0.85)
        }
        Some(_) => 0.85,
    };
    learnt.min((refused * share) as u32)
}

fn limits(engine: &Engine, current: &Draft) -> (Limits, u32) {
    let (settings, state) = (&engine.settings, &engine.state);
    let gauge = state.calibration.gauge(settings, false);
    let cap = raw_cap(engine, current);
    let threshold = settings.threshold_under(settings.ceiling.min(gauge.expected(cap)));
    let mut max_bytes = state.max_bytes.unwrap_or(settings.model.max_request_bytes());
    if engine.call.request.overflow == Some(Overflow::Bytes) {
        max_bytes = max_bytes.min(current.layout.bytes / 10 * 7);
    }
    let limits = Limits {
        room: gauge.room(settings.ceiling).min(cap),
        threshold: gauge.raw_for(threshold),
        max_bytes: max_bytes.max(1),
    };
    (limits, threshold)
}
