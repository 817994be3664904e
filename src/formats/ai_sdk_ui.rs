//! The AI SDK's `UIMessage`. One assistant message holds a whole run, so each step is an entry of its own,
//! and one part holds both a call and its result.

use super::ai_sdk::{
    add_cache_point, changes_settings, marker_field, read_common_part, read_copied_reasoning, read_markers,
    without_copied_reasoning,
};
use super::results::MEDIA_STAND_IN;
use super::*;
use crate::history::Side;

pub struct AiSdkUi;

const ROLES: [(&str, Role); 3] = [("system", Role::System), ("user", Role::User), ("assistant", Role::Assistant)];
/// A tool part's metadata is copied to its call and to its result.
const TOOL_MARKER_WEIGHT: usize = 2;
/// The variant of an output that is not a string. The tool's `toModelOutput` may read it, and then needs its shape.
const VALUE: &str = "value";

fn read_tool(reader: &mut Reader, part: &Node, name: &str) -> Result<(), Problem> {
    let side = if part.get("providerExecuted").is_true() { Side::Server } else { Side::Client };
    let link = Link::on(side, required(part, "toolCallId")?, name);
    let state = required(part, "state")?;
    if state == "input-streaming" {
        return Ok(());
    }
    read_markers(reader, part, "parts", "callProviderMetadata", TOOL_MARKER_WEIGHT);
    let approval = part.get("approval");
    let variant = if approval.is_null() || approval.get("approved").is_true() { "" } else { "unapproved" };
    reader.call(Link { variant, ..link.clone() }, part.any(&["input", "rawInput"]));
    read_copied_reasoning(reader, part.get("callProviderMetadata"));
    let failed = Link { failed: true, variant: "errorText", ..link.clone() };
    match state {
        "output-available" if side == Side::Server => reader.server_result(link, part.get("output")),
        "output-available" => {
            let output = part.get("output");
            let is_text = output.text().is_some() && !media::is_file(output);
            reader.result_with_files(Link { variant: if is_text { "output" } else { VALUE }, ..link }, output);
        }
        "output-error" => reader.result(failed, part.get("errorText")),
        "output-denied" => reader.result(Link { variant: "", ..failed }, approval.get("reason")),
        "approval-responded" => {
            reader.entry.ends_request = true;
            if !approval.get("approved").is_true() {
                reader.result(Link { variant: "", ..failed }, approval.get("reason"));
            }
        }
        _ => {}
    }
    Ok(())
}

fn read_part(reader: &mut Reader, part: &Node, role: Role) -> Result<(), Problem> {
    let Place::Item(index) = reader.place else { return Ok(()) };
    let kind = required(part, "type")?;
    let is_sent = !crate::base::text::starts_with_any(kind, &["data-", "source-", "step-start"]);
    let next_role = if kind == "steering-message" { Role::User } else { role };
    let is_filled = !reader.entry.parts.is_empty() || !reader.entry.reasoning.is_empty();
    if is_filled && (kind == "step-start" || is_sent && next_role != reader.entry.role) {
        reader.split(next_role, index);
    }
    match kind {
        _ if !is_sent => {}
        "steering-message" => {
            reader.entry.role = Role::User;
            // Its parts are out of the reach of edits.
            reader.place = Place::Message;
            part.get("parts").items().iter().try_for_each(|part| read_common_part(reader, part, "providerMetadata"))?;
            reader.entry.flaw = None;
        }
        "dynamic-tool" => read_tool(reader, part, part.str("toolName"))?,
        _ if kind.starts_with("tool-") => read_tool(reader, part, &kind["tool-".len()..])?,
        "text" if role == Role::System && changes_settings(part.get("providerMetadata")) => {
            reader.text_part(part)?;
            reader.settings(part.get("providerMetadata"));
        }
        _ => {
            read_markers(reader, part, "parts", "providerMetadata", 1);
            read_common_part(reader, part, "providerMetadata")?;
        }
    }
    Ok(())
}

