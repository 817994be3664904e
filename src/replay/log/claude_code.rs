//! Claude Code's session logs. Each line names its parent, so a log is a tree, and a reply takes a line for each block.

use super::build::{list, object, text_part};
use super::call::{Call, Usage, count, timestamp};
use super::draft::{BRANCHES_NOTE, Draft, SUB_AGENTS_NOTE};
use crate::base::json::Node;
use rustc_hash::{FxHashMap, FxHashSet};

pub fn is_record(record: &Node) -> bool {
    matches!(record.str("type"), "user" | "assistant") && record.get("message").has("content")
}

fn is_side_chain(record: &Node) -> bool {
    record.get("isSidechain").is_true() || record.has("parent_tool_use_id")
}

fn blocks<'n, 'a>(record: &'n Node<'a>) -> &'n [Node<'a>] {
    record.at(&["message", "content"]).items()
}

fn reply_id<'a>(record: &Node<'a>) -> Option<&'a str> {
    record.at(&["message", "id"]).text().filter(|_| record.str("type") == "assistant")
}

/// For each record, whether it leads to the last message.
fn last_branch(records: &[&Node]) -> Vec<bool> {
    let places: FxHashMap<_, _> = records.iter().enumerate().map(|(at, record)| (record.str("uuid"), at)).collect();
    let mut is_on_branch = vec![false; records.len()];
    let mut next = records.iter().rposition(|record| is_record(record));
    while let Some(at) = next {
        is_on_branch[at] = true;
        let record = records[at];
        let parent = record.any(&["parentUuid", "logicalParentUuid"]).text();
        let is_root = parent.is_none()
            && record.str("subtype") != "compact_boundary"
            && record.fields().iter().any(|(key, _)| *key == "parentUuid");
        // Parents go missing when a session is resumed or a log is filtered. The line before is then the best guess.
        let known = parent.and_then(|parent| places.get(parent).copied()).filter(|&parent| parent < at);
        next = known.or(at.checked_sub(1)).filter(|_| !is_root);
    }
    is_on_branch
}

/// Parallel calls and their results hang off the branch as twigs, but were part of it.
fn add_twigs(records: &[&Node], is_kept: &mut [bool]) {
    let kept = records.iter().zip(&*is_kept).filter(|(_, is_kept)| **is_kept).map(|(record, _)| *record);
    let replies: FxHashSet<_> = kept.clone().filter_map(reply_id).collect();
    let mut answered: FxHashSet<_> =
        kept.flat_map(blocks).filter_map(|block| block.get("tool_use_id").text()).collect();
    let mut calls = FxHashSet::default();
    for (record, is_kept) in records.iter().zip(is_kept) {
        let mut results = blocks(record).iter().filter_map(|block| block.get("tool_use_id").text());
        *is_kept = *is_kept
            || reply_id(record).is_some_and(|id| replies.contains(id))
            || results.any(|id| calls.contains(id) && answered.insert(id));
        calls.extend(blocks(record).iter().filter(|_| *is_kept).filter_map(|block| block.get("id").text()));
    }
}

/// Blocks that will be one message.
struct Turn<'a> {
    /// The first line's `role` field, whose place in the file names the line in errors.
    role: (&'a str, Node<'a>),
    is_reply: bool,
    blocks: Vec<Node<'a>>,
}

impl<'a> Turn<'a> {
    fn new(message: &Node<'a>, role: &'static str) -> Turn<'a> {
        let key = message.fields().iter().map(|(key, _)| *key).find(|key| *key == "role").unwrap_or("role");
        Turn { role: (key, Node::Text(role)), is_reply: role == "assistant", blocks: Vec::new() }
    }

    fn add(&mut self, content: &Node<'a>) {
        match content {
            Node::List(_) => self.blocks.extend(content.items().iter().cloned()),
            text => self.blocks.push(text_part(text.text().unwrap_or_default())),
        }
    }

    fn message(mut self) -> Node<'a> {
        if !self.is_reply {
            self.blocks.sort_by_key(|block| block.str("type") != "tool_result");
        }
        object([self.role, ("content", list(self.blocks))])
    }
}

fn usage_of(message: &Node) -> Option<Usage> {
    let usage = message.get("usage");
    let names = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];
    let written_for_an_hour = count(usage.at(&["cache_creation", "ephemeral_1h_input_tokens"]));
    Some(Usage { written_for_an_hour, ..Usage::named(usage, names)? })
}

/// What a record gave the model to read, if anything.
fn content_of<'n, 'a>(record: &'n Node<'a>) -> Option<&'n Node<'a>> {
    let (message, attachment) = (record.get("message"), record.get("attachment"));
    // Claude Code shows errors and notices as replies, but no model wrote them.
    let is_notice = message.str("model") == "<synthetic>" || record.get("isApiErrorMessage").is_true();
    match attachment.str("type") {
        // What the user typed while the agent was working.
        "queued_command" => Some(attachment.get("prompt")).filter(|prompt| !prompt.is_null()),
        _ => (is_record(record) && !is_notice).then(|| message.get("content")),
    }
}

pub fn read<'a>(records: &[Node<'a>]) -> Draft<'a> {
    let mut draft = Draft::in_format("anthropic");
    // A sub-agent's own log is all side chain.
    let has_main_chain = records.iter().any(|record| is_record(record) && !is_side_chain(record));
    if has_main_chain && records.iter().any(is_side_chain) {
        draft.note(SUB_AGENTS_NOTE);
    }
    // A resumed session writes earlier lines again.
    let mut seen = FxHashSet::default();
    let records: Vec<_> = (records.iter().filter(|record| !(has_main_chain && is_side_chain(record))))
        .filter(|record| record.get("uuid").text().is_none_or(|uuid| seen.insert(uuid)))
        .collect();
    let mut is_kept = last_branch(&records);
    add_twigs(&records, &mut is_kept);
    let has_branches = records.iter().zip(&is_kept).any(|(record, is_kept)| !is_kept && reply_id(record).is_some());
    if has_branches {
        draft.note(BRANCHES_NOTE);
    }

    let mut turns: Vec<Turn> = Vec::new();
    let (mut last_reply, mut last_input_at) = (None, None);
    for record in records.into_iter().zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|(record, _)| record) {
        let is_summary = record.get("isCompactSummary").is_true();
        if (is_summary || record.str("subtype") == "compact_boundary") && !draft.calls.is_empty() {
            draft.mark_compaction();
            continue;
        }
        let Some(content) = content_of(record) else { continue };
        let message = record.get("message");
        let mut turn = turns.len().saturating_sub(1);
        if record.str("type") == "assistant" {
            let id = reply_id(record);
            if id.is_none() || id != last_reply {
                draft.calls.push(Call {
                    up_to: turns.len(),
                    at: last_input_at.take().or(timestamp(record)),
                    model: message.get("model").text(),
                    usage: None,
                });
                turns.push(Turn::new(message, "assistant"));
            }
            // A result may be logged before the rest of the reply that called for it.
            if let Some(call) = draft.calls.last_mut() {
                (turn, call.usage) = (call.up_to, usage_of(message).or(call.usage));
            }
            last_reply = id;
        } else {
            if turns.last().is_none_or(|last| last.is_reply) {
                turn = turns.len();
                turns.push(Turn::new(message, "user"));
            }
            last_input_at = timestamp(record);
        }
        turns[turn].add(content);
    }
    draft.messages = turns.into_iter().map(Turn::message).collect();
    draft
}
