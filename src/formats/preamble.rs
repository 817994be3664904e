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

/// A tool search loads about this many tools.
const LOADED_BY_A_SEARCH: usize = 5;

fn is_deferred(tool: &Node) -> bool {
    let options = tool.get("providerOptions").fields();
    tool.get("defer_loading").is_true() || options.iter().any(|(_, provider)| provider.get("deferLoading").is_true())
}

/// The tools that are in the prompt from the start. The others go to `deferred`, those in a namespace too.
fn without_deferred<'n, 'a>(tools: &'n Node<'a>, deferred: &mut Vec<&'n Node<'a>>) -> Node<'a> {
    let mut keep = |tool: &'n Node<'a>| {
        if is_deferred(tool) {
            deferred.push(tool);
            return None;
        }
        Some(without_deferred(tool, deferred))
    };
    match tools {
        Node::List(items) => Node::List(items.iter().filter_map(keep).collect()),
        Node::Map(fields) => Node::Map(fields.iter().filter_map(|(key, value)| Some((*key, keep(value)?))).collect()),
        other => other.clone(),
    }
}

/// Room for one search's worth of deferred tools, since Claude's history holds only their names.
fn loaded_tokens(deferred: &[&Node], counter: &Counter) -> u32 {
    let mut json = String::new();
    for tool in deferred.iter().step_by((deferred.len() / LOADED_BY_A_SEARCH).max(1)).take(LOADED_BY_A_SEARCH) {
        tool.write_json(&mut json);
    }
    counter.text(&json)
}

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
            let mut deferred = Vec::new();
            without_deferred(tools, &mut deferred).write_json(&mut json);
            let added = if model.vendor == Vendor::Anthropic { CLAUDE_TOOL_PROMPT } else { 12 };
            preamble.tool_tokens = counter.text(&json) + added + loaded_tokens(&deferred, counter);
        }
        preamble.fingerprint = texts.iter().fold(tools.hash(), |hash, text| hash.then(Hash::of(text)));
        tools.fields().iter().for_each(|(name, _)| preamble.offered.note(name));
        tools.walk("", &mut |key, node| preamble.offered.note(node.text().filter(|_| key == "name").unwrap_or("")));
        let mut note_marker = |_: &str, node: &Node| {
            let marker = if node.has("cachePoint") { node.get("cachePoint") } else { node };
            if node.has("cachePoint") || node.str("type") == "ephemeral" || node.str("mode") == "explicit" {
                preamble.markers.push(matches!(marker.str("ttl"), "1h" | "12h"));
            }
        };
        tools.walk("", &mut note_marker);
        system.walk("", &mut note_marker);
        Ok(preamble)
    }

    pub fn tokens(&self) -> u32 {
        self.system_tokens + self.tool_tokens
    }
}
