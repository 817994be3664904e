//! What a replay hands back. `pkg/src/replay-types.ts` describes the fields.

use super::figures::Figures;
use super::meter::Bill;
use super::sweep::{self, Point, Recommendation};
use super::{Replay, assumptions};
use crate::base::cost::CostModel;
use crate::base::models;
use crate::base::models::{Model, Vendor};
use crate::engine::Cause;
use serde::Serialize;

/// The cache has missed if it serves less than this share of what it held.
const LEAST_SERVED: f64 = 0.9;

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MissingText {
    pub text: String,
    pub needed_by: Excerpt,
    pub held_by: Excerpt,
}

#[derive(Clone, Serialize)]
pub struct Excerpt {
    pub index: usize,
    pub excerpt: String,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    pub up_to: usize,
    pub tokens: u32,
    pub unseen_tokens: u32,
    pub cached_tokens: u32,
    pub cost: f64,
    pub summary_cost: f64,
    pub compacted: bool,
    pub cache_miss: bool,
    pub recalled: usize,
    pub blind: bool,
    pub missing: Vec<MissingText>,
    pub cause: Option<Cause>,
}

impl Turn {
    pub(super) fn is_miss(read: u32, stored: u32) -> bool {
        f64::from(read) < f64::from(stored) * LEAST_SERVED
    }
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    #[serde(flatten)]
    pub figures: Figures,
    pub break_even_cache_read: Option<f64>,
    pub decides_by_price: bool,
    pub turns: Vec<Turn>,
    /// The bill is `other_cost + billed_reads × the read price`.
    #[serde(skip)]
    billed_reads: f64,
    #[serde(skip)]
    other_cost: f64,
}

impl Run {
    pub(super) fn new(policy: &str) -> Run {
        Run { figures: Figures { policy: policy.into(), ..Figures::default() }, ..Run::default() }
    }

    pub(super) fn add(&mut self, turn: Turn, bill: Bill, ceiling: u32) {
        self.billed_reads += bill.reads;
        self.other_cost += turn.cost - bill.reads * bill.read_price;
        self.figures.add(&Figures {
            bill: turn.cost,
            requests: 1,
            input_tokens: turn.tokens.into(),
            cached_tokens: turn.cached_tokens.into(),
            peak_tokens: turn.tokens,
            compactions: turn.compacted.into(),
            blind_steps: turn.blind.into(),
            over: (turn.tokens > ceiling).into(),
            ..Figures::default()
        });
        self.turns.push(turn);
    }

    pub(super) fn measure_against(&mut self, baseline: &Run) {
        self.figures.measure_against(baseline.figures.bill);
        self.break_even_cache_read = self.break_even(baseline);
    }

    /// The read price above which these same requests cost less than the baseline's.
    fn break_even(&self, baseline: &Run) -> Option<f64> {
        let reads_saved = baseline.billed_reads - self.billed_reads;
        let extra_cost = self.other_cost - baseline.other_cost;
        if self.figures.error.is_some() || self.decides_by_price || self.figures.compactions == 0 {
            None
        } else if reads_saved > 0.0 {
            Some((extra_cost / reads_saved).max(0.0))
        } else {
            (reads_saved == 0.0 && extra_cost < 0.0).then_some(0.0)
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prices {
    pub input: f64,
    output: f64,
    pub cache_read: f64,
    cache_write: f64,
}

impl From<models::Prices> for Prices {
    fn from(prices: models::Prices) -> Prices {
        Prices { input: prices.input, output: prices.output, cache_read: prices.read, cache_write: prices.write }
    }
}

#[derive(Serialize)]
pub struct Tier {
    pub above: u32,
    pub prices: Prices,
}

impl Tier {
    fn reached(costs: &CostModel, peak_tokens: u32) -> Option<Tier> {
        let (tier, usual) = (costs.tier.filter(|tier| peak_tokens > tier.above)?, costs.prices);
        let prices = Prices {
            input: usual.input * tier.input_factor,
            output: usual.output * tier.output_factor,
            cache_read: usual.read * tier.input_factor,
            cache_write: usual.write * tier.input_factor,
        };
        Some(Tier { above: tier.above, prices })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replayed {
    pub format: &'static str,
    pub model: String,
    pub max_tokens: u32,
    pub context_window: Option<u32>,
    pub prices: Prices,
    pub tier: Option<Tier>,
    pub baseline: Run,
    pub runs: Vec<Run>,
    pub sweep: Vec<Point>,
    pub recommendation: Option<Recommendation>,
    pub warnings: Vec<String>,
    pub assumptions: Vec<String>,
}

impl Replayed {
    pub(super) fn new(replay: &Replay, mut baseline: Run, mut runs: Vec<Run>, mut sweep: Vec<Point>) -> Replayed {
        let (options, bill) = (&replay.options, baseline.figures.bill);
        baseline.figures.measure_against(bill);
        runs.iter_mut().for_each(|run| run.measure_against(&baseline));
        sweep.iter_mut().for_each(|point| point.figures.measure_against(bill));
        let settings = &options.uncompacted.settings;
        let costs = CostModel::new(&settings.model, replay.has_extended_cache);
        let peak_tokens = runs.iter().chain([&baseline]).map(|run| run.figures.peak_tokens).max();
        let tier = Tier::reached(&costs, peak_tokens.unwrap_or(0));
        Replayed {
            format: settings.format.name(),
            model: settings.model.name.clone(),
            max_tokens: options.ceiling,
            context_window: options.window,
            prices: costs.prices.into(),
            recommendation: sweep::recommend(&sweep, bill, &options.as_code),
            warnings: assumptions::warnings(replay, &baseline, tier.as_ref()),
            assumptions: assumptions::list(replay, &baseline),
            tier,
            baseline,
            runs,
            sweep,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct KnownModel {
    pub name: String,
    context_window: u32,
    cache_lifetime_ms: f64,
    prices: Prices,
}

pub fn known_models() -> Vec<KnownModel> {
    let known = |name: &str, context_window: u32, prices: models::Prices| KnownModel {
        name: name.into(),
        context_window,
        cache_lifetime_ms: Model::named(name, Vendor::Other).cache.map_or(0.0, |cache| cache.lifetime_ms),
        prices: prices.into(),
    };
    models::listed().filter_map(|row| Some(known(row.name, row.window, row.prices?))).collect()
}
