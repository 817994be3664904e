//! Cline's histories: Anthropic messages with figures beside them. The extension saves an array, and the SDK an object.

use super::build::without;
use super::call::{Call, InputCount, Usage, count, time};
use super::draft::Draft;
use crate::base::json::Node;

pub fn is_log(messages: &[Node]) -> bool {
    let has_figures = |message: &Node| message.has("modelInfo") || message.has("metrics") || message.has("ts");
    messages.iter().any(|message| message.str("role") == "assistant" && message.has("content") && has_figures(message))
}

/// The extension's `cached` is reads and writes together. Where `prompt` leaves it out, there are writes, so only
/// the total is known.
fn extension_usage(tokens: &Node, is_cache_apart: bool) -> Option<Usage> {
    let usage = Usage::named(tokens, ["prompt", "cached", "", "completion"])?;
    Some(if is_cache_apart { Usage { input: usage.total(), read: None, ..usage } } else { usage })
}

pub fn read<'a>(document: &Node<'a>, messages: &[Node<'a>]) -> Draft<'a> {
    let mut draft = Draft::default();
    (draft.model, draft.system) = (document.get("model").text(), document.any(&["system_prompt", "system"]).text());
    (draft.tools, draft.input_count) = (document.get("tools").items().to_vec(), InputCount::Either);
    let figure = |message: &Node, key: &str| count(message.at(&["metrics", "tokens", key]));
    let is_cache_apart = messages.iter().any(|message| figure(message, "cached") > figure(message, "prompt"));
    let mut has_unbilled_step = false;
    for message in messages {
        let sent = without(message, &["id", "ts", "modelInfo", "metrics"]);
        if message.str("role") != "assistant" {
            draft.messages.push(sent);
            continue;
        }
        let metrics = message.get("metrics");
        // The SDK may bill a whole turn on its last step, and that is not the size of one request.
        let sdk_usage = Usage::named(metrics, ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"]);
        let sdk_usage = if has_unbilled_step { None } else { sdk_usage };
        let usage = extension_usage(metrics.get("tokens"), is_cache_apart).or(sdk_usage);
        let makes_call = message.get("content").items().iter().any(|block| block.str("type") == "tool_use");
        has_unbilled_step = makes_call && metrics.is_null();
        let model = message.get("modelInfo").any(&["modelId", "id"]).text();
        draft.reply(sent, Call { at: time(message.get("ts")), model, usage, ..Call::default() });
    }
    draft
}
