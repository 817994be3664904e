//! The one cost model: the trigger, the report, the metrics and the replay all price requests here.

use crate::base::models::{Cache, Model, Prices, Tier};

/// `carrying_share` at the commonest prices: reads at a tenth of the list price, and writes at a quarter more.
pub const USUAL_CARRYING_SHARE: f64 = 0.08;

#[derive(Clone, Copy, Debug)]
pub struct CostModel {
    pub prices: Prices,
    /// False if only the proportions of the prices are assumed.
    pub is_priced: bool,
    pub tier: Option<Tier>,
    /// With the lifetime that is in force.
    pub cache: Option<Cache>,
    /// The share of what the cache should serve that it does.
    pub hit_rate: f64,
}

impl CostModel {
    pub fn new(model: &Model, extended_cache: bool) -> CostModel {
        let (mut prices, mut cache) = (model.prices.unwrap_or(Prices::typical(model.vendor)), model.cache);
        if let Some((cache, (lifetime_ms, write))) =
            cache.as_mut().and_then(|cache| cache.extended.map(|extended| (cache, extended))).filter(|_| extended_cache)
        {
            cache.lifetime_ms = lifetime_ms.max(cache.lifetime_ms);
            prices.write = prices.input * write;
        }
        CostModel { prices, is_priced: model.prices.is_some(), tier: model.tier, cache, hit_rate: 1.0 }
    }

    pub fn has_expired(&self, pause_ms: f64) -> bool {
        self.cache.is_none_or(|cache| pause_ms >= cache.lifetime_ms)
    }

    /// How many tokens of an unchanged prefix the cache can hold.
    pub fn cacheable(&self, prefix: u32) -> u32 {
        if self.cache.is_some_and(|cache| prefix >= cache.min_tokens) { prefix } else { 0 }
    }

    fn factors(&self, tokens: u32) -> (f64, f64) {
        self.tier.filter(|tier| tokens > tier.above).map_or((1.0, 1.0), |tier| (tier.input_factor, tier.output_factor))
    }

    /// USD for a request's input. What is not read is written, unless the provider says how much was.
    pub fn bill(&self, tokens: u32, read: u32, written: Option<u32>) -> f64 {
        let fresh = tokens.saturating_sub(read);
        let written = written.unwrap_or(self.cacheable(tokens)).min(fresh);
        let Prices { input, read: read_price, write, .. } = self.prices;
        (f64::from(read) * read_price + f64::from(written) * write + f64::from(fresh - written) * input)
            * self.factors(tokens).0
            / 1e6
    }

    /// The expected bill when the first `unchanged` tokens are as they were last sent, within the cache's lifetime.
    pub fn request(&self, tokens: u32, unchanged: u32) -> f64 {
        self.bill(tokens, (f64::from(self.cacheable(unchanged.min(tokens))) * self.hit_rate) as u32, None)
    }

    /// A call that shares no prefix with another.
    pub fn call(&self, input: u32, output: u32) -> f64 {
        self.bill(input, 0, Some(0)) + self.output(input, output)
    }

    /// A call that adds `input` tokens to a prefix which the cache should hold.
    pub fn call_after(&self, prefix: u32, input: u32, output: u32) -> f64 {
        let tokens = prefix.saturating_add(input);
        self.request(tokens, prefix) + self.output(tokens, output)
    }

    pub fn output(&self, input: u32, output: u32) -> f64 {
        f64::from(output) * self.prices.output * self.factors(input).1 / 1e6
    }

    /// What keeping a token for one more turn costs, as a share of sending it anew.
    pub fn carrying_share(&self) -> f64 {
        const SAMPLE: u32 = 50_000;
        self.request(SAMPLE, SAMPLE) / self.request(SAMPLE, 0).max(f64::MIN_POSITIVE)
    }
}

/// State holds whole numbers only.
pub fn to_nano(usd: f64) -> u64 {
    (usd * 1e9).round().clamp(0.0, 1e15) as u64
}

pub fn from_nano(nano: u64) -> f64 {
    nano as f64 / 1e9
}
