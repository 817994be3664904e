//! Gemini `Content`. Signatures ride on the parts that they sign, so keeping turns whole keeps them valid.

use super::*;
use crate::formats::media::Media;
use crate::history::Side;

pub struct Gemini;

const ROLES: [(&str, Role); 4] =
    [("user", Role::User), ("model", Role::Assistant), ("function", Role::User), ("", Role::User)];

fn read_media(reader: &mut Reader, part: &Node) {
    let file = part.any(&["inlineData", "fileData", "inline_data", "file_data"]);
    let mime = file.any(&["mimeType", "mime_type"]).text().unwrap_or("");
    let data = file.any(&["data", "fileUri", "file_uri"]);
    let name = file.any(&["displayName", "display_name"]).text().unwrap_or("");
    reader.media(Media { mime, data, name, detail: part.get("mediaResolution").str("level") });
}

fn read_response(reader: &mut Reader, response: &Node, variant: &'static str) {
    let body = response.get("response");
    let link =
        Link { variant, failed: outcome::has_failed(body), ..Link::client(response.str("id"), response.str("name")) };
    let result = reader.entry.parts.len();
    match body.fields() {
        [(_, text @ Node::Text(_))] => reader.result(link, text),
        _ => reader.result(link, body),
    }
    response.get("parts").items().iter().for_each(|part| read_media(reader, part));
    reader.fold_into(result);
}

fn read_part(reader: &mut Reader, part: &Node) -> Result<(), Problem> {
    if part.has("type") {
        return Err("has a part with a `type`, which belongs to another format".into());
    }
    let signature = part.any(&["thoughtSignature", "thought_signature"]).text().unwrap_or("");
    let thought = if part.get("thought").is_true() { part.str("text") } else { "" };
    if !signature.is_empty() || !thought.is_empty() {
        reader.reasoning(thought, signature, false);
    }
    let call = part.any(&["functionCall", "function_call"]);
    if !call.is_null() {
        reader.call(Link::client(call.str("id"), required(call, "name")?), call.get("args"));
    } else if let Some(key) = ["functionResponse", "function_response"].into_iter().find(|key| part.has(key)) {
        read_response(reader, part.get(key), key);
    } else if !part.any(&["inlineData", "fileData", "inline_data", "file_data"]).is_null() {
        read_media(reader, part);
    } else if part.has("toolCall") {
        reader.opaque_as(Kind::Call(Link::on(Side::Server, part.get("toolCall").str("id"), "")), part);
    } else if part.has("toolResponse") {
        reader.server_result(Link::on(Side::Server, part.get("toolResponse").str("id"), ""), part);
    } else if !part.has("text") {
        reader.opaque(part);
    } else if thought.is_empty() {
        reader.text_part(part)?;
    }
    Ok(())
}

impl Format for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn vendor(&self) -> Vendor {
        Vendor::Google
    }

    fn rules(&self) -> Rules {
        Rules { replies_span_messages: true, bundled_results: true, ..Rules::default() }
    }

    fn parts_key(&self) -> &'static str {
        "parts"
    }

    fn read(&self, message: &Node, reader: &mut Reader) -> Result<(), Problem> {
        refuse_foreign(message, &["content", "type"], &[])?;
        reader.role(message, &ROLES)?;
        if message.has("parts") || !message.has("role") {
            reader.content(message, "parts", read_part)?;
        }
        reader.omit_if_empty();
        Ok(())
    }

    fn answer(&self, call: &Link, _: Place, text: &str) -> Option<Answer> {
        let mut response = json!({ "name": call.name, "response": { "error": text } });
        if !call.id.is_empty() {
            response["id"] = call.id.as_str().into();
        }
        Some(Answer::Part(json!({ "functionResponse": response })))
    }

    fn replace_result(&self, result: &Link, place: Place, text: &str) -> Option<Vec<Op>> {
        let field = |key| Path::to("parts", place, &[result.variant, key]);
        let key = if result.failed { "error" } else { "output" };
        Some(vec![Op::set(field("response"), json!({ key: text })), Op::Delete(field("parts"))])
    }

    fn tool(&self, tool: &Tool) -> Value {
        tool.definition("parametersJsonSchema")
    }

    fn text_part(&self, text: &str) -> Value {
        json!({ "text": text })
    }

    fn say(&self, role: Role, text: &str, _: &str) -> (Value, Place) {
        let role = if role == Role::Assistant { "model" } else { "user" };
        (json!({ "role": role, "parts": [self.text_part(text)] }), Place::Item(0))
    }

    fn takes(&self, _: MarkerStyle, _: &Model, _: bool) -> bool {
        false
    }
}
