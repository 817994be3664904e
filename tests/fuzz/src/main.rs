//! The fuzz targets. Natively libFuzzer drives them; in WebAssembly, where `usize` has 32 bits, its corpus is run again.
#![no_main]

mod conversation;
#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(target_arch = "wasm32")]
mod wasm;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use context_compactor::base::json::{Node, Sample};
use context_compactor::base::models::{Model, Vendor};
use context_compactor::formats::media::{Media, measure};
use context_compactor::replay::log;

fn run(target: &str, input: &[u8]) {
    match target {
        "state" | "formats" => _ = serde_json::from_slice(input).map(|case| conversation::run(&case)),
        "media" => media(input),
        "log" => {
            if let Ok(transcripts) = log::read(&String::from_utf8_lossy(input), log::Conversations::All) {
                assert!(transcripts.starts_with('['));
            }
        }
        _ => panic!("no target is named {target}"),
    }
}

/// The input as a file, given in each way that a message can give one.
fn media(file: &[u8]) {
    let (encoded, text) = (STANDARD.encode(file), String::from_utf8_lossy(file));
    let url = format!("data:application/pdf;base64,{encoded}");
    let bytes = |len| Node::Sample(Box::new(Sample { binary: true, len, head: file, tail: &[] }));
    for name in ["claude-sonnet-4-6", "gpt-6.1-sol", "gpt-4o", "gemini-3.8-flash"] {
        let model = Model::named(name, Vendor::Other);
        for data in [Node::Text(&encoded), Node::Text(&url), Node::Text(&text), bytes(file.len()), bytes(1 << 30)] {
            let mime = ["", "image", "audio", "video"][file.len() % 4];
            let detail = ["", "low", "high"][file.len() % 3];
            measure(&Media { mime, data: &data, detail, name: "" }, &model);
        }
    }
}
