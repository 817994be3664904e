//! What a replay hands back. `pkg/src/replay-types.ts` describes the fields.

use super::{Replay, assumptions};
use crate::base::cost::CostModel;
use crate::base::models;
use crate::base::models::{Vendor, table};
use crate::engine::Cause;
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    pub up_to: usize,
    pub tokens: u32,
    pub cached_tokens: u32,
    pub cost: f64,
    pub compacted: bool,
    pub cache_miss: bool,
    pub blind: bool,
    pub cause: Option<Cause>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub policy: &'static str,
    pub bill: f64,
    pub cache_hit_rate: f64,
    pub peak_tokens: u32,
    pub compactions: u32,
    pub blind_steps: u32,
    pub over: u32,
    pub break_even_cache_read: Option<f64>,
    pub error: Option<String>,
    pub turns: Vec<Turn>,
    #[serde(skip)]
    totals: Totals,
}

#[derive(Default)]
struct Totals {
    tokens: f64,
    cached_tokens: f64,
    /// The bill is `other_cost + billed_reads × the read price`.
    billed_reads: f64,
    other_cost: f64,
}

impl Run {
    pub(super) fn new(policy: &'static str) -> Run {
        Run { policy, ..Run::default() }
    }

    /// `billed_reads` is in millions of tokens, weighted by the price tier.
    pub(super) fn add(&mut self, turn: Turn, billed_reads: f64, read_price: f64, ceiling: u32) {
        let totals = &mut self.totals;
        totals.tokens += f64::from(turn.tokens);
        totals.cached_tokens += f64::from(turn.cached_tokens);
        totals.billed_reads += billed_reads;
        totals.other_cost += turn.cost - billed_reads * read_price;
        self.bill += turn.cost;
        self.cache_hit_rate = totals.cached_tokens / totals.tokens.max(1.0);
        self.peak_tokens = self.peak_tokens.max(turn.tokens);
        self.compactions += u32::from(turn.compacted);
        self.blind_steps += u32::from(turn.blind);
        self.over += u32::from(turn.tokens > ceiling);
        self.turns.push(turn);
    }

    /// The read price above which these same requests cost less than those of `uncompacted`.
    pub(super) fn break_even(&self, uncompacted: &Run) -> Option<f64> {
        let reads_saved = uncompacted.totals.billed_reads - self.totals.billed_reads;
        let extra_cost = self.totals.other_cost - uncompacted.totals.other_cost;
        match () {
            _ if self.error.is_some() => None,
            _ if reads_saved > 0.0 => Some((extra_cost / reads_saved).max(0.0)),
            _ => (reads_saved == 0.0 && extra_cost < 0.0).then_some(0.0),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prices {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
}

impl From<models::Prices> for Prices {
    fn from(prices: models::Prices) -> Prices {
        Prices { input: prices.input, output: prices.output, cache_read: prices.read, cache_write: prices.write }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replayed {
    pub format: &'static str,
    pub model: String,
    pub max_tokens: u32,
    pub prices: Prices,
    pub runs: Vec<Run>,
    pub assumptions: Vec<String>,
}

impl Replayed {
    pub(super) fn new(replay: &Replay, runs: Vec<Run>) -> Replayed {
        let settings = &replay.options.uncompacted.settings;
        Replayed {
            format: settings.format.name(),
            model: settings.model.name.clone(),
            max_tokens: replay.options.ceiling,
            prices: CostModel::new(&settings.model, settings.extended_cache == Some(true)).prices.into(),
            runs,
            assumptions: assumptions::list(replay),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct KnownModel {
    pub name: String,
    context_window: u32,
    prices: Prices,
}

pub fn known_models() -> Vec<KnownModel> {
    let rows = table::MODELS.iter().flat_map(|row| row.names.split(' ').map(move |name| (name, row)));
    rows.filter_map(|(name, row)| {
        let name = if row.profile.vendor == Vendor::Anthropic { name.into() } else { with_dotted_version(name) };
        Some(KnownModel { name, context_window: row.window, prices: row.prices?.into() })
    })
    .collect()
}

/// The table spells `gpt-5.4` as `gpt-5-4`.
fn with_dotted_version(name: &str) -> String {
    let is_digit = |at: usize| name.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let is_dot = |at: usize| at > 0 && is_digit(at - 1) && is_digit(at + 1);
    name.char_indices().map(|(at, letter)| if letter == '-' && is_dot(at) { '.' } else { letter }).collect()
}
