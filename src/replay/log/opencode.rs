//! What `opencode export` writes: messages made of parts. A tool's part holds its result, and a reply may hold steps.
//! In version 1 each message has `info` and `parts`. In version 2 it has a `type`, and its own fields.

use super::build::ai_sdk::{self, Tool};
use super::build::{list, message, text_part};
use super::call::{Call, Usage, count, time};
use super::draft::{Draft, FAILED_REPLIES_NOTE};
use crate::base::json::Node;

pub fn is_log(document: &Node) -> bool {
    let is_version_1 = |message: &Node| message.get("info").has("role") && message.has("parts");
    let is_version_2 = |message: &Node| message.str("type") == "assistant" && message.get("time").has("created");
    document.get("messages").items().iter().any(|message| is_version_1(message) || is_version_2(message))
}

fn sent_part<'a>(part: &Node<'a>) -> Option<Node<'a>> {
    match part.str("type") {
        "text" if !part.get("ignored").is_true() && !part.str("text").trim().is_empty() => {
            Some(text_part(part.str("text")))
        }
        "reasoning" => {
            Some(ai_sdk::reasoning(part.str("text"), part.at(&["metadata", "anthropic", "signature"]).text()))
        }
        // The contents of these two are in a text part.
        "file" if !matches!(part.str("mime"), "text/plain" | "application/x-directory") => Some(file(part)),
        "tool" => Some(tool(part).call(part.at(&["state", "input"]))),
        _ => None,
    }
}

fn tool<'a>(part: &Node<'a>) -> Tool<'a> {
    let text = |keys: &[&str]| part.any(keys).text().unwrap_or_default();
    Tool { id: text(&["callID", "id"]), name: text(&["tool", "name"]) }
}

fn file<'a>(file: &Node<'a>) -> Node<'a> {
    ai_sdk::file(file.str("mime"), file.any(&["url", "data", "uri"]).text().unwrap_or_default())
}

/// Unset if the tool never finished.
fn result<'a>(part: &Node<'a>) -> Option<Node<'a>> {
    let state = part.get("state");
    let has_failed = state.str("status") == "error";
    if !has_failed && state.str("status") != "completed" {
        return None;
    }
    let text = state.any(&["output", "error"]).text().or(state.at(&["error", "message"]).text());
    let item = |item: &Node<'a>| item.get("text").text().map_or_else(|| file(item), text_part);
    let items = state.any(&["attachments", "content"]).items().iter().map(item);
    Some(tool(part).result(list(text.map(text_part).into_iter().chain(items)), has_failed))
}

fn usage(tokens: &Node) -> Option<Usage> {
    let [read, written] = ["read", "write"].map(|key| count(tokens.at(&["cache", key])));
    Some(Usage {
        input: count(tokens.get("input"))?,
        read,
        written,
        output: count(tokens.get("output")),
        ..Usage::default()
    })
}

fn add_reply<'a>(draft: &mut Draft<'a>, info: &Node<'a>, parts: &[Node<'a>]) {
    let mut at = time(info.at(&["time", "created"]));
    for step in parts.split_inclusive(|part| part.str("type") == "step-finish") {
        let content: Vec<_> = step.iter().filter_map(sent_part).collect();
        if content.is_empty() {
            continue;
        }
        let tokens = step.last().map(|last| last.get("tokens")).filter(|tokens| !tokens.is_null());
        let is_only_step = step.len() == parts.len();
        let usage = tokens.or(is_only_step.then(|| info.get("tokens"))).and_then(usage);
        let call = Call {
            at,
            model: info.get("modelID").text().or(info.at(&["model", "id"]).text()),
            usage,
            ..Call::default()
        };
        draft.reply(message("assistant", list(content)), call);
        draft.messages.extend(step.iter().filter_map(result));
        at = step.iter().rev().find_map(|part| time(part.at(&["state", "time", "end"])));
    }
}

fn add_version_2<'a>(draft: &mut Draft<'a>, stored: &Node<'a>) {
    match stored.str("type") {
        "assistant" => add_reply(draft, stored, stored.get("content").items()),
        "compaction" if matches!(stored.str("status"), "completed" | "") => draft.mark_compaction(),
        // What the user typed or ran, a skill, or a notice for the model.
        _ => {
            let texts = [stored.str("text"), stored.str("command"), stored.get("output").str("output")];
            let texts = texts.into_iter().filter(|text| !text.trim().is_empty()).map(text_part);
            let content: Vec<_> = texts.chain(stored.get("files").items().iter().map(file)).collect();
            if !content.is_empty() {
                draft.say(message("user", list(content)));
            }
        }
    }
}

pub fn read<'a>(document: &Node<'a>) -> Draft<'a> {
    let mut draft = Draft::in_format("ai-sdk");
    for stored in document.get("messages").items() {
        let (info, parts) = (stored.get("info"), stored.get("parts").items());
        if stored.has("type") {
            add_version_2(&mut draft, stored);
        } else if info.str("role") != "assistant" {
            let content: Vec<_> = parts.iter().filter_map(sent_part).collect();
            if !content.is_empty() {
                draft.say(message("user", list(content)));
            }
        } else if info.has("error") && info.get("error").str("name") != "MessageAbortedError" {
            draft.note(FAILED_REPLIES_NOTE);
        } else if info.get("summary").is_true() {
            draft.mark_compaction();
        } else {
            add_reply(&mut draft, info, parts);
        }
    }
    draft
}
