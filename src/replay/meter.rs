//! Stands in for the provider in one run: serves each request from its cache and bills it.

use super::cache::{ProviderCache, Served};
use super::calls::Call;
use super::options::{Options, Policy};
use super::prompt::Prompt;
use super::result::{Run, Turn};
use super::sizes::Scale;
use crate::base::cost::CostModel;
use crate::base::models::{Model, Prices};
use crate::engine::Cause;
use crate::formats::usage::Usage;

/// What a policy did for one request.
#[derive(Default)]
pub struct Work {
    pub cause: Option<Cause>,
    pub summaries_cost: f64,
    pub is_blind: bool,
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
        let (model, run) = (&policy.settings.model, Run::new(policy.name));
        Meter { options, model, cache: ProviderCache::default(), stored: 0, run }
    }

    /// Adds a turn to the run, and gives the usage that the provider would report.
    pub fn send(&mut self, prompt: &mut Prompt, call: &Call, scale: Scale, work: Work) -> Usage {
        if self.options.assumes_marker {
            prompt.mark_end();
        }
        let (tokens, extended_cache) = (scale.tokens(prompt.raw()), prompt.has_extended_cache);
        let costs = CostModel::new(self.model, extended_cache);
        let Served { read, written } =
            costs.cache.map(|rules| self.cache.serve(rules, prompt, scale, call.at)).unwrap_or_default();
        let turn = Turn {
            up_to: call.up_to,
            tokens,
            cached_tokens: read,
            cost: costs.bill(tokens, read, Some(written)) + work.summaries_cost,
            compacted: work.cause.is_some_and(Cause::compacts),
            cache_miss: f64::from(read) < f64::from(self.stored) * 0.9,
            blind: work.is_blind,
            cause: work.cause,
        };
        self.run.add(turn, reads_alone(costs).bill(tokens, read, None), costs.prices.read, self.options.ceiling);
        self.stored = read + written;
        Usage { input: tokens, read: Some(read), written: Some(written), extended_cache, ..Usage::default() }
    }
}

/// Bills cache reads at one dollar a million and all else at nothing, which gives a bill's slope in the read price.
fn reads_alone(mut costs: CostModel) -> CostModel {
    costs.prices = Prices { input: 0.0, read: 1.0, write: 0.0, output: 0.0 };
    costs
}
