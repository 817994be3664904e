//! The `model` and `summaryModel` options.

use super::Fields;
use crate::base::error::Result;
use crate::base::json::Node;
use crate::base::models::{Cache, Model, Prices, Vendor};

pub fn read_model(options: &Fields, key: &str, likely_vendor: Vendor) -> Result<Model> {
    let spec = match options.get(key) {
        Node::Text(name) => return Ok(Model::named(name, likely_vendor)),
        spec @ (Node::Map(_) | Node::Null) => Fields::of(spec, key, &["name", "contextWindow", "prices", "cache"])?,
        _ => return Err(options.wrong(key, "a name, or an object with contextWindow, prices and cache")),
    };
    let mut model = Model::named(spec.text("name")?.unwrap_or(""), likely_vendor);
    model.window = spec.count("contextWindow")?.or(model.window);
    model.prices = read_prices(spec.get("prices"), &format!("{key}.prices"), &model)?;
    model.cache = match (spec.get("cache"), model.cache) {
        (Node::Bool(false), _) | (_, None) => None,
        (Node::Bool(true), cache) => cache,
        (given, Some(cache)) => {
            let path = format!("{key}.cache");
            let given = Fields::of(given, &path, &["ttl", "minTokens"])?;
            Some(Cache {
                lifetime_ms: given.duration("ttl")?.unwrap_or(cache.lifetime_ms),
                min_tokens: given.amount("minTokens")?.map_or(cache.min_tokens, |tokens| tokens as u32),
                ..cache
            })
        }
    };
    Ok(model)
}

/// Prices that are left out follow the input price, in the model's own or the usual proportions.
fn read_prices(node: &Node, path: &str, model: &Model) -> Result<Option<Prices>> {
    let given = Fields::of(node, path, &["input", "output", "cacheRead", "cacheWrite"])?;
    let (output, read, write) = (given.amount("output")?, given.amount("cacheRead")?, given.amount("cacheWrite")?);
    let Some(input) = given.amount("input")?.or(model.prices.map(|prices| prices.input)) else { return Ok(None) };
    let like = model.prices.unwrap_or(Prices::typical(model.vendor));
    let scale = input / like.input;
    Ok(Some(Prices {
        input,
        read: read.unwrap_or(like.read * scale),
        write: write.unwrap_or(like.write * scale),
        output: output.unwrap_or(like.output * scale),
    }))
}
