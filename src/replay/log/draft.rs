//! A transcript being put together from an agent's log.

use crate::base::json::Node;
use std::time::UNIX_EPOCH;

pub const BRANCHES_NOTE: &str = "Turns that the user went back on are left out.";
const COMPACTED_NOTE: &str = "The agent compacted this run itself. The policies start from the whole history, without \
                              its summaries, so their sizes after the first are estimates.";

#[derive(Default)]
pub struct Draft<'a> {
    pub format: &'static str,
    pub model: Option<&'a str>,
    pub system: Option<&'a str>,
    pub messages: Vec<Node<'a>>,
    pub calls: Vec<Call>,
    pub notes: Vec<&'static str>,
    /// How many messages there were each time that the agent compacted them.
    pub compacted_at: Vec<usize>,
}

pub struct Call {
    pub up_to: usize,
    pub at: Option<f64>,
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy)]
pub struct Usage {
    /// Neither read from the cache nor written to it.
    pub input: f64,
    pub read: f64,
    pub written: f64,
    pub written_for_an_hour: f64,
    pub output: f64,
}

/// A record's `timestamp`, in epoch milliseconds.
pub fn time_of(record: &Node) -> Option<f64> {
    let time = humantime::parse_rfc3339(record.str("timestamp")).ok()?;
    Some(time.duration_since(UNIX_EPOCH).ok()?.as_millis() as f64)
}

/// A count that is missing or makes no sense is none.
pub fn count(node: &Node) -> f64 {
    node.number().unwrap_or(0.0).max(0.0)
}

impl Call {
    fn node(&self, compactions: usize) -> Node<'static> {
        let mut fields = vec![("upTo", self.up_to as f64)];
        fields.extend(self.at.map(|at| ("at", at)));
        if let Some(usage) = self.usage {
            fields.extend([
                ("input", usage.input),
                ("cacheRead", usage.read),
                ("cacheWrite", usage.written),
                ("cacheWrite1h", usage.written_for_an_hour),
                ("output", usage.output),
            ]);
        }
        fields.extend((compactions > 0).then_some(("compactions", compactions as f64)));
        Node::Map(fields.into_iter().map(|(key, number)| (key, Node::Number(number))).collect())
    }
}

impl<'a> Draft<'a> {
    pub fn finish(mut self) -> Node<'a> {
        self.notes.extend(self.compacted_at.first().map(|_| COMPACTED_NOTE));
        self.notes.dedup();
        self.compacted_at.dedup();
        let calls = self.calls.iter().map(|call| call.node(self.compacted_at.partition_point(|&at| at <= call.up_to)));
        let list = |items: Vec<Node<'a>>| if items.is_empty() { Node::Null } else { Node::List(items) };
        Node::Map(vec![
            ("format", Node::Text(self.format)),
            ("model", self.model.map_or(Node::Null, Node::Text)),
            ("system", self.system.map_or(Node::Null, Node::Text)),
            ("calls", list(calls.collect())),
            ("notes", list(self.notes.into_iter().map(Node::Text).collect())),
            ("messages", Node::List(self.messages)),
        ])
    }
}
