//! GitHub Copilot CLI's events. Earlier versions print those with usage but do not save them.

use super::build::ai_sdk::{self, Tool};
use super::build::{list, message, text_part};
use super::call::{Call, InputCount, Usage, timestamp};
use super::draft::{Draft, SUB_AGENTS_NOTE};
use crate::base::json::Node;
use rustc_hash::{FxHashMap, FxHashSet};

pub fn is_log(records: &[Node]) -> bool {
    records.iter().any(|event| matches!(event.str("type"), "user.message" | "assistant.message") && event.has("data"))
}

fn usage_of<'n, 'a>(event: &'n Node<'a>) -> &'n Node<'a> {
    match event.str("type") {
        "assistant.usage" => event.get("data"),
        "session.usage_record" => event.at(&["data", "usage"]),
        _ => &Node::Null,
    }
}

fn billed<'a>(event: &Node<'a>) -> Call<'a> {
    let usage = usage_of(event);
    let names = ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"];
    Call { model: usage.get("model").text(), usage: Usage::named(usage, names), ..Call::default() }
}

#[derive(Default)]
struct Session<'a> {
    draft: Draft<'a>,
    /// What is known so far of the next request.
    next: Call<'a>,
    /// Whether the present turn has had its reply. Usage may be logged on either side of that.
    has_replied: bool,
    /// Usage that names the call that it is for.
    billed: FxHashMap<&'a str, Call<'a>>,
    tool_names: FxHashMap<&'a str, &'a str>,
}

impl<'a> Session<'a> {
    fn say(&mut self, text: &Node<'a>) {
        self.has_replied = false;
        self.draft.say(message("user", text.clone()));
    }

    fn reply(&mut self, event: &Node<'a>) {
        let data = event.get("data");
        let mut parts = Vec::new();
        for request in data.get("toolRequests").items() {
            let tool = Tool { id: request.str("toolCallId"), name: request.str("name") };
            self.tool_names.insert(tool.id, tool.name);
            parts.push(tool.call(request.get("arguments")));
        }
        if !data.str("content").trim().is_empty() {
            parts.insert(0, text_part(data.str("content")));
        }
        if parts.is_empty() {
            return;
        }
        if !data.str("reasoningText").is_empty() {
            parts.insert(0, ai_sdk::reasoning(data.str("reasoningText"), None));
        }
        let next = std::mem::take(&mut self.next);
        let billed = self.billed.remove(data.str("apiCallId")).unwrap_or(next);
        let (at, model) = (next.at.or(timestamp(event)), billed.model.or(self.draft.model));
        self.draft.reply(message("assistant", list(parts)), Call { at, model, ..billed });
        self.has_replied = true;
    }

    fn result(&mut self, data: &Node<'a>) {
        let id = data.str("toolCallId");
        let tool = Tool { id, name: self.tool_names.get(id).copied().unwrap_or_default() };
        let text = data.at(&["result", "content"]).text().unwrap_or(data.get("error").str("message"));
        self.draft.messages.push(tool.result(Node::Text(text), matches!(data.get("success"), Node::Bool(false))));
    }

    /// Whether any usage names its call.
    fn index_usage(&mut self, events: &[Node<'a>]) -> bool {
        self.billed
            .extend(events.iter().filter_map(|event| Some((usage_of(event).get("apiCallId").text()?, billed(event)))));
        !self.billed.is_empty()
    }

    fn add_usage(&mut self, billed: Call<'a>) {
        let call = match self.draft.calls.last_mut() {
            Some(last) if self.has_replied && last.usage.is_none() => last,
            _ => &mut self.next,
        };
        (call.usage, call.model) = (billed.usage, billed.model.or(call.model));
    }
}

pub fn read<'a>(records: &[Node<'a>]) -> Draft<'a> {
    let mut session = Session { draft: Draft::in_format("ai-sdk"), ..Session::default() };
    session.draft.input_count = InputCount::Either;
    let logs_skills_as_messages = records.iter().any(|event| event.get("data").str("source").starts_with("skill"));
    let is_billed_by_id =
        records.iter().any(|event| event.str("type") == "assistant.message" && event.get("data").has("apiCallId"))
            && session.index_usage(records);
    // A resumed session may write an event again.
    let mut seen = FxHashSet::default();
    for event in records.iter().filter(|event| event.get("id").text().is_none_or(|id| seen.insert(id))) {
        let (data, draft) = (event.get("data"), &mut session.draft);
        if event.has("agentId") || data.has("parentToolCallId") {
            draft.note(SUB_AGENTS_NOTE);
            continue;
        }
        draft.model = data.any(&["selectedModel", "newModel", "currentModel", "model"]).text().or(draft.model);
        match event.str("type") {
            "system.message" => draft.system = draft.system.or(data.get("content").text()),
            "session.compaction_complete" if !matches!(data.get("success"), Node::Bool(false)) => {
                draft.mark_compaction()
            }
            "session.truncation" => draft.mark_compaction(),
            "user.message" => session.say(data.any(&["transformedContent", "content"])),
            "system.notification" => session.say(data.get("content")),
            "skill.invoked" if !logs_skills_as_messages && data.has("content") => session.say(data.get("content")),
            "assistant.turn_start" => (session.next.at, session.has_replied) = (timestamp(event), false),
            "assistant.message" => session.reply(event),
            "assistant.usage" | "session.usage_record" if !is_billed_by_id => session.add_usage(billed(event)),
            "tool.execution_complete" => session.result(data),
            _ => {}
        }
    }
    session.draft
}
