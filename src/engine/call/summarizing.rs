//! Whether a plan needs a summary, and how to ask for it.

use super::Decider;
use crate::engine::Ask;
use crate::history::Role;
use crate::request::{self, Continuity, Layout, Piece, markers, roles};
use crate::select::plan::{Plan, Planner};
use crate::select::summary::Job;
use crate::select::{SummarySource, part_of};
use crate::state::Anchor;

/// The history may change while a summary is awaited, but not for ever.
const MOST_ASKS: u32 = 2;
/// A summary that is further behind in a store catches up this many entries at a time, so that they fit in memory.
const LONGEST_LAG: usize = 1000;

/// A summary's request, in the form that extends the cached prefix.
struct Prefix<'a> {
    pieces: Vec<Piece<'a>>,
    /// The entry at which it ends.
    end: usize,
    raw: u32,
}

impl<'a> Decider<'_, 'a> {
    pub(super) fn may_ask(&self) -> bool {
        !self.engine.call.summary_failed && self.engine.call.summaries_asked < MOST_ASKS
    }

    fn summarized_upto(&self, cut: usize) -> usize {
        self.state.decisions.summary_before(cut).map_or(0, |summary| summary.upto)
    }

    /// A summary that is ready, but stops a little short of the cut, moves the cut back to it.
    pub(super) fn plan_at_summary(&self, planner: &Planner, plan: Plan) -> Plan {
        let upto = self.summarized_upto(plan.cut);
        if upto == plan.cut || !planner.allows(upto) {
            return plan;
        }
        let earlier = planner.plan(upto, &self.contents);
        let is_enough = earlier.leaving >= plan.leaving / 2
            && earlier.space >= plan.space / 2
            && earlier.certain < part_of(self.bounds.limits.room, 0.75);
        if is_enough { earlier } else { plan }
    }

    pub(super) fn needs_summary(&self, plan: &Plan) -> bool {
        let is_new = self.summarized_upto(plan.cut).max(self.inputs.opening.end) < plan.cut;
        self.inputs.settings.summarizes
            && self.contents.summary != SummarySource::None
            && is_new
            && plan.summary_tokens().is_some()
    }

    pub(super) fn job(&self, plan: &Plan) -> Option<(Job, Ask)> {
        let (format, focus) = (self.inputs.settings.format, &self.engine.call.request.instructions);
        let reach = self.summarized_upto(plan.cut) + LONGEST_LAG;
        let is_far_behind = self.inputs.transcript.entries.tail_start() > 0 && reach < self.state.decisions.upto();
        let cut = if is_far_behind { reach } else { plan.cut };
        let mut job = Job::new(self.inputs, self.state, self.contents.summary, cut, plan.summary_tokens()?, focus);
        let mut ask = Ask::alone(format, job.prompt()?, job.max_tokens());
        if job.is_single()
            && !is_far_behind
            && let Some(Prefix { pieces, end, raw }) = self.cached_prefix(plan.cut, &job)
        {
            ask.messages = request::output(format, &pieces).0;
            job.prefix_tokens = Some(self.current.gauge.expected(raw));
            ask.record = self.engine.record_texts();
            let notes = self.engine.checkpoint().into_iter().flat_map(|(checkpoint, _)| {
                checkpoint.reminders.iter().map(|note| note.anchor).chain([checkpoint.anchor])
            });
            let facts = self.state.facts.list.iter().filter_map(|fact| fact.anchor);
            job.seen_in_messages = notes.chain(facts).fold(Anchor::at(self.inputs.transcript, end), Anchor::or_longer);
        }
        Some((job, ask))
    }

    /// The last request, or as much more as it takes to reach `cut`, followed by the instruction to summarise.
    /// `None` if the cache no longer holds it, if it would not fit, or if it would not show all that the prompt does.
    fn cached_prefix(&self, cut: usize, job: &Job) -> Option<Prefix<'a>> {
        let (inputs, settings) = (self.inputs, self.inputs.settings);
        if self.current.continuity.is_cache_lost(self.state, &self.state.costs(settings), self.engine.call.request.now)
        {
            return None;
        }
        let mut layout = Layout::of(inputs, self.view());
        let has_unseen = self.engine.checkpoint().is_some_and(|(checkpoint, _)| checkpoint.lacks_summary);
        if has_unseen || layout.shortened.iter().any(|entry| (layout.live.range.start..cut).contains(entry)) {
            return None;
        }
        let sent = self.state.seen.anchor.len.clamp(cut, inputs.transcript.len());
        let end = (sent..=inputs.transcript.len()).chain((cut..sent).rev()).find(|&at| layout.live.can_insert(at))?;
        let shared = layout.body + self.current.continuity.shared;
        let through = layout.pieces.iter().rposition(|piece| piece.at < end).map_or(0, |last| last + 1);
        let sent_notes = layout.pieces[through..]
            .iter()
            .take(shared.saturating_sub(through))
            .take_while(|piece| piece.entry().is_none())
            .count();
        layout.pieces.truncate((through + sent_notes).max(layout.live_start));
        let continuity = Continuity::of(inputs, self.state, &layout);
        markers::place(&self.engine.marking(), &mut layout, &continuity);
        let instruction = Piece::said(inputs, Role::User, job.own_model_instruction(), end);
        roles::append(inputs, &mut layout.pieces, instruction);

        let raw = Continuity::tokens_before(inputs, &layout, layout.pieces.len() - layout.body);
        let window = settings.model.window.map_or(settings.ceiling, |window| window.saturating_sub(job.max_tokens()));
        let bytes = layout.pieces.iter().map(|piece| piece.bytes).fold(0, usize::saturating_add);
        let images: u32 = layout.pieces.iter().map(|piece| piece.images.count).sum();
        let fits = raw <= self.current.gauge.room(window).min(self.bounds.raw_cap)
            && bytes <= self.bounds.limits.max_bytes
            && images <= settings.model.most_images(layout.images.large > 0);
        fits.then_some(Prefix { pieces: layout.pieces, end, raw })
    }
}
