//! Unicode classes, from the regex library that tiktoken-rs matches with, so that both know the same characters.

use regex_syntax::hir::{Class, HirKind};

use super::layout::{CLASS_BLOCK, class};

/// For each block of code points the number of a distinct block of classes, and those blocks.
pub fn two_level_table() -> (Vec<u8>, Vec<u8>) {
    let classes = class_of_every_code_point();
    let mut distinct: Vec<&[u8]> = Vec::new();
    let mut index = Vec::new();
    for block in classes.chunks(CLASS_BLOCK) {
        let number = distinct.iter().position(|known| *known == block).unwrap_or_else(|| {
            distinct.push(block);
            distinct.len() - 1
        });
        index.push(u8::try_from(number).expect("at most 256 distinct blocks"));
    }
    (index, distinct.concat())
}

fn class_of_every_code_point() -> Vec<u8> {
    let mut classes = vec![class::SYMBOL; char::MAX as usize + 1];
    for (pattern, class) in [
        (r"[\p{Lu}\p{Lt}]", class::UPPER),
        (r"\p{Ll}", class::LOWER),
        (r"[\p{Lm}\p{Lo}]", class::CASELESS),
        (r"\p{M}", class::MARK),
        (r"\p{N}", class::NUMBER),
        (r"\s", class::BLANK),
        (r"[\r\n]", class::NEWLINE),
    ] {
        let parsed = regex_syntax::parse(pattern).expect("a valid pattern");
        let HirKind::Class(Class::Unicode(members)) = parsed.kind() else { panic!("{pattern} is no class") };
        for range in members.ranges() {
            classes[range.start() as usize..=range.end() as usize].fill(class);
        }
    }
    classes
}
