//! The unit of a search: a short message, or a few sentences of a long one.

use super::Terms;
use crate::base::text;
use crate::history::{PartId, Transcript};
use std::ops::Range;

const LONGEST_BYTES: usize = 600;
const SHORTEST_BYTES: usize = 200;
/// Where to end an excerpt, the best first.
const BREAKS: [&str; 8] = ["\n\n", "\n", ". ", "。", "? ", "।", ",", " "];

#[derive(Clone, Debug)]
pub struct Excerpt {
    pub id: PartId,
    /// In the part's plain text.
    pub bytes: Range<usize>,
    pub terms: Terms,
    pub source: Source,
}

/// By role alone. Only an excerpt that is about to be quoted is looked at more closely.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    User,
    Reply,
    /// A tool's result or, for `recall`, its call.
    Tool,
}

impl Excerpt {
    pub fn text<'t>(&self, transcript: &'t Transcript) -> &'t str {
        transcript.part(self.id).and_then(|part| part.plain().get(self.bytes.clone())).unwrap_or("")
    }
}

/// The length of the excerpt that `rest` starts with.
pub fn first_length(rest: &str) -> usize {
    if rest.len() <= LONGEST_BYTES {
        return rest.len();
    }
    // What is left over must make an excerpt too.
    let window = text::head(rest, LONGEST_BYTES.min(rest.len() - SHORTEST_BYTES)).as_bytes();
    let after = |mark: &&str| {
        let mark = mark.as_bytes();
        let places = memchr::memrchr_iter(mark[0], window).take_while(|&at| at >= SHORTEST_BYTES);
        places.into_iter().find(|&at| window[at..].starts_with(mark)).map(|at| at + mark.len())
    };
    BREAKS.iter().find_map(after).unwrap_or(window.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_cut_after_a_sentence_or_else_between_characters() {
        for (piece, ending) in [("The gate stays shut. ", ". "), ("門は閉めたままです。", "。"), ("門", "門")]
        {
            let text = piece.repeat(700);
            let mut rest = &text[..];
            while !rest.is_empty() {
                let excerpt;
                (excerpt, rest) = rest.split_at(first_length(rest));
                assert!(excerpt.ends_with(ending) && (SHORTEST_BYTES..=LONGEST_BYTES).contains(&excerpt.len()));
            }
        }
    }
}
