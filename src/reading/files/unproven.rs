//! Changes whose result does not prove that they were made, and which of them very likely were.

use super::file_name;
use crate::base::hash::Hash;
use crate::base::text;
use crate::reading::outcome::raises_doubt;
use crate::reading::{Action, Outcome, Tool};
use rustc_hash::{FxHashMap, FxHashSet};

/// A result that a tool gave to this many different changes is its usual acknowledgement, in whatever language.
const USUAL_TIMES: usize = 3;

/// How often each shape of result has answered such a change.
pub struct UsualResults(FxHashMap<Hash, usize>);

fn is_unproven(action: &Action) -> bool {
    action.outcome == Outcome::Unknown && action.intent.touches.iter().any(|touch| touch.effect.is_change())
}

/// A result less its paths and figures.
#[inline(never)]
fn shape(action: &Action) -> Hash {
    let words = text::head(action.output, 200)
        .split_whitespace()
        .filter(|word| !word.contains(|letter: char| letter.is_ascii_digit() || letter == '/'));
    let names_file = |word: &str| action.intent.touches.iter().any(|touch| text::contains(word, file_name(touch.path)));
    words.filter(|word| !names_file(word)).take(8).map(Hash::passing).fold(Hash::passing(action.name), Hash::then)
}

impl UsualResults {
    pub fn of(actions: &[Action]) -> UsualResults {
        // A tool that says so plainly when it works means something else by any other answer.
        let worked = actions.iter().filter(|action| action.outcome == Outcome::Worked && !action.intent.only_looks);
        let plain_tools: FxHashSet<_> = worked.map(|action| action.name).collect();
        let is_counted =
            |action: &&Action| is_unproven(action) && action.times == 1 && !plain_tools.contains(action.name);
        let mut times: FxHashMap<Hash, usize> = FxHashMap::default();
        for action in actions.iter().filter(is_counted) {
            *times.entry(shape(action)).or_default() += 1;
        }
        UsualResults(times)
    }

    pub fn is_likely_made(&self, action: &Action) -> bool {
        is_unproven(action)
            && action.result.is_some()
            && !raises_doubt(action.output)
            && (action.output.trim().is_empty()
                || action.intent.tool == Tool::Shell && action.prose_share() < 0.5
                || self.0.get(&shape(action)).is_some_and(|&times| times >= USUAL_TIMES))
    }
}
