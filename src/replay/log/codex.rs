//! Codex's rollout logs: Responses items among events. The earliest versions wrote the items bare.

use super::call::{Call, InputCount, Usage, count, timestamp};
use super::draft::{BRANCHES_NOTE, Draft};
use crate::base::json::Node;

pub fn is_record(record: &Node) -> bool {
    matches!(record.str("type"), "session_meta" | "response_item") && record.has("payload") || record.has("record_type")
}

fn is_by_model(item: &Node) -> bool {
    match item.str("type") {
        _ if item.has("role") => item.str("role") == "assistant",
        // From another agent.
        "agent_message" => false,
        kind => !kind.ends_with("_output"),
    }
}

#[derive(Default)]
struct Rollout<'a> {
    draft: Draft<'a>,
    /// Whether token counts mark where replies end. If not, anything that the model did not write does.
    has_counts: bool,
    is_replying: bool,
    last_input_at: Option<f64>,
    /// Some versions log a reply's count ahead of its items.
    early_usage: Option<Usage>,
    /// Counts are logged again whenever rate limits change.
    last_count: Option<crate::base::hash::Hash>,
    /// Where each turn of the user's starts among the messages.
    user_turns: Vec<usize>,
}

impl<'a> Rollout<'a> {
    fn item(&mut self, item: &Node<'a>, at: Option<f64>) {
        // Snapshots of the working tree, which are never sent.
        if item.str("type") == "ghost_snapshot" {
            return;
        }
        let up_to = self.draft.messages.len();
        if !is_by_model(item) {
            self.is_replying &= self.has_counts && item.str("type").ends_with("_output");
            self.last_input_at = at;
        } else if !std::mem::replace(&mut self.is_replying, true) {
            let at = self.last_input_at.take().or(at);
            self.draft.calls.push(Call { up_to, at, model: self.draft.model, usage: self.early_usage.take() });
        }
        // Codex opens a session with context of its own in the user's role.
        let text = item.get("content").items().first().map_or("", |part| part.str("text"));
        let is_context = crate::base::text::starts_with_any(
            text,
            &["<environment_context", "<user_instructions", "<turn_aborted", "<skill", "# AGENTS.md"],
        );
        self.user_turns.extend((item.str("role") == "user" && !is_context).then_some(up_to));
        self.draft.messages.push(item.clone());
    }

    /// `record` tells a count from a repeat of it.
    fn token_count(&mut self, usage: &Node, record: &Node) {
        let names = ["input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"];
        let usage = Usage::named(usage, names);
        if usage.is_none_or(|usage| usage.input == 0.0) || self.last_count.replace(record.hash()) == Some(record.hash())
        {
            return;
        }
        match self.draft.calls.last_mut().filter(|call| self.is_replying && call.usage.is_none()) {
            Some(call) => call.usage = usage,
            None => self.early_usage = usage,
        }
        self.is_replying = false;
    }

    fn roll_back(&mut self, turns: usize) {
        let kept = self.user_turns.len().saturating_sub(turns);
        let Some(end) = self.user_turns.drain(kept..).next() else { return };
        self.draft.messages.truncate(end);
        self.draft.calls.truncate(self.draft.calls.partition_point(|call| call.up_to < end));
        self.draft.note(BRANCHES_NOTE);
        self.draft.compacted_after.iter_mut().for_each(|after| *after = self.draft.calls.len().min(*after));
        self.is_replying = false;
    }
}

pub fn read<'a>(records: &[Node<'a>]) -> Draft<'a> {
    let has_count_events = records.iter().any(|record| record.at(&["payload", "info"]).has("last_token_usage"));
    let mut rollout = Rollout {
        draft: Draft::in_format("openai-responses"),
        has_counts: has_count_events || records.iter().any(|record| record.str("type") == "token_usage_record"),
        ..Rollout::default()
    };
    rollout.draft.input_count = InputCount::WithCache;
    for record in records {
        let (payload, draft) = (record.get("payload"), &mut rollout.draft);
        match (record.str("type"), payload.str("type")) {
            ("session_meta", _) => draft.system = draft.system.or(payload.at(&["base_instructions", "text"]).text()),
            ("turn_context", _) => draft.model = payload.get("model").text().or(draft.model),
            ("compacted", _) => draft.mark_compaction(),
            ("response_item", _) => rollout.item(payload, timestamp(record)),
            ("event_msg", "token_count") => {
                rollout.token_count(payload.at(&["info", "last_token_usage"]), payload.get("info"))
            }
            ("token_usage_record", _) if !has_count_events => rollout.token_count(payload.get("usage"), payload),
            ("event_msg", "thread_rolled_back") => {
                rollout.roll_back(count(payload.get("num_turns")).unwrap_or(0.0) as usize)
            }
            ("", _) => draft.system = draft.system.or(record.get("instructions").text()),
            _ if payload.is_null() => rollout.item(record, None),
            _ => {}
        }
    }
    rollout.draft
}
