//! Past the threshold: the user's words, a summary, and the evidence of what was done.

use super::Policy;
use crate::select::{Allowance, Contents, SummarySource};

pub struct Structured;

impl Policy for Structured {
    fn contents(&self) -> Contents {
        Contents {
            summary: SummarySource::WhatMatters,
            words: Allowance::share(0.7),
            reports: Allowance::share(0.5).at_most(6000),
            replies: Allowance::share(0.6).at_most(4000),
            actions: Allowance::share(1.0),
            summary_is_enough: false,
            has_working_set: false,
        }
    }
}
