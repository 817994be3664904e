//! The AI SDK's `ModelMessage`, and the prompt that its middleware sees.

use super::*;
use crate::formats::media::Media;
use crate::history::Side;

pub struct AiSdk;

const ROLES: [(&str, Role); 4] =
    [("system", Role::System), ("user", Role::User), ("assistant", Role::Assistant), ("tool", Role::Tool)];
const FOREIGN_PARTS: [&str; 6] = ["tool_use", "tool_result", "thinking", "image_url", "input_text", "output_text"];
const MARKERS: [[&str; 2]; 4] = [
    ["anthropic", "cacheControl"],
    ["anthropic", "cache_control"],
    ["openrouter", "cacheControl"],
    ["openai", "promptCacheBreakpoint"],
];

/// Where a marker of this style goes within provider options.
pub(super) fn marker_field(options: &'static str, style: MarkerStyle) -> [&'static str; 3] {
    let [provider, field] = if style == MarkerStyle::CacheControl { MARKERS[0] } else { MARKERS[3] };
    [options, provider, field]
}

pub(super) fn read_markers(
    reader: &mut Reader,
    node: &Node,
    parts: &'static str,
    options: &'static str,
    weight: usize,
) {
    let node = node.get(options);
    for [provider, field] in MARKERS.into_iter().filter(|_| !node.is_null()) {
        reader.marker(node.at(&[provider, field]), weight, |place| Path::to(parts, place, &[options, provider, field]));
    }
}

/// Whether the provider options of a system message change tools or settings for the turns after it.
pub(super) fn changes_settings(options: &Node) -> bool {
    let is_setting = |key: &str| matches!(key, "toolChanges" | "additionalTools" | "effort") || key.ends_with("Update");
    let mut fields = options.fields().iter().flat_map(|(_, provider)| provider.fields());
    fields.any(|(key, value)| is_setting(key) && !value.is_null())
}

/// The parts that model and UI messages share. Only the name of their provider options differs.
pub(super) fn read_common_part(reader: &mut Reader, part: &Node, options: &str) -> Result<(), Problem> {
    let providers = part.get(options);
    match part.str("type") {
        "text" if providers.get("anthropic").str("type") == "compaction" => {
            reader.opaque_as(Kind::ServerSummary, part.get("text"));
        }
        // OpenAI and Gemini hang ids and signatures on text, blank or not.
        "text" if providers.has("openai") || providers.has("google") => reader.text_part(part)?,
        "text" => reader.filled_text_part(part)?,
        "reasoning" => {
            let sealed = ["signature", "redactedData", "reasoningEncryptedContent", "thoughtSignature"];
            let sealed = providers.fields().iter().find_map(|(_, provider)| provider.any(&sealed).text());
            let by_claude = providers.has("anthropic") || reader.model.vendor == Vendor::Anthropic;
            reader.reasoning(part.str("text"), sealed.unwrap_or(""), by_claude);
        }
        // Never sent, and some stores drop it.
        "custom" if part.str("kind") == "anthropic.message_start" => {}
        "custom" if part.str("kind").contains("compaction") => reader.opaque_as(Kind::ServerSummary, part),
        kind if crate::base::text::starts_with_any(kind, &["image", "file", "media", "reasoning-file"]) => {
            let data = part.any(&["image", "data", "url", "fileId"]);
            if data.str("type") == "text" {
                reader.document(data.str("text"), part.str("filename"));
            } else {
                let data = if data.has("type") { data.any(&["data", "url", "reference"]) } else { data };
                let mime = if kind.starts_with("image") { "image" } else { part.str("mediaType") };
                let detail = providers.get("openai").str("imageDetail");
                reader.media(Media { mime, data, detail, name: part.str("filename") });
            }
        }
        _ => reader.opaque(part),
    }
    Ok(())
}

fn read_result(reader: &mut Reader, part: &Node) -> Result<(), Problem> {
    let output = part.get("output");
    let is_running =
        |node: &Node| node.get("providerOptions").fields().iter().any(|(_, of)| of.str("status") == "running");
    let is_error = output.str("type").starts_with("error") || output.str("type") == "execution-denied";
    let link = Link {
        variant: if is_error { "error-text" } else { "text" },
        side: if reader.entry.role == Role::Tool { Side::Client } else { Side::Server },
        failed: is_error,
        running: is_running(part) || is_running(output),
        ..Link::client(required(part, "toolCallId")?, part.str("toolName"))
    };
    match (link.side, output.str("type")) {
        (Side::Server, _) => reader.server_result(link, output),
        (_, "content") => reader.result_of_parts(link, output.get("value"), |reader, inner| match inner.str("type") {
            "text" => reader.text(inner.str("text")),
            _ => read_common_part(reader, inner, "providerOptions").unwrap_or_default(),
        }),
        _ => reader.result(link, output.any(&["value", "reason"])),
    }
    Ok(())
}

