//! Reads any provider's usage object. They differ in whether the input figure includes the cache.

use crate::base::json::Node;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// All input, cached or not.
    pub input: u32,
    /// Unset if the provider does not say.
    pub read: Option<u32>,
    pub written: Option<u32>,
    pub output: u32,
    pub extended_cache: bool,
}

const INPUT: &[&[&str]] = &[
    &["prompt_tokens"],
    &["input_tokens"],
    &["promptTokenCount"],
    &["inputTokens"],
    &["inputTokens", "total"],
    &["promptTokens"],
];
/// Anthropic and Bedrock, whose input figure leaves these out.
const READ_BESIDE: &[&[&str]] = &[&["cache_read_input_tokens"], &["cacheReadInputTokens"]];
const WRITTEN_BESIDE: &[&[&str]] = &[&["cache_creation_input_tokens"], &["cacheWriteInputTokens"]];
const READ_WITHIN: &[&[&str]] = &[
    &["prompt_tokens_details", "cached_tokens"],
    &["input_tokens_details", "cached_tokens"],
    &["inputTokensDetails", "cached_tokens"],
    &["cachedContentTokenCount"],
    &["prompt_cache_hit_tokens"],
    &["inputTokenDetails", "cacheReadTokens"],
    &["inputTokens", "cacheRead"],
    &["cachedInputTokens"],
    &["input_token_details", "cache_read"],
];
const WRITTEN_WITHIN: &[&[&str]] = &[
    &["prompt_tokens_details", "cache_write_tokens"],
    &["input_tokens_details", "cache_write_tokens"],
    &["inputTokenDetails", "cacheWriteTokens"],
    &["inputTokens", "cacheWrite"],
    &["input_token_details", "cache_creation"],
];
const OUTPUT: &[&[&str]] = &[
    &["completion_tokens"],
    &["output_tokens"],
    &["candidatesTokenCount"],
    &["outputTokens"],
    &["outputTokens", "total"],
];

impl Usage {
    pub fn read(usage: &Node) -> Option<Usage> {
        // With server tools the top figures add up every pass; the last pass is the size of the context.
        let passes = usage.get("iterations").items();
        let usage = passes.iter().rfind(|pass| pass.str("type") == "message").unwrap_or(usage);
        let first = |paths: &[&[&str]]| {
            paths.iter().find_map(|path| usage.at(path).number()).map(|tokens| tokens.clamp(0.0, 1e8) as u32)
        };
        let (read_beside, written_beside) = (first(READ_BESIDE), first(WRITTEN_BESIDE));
        // Proxies copy Anthropic's fields next to a `prompt_tokens` that already includes them.
        let beside =
            if usage.has("prompt_tokens") { 0 } else { read_beside.unwrap_or(0) + written_beside.unwrap_or(0) };
        let input = first(INPUT)? + beside;
        let extended =
            [["cache_creation", "ephemeral_1h_input_tokens"], ["cache_write_tokens_details", "ttl_12h_tokens"]];
        Some(Usage {
            input,
            // Gemini leaves the field out when nothing was cached.
            read: (first(READ_WITHIN).or(read_beside).or(usage.has("promptTokenCount").then_some(0)))
                .map(|read| read.min(input)),
            written: first(WRITTEN_WITHIN).or(written_beside),
            output: first(OUTPUT).unwrap_or(0),
            extended_cache: extended.iter().any(|path| usage.at(path).number().is_some_and(|tokens| tokens > 0.0)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn cached_tokens_count_once() {
        for usage in [
            json!({ "input_tokens": 100, "cache_read_input_tokens": 800, "cache_creation_input_tokens": 100 }),
            json!({ "inputTokens": 200, "cacheReadInputTokens": 800 }),
            json!({ "prompt_tokens": 1000, "cache_read_input_tokens": 800 }),
            json!({ "input_tokens": 1000, "input_tokens_details": { "cached_tokens": 800 } }),
            json!({ "promptTokenCount": 1000, "cachedContentTokenCount": 800 }),
            json!({ "inputTokens": { "total": 1000, "cacheRead": 800 } }),
            json!({ "input_tokens": 9000, "iterations": [{ "type": "message", "input_tokens": 200, "cache_read_input_tokens": 800 }] }),
        ] {
            let read = Usage::read(&Node::from(&usage)).unwrap();
            assert_eq!((read.input, read.read), (1000, Some(800)), "{usage}");
        }
    }
}
