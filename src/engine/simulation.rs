//! What a replay needs to see of the engine's work.

use super::Engine;
use crate::request::clip;
use crate::request::{Layout, Piece, View};

impl Engine {
    /// The whole history laid out with nothing removed, and how many of those pieces the system prompt and the task take.
    pub fn uncompacted(&self) -> (Vec<Piece<'_>>, usize) {
        let inputs = self.inputs();
        let layout =
            Layout::of(&inputs, View { checkpoint: None, clips: &[], bare_until: 0, facts: &[], sent_entries: 0 });
        let opening = layout.body + layout.pieces[layout.body..].partition_point(|piece| piece.at < inputs.opening.end);
        (layout.pieces, opening)
    }

    /// What the last request held of an entry that it shortened.
    pub fn shortened_text(&self, index: usize) -> String {
        let (inputs, entry) = (self.inputs(), &self.transcript.entries[index]);
        let clips = clip::in_force(self.state.decisions.checkpoint(), &self.state.decisions.clips, index);
        let shortened = clip::apply(&inputs, clips, index, &mut Piece::of(&inputs, entry, index));
        let mut text = String::new();
        for (index, part) in entry.parts.iter().enumerate() {
            let short = shortened.iter().find(|(at, _)| *at == index);
            text.extend(["\n", short.map_or(part.plain(), |(_, short)| &short.text)]);
        }
        text
    }
}
