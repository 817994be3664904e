//! Corrects our counts by what the provider reported.
//!
//! A report is `unseen + ratio × raw`. The ratio comes from differences between successive requests,
//! which cancel whatever the provider adds and we cannot see.

use crate::settings::{Counting, Settings};
use serde::{Deserialize, Serialize};

/// How many raw tokens of evidence the model's listed ratio is worth.
const PRIOR_WEIGHT: f64 = 300.0;
/// Below this much evidence, a high report may be a dense vocabulary as well as unseen input.
const ENOUGH_EVIDENCE: u32 = 2000;
const MEMORY: u32 = 40_000;
/// A report may be this far above our count and still be believed at once: a provider's own preamble is about as large.
const USUAL_SURPLUS: u32 = 4000;
/// The estimate of a few hundred new tokens can be a third too low, which a margin in proportion does not cover.
const SMALL_SAMPLE_SLACK: u32 = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Calibration {
    raw_growth: u32,
    reported_growth: u32,
    /// The raw and reported sizes of the last observed request.
    last: Option<(u32, u32)>,
    /// Whether every request since then has extended it.
    unbroken: bool,
    /// How far the last report was above our count, if that was too far to believe without a second one like it.
    #[serde(default)]
    unconfirmed: u32,
}

impl Calibration {
    /// False if the report is not believed. It may sum several passes, or belong to another request.
    pub fn observe(&mut self, settings: &Settings, raw: u32, reported: u32) -> bool {
        let surplus = reported.saturating_sub(self.gauge(settings, true).expected(raw));
        let unmeasured = match self.last {
            Some((last, _)) if self.unbroken => raw.saturating_sub(last),
            _ => raw,
        };
        let allowed = USUAL_SURPLUS.saturating_add(unmeasured.saturating_mul(2));
        let is_confirmed = self.unconfirmed > 0 && surplus.abs_diff(self.unconfirmed) <= surplus / 8 + raw / 4;
        // Unseen input that left no room for any conversation could not be acted on, even if it were real.
        let leaves_room = reported.saturating_sub(raw.saturating_mul(3)) < settings.ceiling / 4 * 3;
        let is_believed = leaves_room && (surplus <= allowed || is_confirmed);
        self.unconfirmed = if is_believed || !leaves_room { 0 } else { surplus };
        if is_believed {
            self.learn(raw, reported);
        }
        is_believed
    }

    /// For a calibration that was learnt with no such check.
    pub(super) fn if_plausible(self) -> Calibration {
        let is_outsize =
            self.last.is_some_and(|(raw, reported)| reported > raw.saturating_mul(3).saturating_add(USUAL_SURPLUS));
        if is_outsize { Calibration::default() } else { self }
    }

    fn learn(&mut self, raw: u32, reported: u32) {
        if let (Some((last_raw, last_reported)), true) = (self.last, self.unbroken) {
            let (grew, reported_grew) = (raw.saturating_sub(last_raw), reported.saturating_sub(last_reported));
            if grew > 0 && (0.4..4.0).contains(&(f64::from(reported_grew) / f64::from(grew))) {
                let fade = if self.raw_growth > MEMORY { 2 } else { 1 };
                self.raw_growth = self.raw_growth / fade + grew;
                self.reported_growth = (self.reported_growth / fade).saturating_add(reported_grew);
            }
        }
        self.last = Some((raw.max(1), reported));
        self.unbroken = true;
    }

    pub fn note_request(&mut self, extends_last: bool) {
        self.unbroken &= extends_last;
    }

    /// For a request that does or does not extend the last one.
    pub fn gauge(&self, settings: &Settings, extends_last: bool) -> Gauge {
        let gauge = self.believed_gauge(settings, extends_last);
        // A surplus that may yet prove real is left room for, if that does not take most of it.
        let in_doubt = if self.unconfirmed < settings.ceiling / 2 { self.unconfirmed } else { 0 };
        let is_estimated = settings.counting == Counting::Estimated && self.last.is_some();
        let slack = if is_estimated { SMALL_SAMPLE_SLACK.min(settings.ceiling / 25) } else { 0 };
        Gauge { safe_base: gauge.safe_base + f64::from(in_doubt + slack), ..gauge }
    }

    fn believed_gauge(&self, settings: &Settings, extends_last: bool) -> Gauge {
        let (listed, margin) = match settings.counting {
            Counting::Custom => (1.0, 1.02),
            Counting::O200k if settings.model.token_ratio == 1.0 => (1.0, 1.02),
            Counting::O200k => (settings.model.token_ratio, 1.08),
            // Until usage has been seen, nothing shows how well the estimate suits this conversation's text.
            Counting::Estimated if self.last.is_none() => (settings.model.token_ratio, 1.17),
            Counting::Estimated => (settings.model.token_ratio, 1.1),
        };
        let reserve = f64::from(settings.reserve);
        let Some((raw, reported)) = self.last.map(|(raw, reported)| (f64::from(raw.max(1)), f64::from(reported)))
        else {
            return Gauge {
                base_raw: 0.0,
                base: reserve,
                safe_base: reserve,
                ratio: listed,
                safe_ratio: listed * margin,
            };
        };
        // The ratio is at most this, if nothing is unseen. A short request says little about it.
        let overall = (reported + listed * PRIOR_WEIGHT) / (raw + PRIOR_WEIGHT);
        let prior = listed.min(overall) * PRIOR_WEIGHT;
        let ratio = (f64::from(self.reported_growth) + prior) / (f64::from(self.raw_growth) + PRIOR_WEIGHT);
        // A vocabulary that was kind to the text so far may not be to the next.
        let safe_ratio = ratio.max(1.0) * margin;
        let unseen = reported - ratio * raw;
        if self.unbroken && extends_last {
            let if_dense = ((reported - reserve) / raw).min(2.0) * margin;
            let safe_ratio = if self.raw_growth < ENOUGH_EVIDENCE { safe_ratio.max(if_dense) } else { safe_ratio };
            let safe_base = reported + (reserve - unseen.max(0.0)).max(0.0);
            return Gauge { base_raw: raw, base: reported, safe_base, ratio, safe_ratio };
        }
        // What the unseen part already explains is not charged to the ratio again.
        let ratio = ratio.min(reported.max(1.0) / raw);
        Gauge { base_raw: 0.0, base: unseen.max(0.0), safe_base: unseen.max(reserve), ratio, safe_ratio }
    }
}

/// Converts raw counts to the provider's tokens.
#[derive(Clone, Copy, Debug)]
pub struct Gauge {
    base_raw: f64,
    base: f64,
    safe_base: f64,
    pub ratio: f64,
    safe_ratio: f64,
}

impl Gauge {
    pub fn expected(&self, raw: u32) -> u32 {
        (self.base + self.ratio * (f64::from(raw) - self.base_raw)).round() as u32
    }

    /// The largest raw count that is expected to come to `tokens`.
    pub fn raw_for(&self, tokens: u32) -> u32 {
        (self.base_raw + (f64::from(tokens) - self.base) / self.ratio).min(1e9) as u32
    }

    /// The largest raw count that stays within `ceiling`, with a margin on whatever has not been measured.
    pub fn room(&self, ceiling: u32) -> u32 {
        (self.base_raw + (f64::from(ceiling) - self.safe_base) / self.safe_ratio).min(1e9) as u32
    }
}
