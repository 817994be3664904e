//! The system prompt and the tools, where the caller passes them beside the history.

use crate::base::error::{Code, Result};
use crate::base::hash::Hash;
use crate::base::json::Node;
use crate::base::models::{Model, Vendor};
use crate::formats::tools::Offered;
use crate::history::Counter;

#[derive(Clone, Debug, Default)]
pub struct Preamble {
    pub system_tokens: u32,
    pub tool_tokens: u32,
    pub fingerprint: Hash,
    /// For each of the caller's cache markers, whether it has the longer lifetime.
    pub markers: Vec<bool>,
    pub offered: Offered,
}

/// What Claude adds to a request with tools, at most.
const CLAUDE_TOOL_PROMPT: u32 = 420;

impl Preamble {
    pub fn read(system: &Node, tools: &Node, model: &Model, counter: &Counter) -> Result<Preamble> {
        let wrong = |name, wanted, node: &Node| {
            Err(Code::InvalidOptions.because(format!("`{name}` must be {wanted}, not {}.", node.describe())))
        };
        if !matches!(system, Node::Null | Node::Text(_) | Node::List(_) | Node::Map(_)) {
            return wrong("system", "a string or the format's system content", system);
        }
        if !matches!(tools, Node::Null | Node::List(_) | Node::Map(_)) {
            return wrong("tools", "an array or a tool set", tools);
        }
        let mut preamble = Preamble::default();
        let mut texts = Vec::new();
        system.walk("text", &mut |key, node| {
            texts.extend(node.text().filter(|_| matches!(key, "text" | "content" | "parts")));
        });
        preamble.system_tokens = texts.iter().map(|text| counter.text(text) + 3).sum();
        if !(tools.items().is_empty() && tools.fields().is_empty()) {
            let mut json = String::new();
            tools.write_json(&mut json);
            let added = if model.vendor == Vendor::Anthropic { CLAUDE_TOOL_PROMPT } else { 12 };
            preamble.tool_tokens = counter.text(&json) + added;
        }
        preamble.fingerprint = texts.iter().fold(tools.hash(), |hash, text| hash.then(Hash::of(text)));
        tools.fields().iter().for_each(|(name, _)| preamble.offered.note(name));
        tools.walk("", &mut |key, node| preamble.offered.note(node.text().filter(|_| key == "name").unwrap_or("")));
        for node in [tools, system] {
            node.walk("", &mut |_, node| {
                if node.str("type") == "ephemeral" || node.str("mode") == "explicit" {
                    preamble.markers.push(matches!(node.str("ttl"), "1h" | "12h"));
                }
            });
        }
        Ok(preamble)
    }

    pub fn tokens(&self) -> u32 {
        self.system_tokens + self.tool_tokens
    }
}
