//! Notes that bring condensed text back. They follow what was already sent, so they cost no cache.

use super::{Decider, Rewritten};
use crate::request::{Written, place_for_note};
use crate::select::{part_of, working_set};
use crate::state::{Anchor, Reminder};

/// The share of the room that is left that one note may take.
const NOTE_SHARE: f64 = 0.25;

impl<'a> Decider<'_, 'a> {
    /// The present request with a reminder, if its new turns call for one and there is room.
    pub(super) fn reminded(&self) -> Option<Rewritten<'a>> {
        let (inputs, layout, limits) = (self.inputs, &self.current.layout, self.bounds.limits);
        if !self.contents.has_working_set || self.new_clip.is_some() || !self.current.continuity.extends {
            return None;
        }
        let (checkpoint, record) = self.engine.checkpoint()?;
        let space = part_of(limits.threshold.min(limits.room).checked_sub(layout.raw)?, NOTE_SHARE);
        let body = working_set::reminder(inputs, self.state, (checkpoint, record), space)?;
        let (mut checkpoint, mut record) = (checkpoint.clone(), record.clone());
        let note = Written::reminder(inputs, self.state, &body);
        let least_raw = layout.raw + note.tokens;
        record.texts.push(note);
        let (anchor, before) = (
            Anchor::at(inputs.transcript, inputs.transcript.len()),
            place_for_note(inputs, &layout.live, self.state.seen.anchor.len),
        );
        checkpoint.reminders.push(Reminder { anchor, before, body });
        let reminded = self.rewritten(checkpoint, record);
        let draft = &reminded.draft;
        // Some models forget their reasoning at a user message.
        (draft.layout.raw >= least_raw && draft.continuity.extends && limits.admit(&draft.layout)).then_some(reminded)
    }
}
