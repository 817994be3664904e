//! A transcript being put together from an agent's log.

use super::build::{filled_list, list, object, optional};
use super::call::{Call, InputCount};
use crate::base::json::Node;
use rustc_hash::FxHashMap;

pub const BRANCHES_NOTE: &str = "Turns that the user went back on are left out.";
pub const SUB_AGENTS_NOTE: &str = "Sub-agents' conversations are left out.";
pub const FAILED_REPLIES_NOTE: &str = "Replies that failed are left out, since the agent does not send them again.";
const COMPACTED_NOTE: &str = "The agent compacted this run itself. The policies start from the whole history, without \
                              its summaries, so their sizes after the first are estimates. The recorded bill lacks \
                              what those summaries cost.";
const MODELS_NOTE: &str = "The run used several models. All of it is priced as one.";
/// A request below this share of the one before was compacted, whether or not the log says so.
const SHRUNK: f64 = 0.6;

#[derive(Default)]
pub struct Draft<'a> {
    /// Unset if it is to be worked out from the messages.
    pub format: Option<&'static str>,
    pub title: Option<&'a str>,
    /// Where the calls name none.
    pub model: Option<&'a str>,
    pub system: Option<&'a str>,
    pub tools: Vec<Node<'a>>,
    pub messages: Vec<Node<'a>>,
    /// What the user said since the last reply. It waits, so that it never comes between a call and its result.
    said: Vec<Node<'a>>,
    pub calls: Vec<Call<'a>>,
    pub input_count: InputCount,
    notes: Vec<&'static str>,
    /// How many calls had been made, each time that the agent compacted the run.
    pub compacted_after: Vec<usize>,
}

impl<'a> Draft<'a> {
    pub fn in_format(format: &'static str) -> Draft<'a> {
        Draft { format: Some(format), ..Draft::default() }
    }

    pub fn note(&mut self, note: &'static str) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn say(&mut self, message: Node<'a>) {
        self.said.push(message);
    }

    /// Records a request for all that there is so far. Its reply is to be added next.
    pub fn request(&mut self, call: Call<'a>) {
        self.messages.append(&mut self.said);
        self.calls.push(Call { up_to: self.messages.len(), ..call });
    }

    /// A message that follows another of the model's is part of the same reply.
    pub fn reply(&mut self, message: Node<'a>, call: Call<'a>) {
        let is_by_model = |last: &Node| matches!(last.str("role"), "assistant" | "model");
        if !(self.said.is_empty() && call.usage.is_none() && self.messages.last().is_some_and(is_by_model)) {
            self.request(call);
        }
        self.messages.push(message);
    }

    pub fn mark_compaction(&mut self) {
        self.compacted_after.push(self.calls.len());
    }

    pub fn finish(mut self) -> Node<'a> {
        self.messages.append(&mut self.said);
        self.input_count.settle(&mut self.calls);
        let (model, calls) = (self.commonest_model(), self.call_nodes());
        object([
            ("format", optional(self.format)),
            ("title", optional(self.title)),
            ("model", optional(model)),
            ("system", optional(self.system)),
            ("tools", filled_list(self.tools)),
            ("calls", filled_list(calls)),
            ("notes", filled_list(self.notes.into_iter().map(Node::Text).collect())),
            ("messages", list(self.messages)),
        ])
    }

    fn commonest_model(&mut self) -> Option<&'a str> {
        let mut counts = FxHashMap::<&str, usize>::default();
        for model in self.calls.iter().filter_map(|call| call.model).filter(|model| !model.is_empty()) {
            *counts.entry(model).or_default() += 1;
        }
        if counts.len() > 1 {
            self.note(MODELS_NOTE);
        }
        counts.into_iter().max_by_key(|&(model, count)| (count, model)).map(|(model, _)| model).or(self.model)
    }

    fn call_nodes(&mut self) -> Vec<Node<'a>> {
        let (mut nodes, mut compactions, mut last_size) = (Vec::new(), 0, 0.0);
        for (index, call) in self.calls.iter().enumerate() {
            let size = call.usage.map(|usage| usage.total()).filter(|&size| size > 0.0);
            let is_logged = index > 0 && self.compacted_after.binary_search(&index).is_ok();
            if is_logged || size.is_some_and(|size| size < last_size * SHRUNK) {
                (compactions, last_size) = (compactions + 1, 0.0);
            }
            last_size = size.unwrap_or(last_size);
            nodes.push(call.node(compactions));
        }
        if compactions > 0 {
            self.note(COMPACTED_NOTE);
        }
        nodes
    }
}
