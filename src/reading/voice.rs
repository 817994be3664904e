//! Who spoke. A message in the user's role is the user's, unless the run's structure shows that it is tool output.

use crate::base::text;
use crate::base::text::prose::prose_share;
use crate::history::{Role, Transcript, markup};

/// How many exchanges to either side may show that a message is one of a series, and how many of them must.
const NEIGHBOURS: usize = 3;
const ALIKE: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Voice {
    System,
    User,
    Agent,
    Tool,
    /// A record, a note or a bridge that we wrote, in a result that came back as the history.
    Ours,
}

pub fn voice(transcript: &Transcript, index: usize) -> Voice {
    let entry = &transcript.entries[index];
    let is_ours = |index: usize| transcript.entries.get(index).is_some_and(|entry| entry.ours);
    match entry.role {
        Role::System => Voice::System,
        Role::Tool => Voice::Tool,
        Role::User if entry.ours => Voice::Ours,
        Role::User if is_observation(transcript, index) => Voice::Tool,
        Role::User => Voice::User,
        Role::Assistant => {
            let is_beside_ours = is_ours(index + 1) || is_ours(index.wrapping_sub(1));
            let is_bridge = is_beside_ours && entry.parts.len() == 1 && entry.first_text() == markup::BRIDGE;
            if is_bridge { Voice::Ours } else { Voice::Agent }
        }
    }
}

/// Whether an entry holds something that a person wrote or attached.
pub fn is_typed(transcript: &Transcript, index: usize) -> bool {
    index < transcript.len() && voice(transcript, index) == Voice::User
}

/// Whether an entry is a reply after which the agent stopped, and the user spoke.
pub fn closes_request(transcript: &Transcript, index: usize) -> bool {
    let entry = &transcript.entries[index];
    let next =
        (index + 1..transcript.len()).find(|&next| !matches!(voice(transcript, next), Voice::System | Voice::Ours));
    voice(transcript, index) == Voice::Agent
        && entry.has_text()
        && !entry.has_calls()
        && next.is_some_and(|next| is_typed(transcript, next))
}

/// An agent without tool calls ends reply after reply with an action, and each is answered in the same frame.
/// One such exchange proves nothing, and neither does a series of sentences, which a person may well have typed.
pub fn is_observation(transcript: &Transcript, index: usize) -> bool {
    let Some(frame) = frame_after_action(transcript, index) else { return false };
    let neighbours = (1..=NEIGHBOURS).flat_map(|exchanges| [index.wrapping_sub(2 * exchanges), index + 2 * exchanges]);
    let alike = neighbours.filter(|&other| frame_after_action(transcript, other) == Some(frame));
    let text = transcript.entries[index].first_text().trim_start();
    let is_one_line = !text.trim_end().contains('\n');
    alike.count() >= ALIKE && prose_share(text::head(text, 600)) < if is_one_line { 0.5 } else { 0.9 }
}

/// The tag or the label that a user message opens with, if the reply before it ends in an action.
fn frame_after_action(transcript: &Transcript, index: usize) -> Option<&str> {
    let (reply, entry) = (transcript.entries.get(index.checked_sub(1)?)?, transcript.entries.get(index)?);
    if entry.role != Role::User || reply.role != Role::Assistant || reply.parts.len() != 1 || entry.ours {
        return None;
    }
    let action = reply.first_text().trim_end();
    let last_line = action.rsplit('\n').next()?;
    if !(action.ends_with("```") || action.ends_with(['>', '}']) || last_line.starts_with("Action")) {
        return None;
    }
    let first_line = text::head(entry.parts.first()?.text.trim_start(), 200).lines().next()?;
    match first_line.strip_prefix('<') {
        Some(tag) => tag.split(['>', ' ']).next(),
        None => first_line.split_once(':')?.0.rsplit(' ').next(),
    }
}
