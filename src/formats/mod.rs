//! Each format reads its messages into the neutral view, states its rules and writes edits back.
//! To add one, write a module that implements [`Format`] and list it in [`FORMATS`].

mod ai_sdk;
mod ai_sdk_ui;
mod anthropic;
mod gemini;
mod openai_chat;
mod openai_responses;

pub mod media;
mod outcome;
pub mod overflow;
mod preamble;
mod reader;
mod reshape;
mod results;
pub mod tools;
pub mod usage;

pub use preamble::Preamble;
pub use reader::{Reader, read_message};

use crate::base::json::Node;
use crate::base::models::{Model, Vendor};
use crate::formats::tools::Tool;
use crate::history::patch::{Op, Path};
use crate::history::{Entry, Kind, Link, Part, Place, Role, Side};
use reader::Problem;
use serde_json::{Value, json};
use std::borrow::Cow;

pub const FORMATS: [&dyn Format; 6] = [
    &openai_chat::OpenAiChat,
    &openai_responses::OpenAiResponses,
    &anthropic::Anthropic,
    &gemini::Gemini,
    &ai_sdk::AiSdk,
    &ai_sdk_ui::AiSdkUi,
];

/// How a provider is told where to cache.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkerStyle {
    CacheControl,
    Breakpoint,
}

/// How a format groups and pairs its messages.
#[derive(Clone, Copy, Default)]
pub struct Rules {
    /// One model call may span several assistant messages.
    pub replies_span_messages: bool,
    /// A result may come at any distance after its call.
    pub distant_results: bool,
    /// The results of a turn travel together, in one user message.
    pub bundled_results: bool,
    /// Reasoning is rejected without the item that followed it.
    pub reasoning_needs_follower: bool,
    /// A later system message reaches Claude as one, and so must stand between a user turn and a reply.
    pub native_system: bool,
}

/// The stand-in for a result that never came.
pub enum Answer {
    Message(Value),
    /// Joins the turn's other results.
    Part(Value),
    /// Edits the call itself, where one part holds call and result.
    InPlace(Vec<Op>),
}

/// Edits that put a cache marker on a message, and how many of the provider's markers that makes.
pub type Mark = (Vec<Op>, usize);

pub trait Format {
    fn name(&self) -> &'static str;
    fn rules(&self) -> Rules;
    fn read(&self, message: &Node, reader: &mut Reader) -> Result<(), Problem>;
    /// `None` if a call of this kind cannot be answered in words.
    fn answer(&self, call: &Link, place: Place, text: &str) -> Option<Answer>;
    /// Replaces a result with `text`. `None` if it cannot hold text.
    fn replace_result(&self, result: &Link, place: Place, text: &str) -> Option<Vec<Op>>;
    fn tool(&self, tool: &Tool) -> Value;

    /// Whose models it serves when the name does not say.
    fn vendor(&self) -> Vendor {
        Vendor::Other
    }

    /// The field that holds a message's parts.
    fn parts_key(&self) -> &'static str {
        "content"
    }

    fn text_part(&self, text: &str) -> Value {
        json!({ "type": "text", "text": text })
    }

    /// A new message, and where its text is. `id` is the same for the same message.
    fn say(&self, role: Role, text: &str, _id: &str) -> (Value, Place) {
        (json!({ "role": role_name(role), "content": text }), Place::Content)
    }

    /// Edits that make an assistant message from `say` acceptable to the model, after the `earlier` entries.
    fn reply_fields(&self, _model: &Model, _has_reasoned: bool) -> Vec<Op> {
        Vec::new()
    }

    /// Edits that take out the copies of Claude's reasoning, when the entry's reasoning parts are left out.
    fn strip_reasoning(&self, _entry: &Entry) -> Vec<Op> {
        Vec::new()
    }

    /// What a result becomes when it is shortened to `text`, if that is a value of its own shape and not the text.
    fn reshaped(&self, _result: &Part, _text: &str) -> Option<Value> {
        None
    }

    /// Like `mark`, for a result that must be rewritten to take a marker, after the `edits` already made to its message.
    fn mark_output(&self, _part: &Part, _edits: &[Op], _marker: Value) -> Option<Mark> {
        None
    }

    /// Adds to the edits from `mark` what Bedrock needs in this format.
    fn mark_for_bedrock(&self, _ops: &mut Vec<Op>) {}

    /// Whether markers of this style are safe to send. `asked` is set if the caller turned them on.
    fn takes(&self, _style: MarkerStyle, _model: &Model, _asked: bool) -> bool {
        true
    }

    /// Puts `marker` on a part, if that kind of part can take one.
    fn mark(&self, _role: Role, _kind: &Kind, _place: Place, _style: MarkerStyle, _marker: Value) -> Option<Mark> {
        None
    }
}

impl dyn Format {
    /// Replaces a part with text. `None` for a part that must stay as it is.
    pub fn replace(&self, role: Role, part: &Part, text: &str) -> Option<Vec<Op>> {
        match (&part.kind, role, part.place) {
            (Kind::Result(link), _, place) if link.side == Side::Client => match self.reshaped(part, text) {
                Some(value) => Some(vec![Op::set(self.path(place, &["output"]), value)]),
                None => self.replace_result(link, place, text),
            },
            (Kind::Text, Role::User, Place::Content) => Some(vec![Op::set(self.path(Place::Content, &[]), text)]),
            (Kind::Text | Kind::Media, Role::User, place @ Place::Item(_)) => {
                Some(vec![Op::set(self.path(place, &[]), self.text_part(text))])
            }
            _ => None,
        }
    }

    /// The text that a part is read back as, once `replace` has been given `text` for it.
    pub fn as_sent<'t>(&self, part: &Part, text: &'t str) -> Cow<'t, str> {
        self.reshaped(part, text).map_or(text.into(), |value| {
            let mut json = String::new();
            Node::from(&value).write_json(&mut json);
            json.into()
        })
    }

    /// Where the text is in a message from `say`.
    pub fn text_path(&self, place: Place) -> Path {
        self.path(place, if place == Place::Content { &[] } else { &["text"] })
    }

    pub fn path(&self, place: Place, below: &[&'static str]) -> Path {
        Path::to(self.parts_key(), place, below)
    }
}

fn role_name(role: Role) -> &'static str {
    if role == Role::Assistant { "assistant" } else { "user" }
}

fn content_path(place: Place, below: &[&'static str]) -> Path {
    Path::to("content", place, below)
}

/// Sets a field on a content part, first making a part of type `text_type` out of string content.
fn mark_content(place: Place, text_type: &'static str, field: &[&'static str], marker: Value) -> Option<Mark> {
    let ops = match place {
        Place::Content => vec![Op::Wrap(text_type), Op::set(content_path(Place::Item(0), field), marker)],
        Place::Item(_) => vec![Op::set(content_path(place, field), marker)],
        _ => return None,
    };
    Some((ops, 1))
}

/// The usual sign of the wrong `format`: a field or a part that only another one has.
fn refuse_foreign(node: &Node, fields: &[&str], types: &[&str]) -> Result<(), Problem> {
    if let Some(field) = fields.iter().find(|field| node.has(field)) {
        return Err(format!("has `{field}`, which belongs to another format"));
    }
    match node.str("type") {
        kind if types.contains(&kind) => Err(format!("has a part of type \"{kind}\", which belongs to another format")),
        _ => Ok(()),
    }
}

fn required<'a>(node: &Node<'a>, key: &str) -> Result<&'a str, Problem> {
    node.get(key).text().ok_or_else(|| format!("has {} for `{key}`, not a string", node.get(key).describe()))
}
