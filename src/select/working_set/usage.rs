//! Where lines and names have been used, and which of them the prompt already holds.

use crate::base::hash::Hash;
use crate::base::text::{self, names::names};
use rustc_hash::FxHashMap;

/// For what has never happened.
pub const NEVER: u32 = 2000;

/// What kind of text a use was in.
#[derive(Clone, Copy, PartialEq)]
pub enum Within {
    Call,
    Talk,
    Output,
}

/// How much something this many turns old says about what is in use now.
pub fn freshness(turns: u32) -> f32 {
    1.0 / (1.0 + turns as f32 / 8.0)
}

/// Uses in one kind of text.
#[derive(Clone, Copy)]
pub struct Uses {
    pub count: u32,
    pub weighted: f32,
    pub turns_since: u32,
}

impl Default for Uses {
    fn default() -> Uses {
        Uses { count: 0, weighted: 0.0, turns_since: NEVER }
    }
}

impl Uses {
    pub fn add(&mut self, turns: u32) {
        *self = Uses {
            count: self.count + 1,
            weighted: self.weighted + freshness(turns),
            turns_since: self.turns_since.min(turns),
        };
    }
}

#[derive(Clone, Default)]
pub struct Name<'t> {
    pub text: &'t str,
    pub in_calls: Uses,
    pub in_talk: Uses,
    pub in_outputs: Uses,
    pub is_in_prompt: bool,
    /// The chunk that stands for it, if any that could be kept has it.
    pub home: Option<Home<'t>>,
    last_text: usize,
}

#[derive(Clone, Copy)]
pub struct Home<'t> {
    pub chunk: usize,
    pub row: usize,
    /// The name as a slice of that row.
    pub text: &'t str,
}

#[derive(Clone, Copy, Default)]
pub struct LineUse {
    pub in_calls: Uses,
    pub is_in_prompt: bool,
    /// A chunk that could be kept has it.
    pub is_offered: bool,
    /// An edit took it out of its file.
    pub is_gone: bool,
}

#[derive(Default)]
pub struct Usage<'t> {
    pub names: Vec<Name<'t>>,
    name_places: FxHashMap<Hash, usize>,
    pub lines: FxHashMap<Hash, LineUse>,
    /// Counts the texts, so that a name counts once in each.
    texts: usize,
}

/// A line without its indentation and what a viewer, a search or a diff put before it.
pub fn bare(line: &str) -> &str {
    let line = text::split_line_number(line).map_or(line, |(_, rest)| rest).trim_ascii();
    line[line.bytes().take_while(|byte| matches!(byte, b'+' | b'-')).count()..].trim_ascii_start()
}

impl<'t> Usage<'t> {
    pub fn with_room_for(bytes: usize) -> Usage<'t> {
        let mut usage = Usage::default();
        usage.names.reserve(bytes / 128);
        usage.name_places.reserve(bytes / 128);
        usage.lines.reserve(bytes / 64);
        usage
    }

    pub fn start_text(&mut self) {
        self.texts += 1;
    }

    /// Notes a use of a name in the present text, and gives its place in `names`.
    pub fn note_name(&mut self, text: &'t str, within: Within, turns: u32) -> usize {
        let place = *self.name_places.entry(Hash::passing(text)).or_insert(self.names.len());
        if place == self.names.len() {
            self.names.push(Name { text, ..Name::default() });
        }
        let name = &mut self.names[place];
        if std::mem::replace(&mut name.last_text, self.texts) != self.texts {
            match within {
                Within::Call => name.in_calls.add(turns),
                Within::Talk => name.in_talk.add(turns),
                Within::Output => name.in_outputs.add(turns),
            }
        }
        place
    }

    pub fn name(&self, text: &str) -> Option<&Name<'t>> {
        self.name_places.get(&Hash::passing(text)).map(|&place| &self.names[place])
    }

    pub fn line(&mut self, bare: &str) -> &mut LineUse {
        self.lines.entry(Hash::passing(bare)).or_default()
    }

    /// Takes in a text that is only evidence: it is in the prompt already, or is not to be quoted.
    pub fn note_text(&mut self, whole: &'t str, within: Option<Within>, turns: u32, is_in_prompt: bool) {
        self.start_text();
        for name in names(whole) {
            let place =
                self.note_name(name, within.unwrap_or(Within::Output), if within.is_some() { turns } else { NEVER });
            self.names[place].is_in_prompt |= is_in_prompt;
        }
        if is_in_prompt || within == Some(Within::Call) {
            for line in
                text::line_ranges(whole).map(|line| bare(&whole[line])).filter(|line| line.len() >= text::DISTINCT_LINE)
            {
                let line = self.line(line);
                line.is_in_prompt |= is_in_prompt;
                if within == Some(Within::Call) {
                    line.in_calls.add(turns);
                }
            }
        }
    }
}
