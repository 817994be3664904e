//! OpenAI Responses: a flat list of items, in which one model call spans several.

use super::*;
use crate::formats::media::Media;
use crate::history::Side;

pub struct OpenAiResponses;

const ROLES: [(&str, Role); 4] =
    [("system", Role::System), ("developer", Role::System), ("user", Role::User), ("assistant", Role::Assistant)];
const FOREIGN_PARTS: [&str; 6] = ["text", "image_url", "tool_use", "tool_result", "tool-call", "tool-result"];
const MARKER: &str = "prompt_cache_breakpoint";
/// The calls that the client answers, each with an item of the same type plus `_output`.
const CLIENT_CALLS: [&str; 6] =
    ["function_call", "custom_tool_call", "computer_call", "shell_call", "local_shell_call", "apply_patch_call"];

/// The variants of a function's or a custom tool's output, which alone can hold a breakpoint.
const TEXT_OUTPUT: &str = "text";
const LIST_OUTPUT: &str = "list";

fn read_part(reader: &mut Reader, part: &Node) {
    match part.str("type") {
        "input_text" | "output_text" => reader.text(part.str("text")),
        "refusal" => reader.text(part.str("refusal")),
        "input_image" | "computer_screenshot" => {
            let image = Media::new("image", part.any(&["image_url", "file_id"]));
            reader.media(Media { detail: part.str("detail"), ..image });
        }
        "input_file" => {
            reader.media(Media::new("", part.any(&["file_data", "file_url", "file_id"])).named(part.str("filename")))
        }
        "input_audio" if part.has("input_audio") => {
            reader.media(Media::new("audio", part.at(&["input_audio", "data"])))
        }
        "" if part.has("stdout") => ["stdout", "stderr"].iter().for_each(|stream| reader.text(part.str(stream))),
        _ => reader.opaque(part),
    }
}

fn read_message(reader: &mut Reader, item: &Node) -> Result<(), Problem> {
    refuse_foreign(item, &["tool_calls"], &[])?;
    reader.role(item, &ROLES)?;
    reader.content(item, "content", |reader, part| {
        refuse_foreign(part, &[], &FOREIGN_PARTS)?;
        reader.marker(part.get(MARKER), 1, |place| content_path(place, &[MARKER]));
        read_part(reader, part);
        Ok(())
    })
}

fn read_output(reader: &mut Reader, item: &Node, variant: &'static str) -> Result<(), Problem> {
    reader.entry.role = Role::Tool;
    let id = required(item, if variant == "local_shell_call" && !item.has("call_id") { "id" } else { "call_id" })?;
    let output = item.get("output");
    let variant = match (variant, output) {
        ("function_call" | "custom_tool_call", Node::Text(_)) => TEXT_OUTPUT,
        ("function_call" | "custom_tool_call", Node::List(parts)) if !parts.is_empty() => LIST_OUTPUT,
        _ => variant,
    };
    let link = Link { variant, failed: item.str("status") == "failed", ..Link::client(id, "") };
    for (index, part) in output.items().iter().enumerate() {
        reader.marker(part.get(MARKER), 1, |_| content_path(Place::Field("output"), &[]).item(index).key(MARKER));
    }
    if variant == "computer_call" {
        reader.result_of_parts(link, &Node::List([output.clone()].into_iter().collect()), read_part);
    } else {
        reader.result_of_parts(link, output, read_part);
    }
    Ok(())
}

/// Any other pair that shares a `call_id`, such as tool search, programs and the clock.
fn read_other(reader: &mut Reader, item: &Node, kind: &str) {
    let link = Link::on(Side::Server, item.str("call_id"), kind);
    reader.entry.loads_tools = kind == "tool_search_output";
    if link.id.is_empty() {
        reader.opaque(item);
    } else if kind.ends_with("_output") {
        reader.server_result(Link { failed: item.str("status") == "failed", ..link }, item);
    } else {
        reader.opaque_as(Kind::Call(link), item);
    }
}

fn output_of(variant: &str, text: &str) -> Option<Value> {
    match variant {
        "computer_call" => None,
        "shell_call" => Some(json!([{ "stdout": text, "stderr": "", "outcome": { "type": "exit", "exit_code": 0 } }])),
        _ => Some(json!(text)),
    }
}

