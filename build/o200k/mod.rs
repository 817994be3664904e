//! Writes the files that `src/o200k` includes.

mod classes;
#[path = "../../src/o200k/layout.rs"]
mod layout;
mod merges;

use std::path::Path;

pub fn write_tables(folder: &Path) {
    let (pilots, slots) = merges::perfect_hash(&merges::from_vocabulary());
    let (class_index, class_blocks) = classes::two_level_table();
    let files = [("pilots", pilots), ("slots", slots), ("class_index", class_index), ("class_blocks", class_blocks)];
    for (name, bytes) in files {
        std::fs::write(folder.join(name), bytes).expect("OUT_DIR is writable");
    }
}