/// MCP's content is the one shape in which text may stand where media stood. `None` for any other.
fn leave_out_media(output: &mut Value) -> Option<()> {
    let has_media = |value: &Value| value.to_string().contains(MEDIA_STAND_IN);
    for item in output.get_mut("content")?.as_array_mut()? {
        if item["type"].is_string() && has_media(item) {
            *item = json!({ "type": "text", "text": "[Media left out for size.]" });
        }
    }
    (!has_media(output)).then_some(())
}

fn path(place: Place, below: &[&'static str]) -> Path {
    Path::to("parts", place, below)
}

impl Format for AiSdkUi {
    fn name(&self) -> &'static str {
        "ai-sdk-ui"
    }

    fn rules(&self) -> Rules {
        Rules { native_system: true, ..Rules::default() }
    }

    fn parts_key(&self) -> &'static str {
        "parts"
    }

    fn read(&self, message: &Node, reader: &mut Reader) -> Result<(), Problem> {
        let role = reader.role(message, &ROLES)?;
        reader.content(message, "parts", |reader, part| read_part(reader, part, role))?;
        // The SDK skips an assistant step with nothing to send, but sends an empty user message.
        if role != Role::Assistant {
            reader.omit_if_empty();
        }
        Ok(())
    }

    fn answer(&self, call: &Link, place: Place, text: &str) -> Option<Answer> {
        let mut ops =
            vec![Op::set(path(place, &["state"]), "output-error"), Op::set(path(place, &["errorText"]), text)];
        ops.extend((call.variant == "unapproved").then(|| Op::Delete(path(place, &["approval"]))));
        Some(Answer::InPlace(ops))
    }

    fn replace_result(&self, result: &Link, place: Place, text: &str) -> Option<Vec<Op>> {
        match result.variant {
            "" => None,
            // It could not keep its shape. Only an error's text reaches the model without passing through the tool's code.
            VALUE => Some(vec![
                Op::set(path(place, &["state"]), "output-error"),
                Op::set(path(place, &["errorText"]), text),
                Op::Delete(path(place, &["output"])),
                Op::Delete(path(place, &["preliminary"])),
            ]),
            field => Some(vec![Op::set(path(place, &[field]), text)]),
        }
    }

    fn reshaped(&self, result: &Part, text: &str) -> Option<Value> {
        if result.result()?.variant != VALUE || text.is_empty() {
            return None;
        }
        let mut value: Value = serde_json::from_str(&result.text).ok()?;
        if result.unseen_tokens > 0 {
            leave_out_media(&mut value)?;
            if value.to_string().len() <= text.len() {
                return Some(value);
            }
        }
        reshape::shorten(&value, text.len(), reshape::note(&result.text, text))
    }

    fn strip_reasoning(&self, entry: &Entry) -> Vec<Op> {
        let calls = entry.parts.iter().filter(|part| part.call().is_some());
        let metadata = ["callProviderMetadata", "resultProviderMetadata"];
        calls.flat_map(|call| metadata.map(|options| without_copied_reasoning("parts", call.place, options))).collect()
    }

    fn mark_for_bedrock(&self, ops: &mut Vec<Op>) {
        add_cache_point(ops);
    }

    fn tool(&self, tool: &Tool) -> Value {
        tool.definition("inputSchema")
    }

    fn say(&self, role: Role, text: &str, id: &str) -> (Value, Place) {
        (json!({ "id": id, "role": role_name(role), "parts": [self.text_part(text)] }), Place::Item(0))
    }

    fn mark(&self, role: Role, kind: &Kind, place: Place, style: MarkerStyle, marker: Value) -> Option<Mark> {
        let (options, weight) = match kind {
            _ if place == Place::Message || style == MarkerStyle::Breakpoint && role == Role::Assistant => return None,
            Kind::Text | Kind::Media => ("providerMetadata", 1),
            Kind::Call(_) | Kind::Result(_) => ("callProviderMetadata", TOOL_MARKER_WEIGHT),
            _ => return None,
        };
        Some((vec![Op::set(path(place, &marker_field(options, style)), marker)], weight))
    }
}
