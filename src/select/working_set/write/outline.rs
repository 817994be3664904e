//! What stands in for text that is left out: the names in it that may be needed and, in a file, what they come under.

use super::Page;
use crate::base::text::names::names;
use crate::base::{order, text};
use crate::select::working_set::pool::{Kind, Row, Source};
use crate::select::working_set::usage::Home;
use crate::select::writer::Writer;
use rustc_hash::FxHashSet;
use std::ops::Range;

const LONGEST_HEADING: usize = 48;
/// A name further than this many lines from a heading is not put under it.
const HEADING_REACH: usize = 200;

/// The start of a line that opens a declaration or a section, as in `func (k *Keyring) Save` or `## Install`.
fn heading<'t>(row: &Row<'t>) -> Option<&'t str> {
    let line = row.text.trim_end();
    let opens_block = line.starts_with(char::is_alphabetic) && line.ends_with(['{', '(', ':', '[']);
    if !(opens_block || line.starts_with("## ")) {
        return None;
    }
    // A bracket after a space is not yet that of the parameters.
    let is_end = |&(at, letter): &(usize, char)| {
        matches!(letter, '{' | '<' | '>' | '=' | ':' | ';') || letter == '(' && !line[..at].ends_with(' ')
    };
    let end = line.char_indices().find(is_end).map_or(line.len(), |(at, _)| at);
    Some(line[..end].trim_end()).filter(|heading| heading.len() <= LONGEST_HEADING && !heading.ends_with('('))
}

impl Page<'_, '_> {
    /// Writes the outline of these chunks, after `lead`, if they have one.
    pub(super) fn outline(&self, source: &Source, left_out: Range<usize>, lead: &str, writer: &mut Writer) {
        let (rows, chunks) = (&self.pool.rows, &self.pool.chunks[left_out.clone()]);
        let wanted = left_out.flat_map(|chunk| &self.choice.outline[chunk]);
        let mut homes: Vec<_> = wanted.filter_map(|&place| self.pool.usage.names[place].home).collect();
        order::sort_by(&mut homes, |home| [home.row, text::offset_in(rows[home.row].text, home.text).unwrap_or(0)]);
        let mut searched = chunks.first().map_or(0, |chunk| chunk.rows.start);
        let new_heading = |home: &Home| {
            let first = std::mem::replace(&mut searched, home.row + 1).max(home.row.saturating_sub(HEADING_REACH));
            let reach = if source.kind == Kind::File { first..home.row + 1 } else { 0..0 };
            reach.rev().find_map(|row| Some((rows[row].id, heading(&rows[row])?)))
        };
        let headings: Vec<_> = homes.iter().map(new_heading).collect();
        let in_headings: FxHashSet<_> = headings.iter().flatten().flat_map(|(_, words)| names(words)).collect();
        let (mut before_heading, mut before_name) = (lead, lead);
        for (home, heading) in homes.iter().zip(headings) {
            if let Some((id, words)) = heading {
                writer.words(before_heading);
                writer.name(id, words);
                (before_heading, before_name) = (";", ":");
            }
            if !in_headings.contains(home.text) {
                if !before_name.is_empty() {
                    writer.words(before_name);
                }
                writer.name(rows[home.row].id, home.text);
                (before_heading, before_name) = (";", "");
            }
        }
    }
}
