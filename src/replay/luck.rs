//! How the real cache did at each request. Every run gets the same luck, or a policy would be credited with what is
//! only the difference between a real cache and a perfect one.

use super::cache::Served;
use super::calls::Call;
use super::result::Turn;
use crate::base::models::Cache;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Luck {
    /// Not recorded, or just as the rules say.
    #[default]
    AsRuled,
    /// It served the request before, all but this many tokens at the end.
    Lagged(u32),
    /// It served only this share of the request before.
    Missed(f64),
    /// It served this many tokens when it should have been empty.
    Warm(u32),
}

impl Luck {
    pub fn of(call: &Call, before: Option<&Call>, rules: Cache) -> Luck {
        let Some(read) = call.usage.and_then(|usage| usage.read) else { return Luck::AsRuled };
        let Some(before) = before.filter(|before| call.at - before.at < rules.lifetime_ms) else {
            return if read > 0 { Luck::Warm(read) } else { Luck::AsRuled };
        };
        let last_tokens = before.usage.map_or(0, |usage| usage.tokens);
        // A request that the agent had rewritten was bound to miss.
        if call.compactions > before.compactions || last_tokens < rules.min_tokens.max(1) {
            Luck::AsRuled
        } else if Turn::is_miss(read, last_tokens) {
            Luck::Missed(f64::from(read) / f64::from(last_tokens))
        } else {
            Luck::Lagged(last_tokens.saturating_sub(read))
        }
    }

    pub fn is_unusual(self) -> bool {
        matches!(self, Luck::Missed(_) | Luck::Warm(_))
    }

    /// The tokens read, in a run where the rules give `served` and the request before had `last_tokens`.
    pub fn apply(self, served: Served, last_tokens: u32) -> u32 {
        let most = match self {
            Luck::AsRuled => return served.read,
            Luck::Warm(tokens) => return served.read.max(tokens.min(served.unchanged)),
            Luck::Lagged(tokens) => last_tokens.saturating_sub(tokens),
            Luck::Missed(share) => (share * f64::from(last_tokens)).round() as u32,
        };
        let has_only_grown = served.read > 0 && served.unchanged >= last_tokens;
        if has_only_grown { most } else { served.read.min(most) }
    }
}
