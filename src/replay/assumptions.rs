//! Says in words what a replay's figures take for granted.

use super::Replay;
use super::calls::USUAL_PAUSE_MS;
use crate::base::text::grouped;

pub fn list(replay: &Replay) -> Vec<String> {
    let Replay { recording, options, calls, sizes, .. } = replay;
    let settings = &options.uncompacted.settings;
    let mut list = vec![
        "The agent takes its recorded steps under every policy. Bills cover input and summaries, not its replies."
            .into(),
    ];
    let mut add_if = |applies: bool, assumption: &str| list.extend(applies.then(|| assumption.to_owned()));
    add_if(
        options.policies.iter().any(|policy| policy.settings.summarizes),
        "Summary sizes are assumed. No model is called: a stand-in fills up to half of a summary's room and says \
         nothing, so a real summary may leave fewer steps without what they needed.",
    );
    add_if(
        settings.model.prices.is_none(),
        "The model's prices are not known, so input is billed at $1 a million tokens and the rest in usual proportions.",
    );
    match sizes.learnt_unseen() {
        None => add_if(true, "No usage was recorded, so token counts are estimates."),
        Some(unseen) => add_if(
            true,
            &format!(
                "Sizes follow the recorded usage{}, by which each request also held about {} tokens that the \
                 transcript lacks.",
                if sizes.is_exchanged() { ", scaled to this model's vocabulary" } else { "" },
                grouped(unseen)
            ),
        ),
    }
    if settings.model.cache.is_some() {
        add_if(true, "The cache starts empty, and never fails within its rules. Real ones sometimes do.");
        add_if(
            calls.iter().any(|call| !call.is_timed),
            &format!("Calls with no recorded time come {} seconds apart.", (USUAL_PAUSE_MS / 1000.0) as u32),
        );
    }
    add_if(options.follows_recorded_lifetime, "The cache lasts an hour, as the recorded agent asked.");
    add_if(
        options.assumes_marker,
        "No cache markers are placed for this model in this format, so a gateway is taken to mark each request's end.",
    );
    list.extend(recording.notes.iter().map(|&note| note.into()));
    list
}
