//! The one thing that the `sharing` module needs of the engine's.

use crate::base::error::Error;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = withoutLearnt)]
pub fn without_learnt(state: &str, format: &str) -> Result<String, Error> {
    crate::state::without_learnt(state, format)
}
