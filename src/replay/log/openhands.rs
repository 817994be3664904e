//! OpenHands' events: the actions and observations of its first versions, and the events of its SDK.

use super::build::{chat, message};
use super::call::{Call, InputCount, Usage, timestamp};
use super::draft::Draft;
use crate::base::json::Node;
use rustc_hash::{FxHashMap, FxHashSet};

/// Where a document holds its events: in a benchmark's output, a download, or a page from the server.
const HOLDERS: [&str; 4] = ["history", "trajectory", "events", "items"];
/// Actions without a tool call that no model took.
const BOOKKEEPING: [&str; 4] = ["change_agent_state", "recall", "null", "condensation_request"];

fn is_event(record: &Node) -> bool {
    record.has("source") && record.any(&["action", "observation"]).text().is_some()
        || matches!(record.str("kind"), "MessageEvent" | "ActionEvent")
}

/// The earliest benchmark outputs list each action with its observation.
fn events_in<'n, 'a>(record: &'n Node<'a>) -> Vec<&'n Node<'a>> {
    let unpaired =
        |item: &'n Node<'a>| if let Node::List(_) = item { item.items() } else { std::slice::from_ref(item) };
    record.any(&HOLDERS).items().iter().flat_map(unpaired).collect()
}

pub fn holds_events(record: &Node) -> bool {
    events_in(record).into_iter().any(is_event)
}

pub fn is_log(records: &[Node]) -> bool {
    records.iter().any(is_event)
}

/// Content is a string, or a list of parts.
fn texts<'a>(content: &Node<'a>) -> Node<'a> {
    let parts = content.items().iter().filter_map(|part| part.get("text").text());
    chat::content(content.text().into_iter().chain(parts).collect())
}

#[derive(Default)]
struct Conversation<'a> {
    draft: Draft<'a>,
    /// The SDK keeps these apart from its events, by the id of the response.
    billed: FxHashMap<&'a str, Call<'a>>,
    responses: FxHashSet<&'a str>,
    /// For each action's id, its name and any id of its tool call.
    actions: FxHashMap<u64, (&'a str, Option<&'a str>)>,
}

impl<'a> Conversation<'a> {
    fn read_metrics(&mut self, record: &Node<'a>) {
        self.draft.model = self.draft.model.or(record.at(&["agent", "llm", "model"]).text());
        self.draft.model = self.draft.model.or(record.at(&["metadata", "llm_config", "model"]).text());
        record.any(&["stats", "metrics", "value"]).walk("", &mut |key, node| {
            if key == "token_usages" && node.has("response_id") {
                let usage = Usage::named(
                    node,
                    ["prompt_tokens", "cache_read_tokens", "cache_write_tokens", "completion_tokens"],
                );
                self.billed.insert(
                    node.str("response_id"),
                    Call { model: node.get("model").text(), usage, ..Call::default() },
                );
            }
        });
    }

    fn action(&mut self, event: &Node<'a>) {
        let (name, args, metadata) = (event.str("action"), event.get("args"), event.get("tool_call_metadata"));
        let response = metadata.get("model_response");
        let usage = Usage::of_provider(response.get("usage"));
        let call = Call { at: timestamp(event), model: response.get("model").text(), usage, ..Call::default() };
        let reply = response.get("choices").items().first().map(|choice| choice.get("message"));
        match (name, event.str("source")) {
            ("system", _) => {
                (self.draft.system, self.draft.tools) =
                    (args.get("content").text(), args.get("tools").items().to_vec());
            }
            ("condensation", _) => self.draft.mark_compaction(),
            ("message", "user") => self.draft.say(message("user", texts(args.get("content")))),
            // No result follows `finish`, so the agent sends it again as plain text.
            ("message" | "finish", _) => {
                let words = ["content", "final_thought", "thought"].map(|key| args.str(key));
                let words = words.into_iter().find(|words| !words.is_empty()).unwrap_or(event.str("message"));
                self.draft.reply(message("assistant", Node::Text(words)), call);
            }
            (_, "agent") if reply.is_some() || !BOOKKEEPING.contains(&name) => {
                let call_id = reply.and(metadata.get("tool_call_id").text());
                self.actions.extend(event.get("id").number().map(|id| (id as u64, (name, call_id))));
                match reply {
                    None => self.draft.reply(chat::unnumbered_call(name, args.clone()), call),
                    // Each action of a parallel step repeats the whole response.
                    Some(reply) if response.get("id").text().is_none_or(|id| self.responses.insert(id)) => {
                        let calls = reply.get("tool_calls").items().iter();
                        let calls = calls.map(|call| chat::call(call.str("id"), call.get("function"))).collect();
                        self.draft.reply(chat::reply(reply.get("content").clone(), calls), call);
                    }
                    Some(_) => {}
                }
            }
            _ => {}
        }
    }

