//! What the provider's usage and errors have taught us. None of it is ever shared, lasts for good or refuses a request.

use super::Calibration;
use crate::base::hash::Hash;
use serde::{Deserialize, Serialize};

/// For how many requests a limit stands: one that the provider stated, and one that we only inferred. If it is hit
/// again it stands four times as long, so a real limit costs ever fewer retries and a false one soon goes.
const STATED_LIMIT_REQUESTS: u32 = 200;
const INFERRED_LIMIT_REQUESTS: u32 = 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Learnt {
    /// The model and the tokenizer that it is true of.
    pub model: Hash,
    pub calibration: Calibration,
    pub limit: Option<Limit>,
    limits_hit: u32,
    /// Of the tokens that the cache should have served, how many in a thousand it did not.
    pub missed_permille: u32,
}

/// The most that the provider's errors allow.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Limit {
    pub raw: Option<u32>,
    pub bytes: Option<usize>,
    pub requests_left: u32,
}

impl Learnt {
    pub fn nothing_of(model: Hash) -> Learnt {
        Learnt { model, ..Learnt::default() }
    }

    pub fn lower_limit(&mut self, raw: Option<u32>, bytes: Option<usize>, is_stated: bool) {
        let (known, first) =
            (self.limit.unwrap_or_default(), if is_stated { STATED_LIMIT_REQUESTS } else { INFERRED_LIMIT_REQUESTS });
        let requests_left = first << (2 * self.limits_hit.min(4));
        // Several errors in a row are one search for the limit.
        self.limits_hit = self.limits_hit.saturating_add(self.limit.is_none().into());
        self.limit = Some(Limit {
            raw: raw.or(known.raw),
            bytes: bytes.or(known.bytes),
            requests_left: self.limit.map_or(requests_left, |limit| limit.requests_left.max(first)),
        });
    }

    pub fn note_request(&mut self, extends_last: bool) {
        self.calibration.note_request(extends_last);
        self.limit =
            self.limit.and_then(|limit| Some(Limit { requests_left: limit.requests_left.checked_sub(1)?, ..limit }));
    }

    /// `read` of the `cacheable` tokens that we expected the cache to serve were served.
    pub fn note_cache(&mut self, read: u32, cacheable: u32) {
        // Our own count of the prefix is rough, so four fifths of it is a hit.
        let served = (u64::from(read) * 1250 / u64::from(cacheable.max(1))).min(1000) as u32;
        self.missed_permille = (self.missed_permille * 7 + 1000 - served) / 8;
    }

    pub fn hit_rate(&self) -> f64 {
        1.0 - f64::from(self.missed_permille) / 1000.0
    }
}
