//! Chooses a `retention` from runs of `auto` at several.

use super::figures::{Figures, dollars};
use crate::base::text::grouped;
use serde::{Deserialize, Serialize};

pub const RETENTIONS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];
const DEFAULT_RETENTION: f64 = 0.5;
/// The share of the best saving that may be given up for fewer blind steps.
const SAVING_TO_SPEND: f64 = 0.5;
/// Bills that differ by less than this share are as good as equal.
const NOISE: f64 = 0.02;

#[derive(Serialize, Deserialize)]
pub struct Point {
    pub retention: f64,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Serialize)]
pub struct Recommendation {
    retention: f64,
    reason: String,
    code: String,
}

/// `other_options` is the source text of the compactor's other options.
pub fn recommend(sweep: &[Point], baseline_bill: f64, other_options: &str) -> Option<Recommendation> {
    let finished = || sweep.iter().filter(|point| point.figures.error.is_none());
    let by_bill = |a: &&Point, b: &&Point| a.figures.bill.total_cmp(&b.figures.bill);
    let lowest_bill = finished().min_by(by_bill)?.figures.bill;
    let budget = lowest_bill + (SAVING_TO_SPEND * (baseline_bill - lowest_bill)).max(NOISE * lowest_bill);
    let best = (finished().filter(|point| point.figures.bill <= budget))
        .min_by(|a, b| a.figures.blind_steps.cmp(&b.figures.blind_steps).then(by_bill(a, b)))?;
    let is_as_good = |point: &Point| {
        point.figures.blind_steps <= best.figures.blind_steps && point.figures.bill <= best.figures.bill * (1.0 + NOISE)
    };
    let chosen = finished().find(|point| point.retention == DEFAULT_RETENTION && is_as_good(point)).unwrap_or(best);

    let Figures { bill, blind_steps, .. } = chosen.figures;
    let why = if finished().all(|point| point.figures.compactions == 0) {
        "Nothing is compacted at any retention, so the default will do."
    } else if lowest_bill >= baseline_bill {
        "No retention saves money here. Of the cheapest, this one loses least."
    } else {
        "Of those that keep half of the best saving, this one loses least."
    };
    let steps = if blind_steps == 1 { "step" } else { "steps" };
    let (bill, baseline_bill, blind_steps) = (dollars(bill), dollars(baseline_bill), grouped(blind_steps));
    Some(Recommendation {
        retention: chosen.retention,
        reason: format!("{why} It costs {bill} against {baseline_bill}, with {blind_steps} blind {steps}."),
        code: format!("createCompactor({{ {other_options}, retention: {} }})", chosen.retention),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(bills: [f64; 5], blind_steps: [u32; 5], baseline_bill: f64) -> f64 {
        let point = |nth: usize| Point {
            retention: RETENTIONS[nth],
            figures: Figures { bill: bills[nth], blind_steps: blind_steps[nth], ..Figures::default() },
        };
        recommend(&[0, 1, 2, 3, 4].map(point), baseline_bill, "").unwrap().retention
    }

    #[test]
    fn half_of_the_saving_may_be_spent_on_fewer_blind_steps() {
        assert_eq!(chosen([5.0, 5.2, 5.5, 5.9, 7.0], [9, 7, 5, 3, 0], 7.0), 0.75);
        assert_eq!(chosen([5.0, 5.2, 5.5, 5.9, 7.0], [9, 7, 5, 3, 0], 5.6), 0.25);
    }

    #[test]
    fn the_default_stands_unless_another_is_clearly_better() {
        assert_eq!(chosen([5.0, 5.0, 5.05, 5.1, 5.2], [0; 5], 10.0), 0.5);
        assert_eq!(chosen([4.0, 5.0, 5.05, 5.1, 5.2], [0; 5], 10.0), 0.0);
    }
}
