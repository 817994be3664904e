//! Completes the `model` and `summaryModel` options from the built-in table.

use super::read::{LARGEST, ZERO_OR_MORE, wrong_option};
use super::{ModelSpec, PriceSpec, milliseconds, positive};
use crate::base::error::Result;
use crate::base::models::{Model, Prices, Vendor};

/// `option` names the spec in errors.
pub fn resolve(spec: &ModelSpec, option: &str, likely_vendor: Vendor) -> Result<Model> {
    let mut model = Model::named(&spec.name, likely_vendor);
    model.window = positive(&format!("{option}.contextWindow"), spec.context_window)?.or(model.window);
    check_prices(&spec.prices, option)?;
    model.prices = complete_prices(&spec.prices, &model);
    if spec.cache.is_absent {
        model.cache = None;
    }
    if let Some(cache) = &mut model.cache {
        cache.lifetime_ms = spec.cache.ttl.map_or(cache.lifetime_ms, milliseconds);
        cache.min_tokens = spec.cache.min_tokens.unwrap_or(cache.min_tokens);
    }
    Ok(model)
}

fn check_prices(given: &PriceSpec, option: &str) -> Result<()> {
    let PriceSpec { input, output, cache_read, cache_write } = *given;
    for (name, price) in [("input", input), ("output", output), ("cacheRead", cache_read), ("cacheWrite", cache_write)]
    {
        if price.is_some_and(|price| !(0.0..=LARGEST).contains(&price)) {
            return Err(wrong_option(&format!("{option}.prices.{name}"), ZERO_OR_MORE, &price.into()));
        }
    }
    Ok(())
}

/// Prices that are left out follow the input price, in the model's own or the usual proportions.
fn complete_prices(given: &PriceSpec, model: &Model) -> Option<Prices> {
    let input = given.input.or(model.prices.map(|prices| prices.input))?;
    let like = model.prices.unwrap_or(Prices::typical(model.vendor));
    let scale = input / like.input;
    Some(Prices {
        input,
        read: given.cache_read.unwrap_or(like.read * scale),
        write: given.cache_write.unwrap_or(like.write * scale),
        output: given.output.unwrap_or(like.output * scale),
    })
}
