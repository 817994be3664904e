//! Which of the user's older messages outlast the rest. No word is special, so no language is favoured.

use crate::base::text::{self, prose::word_keys};
use rustc_hash::FxHashMap;

/// A word in at most this many messages ties them together.
const RARE: u32 = 4;
/// A correction that shares no word with what it corrects tends to come within this many messages.
const FOLLOWERS: usize = 2;
const SAMPLE_BYTES: usize = 1200;

fn words_of(message: &str) -> Vec<u64> {
    let mut words = Vec::new();
    word_keys(text::head(message, SAMPLE_BYTES), 4, |word| words.push(word));
    words.sort_unstable();
    words.dedup();
    words
}

/// A priority for each message, oldest first. A short message that says what no other does ranks high. Any later one that
/// may bear on it ranks at least as high, so that a correction outlives what it corrects, which may be the pinned `task`.
pub fn priorities(task: &str, messages: &[&str]) -> Vec<f32> {
    let words: Vec<_> = messages.iter().map(|message| words_of(message)).collect();
    let mut uses: FxHashMap<u64, u32> = FxHashMap::default();
    words.iter().flatten().for_each(|&word| *uses.entry(word).or_default() += 1);
    let own_worth = |(message, words): (&&str, &Vec<u64>)| {
        let novelty: f32 = words.iter().map(|word| 1.0 / uses[word] as f32).sum();
        novelty.min(4.0) / (message.len() as f32 + 100.0).sqrt()
    };
    let own: Vec<_> = messages.iter().zip(&words).map(own_worth).collect();
    let highest = own.iter().copied().fold(0.0, f32::max);
    let mut passed_on: FxHashMap<u64, f32> = words_of(task).into_iter().map(|word| (word, highest)).collect();
    let mut priorities = Vec::with_capacity(own.len());
    for (index, words) in words.iter().enumerate() {
        let rare = words.iter().filter(|word| uses[word] <= RARE);
        let after_task = if index < FOLLOWERS && !task.is_empty() { 2.0 * highest } else { 0.0 };
        let nearby = own[index.saturating_sub(FOLLOWERS)..=index].iter().copied();
        let priority =
            rare.clone().filter_map(|word| passed_on.get(word).copied()).chain(nearby).fold(after_task, f32::max);
        passed_on.extend(rare.map(|&word| (word, priority)));
        priorities.push(priority);
    }
    priorities
}
