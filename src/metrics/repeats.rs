//! Tells calls that fetch again what a compaction removed from repeats that would have happened anyway.

use crate::base::hash::{Hash, Set};
use crate::base::text;
use crate::formats::tools::RECALL;
use crate::history::{Part, PartId};
use crate::scene::Scene;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::ops::Range;

const MOST_CALLS: usize = 20;
const ENTRIES_SEARCHED: usize = 2000;
const OUTPUTS_CHECKED: usize = 64;
/// A shorter output is a status check, not something to remember.
const WORTH_FETCHING: usize = 40;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Repeats {
    pub count: u32,
    pub unrelated: u32,
    pub calls: VecDeque<RepeatedCall>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RepeatedCall {
    pub turn: u32,
    pub tool: String,
    pub r#ref: String,
    pub compaction_turn: u32,
}

pub struct Repeat {
    tool: String,
    reference: String,
    /// The position of the output that it fetched again, if a compaction is to blame.
    pub lost_at: Option<usize>,
}

impl Repeats {
    pub fn add(&mut self, repeat: Repeat, turn: u32, to_blame: Option<u32>) {
        let Some(compaction_turn) = to_blame else { return self.unrelated = self.unrelated.saturating_add(1) };
        self.count = self.count.saturating_add(1);
        super::push_capped(
            &mut self.calls,
            RepeatedCall { turn, tool: repeat.tool, r#ref: repeat.reference, compaction_turn },
            MOST_CALLS,
        );
    }
}

/// Timings and chunk ids differ between two runs that say the same.
fn says_the_same(old: &Part, new: &Part) -> bool {
    let (old_text, new_text) = (text::head(&old.text, 50_000), text::head(&new.text, 50_000));
    old.content == new.content || {
        let known: Set = old_text.lines().map(Hash::of).collect();
        let repeated: usize =
            new_text.lines().filter(|line| known.has(Hash::of(line))).map(|line| line.len() + 1).sum();
        repeated * 10 >= new_text.len() * 9
    }
}

/// The repeats among the outputs in `new`.
pub fn find(scene: &Scene, new: Range<usize>) -> Vec<Repeat> {
    let (transcript, upto) = (scene.transcript, scene.state.upto());
    let outputs = transcript.parts(new).filter(|(id, _)| transcript.is_output(*id)).take(OUTPUTS_CHECKED);
    let repeat = |(id, output): (PartId, &Part)| {
        let call_id = transcript.action_of(id)?;
        let call = transcript.part(call_id)?;
        let is_substantial = output.text.len() >= WORTH_FETCHING;
        // The same words for another purpose, as in a changed `description`, show in the same output.
        let matches = |part: &Part| {
            part.content == call.content || part.content == output.content && output.text.len() >= 10 * WORTH_FETCHING
        };
        let mut earlier = transcript.parts(call_id.entry.saturating_sub(ENTRIES_SEARCHED)..call_id.entry).rev();
        let (match_id, _) = earlier.find(|(_, part)| matches(part))?;
        let answers = |(id, _): &(PartId, &Part)| {
            *id == match_id && transcript.is_output(*id) || transcript.action_of(*id) == Some(match_id)
        };
        let old = transcript.parts(match_id.entry..call_id.entry.min(match_id.entry + 128)).find(answers);
        let tool = call.call().map_or("command", |call| text::head(&call.name, 40));
        let was_removed = |entry: usize| entry < upto && scene.held.binary_search(&entry).is_err();
        // After a change, looking again is the agent checking its work.
        let has_changed = || {
            let mut actions =
                transcript.parts(match_id.entry..call_id.entry).filter(|(id, _)| transcript.is_action(*id));
            call.action().is_shell
                && call.action().file_read().is_none()
                && actions.any(|(_, part)| part.action().changes().next().is_some())
        };
        let lost = old.filter(|(id, old)| {
            is_substantial && was_removed(id.entry) && (tool == RECALL || says_the_same(old, output) && !has_changed())
        });
        let lost = lost.map(|(id, _)| id.entry);
        let reference = lost.map(|entry| scene.reference(entry).to_string()).unwrap_or_default();
        Some(Repeat { tool: tool.into(), reference, lost_at: lost.map(|entry| entry + scene.state.lost) })
    };
    outputs.filter_map(repeat).collect()
}