    fn observation(&mut self, event: &Node<'a>) {
        let content = texts(event.get("content"));
        let cause = event.get("cause").number().and_then(|id| self.actions.remove(&(id as u64)));
        let call_id = event.at(&["tool_call_metadata", "tool_call_id"]).text();
        match cause.or(call_id.map(|id| ("", Some(id)))) {
            Some((_, Some(id))) => self.draft.messages.push(chat::result(id, content)),
            Some((name, None)) => self.draft.messages.push(chat::unnumbered_result(name, content)),
            None => {}
        }
    }

    /// One event or, for a parallel step, all of its actions.
    fn sdk_events(&mut self, events: &[&Node<'a>]) {
        let event = events[0];
        let billed = self.billed.get(event.str("llm_response_id")).copied().unwrap_or_default();
        let call = Call { at: timestamp(event), ..billed };
        let said = texts(event.at(&["llm_message", "content"]));
        match event.str("kind") {
            "SystemPromptEvent" => self.draft.system = event.at(&["system_prompt", "text"]).text(),
            "MessageEvent" if event.str("source") == "agent" => self.draft.reply(message("assistant", said), call),
            "MessageEvent" => self.draft.say(message("user", said)),
            "ActionEvent" => {
                let calls = events.iter().map(|action| {
                    let call = action.get("tool_call");
                    chat::call(
                        action.str("tool_call_id"),
                        if call.has("function") { call.get("function") } else { call },
                    )
                });
                self.draft.reply(chat::reply(texts(event.get("thought")), calls.collect()), call);
            }
            "ObservationEvent" | "AgentErrorEvent" | "UserRejectObservation" => {
                let output = event.get("observation").any(&["content", "output"]);
                let output = if output.is_null() { event.any(&["error", "rejection_reason"]) } else { output };
                self.draft.messages.push(chat::result(event.str("tool_call_id"), texts(output)));
            }
            "Condensation" => self.draft.mark_compaction(),
            _ => {}
        }
    }
}

/// Each record is an event, a document that holds events, or the SDK's `base_state.json`.
pub fn read<'a>(records: &[Node<'a>]) -> Draft<'a> {
    let mut conversation = Conversation { draft: Draft::in_format("openai-chat"), ..Conversation::default() };
    conversation.draft.input_count = InputCount::WithCache;
    conversation.draft.title = records.first().and_then(|first| first.get("instance_id").text());
    records.iter().for_each(|record| conversation.read_metrics(record));
    let events: Vec<_> = records.iter().flat_map(|record| [record].into_iter().chain(events_in(record))).collect();
    let is_same_step = |a: &&Node, b: &&Node| {
        let is_action = |event: &Node| event.str("kind") == "ActionEvent";
        is_action(a) && is_action(b) && a.str("llm_response_id") == b.str("llm_response_id")
    };
    for step in events.chunk_by(is_same_step) {
        match step[0] {
            event if event.has("kind") => conversation.sdk_events(step),
            event if event.has("action") => conversation.action(event),
            event if event.has("observation") => conversation.observation(event),
            _ => {}
        }
    }
    conversation.draft
}
