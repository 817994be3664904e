//! Stands in for the provider in one run: serves each request from its cache and bills it.

use super::cache::ProviderCache;
use super::calls::Call;
use super::options::{Options, Policy};
use super::prompt::Prompt;
use super::result::{MissingText, Run, Turn};
use super::sizes::Scale;
use crate::base::cost::CostModel;
use crate::base::models::{Model, Prices};
use crate::engine::Cause;
use crate::formats::usage::Usage;

/// What a policy did for one request.
#[derive(Default)]
pub struct Work {
    pub cause: Option<Cause>,
    pub summary_cost: f64,
    pub recalled: usize,
    pub missing: Vec<MissingText>,
}

/// For one request's input.
#[derive(Clone, Copy)]
pub struct Bill {
    pub cost: f64,
    /// Millions of tokens read from the cache, weighted by the price tier.
    pub reads: f64,
    pub read_price: f64,
}

impl Bill {
    pub fn of(costs: CostModel, tokens: u32, read: u32, written: Option<u32>) -> Bill {
        let mut reads_alone = costs;
        reads_alone.prices = Prices { input: 0.0, read: 1.0, write: 0.0, output: 0.0 };
        let reads = reads_alone.bill(tokens, read, written);
        Bill { cost: costs.bill(tokens, read, written), reads, read_price: costs.prices.read }
    }
}

pub struct Meter<'a> {
    options: &'a Options,
    model: &'a Model,
    cache: ProviderCache,
    /// The tokens that the last request left in the cache.
    stored: u32,
    pub run: Run,
}

impl<'a> Meter<'a> {
    pub fn new(options: &'a Options, policy: &'a Policy) -> Meter<'a> {
        let (model, mut run) = (&policy.settings.model, Run::new(policy.name));
        run.decides_by_price = policy.decides_by_price();
        Meter { options, model, cache: ProviderCache::default(), stored: 0, run }
    }

    /// Adds a turn to the run, and gives the usage that the provider would report.
    pub fn send(&mut self, prompt: &mut Prompt, call: &Call, scale: Scale, work: Work) -> Usage {
        if self.options.assumes_marker {
            prompt.mark_end();
        }
        let (tokens, extended_cache) = (scale.tokens(prompt.raw()), prompt.has_extended_cache);
        let costs = CostModel::new(self.model, extended_cache);
        let served = costs.cache.map(|rules| self.cache.serve(rules, prompt, scale, call.at)).unwrap_or_default();
        let stored = served.read + served.written;
        let read = call.luck.apply(served, self.run.turns.last().map_or(0, |last| last.tokens));
        let written = stored.saturating_sub(read);
        let bill = Bill::of(costs, tokens, read, Some(written));
        let turn = Turn {
            up_to: call.up_to,
            tokens,
            unseen_tokens: scale.tokens(0),
            cached_tokens: read,
            cost: bill.cost + work.summary_cost,
            summary_cost: work.summary_cost,
            compacted: work.cause.is_some_and(Cause::compacts),
            cache_miss: Turn::is_miss(read, self.stored),
            recalled: work.recalled,
            blind: !work.missing.is_empty(),
            missing: work.missing,
            cause: work.cause,
        };
        self.run.add(turn, bill, self.options.ceiling);
        self.stored = stored;
        Usage { input: tokens, read: Some(read), written: Some(written), extended_cache, ..Usage::default() }
    }
}
