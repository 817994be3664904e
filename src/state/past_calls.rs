//! The latest condensed calls of a history in a store, for the count of repeated work.

use serde::{Deserialize, Serialize};

const MOST_CALLS: usize = 200;
/// A call is three numbers of this many hexadecimal digits.
const DIGITS: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PastCalls(String);

pub struct PastCall {
    /// Short fingerprints of its arguments and its result.
    pub call: u32,
    pub output: u32,
    /// The entry with the result.
    pub entry: usize,
}

impl PastCalls {
    pub fn extend(&mut self, calls: impl Iterator<Item = PastCall>) {
        for PastCall { call, output, entry } in calls {
            self.0 += &format!("{call:08x}{output:08x}{entry:08x}");
        }
        self.0 = self.0.get(self.0.len().saturating_sub(3 * DIGITS * MOST_CALLS)..).unwrap_or("").into();
    }

    pub fn newest_first(&self) -> impl Iterator<Item = PastCall> {
        (0..self.0.len() / (3 * DIGITS)).rev().filter_map(|nth| {
            let number =
                |field: usize| u32::from_str_radix(self.0.get((3 * nth + field) * DIGITS..)?.get(..DIGITS)?, 16).ok();
            Some(PastCall { call: number(0)?, output: number(1)?, entry: number(2)? as usize })
        })
    }
}
