//! Anthropic Messages.

use super::*;
use crate::formats::media::Media;
use crate::history::Side;

pub struct Anthropic;

const ROLES: [(&str, Role); 3] = [("user", Role::User), ("assistant", Role::Assistant), ("system", Role::System)];
const FOREIGN_PARTS: [&str; 6] = ["image_url", "tool-call", "tool-result", "reasoning", "input_text", "output_text"];

/// The blocks that may also stand inside a result.
fn read_content_block(reader: &mut Reader, block: &Node) {
    let source = block.get("source");
    let (data, title) = (source.any(&["data", "url", "file_id"]), block.str("title"));
    match (block.str("type"), source.str("type")) {
        // A blank one is not sent.
        ("text", _) if block.str("text").trim_start().is_empty() => {}
        ("text", _) => reader.text(block.str("text")),
        ("document", "text") if matches!(source.get("data"), Node::Sample(_)) => reader.whole = false,
        ("document", "text") => reader.document(source.str("data"), title),
        ("image", _) => reader.media(Media::new("image", data)),
        ("document", "base64" | "url" | "file") => reader.media(Media::new("pdf", data).named(title)),
        ("document", _) => {
            reader.opaque(block);
            if let Some(part) = reader.entry.parts.last_mut() {
                part.label = media::label("document", title);
            }
        }
        _ => reader.opaque(block),
    }
}

fn read_result(reader: &mut Reader, block: &Node) -> Result<(), Problem> {
    if reader.entry.parts.last().is_some_and(|part| part.result().is_none()) {
        reader.flaw("text ahead of its tool results").results_first = true;
    }
    let link = Link {
        failed: block.get("is_error").is_true() || block.str("status") == "failed",
        running: block.str("status") == "running",
        ..Link::client(required(block, "tool_use_id")?, "")
    };
    let content = block.get("content");
    let mut kept = Vec::new();
    for (index, inner) in content.items().iter().enumerate() {
        reader.marker(inner.get("cache_control"), 1, |place| {
            content_path(place, &["content"]).item(index).key("cache_control")
        });
        if inner.str("type") != "text" || !inner.str("text").trim_start().is_empty() {
            kept.push(json!(index));
        }
    }
    if kept.len() < content.items().len() {
        let op = Op::Arrange(content_path(reader.place, &["content"]), kept);
        reader.flaw("an empty text part").ops.push(op);
    }
    reader.result_of_parts(link, content, read_content_block);
    Ok(())
}

fn read_block(reader: &mut Reader, block: &Node) -> Result<(), Problem> {
    refuse_foreign(block, &[], &FOREIGN_PARTS)?;
    match block.str("type") {
        "text" => reader.filled_text_part(block)?,
        "thinking" => reader.reasoning(block.str("thinking"), block.str("signature"), reader.model.may_be_claude()),
        "redacted_thinking" => reader.reasoning("", block.str("data"), reader.model.may_be_claude()),
        "tool_use" => reader.call(Link::client(required(block, "id")?, block.str("name")), block.get("input")),
        "server_tool_use" | "mcp_tool_use" => {
            reader.call(Link::on(Side::Server, block.str("id"), block.str("name")), block.get("input"));
        }
        "tool_result" => read_result(reader, block)?,
        kind if kind.ends_with("_tool_result") => {
            reader.server_result(Link::on(Side::Server, block.str("tool_use_id"), ""), block);
        }
        "compaction" => reader.opaque_as(Kind::ServerSummary, block),
        "tool_addition" | "tool_removal" | "mcp_tool_listing" => reader.opaque_as(Kind::Lasting, block),
        _ => read_content_block(reader, block),
    }
    reader.marker(block.get("cache_control"), 1, |place| content_path(place, &["cache_control"]));
    Ok(())
}

impl Format for Anthropic {
    fn name(&self) -> &'static str {
        "anthropic"
    }

    fn vendor(&self) -> Vendor {
        Vendor::Anthropic
    }

    fn rules(&self) -> Rules {
        Rules { replies_span_messages: true, bundled_results: true, native_system: true, ..Rules::default() }
    }

    fn read(&self, message: &Node, reader: &mut Reader) -> Result<(), Problem> {
        refuse_foreign(message, &["tool_calls"], &[])?;
        if reader.role(message, &ROLES)? == Role::System && reader.entry.source == 0 {
            return Err("is a system message. Pass the system prompt as the `system` option".into());
        }
        let is_system = reader.entry.role == Role::System;
        if message.has("content") || !is_system {
            reader.content(message, "content", read_block)?;
        }
        if is_system && message.has("output_config") {
            reader.place = Place::Field("output_config");
            reader.settings(message.get("output_config"));
        }
        reader.omit_if_empty();
        Ok(())
    }

    fn answer(&self, call: &Link, _: Place, text: &str) -> Option<Answer> {
        Some(Answer::Part(json!({ "type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": true })))
    }

    fn replace_result(&self, _: &Link, place: Place, text: &str) -> Option<Vec<Op>> {
        Some(vec![Op::set(content_path(place, &["content"]), text)])
    }

    fn tool(&self, tool: &Tool) -> Value {
        tool.definition("input_schema")
    }

    fn say(&self, role: Role, text: &str, _: &str) -> (Value, Place) {
        (json!({ "role": role_name(role), "content": [self.text_part(text)] }), Place::Item(0))
    }

    fn takes(&self, style: MarkerStyle, _: &Model, _: bool) -> bool {
        style == MarkerStyle::CacheControl
    }

    fn mark(&self, _: Role, kind: &Kind, place: Place, _: MarkerStyle, marker: Value) -> Option<Mark> {
        let markable = matches!(kind, Kind::Text | Kind::Media | Kind::Call(_) | Kind::Result(_));
        mark_content(place, "text", &["cache_control"], marker).filter(|_| markable)
    }
}
