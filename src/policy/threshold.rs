//! Past the threshold: the user's words, and one summary of everything.

use super::Policy;
use super::structured::Structured;
use crate::select::{Allowance, Contents, SummarySource};

pub struct Threshold;

impl Policy for Threshold {
    fn contents(&self) -> Contents {
        Contents {
            summary: SummarySource::Everything,
            words: Allowance::share(0.75),
            summary_is_enough: true,
            ..Structured.contents()
        }
    }
}
