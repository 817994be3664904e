//! Finds the parts of a conversation in a message array, a request body or a transcript of ours.

use super::detect;
use crate::base::error::{Code, Error};
use crate::base::json::Node;
use crate::base::models::{Model, Vendor};
use crate::formats::{FORMATS, Format};
use serde::Serialize;

const MOST_TOKENS: f64 = 1e8;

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

pub struct Recording<'n, 'a> {
    pub format: &'static dyn Format,
    pub model: Option<&'a str>,
    pub system: &'n Node<'a>,
    pub tools: &'n Node<'a>,
    pub messages: &'n [Node<'a>],
    /// In order, each sending more than the one before.
    pub calls: Vec<RecordedCall>,
    pub notes: Vec<&'a str>,
    pub paths: Paths,
}

pub struct RecordedCall {
    pub up_to: usize,
    pub at: Option<f64>,
    pub usage: Option<RecordedUsage>,
    pub compactions: u32,
}

#[derive(Clone, Copy, Default)]
pub struct RecordedUsage {
    /// All input, cached or not.
    pub tokens: u32,
    /// Unset if the log does not say.
    pub read: Option<u32>,
    pub written: Option<u32>,
    /// The share of `written` that was stored for the longer lifetime.
    pub extended_share: f64,
}

/// What is wrong with the input, and the value to blame if there is one.
pub struct Fault<'n, 'a> {
    pub problem: String,
    pub culprit: Option<&'n Node<'a>>,
}

impl From<Fault<'_, '_>> for Error {
    fn from(fault: Fault) -> Error {
        Code::InvalidHistory.because(fault.problem)
    }
}

fn fault<'n, 'a, T>(problem: String, culprit: Option<&'n Node<'a>>) -> Result<T, Fault<'n, 'a>> {
    Err(Fault { problem, culprit })
}

/// Whether this is a whole conversation and not one message.
pub fn is_conversation(node: &Node) -> bool {
    messages_path(node).is_some() && !node.has("role") && !node.has("call_id")
}

fn messages_path(input: &Node) -> Option<Path> {
    MESSAGES.iter().copied().find(|path| matches!(input.at(path), Node::List(_)))
}

impl<'n, 'a> Recording<'n, 'a> {
    pub fn of(input: &'n Node<'a>) -> Result<Recording<'n, 'a>, Fault<'n, 'a>> {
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

    pub fn usages(&self) -> impl Iterator<Item = RecordedUsage> {
        self.calls.iter().filter_map(|call| call.usage)
    }

    /// Whether the recorded agent used the provider's cache, if the log says.
    pub fn uses_cache(&self) -> Option<bool> {
        self.usages().filter_map(|usage| Some(usage.read? > 0 || usage.written > Some(0))).max()
    }
}

/// The formats that the messages may be in, the likeliest first: plain text reads the same in most of them.
fn candidates<'n, 'a>(
    input: &'n Node<'a>,
    paths: Paths,
    model: Option<&str>,
) -> Result<Vec<&'static dyn Format>, Fault<'n, 'a>> {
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

fn read_calls<'n, 'a>(list: &'n Node<'a>, messages: usize) -> Result<Vec<RecordedCall>, Fault<'n, 'a>> {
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
        let count = |key: &str| Ok(figure(key)?.map(|count| count.min(MOST_TOKENS) as u32));
        let (read, written) = (count("cacheRead")?, count("cacheWrite")?);
        let extended = figure("cacheWrite1h")?.unwrap_or(0.0);
        let extended_share = (extended / f64::from(written.unwrap_or(0).max(1))).min(1.0);
        let tokens = count("input")?.map(|input| input + read.unwrap_or(0) + written.unwrap_or(0));
        // A request that was sent again stands for the one that failed.
        calls.pop_if(|last| last.up_to == up_to as usize);
        calls.push(RecordedCall {
            up_to: up_to as usize,
            at: figure("at")?.map(|at| at.min(9e15)),
            usage: (tokens.filter(|&tokens| tokens > 0)).map(|tokens| RecordedUsage {
                tokens,
                read,
                written,
                extended_share,
            }),
            compactions: count("compactions")?.unwrap_or(0),
        });
    }
    Ok(calls)
}
