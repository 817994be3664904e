//! Reads a request's body for whether it can be compacted, and for where its messages lie.

use super::{Api, Route};
use crate::base::json::Node;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

/// The fields of a body as they were written. Parsing would reorder keys and round numbers.
pub(super) type RawFields<'a> = BTreeMap<String, &'a RawValue>;

/// They point at turns that only the provider has.
const HELD_BY_PROVIDER: [&str; 4] = ["previous_response_id", "conversation", "cachedContent", "cached_content"];
/// What a model is shown beside the history and the system prompt.
pub(super) const SHOWN_FIELDS: [&str; 6] = ["tools", "functions", "prompt", "documents", "mcp_servers", "container"];
const END_USER_FIELDS: [&str; 2] = ["user", "safety_identifier"];

/// Why a request goes through as it is.
#[derive(Debug, PartialEq, Serialize)]
pub struct Pass {
    pub reason: &'static str,
    pub message: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WireRequest {
    pub format: Api,
    pub model: String,
    pub history_field: &'static str,
    pub system_field: Option<&'static str>,
    /// Two requests that differ in one of these share no state.
    pub scope_fields: Vec<&'static str>,
    /// The byte offsets at which each message starts and ends.
    pub offsets: Vec<usize>,
}

pub(super) fn parsed(raw: Option<&&RawValue>) -> Value {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

impl WireRequest {
    pub fn read(route: &Route, body: &str) -> Result<WireRequest, Pass> {
        let pass = |reason, message: String| Err(Pass { reason, message });
        let Ok(fields) = serde_json::from_str::<RawFields>(body) else {
            return pass("body", "The body is not a JSON object.".into());
        };
        if let Some(field) = HELD_BY_PROVIDER.iter().find(|field| !parsed(fields.get(**field)).is_null()) {
            return pass("provider_history", format!("With `{field}`, the provider holds part of the history."));
        }
        let history_field = route.api.history_field();
        let history = fields.get(history_field).and_then(|raw| serde_json::from_str::<Vec<&RawValue>>(raw.get()).ok());
        let Some(history) = history.filter(|history| !history.is_empty()) else {
            return pass("body", format!("`{history_field}` is not a list of messages."));
        };
        if asks_for_compaction(&fields) || history.iter().any(holds_compaction) {
            return pass("provider_compaction", "The request uses the provider's own compaction.".into());
        }
        let system_field = route.api.system_fields().iter().copied().find(|field| fields.contains_key(*field));
        let start_of = |message: &RawValue| message.get().as_ptr().addr() - body.as_ptr().addr();
        Ok(WireRequest {
            format: route.api,
            model: route.model.or(parsed(fields.get("model")).as_str()).unwrap_or_default().into(),
            history_field,
            system_field,
            scope_fields: [route.api.system_fields(), &SHOWN_FIELDS, &END_USER_FIELDS].concat(),
            offsets: history.iter().flat_map(|raw| [start_of(raw), start_of(raw) + raw.get().len()]).collect(),
        })
    }
}

/// Other context edits, such as clearing old thinking, work on whatever history they are given.
fn asks_for_compaction(fields: &RawFields) -> bool {
    let mut asks = !parsed(fields.get("compaction")).is_null();
    Node::from(&parsed(fields.get("context_management")))
        .walk("", &mut |_, edit| asks |= edit.str("type").starts_with("compact"));
    asks
}

fn holds_compaction(raw: &&RawValue) -> bool {
    if !raw.get().contains("\"compaction") {
        return false;
    }
    let message = parsed(Some(raw));
    let message = Node::from(&message);
    let is_compaction = |node: &Node| node.str("type").starts_with("compaction");
    is_compaction(&message) || message.get("content").items().iter().any(is_compaction)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(body: &str) -> Result<WireRequest, Pass> {
        WireRequest::read(&Route { api: Api::Responses, model: None }, body)
    }

    #[test]
    fn offsets_frame_each_message() {
        let body = r#"{ "model": "é", "previous_response_id": null, "input": [ {"a":"]"} , {"b":"compaction"} ] }"#;
        let request = read(body).unwrap();
        let messages: Vec<_> = request.offsets.chunks(2).map(|ends| &body[ends[0]..ends[1]]).collect();
        assert_eq!((&*request.model, messages), ("é", vec![r#"{"a":"]"}"#, r#"{"b":"compaction"}"#]));
    }

    #[test]
    fn what_is_not_ours_to_change_passes() {
        for (body, reason) in [
            ("[", "body"),
            (r#"{ "input": "Hello" }"#, "body"),
            (r#"{ "input": [{}], "previous_response_id": "resp_1" }"#, "provider_history"),
            (r#"{ "input": [{ "type": "compaction_trigger" }] }"#, "provider_compaction"),
            (
                r#"{ "input": [{}], "context_management": { "edits": [{ "type": "compact_20260112" }] } }"#,
                "provider_compaction",
            ),
        ] {
            assert_eq!(read(body).unwrap_err().reason, reason, "{body}");
        }
        assert!(
            read(r#"{ "input": [{}], "context_management": { "edits": [{ "type": "clear_thinking" }] } }"#).is_ok()
        );
    }
}
