//! As for the engine, a history arrives on a tape, options as plain values, and results leave as JSON text.

use super::{from_js, to_json};
use crate::base::error::Error;
use crate::base::hash::Hash;
use crate::base::json::Node;
use crate::base::json::tape::Tape;
use crate::replay;
use crate::replay::Requests;
use crate::replay::log::Conversations;
use js_sys::Function;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

thread_local! {
    /// The run that was last looked into, under the fingerprint of its input, since a viewer asks for turn after turn.
    static INSPECTED: RefCell<Option<(Hash, Requests)>> = const { RefCell::new(None) };
}

/// Grows the memory once for the work on an input, since each small step would set off the host's garbage collector.
fn make_room(input_bytes: usize) {
    let mut room = Vec::<u8>::new();
    _ = room.try_reserve_exact(input_bytes.saturating_mul(4));
    std::hint::black_box(room);
}

#[wasm_bindgen(js_name = readLog)]
pub fn read_log(file: &[u8], wants_all: bool) -> Result<String, Error> {
    make_room(file.len());
    replay::log::read(&replay::log::text_of(file)?, if wants_all { Conversations::All } else { Conversations::Longest })
}

#[wasm_bindgen(js_name = replay)]
pub fn replay_all(transcript: &[u8], options: JsValue, on_progress: Option<Function>) -> Result<String, JsValue> {
    make_room(transcript.len());
    let mut thrown = None;
    let replayed = replay::replay(&Tape::first(transcript), &from_js(options)?, &mut |done, total| {
        if let Some(on_progress) = on_progress.as_ref().filter(|_| thrown.is_none()) {
            thrown = on_progress.call2(&JsValue::NULL, &done.into(), &total.into()).err();
        }
    })?;
    thrown.map_or_else(|| Ok(to_json(&replayed)), Err)
}

#[wasm_bindgen(js_name = requestAt)]
pub fn request_at(transcript: &[u8], options: JsValue, policy: JsValue, turn: JsValue) -> Result<String, Error> {
    let (options, policy, turn) = (from_js(options)?, from_js(policy)?, from_js(turn)?);
    let key = Hash::of(transcript).then(Hash::of(to_json(&[&options, &policy])));
    make_room(transcript.len());
    let turn = Node::from(&turn);
    INSPECTED.with_borrow_mut(|inspected| {
        let requests = match inspected.take().filter(|(known, requests)| *known == key && requests.covers(&turn)) {
            Some((_, requests)) => requests,
            None => Requests::around(&Tape::first(transcript), &options, &Node::from(&policy), &turn)?,
        };
        let (_, requests) = inspected.insert((key, requests));
        Ok(to_json(&requests.at(&turn)?))
    })
}

#[wasm_bindgen]
pub fn total(results: &str) -> Result<String, Error> {
    Ok(to_json(&replay::Total::of(results)?))
}

#[wasm_bindgen(js_name = knownModels)]
pub fn known_models() -> String {
    to_json(&replay::known_models())
}
