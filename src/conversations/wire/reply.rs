//! Reads a reply, streamed or not, or as much of it as has come.

use super::Api;
use serde::Serialize;
use serde_json::{Map, Value};

/// Responses sends these before it knows whether the request fits.
const PREAMBLE: [&str; 4] = ["response.created", "response.queued", "response.in_progress", "keepalive"];

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WireReply {
    pub text: String,
    /// The id of each tool call, or its name where there is none.
    pub calls: Vec<String>,
    /// Unset if the reply broke off.
    pub finish_reason: Option<String>,
    /// In the provider's own words.
    pub usage: Map<String, Value>,
    /// The JSON of an error that came in place of a reply.
    pub error: Option<String>,
    pub is_past_preamble: bool,
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl WireReply {
    pub fn read(api: Api, body: &str) -> WireReply {
        let mut reply = WireReply::default();
        if body.trim_start().starts_with(['{', '[']) {
            // Without `alt=sse`, Gemini streams one array.
            match serde_json::from_str(body).unwrap_or_default() {
                Value::Array(events) => events.iter().for_each(|event| reply.take(api, event)),
                whole => reply.take(api, &whole),
            }
            return reply;
        }
        for data in body.lines().filter_map(|line| line.strip_prefix("data:")) {
            if let Ok(event) = serde_json::from_str(data) {
                reply.take(api, &event);
            }
        }
        reply
    }

    fn take(&mut self, api: Api, event: &Value) {
        let error = [&event["error"], &event["response"]["error"]].into_iter().find(|error| !error.is_null());
        if error.is_some() || event["type"] == "error" {
            self.error.get_or_insert_with(|| error.unwrap_or(event).to_string());
        }
        self.is_past_preamble |= !PREAMBLE.iter().any(|kind| event["type"] == *kind);
        match api {
            Api::Chat => self.take_chat(event),
            Api::Responses => self.take_responses(event),
            Api::Messages => self.take_messages(event),
            Api::Gemini => self.take_gemini(event),
        }
    }

    fn take_chat(&mut self, event: &Value) {
        let choice = &event["choices"][0];
        for message in [&choice["message"], &choice["delta"]] {
            self.add_text(&message["content"]);
            items(&message["content"]).iter().for_each(|part| self.add_text(&part["text"]));
            items(&message["tool_calls"]).iter().for_each(|call| self.add_call(&call["id"]));
        }
        self.finish(&choice["finish_reason"]);
        self.add_usage(&event["usage"]);
    }

    fn take_responses(&mut self, event: &Value) {
        if event["type"] == "response.output_item.done" {
            return self.take_item(&event["item"]);
        }
        let response = event.get("response").unwrap_or(event);
        // The last event repeats the items, on most servers.
        if self.text.is_empty() && self.calls.is_empty() {
            items(&response["output"]).iter().for_each(|item| self.take_item(item));
        }
        if response["status"] != "in_progress" && response["status"] != "queued" {
            self.finish(&response["status"]);
        }
        if event["type"] == "response.completed" {
            self.finish_reason.get_or_insert_with(|| "completed".into());
        }
        self.add_usage(&response["usage"]);
    }

    fn take_item(&mut self, item: &Value) {
        if item["type"] == "message" {
            items(&item["content"]).iter().for_each(|part| self.add_text(&part["text"]));
        }
        self.add_call(&item["call_id"]);
    }

    fn take_messages(&mut self, event: &Value) {
        for block in items(&event["content"]).iter().chain([&event["content_block"], &event["delta"]]) {
            self.add_text(&block["text"]);
            if block["type"] == "tool_use" {
                self.add_call(&block["id"]);
            }
        }
        self.finish(&event["stop_reason"]);
        self.finish(&event["delta"]["stop_reason"]);
        self.add_usage(&event["message"]["usage"]);
        self.add_usage(&event["usage"]);
    }

    fn take_gemini(&mut self, event: &Value) {
        let candidate = &event["candidates"][0];
        for part in items(&candidate["content"]["parts"]).iter().filter(|part| part["thought"] != true) {
            self.add_text(&part["text"]);
            self.add_call(part["functionCall"].get("id").unwrap_or(&part["functionCall"]["name"]));
        }
        self.finish(&candidate["finishReason"]);
        self.add_usage(&event["usageMetadata"]);
    }

    fn add_text(&mut self, text: &Value) {
        self.text.push_str(text.as_str().unwrap_or(""));
    }

    fn add_call(&mut self, id: &Value) {
        self.calls.extend(id.as_str().filter(|id| !id.is_empty()).map(String::from));
    }

    fn finish(&mut self, reason: &Value) {
        if let Some(reason) = reason.as_str() {
            self.finish_reason = Some(reason.into());
        }
    }

    /// Anthropic gives the input in a stream's first event, and the output in its last.
    fn add_usage(&mut self, usage: &Value) {
        for (key, value) in usage.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            self.usage.insert(key.clone(), value.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn stream(events: &[Value]) -> String {
        events.iter().map(|event| format!("event: any\r\ndata: {event}\r\n\r\n")).collect()
    }

    #[test]
    fn usage_is_gathered_from_both_ends_of_a_stream() {
        let body = stream(&[
            json!({ "type": "message_start", "message": { "usage": { "input_tokens": 9, "output_tokens": 1 } } }),
            json!({ "type": "content_block_delta", "delta": { "type": "thinking_delta", "thinking": "Hm." } }),
            json!({ "type": "content_block_delta", "delta": { "type": "text_delta", "text": "Hello" } }),
            json!({ "delta": { "stop_reason": "end_turn" }, "usage": { "input_tokens": null, "output_tokens": 5 } }),
        ]);
        let reply = WireReply::read(Api::Messages, &body);
        assert_eq!((&*reply.text, reply.finish_reason.as_deref()), ("Hello", Some("end_turn")));
        assert_eq!(Value::from(reply.usage), json!({ "input_tokens": 9, "output_tokens": 5 }));
        assert_eq!(WireReply::read(Api::Messages, &body[..body.len() - 20]).finish_reason, None);
    }

    #[test]
    fn an_error_may_follow_the_preamble() {
        let created = json!({ "type": "response.created", "response": { "status": "in_progress", "error": null } });
        let failed = json!({ "type": "response.failed", "response": { "error": { "code": "too_long" } } });
        assert!(!WireReply::read(Api::Responses, &stream(std::slice::from_ref(&created))).is_past_preamble);
        assert_eq!(
            WireReply::read(Api::Responses, &stream(&[created, failed])).error.unwrap(),
            r#"{"code":"too_long"}"#
        );
    }

    #[test]
    fn geminis_array_is_read_without_its_thoughts() {
        let chunk = |part| json!({ "candidates": [{ "content": { "parts": [part] } }] });
        let body = json!([chunk(json!({ "text": "Hm.", "thought": true })), chunk(json!({ "text": "Hello" }))]);
        assert_eq!(WireReply::read(Api::Gemini, &body.to_string()).text, "Hello");
    }
}
