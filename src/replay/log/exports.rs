//! Saved chats: ChatGPT's data export, the ShareGPT layout of data sets, and items listed by the Responses API.

use super::build::{chat, message};
use super::call::{Call, time};
use super::draft::{BRANCHES_NOTE, Draft};
use super::tree;
use crate::base::json::Node;

const ATTACHMENTS_NOTE: &str =
    "Pictures and other attachments are not in the conversation's file, and are not counted.";
const REVERSED_NOTE: &str = "The items were listed newest first, and are read in reverse.";

pub fn is_chatgpt(conversation: &Node) -> bool {
    conversation.get("mapping").fields().iter().any(|(_, node)| node.get("message").has("author"))
}

fn chatgpt_texts<'a>(content: &Node<'a>) -> Vec<&'a str> {
    let parts = content.get("parts").items().iter().map(|part| part.text().unwrap_or(part.str("text")));
    let fields = ["text", "result", "user_profile", "user_instructions"].map(|key| content.str(key));
    parts.chain(fields).filter(|text| !text.trim().is_empty()).collect()
}

pub fn read_chatgpt<'a>(conversation: &Node<'a>) -> Draft<'a> {
    let mut draft = Draft::in_format("openai-chat");
    draft.title = conversation.get("title").text();
    draft.model = conversation.get("default_model_slug").text().filter(|&slug| slug != "auto");
    let nodes = conversation.get("mapping").fields();
    let leaf = conversation.get("current_node").text().or(nodes.last().map(|(id, _)| *id)).unwrap_or_default();
    let branch = tree::branch(nodes.iter().map(|(id, node)| (*id, node)), leaf, "parent");
    if branch.len() < nodes.len() {
        draft.note(BRANCHES_NOTE);
    }
    let role_of = |node: &Node<'a>| node.at(&["message", "author"]).str("role");
    let mut open_call = None;
    for (index, node) in branch.iter().enumerate() {
        let said = node.get("message");
        if said.at(&["content", "parts"]).items().iter().any(|part| part.has("asset_pointer")) {
            draft.note(ATTACHMENTS_NOTE);
        }
        let texts = chatgpt_texts(said.get("content"));
        if let Some(tool) = open_call.take() {
            draft.messages.push(chat::unnumbered_result(tool, chat::content(texts)));
            continue;
        }
        let Some(&first_text) = texts.first() else { continue };
        let model = said.at(&["metadata", "model_slug"]).text();
        let call = Call { at: time(said.get("create_time")), model, ..Call::default() };
        let is_answered_by_tool = branch.get(index + 1).is_some_and(|next| role_of(next) == "tool");
        match (role_of(node), said.str("recipient")) {
            ("assistant", tool) if is_answered_by_tool && !matches!(tool, "all" | "") => {
                draft.reply(chat::unnumbered_call(tool, Node::Text(first_text)), call);
                open_call = Some(tool);
            }
            ("assistant", _) => draft.reply(message("assistant", chat::content(texts)), call),
            ("system", _) => draft.say(message("system", chat::content(texts))),
            // A tool's message that answers no call, such as the text of an upload, is input as the user's are.
            _ => draft.say(message("user", chat::content(texts))),
        }
    }
    draft
}

fn sharegpt_turns<'n, 'a>(conversation: &'n Node<'a>) -> &'n [Node<'a>] {
    conversation.any(&["conversations", "items"]).items()
}

pub fn is_sharegpt(conversation: &Node) -> bool {
    sharegpt_turns(conversation).iter().any(|turn| turn.has("from") && turn.has("value"))
}

pub fn read_sharegpt<'a>(conversation: &Node<'a>) -> Draft<'a> {
    const TOOL: &str = "tool";
    let mut draft = Draft::in_format("openai-chat");
    draft.title = conversation.any(&["title", "id"]).text();
    (draft.model, draft.system) = (conversation.get("model").text(), conversation.get("system").text());
    let mut last_speaker = "";
    for turn in sharegpt_turns(conversation) {
        let (speaker, text) = (turn.str("from"), Node::Text(turn.str("value")));
        match speaker {
            "system" => draft.say(message("system", text)),
            "observation" | "tool" if last_speaker == "function_call" => {
                draft.messages.push(chat::unnumbered_result(TOOL, text));
            }
            "human" | "user" | "observation" | "tool" => draft.say(message("user", text)),
            "function_call" => draft.reply(chat::unnumbered_call(TOOL, text), Call::default()),
            // Models go by many names.
            _ => draft.reply(message("assistant", text), Call::default()),
        }
        last_speaker = speaker;
    }
    draft
}

pub fn is_item_list(document: &Node) -> bool {
    document.str("object") == "list" && document.get("data").items().iter().any(|item| item.has("role"))
}

pub fn read_item_list<'a>(document: &Node<'a>) -> Draft<'a> {
    let mut draft = Draft::default();
    draft.messages = document.get("data").items().to_vec();
    let is_opening =
        |item: Option<&Node>| item.is_some_and(|item| matches!(item.str("role"), "user" | "system" | "developer"));
    // The API lists the newest first, unless it is asked not to.
    if is_opening(draft.messages.last()) && !is_opening(draft.messages.first()) {
        draft.messages.reverse();
        draft.note(REVERSED_NOTE);
    }
    draft
}