fn read_part(reader: &mut Reader, part: &Node) -> Result<(), Problem> {
    refuse_foreign(part, &["source"], &FOREIGN_PARTS)?;
    read_markers(reader, part, "content", "providerOptions", 1);
    match part.str("type") {
        "tool-call" => {
            let side = if part.get("providerExecuted").is_true() { Side::Server } else { Side::Client };
            reader.call(Link::on(side, required(part, "toolCallId")?, part.str("toolName")), part.get("input"));
        }
        "tool-result" => read_result(reader, part)?,
        "tool-approval-request" => {
            let link = Link::on(Side::Approval, part.str("approvalId"), part.str("toolCallId"));
            reader.call(Link { variant: Link::NAMES_A_CALL, ..link }, &Node::Null);
        }
        "tool-approval-response" => {
            reader.entry.ends_request = true;
            if part.get("providerExecuted").is_true() {
                reader.opaque(part);
            } else {
                reader.result(Link::on(Side::Approval, part.str("approvalId"), ""), part.get("approved"));
            }
        }
        _ => read_common_part(reader, part, "providerOptions")?,
    }
    Ok(())
}

impl Format for AiSdk {
    fn name(&self) -> &'static str {
        "ai-sdk"
    }

    fn rules(&self) -> Rules {
        Rules { native_system: true, ..Rules::default() }
    }

    fn read(&self, message: &Node, reader: &mut Reader) -> Result<(), Problem> {
        refuse_foreign(message, &["tool_calls", "tool_call_id", "parts"], &[])?;
        if reader.role(message, &ROLES)? == Role::Tool && message.get("content").text().is_some() {
            return Err("is a tool message with a string for its `content`, not an array".into());
        }
        reader.content(message, "content", read_part)?;
        reader.place = Place::Message;
        read_markers(reader, message, "content", "providerOptions", 1);
        if reader.entry.role == Role::System && changes_settings(message.get("providerOptions")) {
            reader.place = Place::Field("providerOptions");
            reader.settings(message.get("providerOptions"));
        }
        reader.omit_if_empty();
        Ok(())
    }

    fn answer(&self, call: &Link, _: Place, text: &str) -> Option<Answer> {
        let output = json!({ "type": "error-text", "value": text });
        let part = json!({ "type": "tool-result", "toolCallId": call.id, "toolName": call.name, "output": output });
        Some(Answer::Message(json!({ "role": "tool", "content": [part] })))
    }

    fn replace_result(&self, result: &Link, place: Place, text: &str) -> Option<Vec<Op>> {
        let output = json!({ "type": result.variant, "value": text });
        Some(vec![Op::set(content_path(place, &["output"]), output)])
    }

    fn tool(&self, tool: &Tool) -> Value {
        tool.definition("inputSchema")
    }

    fn say(&self, role: Role, text: &str, _: &str) -> (Value, Place) {
        // Middleware prompts take no string content.
        (json!({ "role": role_name(role), "content": [self.text_part(text)] }), Place::Item(0))
    }

    fn mark(&self, role: Role, kind: &Kind, place: Place, style: MarkerStyle, marker: Value) -> Option<Mark> {
        let field = marker_field("providerOptions", style);
        let markable = match (kind, style) {
            (Kind::Text | Kind::Media, MarkerStyle::Breakpoint) => role != Role::Assistant,
            (Kind::Call(link) | Kind::Result(link), MarkerStyle::CacheControl) => link.side != Side::Approval,
            (kind, _) => matches!(kind, Kind::Text | Kind::Media),
        };
        match place {
            _ if !markable => None,
            Place::Content if style == MarkerStyle::CacheControl || role == Role::System => {
                Some((vec![Op::set(content_path(Place::Message, &field), marker)], 1))
            }
            _ => mark_content(place, "text", &field, marker),
        }
    }
}