impl Format for OpenAiResponses {
    fn name(&self) -> &'static str {
        "openai-responses"
    }

    fn vendor(&self) -> Vendor {
        Vendor::OpenAi
    }

    fn rules(&self) -> Rules {
        Rules { replies_span_messages: true, distant_results: true, reasoning_needs_follower: true, ..Rules::default() }
    }

    fn read(&self, item: &Node, reader: &mut Reader) -> Result<(), Problem> {
        let kind = item.str("type");
        if kind == "message" || kind.is_empty() && (item.has("role") || !item.has("id")) {
            return read_message(reader, item);
        }
        reader.entry.role = Role::Assistant;
        if let Some(&variant) = CLIENT_CALLS.iter().find(|call| **call == kind.trim_end_matches("_output")) {
            if variant != kind {
                return read_output(reader, item, variant);
            }
            let name = item.get("name").text().unwrap_or(variant);
            let link = Link { variant, ..Link::client(required(item, "call_id")?, name) };
            reader.call(link, item.any(&["arguments", "input", "action", "actions", "operation"]));
            return Ok(());
        }
        match kind {
            "reasoning" => {
                let texts = item.get("summary").items().iter().chain(item.get("content").items());
                let text: Vec<_> = texts.map(|part| part.str("text")).collect();
                reader.reasoning(&text.join("\n"), item.str("encrypted_content"), false);
            }
            // It stands for a call whose id only the server knows, so it takes the next output.
            "item_reference" | "" if crate::base::text::starts_with_any(item.str("id"), &["fc_", "ctc_"]) => {
                reader.opaque_as(Kind::Call(Link { variant: Link::UNKNOWN_ID, ..Link::default() }), item);
            }
            "mcp_approval_request" => {
                reader.call(Link::on(Side::Approval, item.str("id"), item.str("name")), item.get("arguments"));
            }
            "mcp_approval_response" => {
                reader.entry.role = Role::Tool;
                reader.result(Link::on(Side::Approval, item.str("approval_request_id"), ""), item.get("approve"));
            }
            "compaction" => reader.opaque_as(Kind::ServerSummary, item),
            "configuration_update" | "additional_tools" | "mcp_list_tools" => {
                reader.entry.role = Role::System;
                reader.opaque_as(Kind::Lasting, item);
            }
            "compaction_trigger" | "current_time_reminder" | "reasoning_deadline" => {
                reader.entry.role = Role::Tool;
                reader.entry.ends_request = kind == "compaction_trigger";
                reader.opaque(item);
            }
            "item_reference" if item.str("id").starts_with("tso_") => {
                reader.entry.loads_tools = true;
                reader.opaque(item);
            }
            _ => read_other(reader, item, kind),
        }
        Ok(())
    }

    fn answer(&self, call: &Link, _: Place, text: &str) -> Option<Answer> {
        let id = if call.variant == "local_shell_call" { "id" } else { "call_id" };
        let kind = format!("{}_output", call.variant);
        let mut item = json!({ "type": kind, id: call.id, "output": output_of(call.variant, text)? });
        if call.variant == "apply_patch_call" {
            item["status"] = "failed".into();
        }
        Some(Answer::Message(item))
    }

    fn replace_result(&self, result: &Link, _: Place, text: &str) -> Option<Vec<Op>> {
        let output = content_path(Place::Field("output"), &[]);
        Some(match result.variant {
            // The outcome stays the command's own.
            "shell_call" => vec![
                Op::Arrange(output.clone(), vec![json!(0)]),
                Op::set(output.clone().item(0).key("stdout"), text),
                Op::set(output.item(0).key("stderr"), ""),
            ],
            LIST_OUTPUT => vec![Op::set(output, json!([self.text_part(text)]))],
            variant => vec![Op::set(output, output_of(variant, text)?)],
        })
    }

    fn tool(&self, tool: &Tool) -> Value {
        let mut definition = tool.definition("parameters");
        definition["type"] = "function".into();
        definition["strict"] = false.into();
        definition
    }

    fn text_part(&self, text: &str) -> Value {
        json!({ "type": "input_text", "text": text })
    }

    fn say(&self, role: Role, text: &str, _: &str) -> (Value, Place) {
        (json!({ "type": "message", "role": role_name(role), "content": text }), Place::Content)
    }

    fn takes(&self, style: MarkerStyle, _: &Model, _: bool) -> bool {
        style == MarkerStyle::Breakpoint
    }

    fn mark(&self, role: Role, kind: &Kind, place: Place, _: MarkerStyle, marker: Value) -> Option<Mark> {
        let markable = role != Role::Assistant && matches!(kind, Kind::Text | Kind::Media);
        mark_content(place, "input_text", &[MARKER], marker).filter(|_| markable)
    }

    fn mark_output(&self, part: &Part, edits: &[Op], marker: Value) -> Option<Mark> {
        let output = content_path(Place::Field("output"), &[]);
        let mut ops = match part.result()?.variant {
            LIST_OUTPUT => Vec::new(),
            // Our copy of half a character is U+FFFD, so rewriting the text would change what is sent.
            TEXT_OUTPUT if part.text.contains(char::REPLACEMENT_CHARACTER) => return None,
            TEXT_OUTPUT => {
                let shortened = edits.iter().find_map(|edit| match edit {
                    Op::Set(path, text) if *path == output => text.as_str(),
                    _ => None,
                });
                vec![Op::set(output.clone(), json!([self.text_part(shortened.unwrap_or(&part.text))]))]
            }
            _ => return None,
        };
        // The first part is the one that is still there if the output is shortened.
        ops.push(Op::set(output.item(0).key(MARKER), marker));
        Some((ops, 1))
    }
}
