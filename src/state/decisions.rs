//! What has been decided about the history. Each decision is tied to the entries that it was made from.

use super::{Anchor, Passage};
use crate::base::text;
use serde::{Deserialize, Serialize};

/// For checkpoints and summaries. The rest of the state, facts aside, stays under 20 KiB by its own caps.
const DECISION_BYTES: usize = 44 * 1024;
/// With the summary that it shows. That leaves room for the next summary.
const CHECKPOINT_BYTES: usize = 34 * 1024;
const MOST_KEPT: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Decisions {
    /// Oldest first. The earlier ones serve after a rewind.
    pub checkpoints: Vec<Checkpoint>,
    pub summaries: Vec<Summary>,
    pub clips: Vec<Clip>,
    /// Reasoning before this entry has been stripped, and may never come back.
    pub bare_until: usize,
}

/// One compaction: a record stands in for the entries before `upto`, apart from those that are pinned or kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub upto: usize,
    pub anchor: Anchor,
    /// How many entries the history had when it was made.
    pub made_at: usize,
    pub kept: Vec<usize>,
    /// Whether the results beside those that are pinned are cut short.
    pub shortens_kept: bool,
    /// Facts with a lower id are in the record.
    pub facts_below: u32,
    pub summary: Option<ShownSummary>,
    /// The ceiling forced it before the summariser had seen what it removes.
    pub lacks_summary: bool,
    /// How much of the task there is room for, should the history lose it.
    pub task_bytes: usize,
    /// The rest of the record.
    pub body: Passage,
    /// After a migration, the body has to be chosen again, in about this many tokens.
    pub awaits_body: Option<u32>,
    pub reminders: Vec<Reminder>,
    /// Written into a record that replaces one in the history. Two of those could otherwise read the same, and a fact
    /// that followed the later one would be taken to hold after a return to the earlier.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub serial: Option<u32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ShownSummary {
    pub id: u32,
    /// How much of it there was room for.
    pub bytes: usize,
}

/// Condensed text that a later turn came back to, sent again beside that turn.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reminder {
    /// The history that it was chosen for.
    pub anchor: Anchor,
    /// The entry that its note stands before.
    pub before: usize,
    pub body: Passage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub id: u32,
    /// It covers the entries before this one.
    pub upto: usize,
    /// Everything that its writer saw, which may be more.
    pub anchor: Anchor,
    pub text: String,
}

/// Shortens what is too large in the entries from `from` up to the anchor.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Clip {
    pub from: usize,
    pub anchor: Anchor,
    /// The most tokens of text that one part keeps.
    pub cap: u32,
    /// The parts before this entry and part lose their media.
    pub media_before: (usize, usize),
}

impl Checkpoint {
    fn stored_bytes(&self) -> usize {
        const FIELDS: usize = 320;
        const REMINDER_FIELDS: usize = 110;
        let reminders: usize =
            self.reminders.iter().map(|reminder| REMINDER_FIELDS + reminder.body.stored_bytes()).sum();
        FIELDS + 7 * self.kept.len() + self.body.stored_bytes() + reminders
    }

    pub fn spare_bytes(&self) -> usize {
        CHECKPOINT_BYTES
            .saturating_sub(self.stored_bytes() + self.summary.map_or(0, |summary| summary.bytes + summary.bytes / 16))
    }

    pub fn shows(&self, summary: &Summary) -> bool {
        self.summary.is_some_and(|shown| shown.id == summary.id)
    }
}

impl Decisions {
    pub fn checkpoint(&self) -> Option<&Checkpoint> {
        self.checkpoints.last()
    }

    /// The first live entry.
    pub fn upto(&self) -> usize {
        self.checkpoint().map_or(0, |checkpoint| checkpoint.upto)
    }

    /// The newest summary that stops at or before `cut`.
    pub fn summary_before(&self, cut: usize) -> Option<&Summary> {
        self.summaries.iter().rfind(|summary| summary.upto <= cut)
    }

    pub fn add_summary(&mut self, upto: usize, anchor: Anchor, text: String) {
        let shown = self.checkpoints.iter().filter_map(|checkpoint| Some(checkpoint.summary?.id));
        let id =
            self.summaries.iter().map(|summary| summary.id).chain(shown).max().map_or(0, |last| last.wrapping_add(1));
        // One beyond the last record was only a step towards this one.
        let live = self.upto();
        self.summaries.retain(|summary| summary.upto <= live);
        self.summaries.push(Summary { id, upto, anchor, text });
        self.shed();
    }

    pub fn add_checkpoint(&mut self, checkpoint: Checkpoint) {
        self.clips.retain(|clip| clip.anchor.len > checkpoint.upto);
        self.checkpoints.retain(|earlier| earlier.upto < checkpoint.upto);
        self.checkpoints.push(checkpoint);
        self.shed();
    }

    pub fn add_clip(&mut self, clip: Clip) {
        self.clips.retain(|earlier| earlier.from < clip.from);
        self.clips.push(clip);
    }

    /// Drops what only a rewind would need, checkpoints first, because summaries were paid for.
    fn shed(&mut self) {
        loop {
            let summaries = self.summaries.iter().map(|summary| 80 + text::json_len(&summary.text));
            let is_too_large =
                self.checkpoints.iter().map(Checkpoint::stored_bytes).chain(summaries).sum::<usize>() > DECISION_BYTES;
            let is_spare = |summary: &Summary| !self.checkpoints.iter().any(|checkpoint| checkpoint.shows(summary));
            let older = &self.summaries[..self.summaries.len().saturating_sub(1)];
            if self.checkpoints.len() > if is_too_large { 1 } else { MOST_KEPT } {
                self.checkpoints.remove(0);
            } else if let (Some(spare), true) =
                (older.iter().position(is_spare), is_too_large || self.summaries.len() > MOST_KEPT)
            {
                self.summaries.remove(spare);
            } else {
                return;
            }
        }
    }

    /// Later code indexes by these on the word of the anchors.
    pub(super) fn is_plausible(&self) -> bool {
        let is_within = |checkpoint: &Checkpoint| {
            checkpoint.upto <= checkpoint.anchor.len && checkpoint.kept.iter().all(|&entry| entry < checkpoint.upto)
        };
        self.checkpoints.iter().all(is_within)
            && self.summaries.iter().all(|summary| summary.upto <= summary.anchor.len)
            && self.clips.iter().all(|clip| clip.from < clip.anchor.len)
    }
}
