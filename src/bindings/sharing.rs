//! The matching of requests to conversations, and the providers' HTTP APIs. No call leaves anything in the module.

use super::to_json;
use crate::base::error::{Code, Error};
use crate::base::json::tape::Tape;
use crate::conversations::wire::{Route, WireReply, WireRequest, summary_body};
use crate::conversations::{Fingerprint, Snapshot, Visit};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = fingerprintThen)]
pub fn fingerprint_then(earlier: String, value: &[u8]) -> String {
    Fingerprint(earlier).then(&Tape::first(value)).0
}

#[wasm_bindgen(js_name = fingerprintThenBytes)]
pub fn fingerprint_then_bytes(earlier: String, bytes: &[u8]) -> String {
    Fingerprint(earlier).then_bytes(bytes).0
}

#[wasm_bindgen(js_name = resumeSnapshot)]
pub fn resume_snapshot(snapshot: &str, added: &[u8]) -> Result<String, Error> {
    Ok(to_json(&Snapshot::read(snapshot)?.resume(&Tape::first(added))))
}

#[wasm_bindgen(js_name = saveSnapshot)]
pub fn save_snapshot(visit: &str, state: &str, stored: Option<String>) -> Result<String, Error> {
    Ok(to_json(&Visit::read(visit)?.save(state, stored.as_deref())))
}

fn route(path: &str) -> Result<Route<'_>, Error> {
    Route::of(path).ok_or_else(|| Code::InvalidOptions.because("The path is not that of a known API."))
}

#[wasm_bindgen(js_name = isKnownRoute)]
pub fn is_known_route(path: &str) -> bool {
    Route::of(path).is_some()
}

#[wasm_bindgen(js_name = readWireRequest)]
pub fn read_wire_request(path: &str, body: &[u8]) -> Result<String, Error> {
    let body = simdutf8::basic::from_utf8(body).unwrap_or_default();
    Ok(WireRequest::read(&route(path)?, body).map_or_else(|pass| to_json(&pass), |request| to_json(&request)))
}

#[wasm_bindgen(js_name = readWireReply)]
pub fn read_wire_reply(path: &str, body: &str) -> Result<String, Error> {
    Ok(to_json(&WireReply::read(route(path)?.api, body)))
}

#[wasm_bindgen(js_name = summaryBody)]
pub fn write_summary_body(
    path: &str,
    agents: &str,
    max_tokens: u32,
    over_prefix: bool,
    model: Option<String>,
) -> Result<String, Error> {
    Ok(summary_body(&route(path)?, agents, max_tokens, over_prefix, model.as_deref()))
}

#[wasm_bindgen(js_name = pathFor)]
pub fn path_for(path: &str, model: &str) -> Result<String, Error> {
    Ok(route(path)?.path_for(path, model))
}
