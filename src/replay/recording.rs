//! Finds the parts of a conversation in a message array, a request body or a transcript of ours.

use super::detect;
use crate::base::error::{Code, Error};
use crate::base::json::Node;
use crate::base::models::{Model, Vendor};
use crate::formats::{FORMATS, Format};
use serde::Serialize;

type Path = &'static [&'static str];

const MESSAGES: &[Path] = &[&[], &["messages"], &["input"], &["contents"], &["prompt"]];
const SYSTEM: &[Path] = &[
    &["system"],
    &["instructions"],
    &["systemInstruction"],
    &["system_instruction"],
    &["config", "systemInstruction"],
];
const TOOLS: &[Path] = &[&["tools"], &["config", "tools"]];

/// Where in the input these are, so that the facade can hand back the caller's own objects.
#[derive(Clone, Copy, Serialize)]
pub struct Paths {
    messages: Path,
    system: Path,
}

pub struct Recording<'a> {
    pub format: &'static dyn Format,
    pub model: Option<&'a str>,
    pub system: &'a Node<'a>,
    pub tools: &'a Node<'a>,
    pub messages: &'a [Node<'a>],
    /// In order, each sending more than the one before.
    pub calls: Vec<RecordedCall>,
    pub notes: Vec<&'a str>,
    pub paths: Paths,
}

pub struct RecordedCall {
    pub up_to: usize,
    pub at: Option<f64>,
    /// All input, cached or not. How much was cached is not kept, since that is what a replay works out.
    pub tokens: Option<u32>,
    pub has_extended_cache: bool,
}

/// What is wrong with the input, and the value to blame if there is one.
pub struct Fault<'a> {
    pub problem: String,
    pub culprit: Option<&'a Node<'a>>,
}

impl From<Fault<'_>> for Error {
    fn from(fault: Fault) -> Error {
        Code::InvalidHistory.because(fault.problem)
    }
}

fn fault<'a, T>(problem: String, culprit: Option<&'a Node<'a>>) -> Result<T, Fault<'a>> {
    Err(Fault { problem, culprit })
}

/// Whether this is a whole conversation and not one message.
pub fn is_conversation(node: &Node) -> bool {
    messages_path(node).is_some() && !node.has("role") && !node.has("call_id")
}

fn messages_path(input: &Node) -> Option<Path> {
    MESSAGES.iter().copied().find(|path| matches!(input.at(path), Node::List(_)))
}

impl<'a> Recording<'a> {
    pub fn of(input: &'a Node<'a>) -> Result<Recording<'a>, Fault<'a>> {
        let Some(messages_path) = messages_path(input) else {
            let wanted = "an array of messages, or an object with one in `messages`, `input` or `contents`";
            return fault(format!("A transcript must be {wanted}, not {} without one.", input.describe()), None);
        };
        let present = |paths: &[Path]| paths.iter().copied().find(|path| !input.at(path).is_null()).unwrap_or(paths[0]);
        let paths = Paths { messages: messages_path, system: present(SYSTEM) };
        let (messages, model) = (input.at(paths.messages).items(), input.get("model").text());
        Ok(Recording {
            format: detect::format(messages, &candidates(input, paths, model)?)?,
            model,
            system: input.at(paths.system),
            tools: input.at(present(TOOLS)),
            messages,
            calls: read_calls(input.get("calls"), messages.len())?,
            notes: input.get("notes").items().iter().filter_map(Node::text).collect(),
            paths,
        })
    }
}

/// The formats that the messages may be in, the likeliest first: plain text reads the same in most of them.
fn candidates<'a>(
    input: &'a Node<'a>,
    paths: Paths,
    model: Option<&str>,
) -> Result<Vec<&'static dyn Format>, Fault<'a>> {
    let mut formats = FORMATS.to_vec();
    if let Some(stated) = input.get("format").text() {
        formats.retain(|format| format.name() == stated);
        if formats.is_empty() {
            let names = FORMATS.map(|format| format.name()).join(", ");
            return fault(format!("`format` must be one of {names}, not {}.", input.get("format").describe()), None);
        }
    }
    let is_for_claude = model.is_some_and(|name| Model::named(name, Vendor::Other).vendor == Vendor::Anthropic);
    let likeliest = match paths.messages {
        ["input"] => "openai-responses",
        ["contents"] => "gemini",
        _ if input.has("instructions") || input.has("prompt") => "ai-sdk",
        _ if input.has("system") || is_for_claude => "anthropic",
        _ => "openai-chat",
    };
    formats.sort_by_key(|format| format.name() != likeliest);
    Ok(formats)
}

fn read_calls<'a>(list: &'a Node<'a>, messages: usize) -> Result<Vec<RecordedCall>, Fault<'a>> {
    if !matches!(list, Node::Null | Node::List(_)) {
        return fault(format!("`calls` must be an array, not {}.", list.describe()), None);
    }
    let mut calls: Vec<RecordedCall> = Vec::new();
    for (index, call) in list.items().iter().enumerate() {
        let wrong = |key: &str, wanted: &str| Fault {
            problem: format!("`calls[{index}].{key}` must be {wanted}, not {}.", call.get(key).describe()),
            culprit: Some(call),
        };
        let figure = |key: &str| match call.get(key) {
            Node::Null => Ok(None),
            given => given
                .number()
                .filter(|number| *number >= 0.0)
                .map(Some)
                .ok_or_else(|| wrong(key, "a number of 0 or more")),
        };
        let earliest = calls.last().map_or(0, |last| last.up_to);
        let up_to = (call.get("upTo").number())
            .filter(|up_to| up_to.fract() == 0.0 && (earliest as f64..=messages as f64).contains(up_to))
            .ok_or_else(|| wrong("upTo", &format!("a number of messages from {earliest} to {messages}")))?;
        let cached = figure("cacheRead")?.unwrap_or(0.0) + figure("cacheWrite")?.unwrap_or(0.0);
        // A request that was sent again stands for the one that failed.
        calls.pop_if(|last| last.up_to == up_to as usize);
        calls.push(RecordedCall {
            up_to: up_to as usize,
            at: figure("at")?.map(|at| at.min(9e15)),
            tokens: figure("input")?.map(|input| (input + cached).min(1e8) as u32).filter(|&tokens| tokens > 0),
            has_extended_cache: figure("cacheWrite1h")?.is_some_and(|tokens| tokens > 0.0),
        });
    }
    Ok(calls)
}
