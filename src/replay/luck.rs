//! Where the real cache did better or worse than its rules. Every run gets the same luck, or a policy would be
//! credited with what is only the difference between a real cache and a perfect one.

use super::calls::Call;
use crate::base::models::Cache;

/// Providers store whole blocks, and leave out a few closing tokens.
const ROUNDING_TOKENS: u32 = 256;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Luck {
    #[default]
    AsRuled,
    /// It served only this share of the request before.
    Missed(f64),
    /// It served this many tokens when it should have been empty.
    Warm(u32),
}

impl Luck {
    pub fn of(call: &Call, before: Option<&Call>, rules: Cache) -> Luck {
        let Some((tokens, read)) = call.usage.and_then(|usage| Some((usage.tokens, usage.read?))) else {
            return Luck::AsRuled;
        };
        let Some(before) = before.filter(|before| call.at - before.at < rules.lifetime_ms) else {
            return if read > 0 { Luck::Warm(read) } else { Luck::AsRuled };
        };
        let stored = before.usage.map_or(0, |usage| usage.tokens);
        // A request that the agent had rewritten was bound to miss.
        let is_rewritten = call.compactions > before.compactions;
        if !is_rewritten && stored >= rules.min_tokens && read + ROUNDING_TOKENS < stored.min(tokens) {
            Luck::Missed(f64::from(read) / f64::from(stored))
        } else {
            Luck::AsRuled
        }
    }

    /// The tokens read, where the rules give `read`, the cache held `stored` and a prefix of `unchanged` could be served.
    pub fn apply(self, read: u32, stored: u32, unchanged: u32) -> u32 {
        match self {
            Luck::AsRuled => read,
            Luck::Missed(share) => read.min((share * f64::from(stored)).round() as u32),
            Luck::Warm(tokens) => read.max(tokens.min(unchanged)),
        }
    }
}
