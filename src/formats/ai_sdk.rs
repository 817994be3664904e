//! The AI SDK's `ModelMessage`, and the prompt that its middleware sees.

use super::openai_chat::has_claudes_details;
use super::*;
use crate::formats::media::Media;
use crate::history::Side;

pub struct AiSdk;

const ROLES: [(&str, Role); 4] =
    [("system", Role::System), ("user", Role::User), ("assistant", Role::Assistant), ("tool", Role::Tool)];
const FOREIGN_PARTS: [&str; 6] = ["tool_use", "tool_result", "thinking", "image_url", "input_text", "output_text"];
const CACHE_POINTS: [[&str; 2]; 2] = [["bedrock", "cachePoint"], ["amazonBedrock", "cachePoint"]];
/// Where OpenRouter's provider copies a reply's signed reasoning, on the message and on its calls.
const COPIED_REASONING: [&str; 2] = ["openrouter", "reasoning_details"];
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
    if node.is_null() {
        return;
    }
    // A provider reads one kind or the other, so beside another marker a cache point adds none.
    let point_weight = if MARKERS.iter().any(|path| !node.at(path).is_null()) { 0 } else { weight };
    for (paths, weight) in [(&CACHE_POINTS[..], point_weight), (&MARKERS[..], weight)] {
        for &[provider, field] in paths {
            reader.marker(node.at(&[provider, field]), weight, |place| {
                Path::to(parts, place, &[options, provider, field])
            });
        }
    }
}

/// Bedrock's provider reads only a cache point, and the one for Anthropic's API on Bedrock only the usual marker.
pub(super) fn add_cache_point(ops: &mut Vec<Op>) {
    let Some(Op::Set(Path(steps), marker)) = ops.last() else { return };
    let [provider, field] = CACHE_POINTS[0];
    let path = Path(steps[..steps.len() - MARKERS[0].len()].to_vec()).key(provider).key(field);
    let mut point = marker.clone();
    point["type"] = "default".into();
    ops.push(Op::set(path, point));
}

/// Notes signed reasoning that rides on something else, so that it is known even with no reasoning part.
pub(super) fn read_copied_reasoning(reader: &mut Reader, options: &Node) {
    let [provider, field] = COPIED_REASONING;
    if reader.entry.reasoning.is_empty() && has_claudes_details(options.get(provider), reader.model) {
        let place = std::mem::replace(&mut reader.place, Place::Field(field));
        reader.reasoning("", "", true);
        reader.place = place;
    }
}

pub(super) fn without_copied_reasoning(parts: &'static str, place: Place, options: &'static str) -> Op {
    let [provider, field] = COPIED_REASONING;
    Op::Delete(Path::to(parts, place, &[options, provider, field]))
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
            let has_claudes_form = !providers.any(&["anthropic", "bedrock", "amazonBedrock"]).is_null()
                || has_claudes_details(providers.get("openrouter"), reader.model);
            let by_claude =
                reader.model.vendor == Vendor::Anthropic || has_claudes_form && reader.model.may_be_claude();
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
            read_copied_reasoning(reader, part.get("providerOptions"));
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
        read_copied_reasoning(reader, message.get("providerOptions"));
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

    fn strip_reasoning(&self, entry: &Entry) -> Vec<Op> {
        let calls = entry.parts.iter().filter(|part| part.call().is_some()).map(|call| call.place);
        calls
            .chain([Place::Message])
            .map(|place| without_copied_reasoning("content", place, "providerOptions"))
            .collect()
    }

    fn mark_for_bedrock(&self, ops: &mut Vec<Op>) {
        add_cache_point(ops);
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
