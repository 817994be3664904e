//! Stands in for the summariser, since a replay calls no model.
//!
//! Its text has a summary's size and shape, so that the engine accepts and bills it. It is made of plain words that are
//! not taken from the conversation, so it never hides a loss.

use crate::base::cost::CostModel;
use crate::base::estimate::estimate;
use crate::base::hash::Hash;
use crate::engine::Ask;
use crate::settings::Settings;

const OPENING: &str = "Goal: carry on with the task. This text stands in for a summary, since a replay calls no model.";
const WORDS: &str = "agent answer approach began change check choice clear compared decided detail draft earlier error \
                     evidence file finding fixed followed found goal idea kept later learnt limit listed method missing \
                     needed next noted open option order outcome part plan point problem progress question read reason \
                     record remaining report request result review rule search settled source stage step task test tool \
                     tried update user value work";
const WORDS_IN_A_POINT: usize = 12;
/// To learn how many tokens a point takes.
const SAMPLED_POINTS: u32 = 16;

/// A summary that takes half of the room given, but no more than a fifth of what it summarises, and its price in USD.
pub fn summarize(ask: &Ask, settings: &Settings) -> (String, f64) {
    let asked = estimate(&ask.prompt);
    let summary = filler((ask.max_tokens / 2).min(asked / 5), Hash::of(&ask.prompt));
    let Settings { model, summary_model, .. } = settings;
    let is_own_model = summary_model.name.is_empty();
    let ratio = if is_own_model { model.token_ratio } else { summary_model.token_ratio };
    let costs = CostModel::new(if summary_model.prices.is_some() { summary_model } else { model }, false);
    let tokens = |raw: u32| (f64::from(raw) * ratio) as u32;
    let price = costs.call(tokens(asked), tokens(estimate(&summary)));
    (summary, price)
}

/// About `tokens` of text, different for each `seed`.
fn filler(tokens: u32, seed: Hash) -> String {
    let words: Vec<_> = WORDS.split(' ').collect();
    let word = |nth: usize| words[(Hash::of(seed.and(nth).0.to_le_bytes()).0 % words.len() as u64) as usize];
    let point = |nth: usize| {
        let words: Vec<_> = (nth * WORDS_IN_A_POINT..).take(WORDS_IN_A_POINT).map(word).collect();
        format!("\n- {}.", words.join(" "))
    };
    let points = |count: u32| (0..count as usize).map(point).collect::<String>();
    let count = tokens.saturating_sub(estimate(OPENING)) * SAMPLED_POINTS / estimate(&points(SAMPLED_POINTS));
    OPENING.to_owned() + &points(count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::text::names::names;
    use std::collections::BTreeSet;

    #[test]
    fn filler_has_its_size_and_neither_repeats_nor_names_anything() {
        let text = filler(2000, Hash(1));
        assert!((1900..=2100).contains(&estimate(&text)));
        assert_eq!(text.lines().collect::<BTreeSet<_>>().len(), text.lines().count());
        assert_eq!(names(&text).next(), None);
        assert_ne!(text, filler(2000, Hash(2)));
    }
}
