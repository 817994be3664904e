//! JavaScript encodes each string straight into a buffer here: wasm-bindgen would copy ASCII a character at a time.

use std::cell::RefCell;

use wasm_bindgen::prelude::wasm_bindgen;

thread_local! {
    static INPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Replaces the buffer with one of `capacity` bytes, and gives its address.
#[wasm_bindgen(js_name = resizeInput)]
pub fn resize_input(capacity: usize) -> *mut u8 {
    INPUT.with_borrow_mut(|input| {
        // Freed first, so that the new buffer can reuse the room.
        *input = Vec::new();
        input.resize(capacity, 0);
        input.as_mut_ptr()
    })
}

/// Counts the first `length` bytes of the buffer, which must be UTF-8.
#[wasm_bindgen(js_name = countInput)]
pub fn count_input(length: usize) -> u32 {
    INPUT.with_borrow(|input| super::count_utf8(&input[..length]))
}
