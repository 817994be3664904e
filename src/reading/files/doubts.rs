//! What may have changed a file without showing how.

use super::{File, Files, paths};
use crate::base::text;
use crate::reading::Action;
use std::cell::LazyCell;

/// Of a command, a brief or a listing, this much is searched for the names of files.
const SEARCHED_BYTES: usize = 20_000;

/// Why a file's text may not be what the file holds. The number is a place among the actions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    /// It came later, and may have changed the file.
    MayHaveChanged(usize),
    /// A later read of part of the file differed from it, so something changed the file unseen.
    Differed,
    /// After the user had their turn, version control listed the file as changed, and no call had changed it.
    Listed,
    /// Its change is in the text, although its result does not prove that it was made.
    Assumed(usize),
}

impl Files<'_> {
    pub(super) fn doubt(&mut self, action: usize, is_hit: impl Fn(&File) -> bool) {
        for &file in &self.with_text {
            if is_hit(&self.list[file]) {
                self.list[file].doubts.push(Doubt::MayHaveChanged(action));
            }
        }
    }

    pub(super) fn note_command(&mut self, index: usize, action: &Action) {
        let (command, exposed) =
            (text::head(action.intent.command, SEARCHED_BYTES), LazyCell::new(|| action.intent.exposed()));
        for &file in &self.with_text {
            let file = &mut self.list[file];
            let is_named = text::contains(command, &file.mention);
            if is_named {
                file.last_named = action.call.entry;
            }
            if action.intent.sweeps || is_named && text::contains(&exposed, &file.mention) {
                file.doubts.push(Doubt::MayHaveChanged(index));
            }
        }
    }

    /// A person may edit files between requests, and no call shows that. A list of changed files hints at which.
    #[inline(never)]
    pub(super) fn doubt_listed(&mut self, listing: &Action, user_spoke: usize) {
        let listed = text::head(listing.output, SEARCHED_BYTES);
        for &file in &self.with_text {
            let file = &mut self.list[file];
            let is_unexplained = file.doubts.is_empty() && file.changes.is_empty() && file.last_used() < user_spoke;
            if is_unexplained && paths::is_listed_in(listed, &file.resolved) {
                file.doubts.push(Doubt::Listed);
            }
        }
    }

    /// A tool that is given a brief, such as another agent, may change any file that either side mentions.
    pub(super) fn note_delegation(&mut self, index: usize, action: &Action) {
        let texts = action.intent.arguments.iter().map(|field| field.value).chain([action.output]);
        let texts: Vec<_> = texts.map(|whole| text::head(whole, SEARCHED_BYTES)).take(16).collect();
        self.doubt(index, |file| texts.iter().any(|said| text::contains(said, &file.mention)));
    }
}
