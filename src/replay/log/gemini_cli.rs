//! Gemini CLI's chat files: one JSON document or, in later versions, JSON Lines in which a message is written again
//! whenever it changes.

use super::build::{list, object};
use super::call::{Call, InputCount, Usage, timestamp};
use super::draft::{BRANCHES_NOTE, Draft};
use crate::base::json::Node;
use rustc_hash::{FxHashMap, FxHashSet};

const REWRITES_NOTE: &str = "Messages are as the agent first logged them, without its later changes to its history.";

pub fn is_log(records: &[Node]) -> bool {
    let is_reply = |message: &Node| message.str("type") == "gemini";
    records.iter().any(|record| is_reply(record) || record.get("messages").items().iter().any(is_reply))
}

/// The last version of each message, less those that were rewound.
fn latest<'n, 'a>(records: &'n [Node<'a>], draft: &mut Draft) -> Vec<&'n Node<'a>> {
    let (mut messages, mut places) = (Vec::<&Node>::new(), FxHashMap::default());
    for record in records {
        let replacement = record.at(&["$set", "messages"]).items();
        if let Some(id) = record.get("$rewindTo").text() {
            let kept = places.get(id).copied().unwrap_or(0);
            for rewound in messages.drain(kept..) {
                places.remove(rewound.str("id"));
            }
            draft.note(BRANCHES_NOTE);
        } else if record.has("$patch") || !replacement.is_empty() && !messages.is_empty() {
            draft.note(REWRITES_NOTE);
            continue;
        }
        let own = record.has("type").then_some(record);
        for message in record.get("messages").items().iter().chain(replacement).chain(own) {
            let place =
                message.get("id").text().map_or(messages.len(), |id| *places.entry(id).or_insert(messages.len()));
            match messages.get_mut(place) {
                Some(earlier) => *earlier = message,
                None => messages.push(message),
            }
        }
    }
    messages
}

/// Content is a string, a part, or a list of either.
fn parts<'a>(content: &Node<'a>) -> Vec<Node<'a>> {
    match content {
        Node::List(_) => content.items().iter().flat_map(parts).collect(),
        Node::Text(text) if !text.is_empty() => vec![object([("text", content.clone())])],
        Node::Map(_) if content.get("text").text() != Some("") => vec![content.clone()],
        _ => Vec::new(),
    }
}

fn content<'a>(role: &'a str, parts: Vec<Node<'a>>) -> Node<'a> {
    object([("role", Node::Text(role)), ("parts", list(parts))])
}

fn call_part<'a>(call: &Node<'a>) -> Node<'a> {
    object([("functionCall", object(["id", "name", "args"].map(|key| (key, call.get(key).clone()))))])
}

fn result_parts<'a>(call: &Node<'a>) -> Vec<Node<'a>> {
    let Some(text) = call.get("result").text() else { return parts(call.get("result")) };
    let response = ("response", object([("output", Node::Text(text))]));
    vec![object([(
        "functionResponse",
        object([("id", call.get("id").clone()), ("name", call.get("name").clone()), response]),
    )])]
}

/// Some versions log calls and results twice: in a reply's `toolCalls`, and as parts.
fn without_repeats<'a>(mut parts: Vec<Node<'a>>, key: &str, seen: &mut FxHashSet<&'a str>) -> Vec<Node<'a>> {
    parts.retain(|part| part.at(&[key, "id"]).text().is_none_or(|id| seen.insert(id)));
    parts
}

pub fn read<'a>(records: &[Node<'a>]) -> Draft<'a> {
    let mut draft = Draft::in_format("gemini");
    draft.input_count = InputCount::WithCache;
    let mut answered = FxHashSet::default();
    for message in latest(records, &mut draft) {
        let (mut own_parts, calls) = (parts(message.get("content")), message.get("toolCalls").items());
        let input = match message.str("type") {
            "user" => own_parts,
            "gemini" if !own_parts.is_empty() || !calls.is_empty() => {
                own_parts.extend(calls.iter().map(call_part));
                let reply = without_repeats(own_parts, "functionCall", &mut FxHashSet::default());
                let usage = Usage::named(message.get("tokens"), ["input", "cached", "", "output"]);
                let call =
                    Call { at: timestamp(message), model: message.get("model").text(), usage, ..Call::default() };
                draft.reply(content("model", reply), call);
                answered.clear();
                calls.iter().flat_map(result_parts).collect()
            }
            // The rest are notices on the screen.
            _ => continue,
        };
        let input = without_repeats(input, "functionResponse", &mut answered);
        if !input.is_empty() {
            draft.messages.push(content("user", input));
        }
    }
    draft
}
