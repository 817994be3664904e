//! A run's figures, and their totals over several replays.

use super::sweep::{self, Point, Recommendation};
use crate::base::error::{Code, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub policy: String,
    pub bill: f64,
    pub saving: Option<f64>,
    pub requests: usize,
    pub input_tokens: f64,
    pub cached_tokens: f64,
    pub cache_hit_rate: f64,
    pub peak_tokens: u32,
    pub compactions: u32,
    pub blind_steps: u32,
    pub over: u32,
    pub error: Option<String>,
}

impl Figures {
    pub fn add(&mut self, other: &Figures) {
        self.bill += other.bill;
        self.requests += other.requests;
        self.input_tokens += other.input_tokens;
        self.cached_tokens += other.cached_tokens;
        self.cache_hit_rate = self.cached_tokens / self.input_tokens.max(1.0);
        self.peak_tokens = self.peak_tokens.max(other.peak_tokens);
        self.compactions += other.compactions;
        self.blind_steps += other.blind_steps;
        self.over += other.over;
        self.error = self.error.take().or_else(|| other.error.clone());
    }

    /// A run that stopped early has paid for fewer requests, which is no saving.
    pub fn measure_against(&mut self, baseline_bill: f64) {
        let share_paid = if baseline_bill > 0.0 { self.bill / baseline_bill } else { 1.0 };
        self.saving = self.error.is_none().then_some(1.0 - share_paid);
    }
}

/// In cents, unless that would hide most of the amount.
pub fn dollars(usd: f64) -> String {
    let decimals = if usd > 0.0 && usd < 0.1 { 4 } else { 2 };
    format!("${usd:.decimals$}")
}

/// The figures of one replay, or of several together.
#[derive(Serialize, Deserialize)]
pub struct Total {
    baseline: Figures,
    runs: Vec<Figures>,
    sweep: Vec<Point>,
    #[serde(skip_deserializing)]
    recommendation: Option<Recommendation>,
}

impl Total {
    /// `json` is an array of replays' results.
    pub fn of(json: &str) -> Result<Total> {
        let wrong =
            |problem: &str| Code::InvalidOptions.because(format!("`total` takes results of `replay`: {problem}."));
        let results: Vec<Total> = serde_json::from_str(json).map_err(|error| wrong(&error.to_string()))?;
        let mut results = results.into_iter();
        let mut total = results.next().ok_or_else(|| wrong("give at least one"))?;
        for result in results {
            if result.sweep.len() != total.sweep.len() || !result.policies().eq(total.policies()) {
                return Err(wrong("all must have the same `policies` and `sweep`"));
            }
            total.add(&result);
        }
        let bill = total.baseline.bill;
        let swept = total.sweep.iter_mut().map(|point| &mut point.figures);
        total.runs.iter_mut().chain(swept).for_each(|figures| figures.measure_against(bill));
        total.recommendation = sweep::recommend(&total.sweep, bill, "...options");
        Ok(total)
    }

    fn policies(&self) -> impl Iterator<Item = &String> {
        self.runs.iter().map(|run| &run.policy)
    }

    fn add(&mut self, other: &Total) {
        if self.baseline.policy != other.baseline.policy {
            self.baseline.policy = "mixed".into();
        }
        self.baseline.add(&other.baseline);
        self.runs.iter_mut().zip(&other.runs).for_each(|(sum, run)| sum.add(run));
        self.sweep.iter_mut().zip(&other.sweep).for_each(|(sum, point)| sum.figures.add(&point.figures));
    }
}
