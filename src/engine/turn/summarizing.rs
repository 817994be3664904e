//! Whether a plan needs a summary, and how to ask for it.

use super::{Turn, raw_cap};
use crate::compact::plan::{Plan, Planner};
use crate::compact::summary;
use crate::compact::summary::Job;
use crate::compact::{quotes, working_set};
use crate::engine::Ask;
use crate::history::Role;
use crate::request;
use crate::request::{Continuity, Layout, Piece, markers};
use crate::scene::Method;

impl<'a> Turn<'_, 'a> {
    /// The history may have changed under the first summary, but not for ever.
    pub(super) fn may_ask(&self) -> bool {
        !self.engine.call.summary_failed && self.engine.call.summaries_asked < 2
    }

    /// A summary that is ready, but stops a little short of the cut, moves the cut back to it.
    pub(super) fn plan_at_summary(&self, planner: &Planner, plan: Plan) -> Plan {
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
    pub(super) fn needs_summary(&self, plan: &Plan, may_defer: bool) -> bool {
        let scene = self.scene;
        let (earlier, upto) = summary::latest(scene, plan.cut);
        let is_little = || {
            let prose = quotes::agent_prose(scene, upto..plan.cut, &[]);
            scene.settings.method() == Method::WorkingSet
                && quotes::fits_whole(scene, &prose, (working_set::NOTES_TOKENS - 100).min(plan.space / 12))
        };
        let is_new = upto.max(scene.opening.end) < plan.cut;
        scene.settings.summarizes
            && scene.settings.policy != crate::settings::PolicyName::SlidingWindow
            && is_new
            && plan.summary_tokens().is_some()
            && !(may_defer && !earlier.is_empty() && is_little())
    }

    pub(super) fn job(&self, plan: &Plan) -> Option<(Job, Ask)> {
        let job = Job::new(self.scene, plan.cut, plan.summary_tokens()?);
        let mut ask = Ask::alone(self.scene.settings.format, job.prompt()?, job.max_tokens);
        if let Some(pieces) = self.cached_prefix(plan.cut, job.max_tokens).filter(|_| job.is_single()) {
            ask.messages = request::output(self.scene.settings.format, &pieces).0;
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
        markers::place(&scene.marking(), &mut layout, &continuity);
        layout.pieces.push(Piece::said(scene, Role::User, summary::own_model_instruction(max_tokens), end));
        let raw = Continuity::tokens_before(scene, &layout, layout.pieces.len() - layout.body);
        let window =
            scene.settings.model.window.map_or(scene.settings.ceiling, |window| window.saturating_sub(max_tokens));
        let bytes = layout.pieces.iter().map(|piece| piece.bytes).fold(0, usize::saturating_add);
        let room = self.current.gauge.room(window).min(raw_cap(self.engine, &self.current));
        (raw <= room && bytes <= self.limits.max_bytes).then_some(layout.pieces)
    }
}
