//! What `opencode export` writes: messages made of parts. A tool's part holds its result, and a reply may hold steps.

use super::build::ai_sdk::{self, Tool};
use super::build::{list, message, text_part};
use super::call::{Call, Usage, count, time};
use super::draft::{Draft, FAILED_REPLIES_NOTE};
use crate::base::json::Node;

pub fn is_log(document: &Node) -> bool {
    document.get("messages").items().iter().any(|message| message.get("info").has("role") && message.has("parts"))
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
        "file" if !matches!(part.str("mime"), "text/plain" | "application/x-directory") => {
            Some(ai_sdk::file(part.str("mime"), part.str("url")))
        }
        "tool" => Some(tool(part).call(part.at(&["state", "input"]))),
        _ => None,
    }
}

fn tool<'a>(part: &Node<'a>) -> Tool<'a> {
    Tool { id: part.str("callID"), name: part.str("tool") }
}

/// Unset if the tool never finished.
fn result<'a>(part: &Node<'a>) -> Option<Node<'a>> {
    let state = part.get("state");
    let text = text_part(state.any(&["output", "error"]).text()?);
    let attachments =
        state.get("attachments").items().iter().map(|file| ai_sdk::file(file.str("mime"), file.str("url")));
    Some(tool(part).result(list([text].into_iter().chain(attachments)), state.str("status") == "error"))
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
        let call = Call { at, model: info.get("modelID").text(), usage, ..Call::default() };
        draft.reply(message("assistant", list(content)), call);
        draft.messages.extend(step.iter().filter_map(result));
        at = step.iter().rev().find_map(|part| time(part.at(&["state", "time", "end"])));
    }
}

pub fn read<'a>(document: &Node<'a>) -> Draft<'a> {
    let mut draft = Draft::in_format("ai-sdk");
    for stored in document.get("messages").items() {
        let (info, parts) = (stored.get("info"), stored.get("parts").items());
        if info.str("role") != "assistant" {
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
