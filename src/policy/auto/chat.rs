//! Dialogue is not like tool output: nothing can fetch it again, and any of it may matter to the next message.

use super::Situation;
use crate::reading::{Voice, voice};
use crate::request::Origin;
use crate::select::plan::Plan;
use crate::select::{part_of, recollection, retention_factor};

/// At the default `retention`, this much dialogue is worth what it costs to carry, in raw tokens.
const WORTH_KEEPING: u32 = 24_000;
/// Dialogue starts to count where it is this share of what would leave, and counts in full from the second.
const AGENT_RUN_SHARE: f64 = 0.4;
const CHAT_SHARE: f64 = 0.7;
/// Once a chat has been condensed, it is worth no more than this share of the threshold.
const LONG_CHAT_SHARE: f64 = 0.25;

/// The least saving, in raw tokens, that makes up for the dialogue that a plan condenses.
pub fn worth_keeping(situation: &Situation, plan: &Plan) -> u32 {
    let transcript = situation.inputs.transcript;
    let leaving = situation.layout.live_pieces().iter().take_while(|piece| piece.at < plan.cut);
    let mut dialogue = 0;
    for piece in leaving {
        let is_talk = piece.entry().is_some_and(|entry| !entry.has_calls() && !entry.has_results());
        // What an agent without tool calls says before an observation is an action.
        let is_heard = |entry| entry >= transcript.len() || voice(transcript, entry) != Voice::Tool;
        if is_talk && is_heard(piece.at) && is_heard(piece.at + 1) {
            dialogue += u64::from(piece.tokens);
        }
    }
    let share = dialogue as f64 / f64::from(plan.leaving.max(1));
    let weight = ((share - AGENT_RUN_SHARE) / (CHAT_SHARE - AGENT_RUN_SHARE)).clamp(0.0, 1.0);
    let worth = part_of(WORTH_KEEPING, weight * retention_factor(situation.inputs.settings));
    // A chat that has outgrown its ceiling will be condensed again anyway, and that had better be when it costs least.
    let is_short = situation.state.decisions.checkpoint().is_none();
    if is_short { worth } else { worth.min(part_of(situation.threshold, LONG_CHAT_SHARE)) }
}

/// The raw tokens of the notes that brought passages back. Unlike other notes, they do not move into the next record.
pub fn recalled_tokens(situation: &Situation) -> u32 {
    let reminders = situation.state.decisions.checkpoint().map_or(&[][..], |checkpoint| &checkpoint.reminders);
    let is_recalled = |nth: usize| reminders.get(nth.wrapping_sub(1)).is_some_and(recollection::is_recollection);
    let notes = situation.layout.live_pieces().iter();
    notes
        .filter(|piece| matches!(piece.origin, Origin::Record(nth) if is_recalled(nth)))
        .map(|piece| piece.tokens)
        .sum()
}
