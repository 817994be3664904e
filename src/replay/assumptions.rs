//! Says in words what a replay's figures take for granted, and what should change how they are read.

use super::Replay;
use super::baseline::RECORDED;
use super::calls::USUAL_PAUSE_MS;
use super::figures::dollars;
use super::options::FITTED;
use super::result::{Run, Tier};
use crate::base::text::grouped;

pub fn warnings(replay: &Replay, baseline: &Run, tier: Option<&Tier>) -> Vec<String> {
    let (options, mut list) = (&replay.options, Vec::new());
    if let Some(asked) = options.asked_ceiling.filter(|&asked| asked > options.ceiling) {
        let (asked, ceiling) = (grouped(asked), grouped(options.ceiling));
        list.push(format!("The ceiling of {asked} tokens is more than the model takes, so {ceiling} is used."));
    }
    if !options.has_input_price {
        list.push(
            "The model's prices are not known, so input is billed at $1 a million tokens, and any other price that is \
             not given in the usual proportion."
                .into(),
        );
    }
    if let Some(Tier { above, prices }) = tier {
        let (above, input, cached) = (grouped(*above), dollars(prices.input), dollars(prices.cache_read));
        list.push(format!(
            "Requests above {above} tokens are billed at higher prices: {input} a million for input, and {cached} cached."
        ));
    }
    let could_cache = options.uncompacted.settings.model.cache.is_some();
    if baseline.figures.policy == RECORDED && could_cache && replay.recording.uses_cache() == Some(false) {
        list.push(
            "The recorded run read nothing from the cache. The other rows do, so the saving of none is that of caching \
             alone, and is part of every other saving."
                .into(),
        );
    }
    list
}

pub fn list(replay: &Replay, baseline: &Run) -> Vec<String> {
    let mut list = about_baseline(replay, baseline);
    list.push(
        "The agent takes its recorded steps under every policy. Bills cover input and summaries, not its replies."
            .into(),
    );
    if replay.options.sweeps || !replay.options.policies.is_empty() {
        list.push(
            "Summary sizes are assumed. No model is called: a stand-in fills up to half of a summary's room and says \
             nothing, so a real summary may leave fewer steps without what they needed."
                .into(),
        );
    }
    list.push(about_sizes(replay));
    list.extend(about_cache(replay));
    if let Some(first) = replay.mended.first() {
        list.push(format!(
            "The provider would reject the history as it stands, for a call with no result, a result with no call or \
             the like. Every run mends it. Messages mended: {}, the first near messages[{first}].",
            grouped(replay.mended.len() as u64)
        ));
    }
    list.extend(replay.recording.notes.iter().map(|&note| note.into()));
    list
}

fn about_baseline(replay: &Replay, baseline: &Run) -> Vec<String> {
    if baseline.figures.policy == RECORDED {
        let mut list =
            vec!["Savings are against what the run really cost: its recorded usage, at these prices.".into()];
        let gaps = replay.calls.iter().filter(|call| call.usage.is_none_or(|usage| usage.read.is_none())).count();
        if gaps > 0 {
            let (gaps, all) = (grouped(gaps as u64), grouped(replay.calls.len() as u64));
            list.push(format!("Usage or its cached share is missing, and so estimated, in {gaps} of {all} requests."));
        }
        return list;
    }
    let why = match replay.recording.model {
        Some(model) if !replay.options.is_recorded_model => format!("The run was recorded on another model, {model}"),
        _ => "What the run really cost was not recorded".into(),
    };
    let against = match (baseline.figures.policy.as_str(), replay.options.window) {
        (FITTED, _) => "a run that is summarised only when it must be. The whole history would not fit the model",
        (_, None) => "no compaction. The model's window is not known, so that is taken to fit",
        _ => "no compaction",
    };
    vec![format!("{why}, so savings are against {against}.")]
}

fn about_sizes(replay: &Replay) -> String {
    let Some(unseen) = replay.sizes.learnt_unseen() else {
        return "No usage was recorded, so token counts are estimates.".into();
    };
    format!(
        "Sizes follow the recorded usage{}, by which each request also held about {} tokens that the transcript lacks.",
        if replay.sizes.is_exchanged() { ", scaled to this model's vocabulary" } else { "" },
        grouped(unseen)
    )
}

fn about_cache(replay: &Replay) -> Vec<String> {
    let (options, calls, mut list) = (&replay.options, &replay.calls, Vec::new());
    if options.uncompacted.settings.model.cache.is_none() {
        return list;
    }
    list.push(match calls.iter().filter(|call| call.luck.is_unusual()).count() {
        0 => "The cache starts empty, and never misses within its rules. Real ones sometimes do.".into(),
        count => format!(
            "In {} of the requests, the real cache did better or worse than its rules. It does so in every run.",
            grouped(count as u64)
        ),
    });
    if calls.iter().any(|call| !call.is_timed) {
        list.push(format!("Calls with no recorded time come {} seconds apart.", (USUAL_PAUSE_MS / 1000.0) as u32));
    }
    if options.follows_recorded_lifetime {
        list.push("The cache lasts an hour, as the recorded agent asked.".into());
    }
    if options.assumes_marker {
        list.push(
            "No cache markers are placed for this model in this format, so a gateway is taken to mark each request's end."
                .into(),
        );
    }
    list
}
