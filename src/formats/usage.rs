//! Reads any provider's usage object. They differ in whether the input figure includes the cache.

use crate::base::json::Node;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// All input, cached or not. Of the last pass, where there were several and the provider lists them.
    pub input: u32,
    /// Unset if the provider does not say.
    pub read: Option<u32>,
    pub written: Option<u32>,
    /// Of every pass.
    pub output: u32,
    pub extended_cache: bool,
    /// The provider ran the model several times, so `input` is not the size of the request that was sent.
    pub is_summed: bool,
    /// The input of the other passes, which is billed too.
    pub earlier: Input,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Input {
    pub tokens: u32,
    pub read: u32,
    pub written: u32,
}

/// No figure is taken to be larger, so that sums cannot overflow.
const MOST_TOKENS: u32 = 100_000_000;
/// Counts of the tools that the provider ran itself.
const SERVER_TOOL_USE: [&str; 5] = [
    "server_tool_use",
    "server_tool_use_details",
    "server_side_tool_usage_details",
    "num_server_side_tools_used",
    "num_sources_used",
];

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
    &["cached_tokens"],
    &["input_token_details", "cache_read"],
];
const WRITTEN_WITHIN: &[&[&str]] = &[
    &["prompt_tokens_details", "cache_write_tokens"],
    &["input_tokens_details", "cache_write_tokens"],
    &["inputTokenDetails", "cacheWriteTokens"],
    &["inputTokens", "cacheWrite"],
    &["input_token_details", "cache_creation"],
];
const WRITTEN_FOR_LONGER: &[&[&str]] = &[
    &["cache_creation", "ephemeral_1h_input_tokens"],
    &["input_tokens_details", "cache_write_tokens_details", "ttl_12h_tokens"],
];
const OUTPUT: &[&[&str]] = &[
    &["completion_tokens"],
    &["output_tokens"],
    &["candidatesTokenCount"],
    &["outputTokens"],
    &["outputTokens", "total"],
];

fn tokens(node: &Node) -> Option<u32> {
    node.number().map(|tokens| tokens.clamp(0.0, MOST_TOKENS.into()) as u32)
}

fn ran_server_tools(usage: &Node) -> bool {
    let mut ran = false;
    for key in SERVER_TOOL_USE {
        usage.get(key).walk("", &mut |_, count| ran |= tokens(count).is_some_and(|count| count > 0));
    }
    ran
}

impl Usage {
    pub fn read(usage: &Node) -> Option<Usage> {
        // The AI SDK passes on the provider's own object, with details that it has no fields for.
        let raw = if usage.has("raw") { usage.get("raw") } else { usage };
        let mut whole = Usage::of_one_pass(usage)?;
        whole.extended_cache |= Usage::of_one_pass(raw).is_some_and(|raw| raw.extended_cache);
        whole.earlier.tokens = tokens(raw.get("toolUsePromptTokenCount")).unwrap_or(0);
        whole.is_summed = whole.earlier.tokens > 0 || ran_server_tools(raw);
        // An advisor is another model, with its own context and prices.
        let passes = raw.get("iterations").items().iter().filter(|pass| pass.str("type") != "advisor_message");
        let Some(last) = passes.filter_map(Usage::of_one_pass).reduce(Usage::followed_by) else { return Some(whole) };
        Some(Usage {
            output: last.output.max(whole.output),
            extended_cache: last.extended_cache || whole.extended_cache,
            is_summed: last.is_summed || whole.is_summed,
            ..last
        })
    }

    /// With the input of every pass, for the bill.
    pub fn billed(self) -> Usage {
        let add = |own: u32, earlier: u32| (own + earlier).min(MOST_TOKENS);
        Usage {
            input: add(self.input, self.earlier.tokens),
            read: self.read.map(|read| add(read, self.earlier.read)),
            written: self.written.map(|written| add(written, self.earlier.written)),
            earlier: Input::default(),
            ..self
        }
    }

    fn followed_by(self, next: Usage) -> Usage {
        let so_far = self.billed();
        let earlier =
            Input { tokens: so_far.input, read: so_far.read.unwrap_or(0), written: so_far.written.unwrap_or(0) };
        Usage { earlier, output: (self.output + next.output).min(MOST_TOKENS), is_summed: true, ..next }
    }

    fn of_one_pass(usage: &Node) -> Option<Usage> {
        let first = |paths: &[&[&str]]| paths.iter().find_map(|path| tokens(usage.at(path)));
        let (read_beside, written_beside) = (first(READ_BESIDE), first(WRITTEN_BESIDE));
        // Proxies copy Anthropic's fields next to a `prompt_tokens` that already includes them.
        let beside =
            if usage.has("prompt_tokens") { 0 } else { read_beside.unwrap_or(0) + written_beside.unwrap_or(0) };
        let input = first(INPUT)? + beside;
        Some(Usage {
            input,
            // Gemini leaves the field out when nothing was cached.
            read: (first(READ_WITHIN).or(read_beside).or(usage.has("promptTokenCount").then_some(0)))
                .map(|read| read.min(input)),
            written: first(WRITTEN_WITHIN).or(written_beside),
            // Gemini bills thoughts as output, and counts them apart.
            output: first(OUTPUT).unwrap_or(0) + tokens(usage.get("thoughtsTokenCount")).unwrap_or(0),
            extended_cache: WRITTEN_FOR_LONGER
                .iter()
                .any(|path| tokens(usage.at(path)).is_some_and(|tokens| tokens > 0)),
            ..Usage::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn several_passes_are_told_from_one() {
        let read = |usage: serde_json::Value| Usage::read(&Node::from(&usage)).unwrap();
        let passes =
            [1000, 3000].map(|tokens| json!({ "type": "message", "input_tokens": tokens, "output_tokens": 5 }));
        let listed = read(json!({ "inputTokens": 4000, "raw": { "input_tokens": 4000, "iterations": passes } }));
        assert_eq!((listed.is_summed, listed.input, listed.billed().input, listed.output), (true, 3000, 4000, 10));
        assert!(read(json!({ "input_tokens": 9000, "server_tool_use": { "web_search_requests": 2 } })).is_summed);
        assert!(!read(json!({ "input_tokens": 9000, "server_tool_use": { "web_search_requests": 0 } })).is_summed);
        assert_eq!(read(json!({ "promptTokenCount": 10, "toolUsePromptTokenCount": 90 })).billed().input, 100);
    }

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
