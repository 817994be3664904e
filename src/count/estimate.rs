//! Estimates o200k token counts without a vocabulary.

pub fn estimate(text: &str) -> u32 {
    text.len().div_ceil(4) as u32
}
