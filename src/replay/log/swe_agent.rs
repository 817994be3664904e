//! The trajectories of SWE-agent and of mini-swe-agent: the provider's messages, with the agent's own fields among them.

use super::build::{chat, only, without};
use super::call::{Call, InputCount, Usage, time};
use super::draft::{Draft, SUB_AGENTS_NOTE};
use crate::base::json::Node;
use serde::Deserialize;

pub fn is_log(document: &Node) -> bool {
    document.has("trajectory") && document.get("history").items().iter().any(|message| message.has("role"))
}

/// Later versions store their configuration as a string of JSON.
fn configured_model<'a>(config: &Node<'a>) -> Option<&'a str> {
    #[derive(Deserialize)]
    struct Section<'a> {
        #[serde(borrow, alias = "agent", alias = "model")]
        inner: Option<Box<Section<'a>>>,
        name: Option<&'a str>,
    }
    match config.text() {
        Some(json) => serde_json::from_str::<Section>(json).ok()?.inner?.inner?.name,
        None => config.at(&["agent", "model", "name"]).text(),
    }
}

/// It records totals only, so its requests have neither sizes nor times.
pub fn read<'a>(document: &Node<'a>) -> Draft<'a> {
    let mut draft = Draft::in_format("openai-chat");
    draft.model = configured_model(document.get("replay_config"));
    let history = document.get("history").items();
    let main_agent = history.iter().find_map(|message| message.get("agent").text());
    for message in history {
        if message.has("agent") && message.get("agent").text() != main_agent {
            draft.note(SUB_AGENTS_NOTE);
        } else if let Some(id) = message.get("tool_call_ids").items().first().and_then(Node::text) {
            draft.messages.push(chat::result(id, message.get("content").clone()));
        } else {
            let sent = only(message, &["role", "content", "tool_calls", "tool_call_id"]);
            // A demonstration's replies were part of the prompt.
            if message.str("role") == "assistant" && !message.get("is_demo").is_true() {
                draft.request(Call::default());
            }
            draft.messages.push(sent);
        }
    }
    draft
}

pub fn is_mini_log(document: &Node, messages: &[Node]) -> bool {
    document.str("trajectory_format").starts_with("mini-swe-agent")
        || messages.iter().any(|message| message.get("extra").has("response"))
}

pub fn read_mini<'a>(document: &Node<'a>, messages: &[Node<'a>]) -> Draft<'a> {
    let mut draft = Draft::default();
    draft.model = document.at(&["info", "config", "model", "model_name"]).text();
    draft.input_count = InputCount::WithCache;
    // The last message, which says how the run ended, is never sent.
    for message in messages.iter().filter(|message| message.str("role") != "exit") {
        // With the Responses API, the whole response stands in the list.
        let is_response = message.str("object") == "response";
        if is_response || message.str("role") == "assistant" {
            let response = if is_response { message } else { message.at(&["extra", "response"]) };
            let times = [message.at(&["extra", "timestamp"]), message.get("timestamp"), response.get("created")];
            let (at, usage) = (times.into_iter().find_map(time), Usage::of_provider(response.get("usage")));
            draft.request(Call { at, model: response.get("model").text(), usage, ..Call::default() });
        }
        let items = if is_response { message.get("output").items() } else { std::slice::from_ref(message) };
        draft.messages.extend(items.iter().map(|item| without(item, &["extra", "timestamp"])));
    }
    draft
}
