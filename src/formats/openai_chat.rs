//! OpenAI Chat Completions, and the many APIs that copy it.

use super::*;
use crate::formats::media::Media;

pub struct OpenAiChat;

const ROLES: [(&str, Role); 6] = [
    ("system", Role::System),
    ("developer", Role::System),
    ("user", Role::User),
    ("assistant", Role::Assistant),
    ("tool", Role::Tool),
    ("function", Role::Tool),
];
const FOREIGN_PARTS: [&str; 6] = ["tool_use", "tool_result", "tool-call", "tool-result", "input_text", "output_text"];
const MARKER_FIELDS: [&str; 2] = ["cache_control", "prompt_cache_breakpoint"];

fn read_part(reader: &mut Reader, part: &Node) -> Result<(), Problem> {
    refuse_foreign(part, &[], &FOREIGN_PARTS)?;
    match part.str("type") {
        "text" => reader.text_part(part)?,
        "refusal" => reader.text(part.str("refusal")),
        "image_url" => {
            let image = part.get("image_url");
            let data = if image.has("url") { image.get("url") } else { image };
            reader.media(Media { detail: image.str("detail"), ..Media::new("image", data) });
        }
        "input_audio" => reader.media(Media::new("audio", part.at(&["input_audio", "data"]))),
        "file" => {
            let file = part.get("file");
            reader.media(Media::new("", file.any(&["file_data", "file_id"])).named(file.str("filename")));
        }
        _ => reader.opaque(part),
    }
    Ok(())
}

fn read_calls(reader: &mut Reader, message: &Node) -> Result<(), Problem> {
    reader.place = Place::Field("tool_calls");
    match message.get("tool_calls") {
        Node::List(calls) if calls.is_empty() => reader.omit("an empty `tool_calls`"),
        Node::List(_) | Node::Null => {}
        other => return Err(format!("has {} for its `tool_calls`", other.describe())),
    }
    for call in message.get("tool_calls").items() {
        let body = call.any(&["function", "custom"]);
        reader.call(Link::client(required(call, "id")?, body.str("name")), body.any(&["arguments", "input"]));
    }
    if let legacy @ Node::Map(_) = message.get("function_call") {
        reader.place = Place::Field("function_call");
        reader.call(Link { variant: "function", ..Link::client("", legacy.str("name")) }, legacy.get("arguments"));
    }
    Ok(())
}

/// Whether OpenRouter's `reasoning_details` in `holder` are Claude's, and may be going back to Claude.
pub(super) fn has_claudes_details(holder: &Node, model: &Model) -> bool {
    let details = holder.get("reasoning_details").items();
    let is_marked = details.iter().any(|detail| detail.str("format").starts_with("anthropic"));
    !details.is_empty() && (model.vendor == Vendor::Anthropic || is_marked && model.may_be_claude())
}

fn read_reply_fields(reader: &mut Reader, message: &Node) {
    // OpenRouter's `reasoning_details` carries Claude's signed thinking; DeepSeek needs `reasoning_content` back.
    for key in ["reasoning_content", "reasoning", "reasoning_details"].into_iter().filter(|key| message.has(key)) {
        reader.place = Place::Field(key);
        let by_claude = reader.model.vendor == Vendor::Anthropic || has_claudes_details(message, reader.model);
        reader.reasoning(message.str(key), "", key != "reasoning_content" && by_claude);
    }
    // LiteLLM's place for the same.
    if let [_, ..] = message.get("thinking_blocks").items() {
        reader.place = Place::Field("thinking_blocks");
        reader.reasoning("", "", reader.model.may_be_claude());
    }
    for key in ["refusal", "audio"].into_iter().filter(|key| message.has(key)) {
        reader.place = Place::Field(key);
        reader.opaque(message.get(key));
    }
}

impl Format for OpenAiChat {
    fn name(&self) -> &'static str {
        "openai-chat"
    }

    fn rules(&self) -> Rules {
        Rules::default()
    }

    fn read(&self, message: &Node, reader: &mut Reader) -> Result<(), Problem> {
        let role = reader.role(message, &ROLES)?;
        let content = message.get("content");
        for (index, part) in content.items().iter().enumerate() {
            for field in MARKER_FIELDS {
                reader.marker(part.get(field), 1, |_| content_path(Place::Item(index), &[field]));
            }
        }
        reader.marker(message.get("cache_control"), 1, |_| content_path(Place::Message, &["cache_control"]));
        if role == Role::Tool {
            content.items().iter().try_for_each(|part| refuse_foreign(part, &[], &FOREIGN_PARTS))?;
            let id = if message.str("role") == "tool" { required(message, "tool_call_id")? } else { "" };
            // A result is replaced as a whole, so only a single part has a place that lasts.
            reader.place = match content.items().len() {
                0 if content.text().is_some() => Place::Content,
                1 => Place::Item(0),
                _ => Place::Message,
            };
            let link = Link {
                variant: if id.is_empty() { "function" } else { "" },
                failed: message.get("is_error").is_true() || message.str("status") == "error",
                ..Link::client(id, message.str("name"))
            };
            reader.result_of_parts(link, content, |reader, part| read_part(reader, part).unwrap_or_default());
            return Ok(());
        }
        reader.entry.speaker = message.str("name").into();
        if role != Role::Assistant || !content.is_null() {
            reader.content(message, "content", read_part)?;
        } else {
            refuse_foreign(message, &["parts"], &[])?;
        }
        if role == Role::Assistant {
            read_calls(reader, message)?;
            read_reply_fields(reader, message);
        }
        if reader.entry.parts.is_empty() && (role == Role::Assistant || content.text().is_none()) {
            reader.place = Place::Message;
            reader.omit("no content");
        }
        Ok(())
    }

    fn answer(&self, call: &Link, _: Place, text: &str) -> Option<Answer> {
        Some(Answer::Message(match call.variant {
            "function" => json!({ "role": "function", "name": call.name, "content": text }),
            _ => json!({ "role": "tool", "tool_call_id": call.id, "content": text }),
        }))
    }

    fn replace_result(&self, _: &Link, place: Place, text: &str) -> Option<Vec<Op>> {
        let content = if place != Place::Item(0) { json!(text) } else { json!([self.text_part(text)]) };
        Some(vec![Op::set(content_path(Place::Content, &[]), content)])
    }

    fn tool(&self, tool: &Tool) -> Value {
        json!({ "type": "function", "function": tool.definition("parameters") })
    }

    /// Hosts that do not use the field refuse it, and DeepSeek refuses a reply without it.
    fn reply_fields(&self, model: &Model, has_reasoned: bool) -> Vec<Op> {
        let place = Place::Field("reasoning_content");
        let is_needed = has_reasoned || model.needs_reasoning_back();
        if is_needed { vec![Op::set(content_path(place, &[]), "")] } else { Vec::new() }
    }

    /// Behind a bare Claude name may be a proxy that rejects `cache_control`; OpenRouter's names have a prefix.
    fn takes(&self, style: MarkerStyle, model: &Model, asked: bool) -> bool {
        style == MarkerStyle::Breakpoint || asked || model.name.contains("anthropic/")
    }

    fn mark(&self, role: Role, kind: &Kind, place: Place, style: MarkerStyle, marker: Value) -> Option<Mark> {
        let markable = match kind {
            Kind::Text => role != Role::Assistant || style == MarkerStyle::CacheControl,
            Kind::Result(link) => link.variant.is_empty(),
            _ => matches!(kind, Kind::Media),
        };
        let field = MARKER_FIELDS[(style == MarkerStyle::Breakpoint) as usize];
        mark_content(place, "text", &[field], marker).filter(|_| markable)
    }
}
