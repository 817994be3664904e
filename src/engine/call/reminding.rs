//! Notes that bring condensed text back. They follow what was already sent, so they cost no cache.

use super::{Decider, Draft, Rewritten};
use crate::base::text::grouped;
use crate::policy::Decision;
use crate::request::{Record, Written, place_for_note};
use crate::select::plan::Plan;
use crate::select::recollection::{self, Recollection};
use crate::select::{Budget, part_of, working_set};
use crate::state::{Anchor, Cause, Checkpoint, Passage, Reminder};

/// The share of the room that is left that a note on a file may take.
const NOTE_SHARE: f64 = 0.25;
/// With room for less than this share of what a message calls for, room is made.
const LEAST_RECALLED: f64 = 0.75;
const MOST_AFTER_COMPACTION: f64 = 0.97;
/// A note is chosen by estimate, and the caller's tokenizer may count more. It is then tried at these shares of the room.
const RETRIES: [f64; 3] = [1.0, 0.8, 0.4];

/// A request, and the checkpoint that it was laid out from.
struct Base<'s, 'a> {
    draft: &'s Draft<'a>,
    checkpoint: &'s Checkpoint,
    record: &'s Record,
    /// The raw size that a note may bring it to.
    limit: u32,
}

impl Base<'_, '_> {
    fn room(&self) -> Budget {
        Budget { tokens: self.limit.saturating_sub(self.draft.layout.raw), bytes: self.checkpoint.spare_bytes() }
    }
}

impl<'a> Decider<'_, 'a> {
    /// The size that a note may bring the request to without making a compaction due.
    fn limit_with_notes(&self) -> u32 {
        self.bounds.limits.threshold.min(self.bounds.limits.room)
    }

    fn as_it_stands(&self) -> Option<Base<'_, 'a>> {
        let (checkpoint, record) = self.engine.checkpoint()?;
        Some(Base { draft: &self.current, checkpoint, record, limit: self.limit_with_notes() })
    }

    fn recollect(&self, base: &Base) -> Option<Recollection> {
        if !self.contents.has_working_set || self.new_clip.is_some() {
            return None;
        }
        Recollection::of(self.inputs, self.state, (base.checkpoint, base.record), self.limit_with_notes())
    }

    /// For the request as it stands. A message that has been sent keeps the note that it had, or its lack of one.
    fn recollection(&self) -> Option<&Recollection> {
        let search = || {
            let (base, message) = (self.as_it_stands()?, recollection::newest_message(self.inputs.transcript)?);
            let has_note = base.checkpoint.reminders.last().is_some_and(|note| note.anchor.len > message);
            if message < self.state.seen.anchor.len || has_note { None } else { self.recollect(&base) }
        };
        self.recollection.get_or_init(search).as_ref()
    }

    /// `sent_entries` is how many entries the note has to follow.
    fn with_note(&self, base: &Base<'_, 'a>, body: Passage, sent_entries: usize) -> Option<Rewritten<'a>> {
        let (inputs, Draft { layout, continuity, .. }) = (self.inputs, base.draft);
        let (mut checkpoint, mut record) = (base.checkpoint.clone(), base.record.clone());
        let note = Written::reminder(inputs, self.state, &body);
        let least_raw = layout.raw + note.tokens;
        record.texts.push(note);
        let anchor = Anchor::at(inputs.transcript, inputs.transcript.len());
        checkpoint.reminders.push(Reminder {
            anchor,
            before: place_for_note(inputs, &layout.live, sent_entries),
            body,
        });
        let reminded = self.rewritten(checkpoint, record);
        let draft = &reminded.draft;
        // Some models forget their reasoning at a user message.
        let only_adds = draft.layout.raw >= least_raw && draft.continuity.extends >= continuity.extends;
        (only_adds && self.bounds.limits.admit(&draft.layout)).then_some(reminded)
    }

    fn with_recollection(
        &self,
        base: &Base<'_, 'a>,
        recollection: &Recollection,
        sent_entries: usize,
    ) -> Option<Rewritten<'a>> {
        let room = base.room();
        let tokens = room.tokens.min(recollection.cost().tokens);
        RETRIES.into_iter().find_map(|share| {
            let body = recollection.note(self.inputs, Budget { tokens: part_of(tokens, share), ..room })?;
            self.with_note(base, body, sent_entries).filter(|noted| noted.draft.layout.raw <= base.limit)
        })
    }

    /// The present request with a note, if its new turns call for one and there is room.
    pub(super) fn reminded(&self) -> Option<Rewritten<'a>> {
        let (base, sent_entries) = (self.as_it_stands()?, self.state.seen.anchor.len);
        if let Some(recollection) = self.recollection() {
            return self.with_recollection(&base, recollection, sent_entries);
        }
        if !self.contents.has_working_set || self.new_clip.is_some() || !self.current.continuity.extends {
            return None;
        }
        let space = part_of(base.limit.checked_sub(self.current.layout.raw)?, NOTE_SHARE);
        let body = working_set::reminder(self.inputs, self.state, (base.checkpoint, base.record), space)?;
        self.with_note(&base, body, sent_entries)
    }

    /// A compacted request with what the user's message calls for, which may be among what has only just left.
    pub(super) fn reminded_after(
        &self,
        Rewritten { draft, checkpoint, record }: &Rewritten<'a>,
    ) -> Option<Rewritten<'a>> {
        // Note and all, a compaction leaves the request smaller than it found it.
        let limit = self.limit_with_notes().min(part_of(self.current.layout.raw, MOST_AFTER_COMPACTION));
        let base = Base { draft, checkpoint, record, limit };
        self.with_recollection(&base, &self.recollect(&base)?, 0)
    }

    /// What the user's message calls for, if room is to be made for it.
    fn pressing_need(&self) -> Option<Budget> {
        self.recollection().filter(|wanted| wanted.is_worth_a_compaction()).map(Recollection::cost)
    }

    fn lack_of_room(&self, cause: Cause) -> Decision {
        let tokens = grouped(self.tokens_before);
        Decision::new(
            cause,
            format!(
                "At {tokens} tokens, the prompt has no room for the earlier passages that the user's message bears on."
            ),
        )
    }

    /// With no usable summary, a compaction waits for the ceiling. If the passages would pass that, it has been reached.
    pub(super) fn making_room_unsummarized(&self, plan: &Plan) -> Option<(Decision, Rewritten<'a>)> {
        let needed = part_of(self.pressing_need()?.tokens, LEAST_RECALLED);
        if self.current.layout.raw + needed <= self.bounds.limits.room {
            return None;
        }
        let mut compacted = self.compact(plan)?;
        compacted.checkpoint.lacks_summary = true;
        (compacted.draft.layout.raw + needed <= self.current.layout.raw)
            .then(|| (self.lack_of_room(Cause::Ceiling), compacted))
    }

    /// A compaction to make room for what the user's message calls for, if that is needed and would do it.
    pub(super) fn making_room(&self) -> Option<(Decision, Plan)> {
        let (wanted, room) = (self.pressing_need()?, self.as_it_stands()?.room());
        let needed = part_of(wanted.tokens, LEAST_RECALLED);
        if needed <= room.tokens && wanted.bytes <= room.bytes {
            return None;
        }
        let planner = self.planner(true);
        let plan = planner.plan(planner.voluntary_cut()?, &self.contents);
        let makes_room = plan.certain + plan.space + needed <= self.limit_with_notes().min(self.current.layout.raw);
        makes_room.then(|| (self.lack_of_room(Cause::Threshold), self.plan_at_summary(&planner, plan)))
    }
}
