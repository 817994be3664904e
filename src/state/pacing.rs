//! What bears on when the next compaction comes.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pacing {
    /// What carrying removable text has cost since the last compaction, in billionths of a dollar.
    pub rent: u64,
    /// Of the latest requests, how many in a thousand came after the cache had expired.
    pub expired_permille: u32,
    /// Of the tokens that the latest compactions took out, how many in a thousand their records kept.
    pub kept_permille: Option<u32>,
    pub requested_by_agent: bool,
    /// Whether the summariser was last seen to send `messages`, which the cache serves, and not the prompt.
    pub summarizes_over_prefix: Option<bool>,
    pub summary_backoff: Backoff,
    pub classify_backoff: Backoff,
    /// A summary is being prepared in the background, until this time at the latest.
    pub preparing_until: u64,
}

/// Puts off a callback that failed or said to hold.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Backoff {
    pub until_turn: u32,
    streak: u32,
}

impl Backoff {
    pub fn extend(&mut self, turn: u32, longest: u32) {
        self.streak = self.streak.saturating_add(1);
        self.until_turn = turn.saturating_add((1 << self.streak.min(8)).min(longest));
    }
}
