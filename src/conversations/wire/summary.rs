//! Turns the agent's request into one for a summary.

use super::request::{RawFields, SHOWN_FIELDS, parsed};
use super::{Api, Route};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// A model's thinking counts against the limit on its reply.
const THINKING_TOKENS: u64 = 2048;
const LIMITS: [&str; 4] = ["max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens"];
/// They would make the reply something other than one plain text.
#[rustfmt::skip]
const SHAPING: [&str; 19] = [
    "response_format", "output_format", "format", "n", "stop", "stop_sequences", "stopSequences", "prediction", "background",
    "audio", "modalities", "grammar", "candidateCount", "responseMimeType", "response_mime_type", "responseSchema",
    "response_schema", "responseJsonSchema", "responseModalities",
];
/// The objects that may hold limits and shaping fields too.
const SETTINGS: [&str; 4] = ["text", "output_config", "generationConfig", "generation_config"];
const TOOL_CHOICES: [&str; 4] = ["tool_choice", "function_call", "toolConfig", "tool_config"];
/// They say where and for whom a call runs, whatever its model.
const ROUTING: [&str; 9] = [
    "model",
    "stream",
    "store",
    "user",
    "safety_identifier",
    "metadata",
    "anthropic_version",
    "provider",
    "inference_geo",
];

/// Each field as JSON text.
struct Body(BTreeMap<String, String>);

impl Body {
    fn set(&mut self, key: &str, value: Value) {
        self.0.insert(key.into(), value.to_string());
    }
}

/// The body of a summary request, up to the place for its list of messages. `agents` is the agent's own body.
///
/// With `over_prefix`, whatever the provider's cache depends on stays as it is. Otherwise the prompt stands alone,
/// and may go to another `model`.
pub fn summary_body(route: &Route, agents: &str, max_tokens: u32, over_prefix: bool, model: Option<&str>) -> String {
    let fields: RawFields = serde_json::from_str(agents).unwrap_or_default();
    let limit = u64::from(max_tokens) + THINKING_TOKENS;
    let mut body = Body(BTreeMap::new());
    for (key, raw) in &fields {
        if ROUTING.contains(&&**key) || over_prefix && key != route.api.history_field() && !SHAPING.contains(&&**key) {
            body.0.insert(key.clone(), raw.get().into());
        }
    }
    if over_prefix {
        ask_for_plain_text(&mut body, &fields, limit);
        keep_tools_unused(&mut body, &fields, route.api);
    } else if route.api == Api::Gemini {
        body.set("generationConfig", json!({ "maxOutputTokens": limit }));
    } else if let Some(key) = LIMITS.into_iter().find(|key| fields.contains_key(*key)) {
        // Servers differ in which of these they take, and some take none.
        body.set(key, limit.into());
    }
    if let (Some(model), None) = (model, route.model) {
        body.set("model", model.into());
    }
    if route.api == Api::Chat && parsed(fields.get("stream")) == true {
        body.set("stream_options", json!({ "include_usage": true }));
    }
    let written: String = body.0.iter().map(|(key, value)| format!("{}:{value},", json!(key))).collect();
    format!("{{{written}\"{}\":", route.api.history_field())
}

fn ask_for_plain_text(body: &mut Body, fields: &RawFields, limit: u64) {
    let is_too_low = |value: &Value| value.as_u64().is_some_and(|given| given < limit);
    for key in LIMITS {
        if is_too_low(&parsed(fields.get(key))) {
            body.set(key, limit.into());
        }
    }
    for key in SETTINGS {
        let Value::Object(mut settings) = parsed(fields.get(key)) else { continue };
        for shaping in SHAPING {
            settings.remove(shaping);
        }
        for (name, value) in &mut settings {
            if LIMITS.contains(&&**name) && is_too_low(value) {
                *value = limit.into();
            }
        }
        body.set(key, settings.into());
    }
}

fn keep_tools_unused(body: &mut Body, fields: &RawFields, api: Api) {
    let has = |key: &str| fields.get(key).is_some_and(|raw| !matches!(raw.get(), "null" | "[]"));
    if !SHOWN_FIELDS.into_iter().any(has) {
        return;
    }
    // Anthropic caches messages under their `tool_choice`, so a free choice stays unless a server could act on it.
    let is_free = matches!(parsed(fields.get("tool_choice"))["type"].as_str(), None | Some("auto" | "none"));
    if api == Api::Messages && is_free && !has("mcp_servers") && !has("container") {
        return;
    }
    for key in TOOL_CHOICES {
        body.0.remove(key);
    }
    match api {
        Api::Messages => body.set("tool_choice", json!({ "type": "none" })),
        Api::Gemini => body.set("toolConfig", json!({ "functionCallingConfig": { "mode": "NONE" } })),
        Api::Chat | Api::Responses if has("tools") => body.set("tool_choice", "none".into()),
        Api::Chat | Api::Responses => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AGENTS: &str = r#"{"model":"big","max_tokens":50,"stop_sequences":["\n"],"tools":[{"z":1,"a":2}],"messages":[],
        "output_config":{"effort":"low","format":{}},"tool_choice":{"type":"any"}}"#;
    const ROUTE: Route = Route { api: Api::Messages, model: None };

    #[test]
    fn over_the_prefix_tools_keep_their_bytes_and_the_reply_is_free() {
        let expected = concat!(
            r#"{"max_tokens":2548,"model":"big","output_config":{"effort":"low"},"#,
            r#""tool_choice":{"type":"none"},"tools":[{"z":1,"a":2}],"messages":"#
        );
        assert_eq!(summary_body(&ROUTE, AGENTS, 500, true, None), expected);
    }

    #[test]
    fn another_model_gets_none_of_the_agents_settings() {
        let expected = r#"{"max_tokens":2548,"model":"small","messages":"#;
        assert_eq!(summary_body(&ROUTE, AGENTS, 500, false, Some("small")), expected);
    }
}
