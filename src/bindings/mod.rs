//! The only code that knows JavaScript. `pkg/src` is its only caller.

#[cfg(feature = "engine")]
mod conversations;
#[cfg(feature = "engine")]
mod engine;
#[cfg(feature = "replay")]
mod replay;
#[cfg(feature = "sharing")]
mod sharing;

use crate::base::error::Error;
use serde::Serialize;
use wasm_bindgen::JsValue;

/// Smaller than the standard allocator, and quicker on the many small blocks of a history.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// Reads what `pkg/src/plain.ts` has copied. Not straight into a struct, where serde-wasm-bindgen would pass over a
/// misspelt field without a word.
#[cfg(any(feature = "engine", feature = "replay"))]
pub fn from_js(plain: JsValue) -> Result<serde_json::Value, Error> {
    use crate::base::error::Code;
    serde_wasm_bindgen::from_value(plain).map_err(|error| Code::InvalidOptions.because(error.to_string()))
}

/// Plain objects, with `null` for what is unset. JSON text and `JSON.parse` were no quicker: on a run of 300 turns,
/// 5.6 against 5.1 µs for an ordinary report, and 449 against 226 µs for one that compacts.
pub fn to_js(value: &impl Serialize) -> JsValue {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).unwrap_or(JsValue::NULL)
}

/// For what is stored or sent on as text.
#[cfg(any(feature = "replay", feature = "sharing"))]
pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// `{ code, message }`, which the facade turns into a `CompactorError`.
impl From<Error> for JsValue {
    fn from(error: Error) -> JsValue {
        to_js(&error)
    }
}
