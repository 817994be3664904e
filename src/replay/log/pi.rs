//! pi's session files: a header, then entries that form a tree. The first version had no ids.

use super::build::ai_sdk::{self, Tool};
use super::build::{list, message, text_part};
use super::call::{Call, Usage, count, time, timestamp};
use super::draft::{BRANCHES_NOTE, Draft, FAILED_REPLIES_NOTE};
use super::tree;
use crate::base::json::Node;

pub fn is_log(records: &[Node]) -> bool {
    let is_entry = |record: &Node| record.str("type") == "message" && record.get("message").has("role");
    records.iter().any(is_entry)
}

fn parts<'a>(content: &Node<'a>, is_signed_by_claude: bool) -> Vec<Node<'a>> {
    let part = |block: &Node<'a>| match block.str("type") {
        "text" if !block.str("text").trim().is_empty() => Some(text_part(block.str("text"))),
        "image" => Some(ai_sdk::file(block.str("mimeType"), block.str("data"))),
        "thinking" => {
            let signature = if is_signed_by_claude { block.get("thinkingSignature").text() } else { None };
            Some(ai_sdk::reasoning(block.str("thinking"), signature))
        }
        "toolCall" => Some(Tool { id: block.str("id"), name: block.str("name") }.call(block.get("arguments"))),
        _ => None,
    };
    content.text().map(text_part).into_iter().chain(content.items().iter().filter_map(part)).collect()
}

fn add_reply<'a>(draft: &mut Draft<'a>, entry: &Node<'a>) {
    let reply = entry.get("message");
    let parts = parts(reply.get("content"), reply.str("api").starts_with("anthropic"));
    if parts.is_empty() || matches!(reply.str("stopReason"), "error" | "aborted") {
        return draft.note(FAILED_REPLIES_NOTE);
    }
    let usage = Usage::named(reply.get("usage"), ["input", "cacheRead", "cacheWrite", "output"])
        .map(|usage| Usage { written_for_an_hour: count(reply.at(&["usage", "cacheWrite1h"])), ..usage });
    let at = time(reply.get("timestamp")).or(timestamp(entry));
    let call = Call { at, model: reply.get("model").text(), usage, ..Call::default() };
    draft.reply(message("assistant", list(parts)), call);
}

fn add_message<'a>(draft: &mut Draft<'a>, entry: &Node<'a>) {
    let said = entry.get("message");
    match said.str("role") {
        "assistant" => add_reply(draft, entry),
        "toolResult" => {
            let tool = Tool { id: said.str("toolCallId"), name: said.str("toolName") };
            let parts = parts(said.get("content"), false);
            let output = if parts.is_empty() { Node::Text("") } else { list(parts) };
            draft.messages.push(tool.result(output, said.get("isError").is_true()));
        }
        "system" => draft.system = draft.system.or(said.get("content").text()),
        // A command that the user ran.
        "bashExecution" if !said.get("excludeFromContext").is_true() => {
            let texts = [said.str("command"), said.str("output")].into_iter().filter(|text| !text.trim().is_empty());
            draft.say(message("user", list(texts.map(text_part))));
        }
        _ if said.has("content") => draft.say(message("user", list(parts(said.get("content"), false)))),
        _ => {}
    }
}

pub fn read<'a>(records: &[Node<'a>]) -> Draft<'a> {
    let mut draft = Draft::in_format("ai-sdk");
    let entries: Vec<_> = match records.iter().rfind(|record| record.has("parentId")) {
        Some(leaf) => tree::branch(records.iter().map(|entry| (entry.str("id"), entry)), leaf.str("id"), "parentId"),
        None => records.iter().collect(),
    };
    let is_message = |entry: &&Node| entry.str("type") == "message";
    if entries.iter().copied().filter(is_message).count() < records.iter().filter(is_message).count() {
        draft.note(BRANCHES_NOTE);
    }
    for entry in entries {
        match entry.str("type") {
            _ if entry.get("message").has("role") => add_message(&mut draft, entry),
            "custom_message" => draft.say(message("user", list(parts(entry.get("content"), false)))),
            "branch_summary" => draft.say(message("user", list(parts(entry.get("summary"), false)))),
            "compaction" => draft.mark_compaction(),
            _ => draft.model = entry.get("modelId").text().or(draft.model),
        }
    }
    draft
}
