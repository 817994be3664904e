//! What `scripts/fuzz.mjs` calls to run one input.

use std::sync::Mutex;

static INPUT: Mutex<Vec<u8>> = Mutex::new(Vec::new());

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn panicked(message: *const u8, len: usize);
}

/// Room for the target's name and the input.
#[unsafe(no_mangle)]
extern "C" fn reserve(len: usize) -> *mut u8 {
    let mut input = INPUT.lock().unwrap();
    input.resize(len, 0);
    input.as_mut_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn run(name_len: usize) {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.to_string();
        panicked(message.as_ptr(), message.len());
    }));
    let input = INPUT.lock().unwrap();
    let (name, input) = input.split_at(name_len);
    super::run(str::from_utf8(name).unwrap(), input);
}
