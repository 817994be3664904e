//! What a replay needs to see of the engine's work.

use super::Engine;
use crate::compact::clip;
use crate::request::{Layout, Piece, View};

impl Engine {
    /// The whole history laid out with nothing removed, and how many of those pieces the system prompt and the task take.
    pub fn uncompacted(&self) -> (Vec<Piece<'_>>, usize) {
        let scene = self.scene();
        let layout = Layout::of(&scene, View { checkpoint: None, clips: &[], bare_until: 0 });
        let opening = layout.body + layout.pieces[layout.body..].partition_point(|piece| piece.at < scene.opening.end);
        (layout.pieces, opening)
    }

    /// What the last request held of an entry that it shortened.
    pub fn shortened_text(&self, index: usize) -> String {
        let (scene, entry) = (self.scene(), &self.transcript.entries[index]);
        let clips = clip::in_force(self.state.checkpoint(), &self.state.clips, index);
        let shortened = clip::apply(&scene, clips, index, &mut Piece::of(&scene, entry, index));
        let mut text = String::new();
        for (index, part) in entry.parts.iter().enumerate() {
            let short = shortened.iter().find(|(at, _)| *at == index);
            text.extend(["\n", short.map_or(part.plain(), |(_, short)| &short.text)]);
        }
        text
    }
}
