//! The run with no compaction. Laying out each of its requests would take time that grows with the square of the
//! run's length, so the whole history is laid out once and each request is a prefix of that.

use super::Replay;
use super::cache::LOOK_BACK;
use super::meter::{Meter, Work};
use super::prompt::Prompt;
use super::result::Run;
use crate::base::error::Result;
use crate::base::models::Reasoning;
use crate::engine::Engine;
use crate::formats::MarkerStyle;
use crate::history::{Entry, Role};
use crate::request::Piece;
use crate::settings::Settings;
use std::collections::BTreeSet;

impl Replay<'_, '_> {
    /// Also learns `sizes` and what is mended, so it comes before any other run.
    pub(super) fn run_uncompacted(&mut self) -> Result<Run> {
        let policy = &self.options.uncompacted;
        let mut engine = self.engine_for(policy)?;
        let drops_reasoning = policy.settings.model.reasoning == Reasoning::CurrentTurn;
        engine.settings.model.reasoning = Reasoning::Kept;
        std::mem::swap(&mut engine.transcript, &mut self.history);
        let mut growth = Growth::new(&engine, drops_reasoning);
        let mut meter = Meter::new(&self.options, policy);
        for (index, call) in self.calls.iter().enumerate() {
            let prompt = growth.request(call.entries);
            let usage = if call.compactions == 0 { call.usage } else { None };
            self.sizes.learn(prompt.raw(), usage.map(|usage| usage.tokens));
            self.has_extended_cache |= prompt.has_extended_cache;
            meter.send(prompt, call, self.sizes.at(index), Work::default());
        }
        let sent = self.calls.last().map_or(0, |last| last.entries);
        self.mended = mended(&engine.transcript.entries.as_slice()[..sent], &growth.pieces[..growth.sent]);
        self.history = engine.transcript;
        Ok(meter.run)
    }
}

/// The messages that a request with nothing compacted still changes, adds to or leaves out.
fn mended(entries: &[Entry], pieces: &[Piece]) -> BTreeSet<usize> {
    let mut left_out: BTreeSet<_> = entries.iter().map(|entry| entry.source).collect();
    let (mut changed, mut last_caller) = (BTreeSet::new(), None);
    for piece in pieces {
        let Some(entry) = piece.entry() else {
            // It stands in for a result that never came, or for an entry that is left out.
            changed.extend(last_caller);
            continue;
        };
        left_out.remove(&entry.source);
        if piece.edit.is_some() {
            changed.insert(entry.source);
        }
        if entry.role != Role::Tool {
            last_caller = entry.has_calls().then_some(entry.source);
        }
    }
    &changed | &left_out
}

struct Growth<'a> {
    settings: &'a Settings,
    pieces: Vec<Piece<'a>>,
    /// Whether the model stops seeing reasoning once the user has spoken again.
    drops_reasoning: bool,
    prompt: Prompt,
    /// How many pieces have been sent, and how many of those precede the user's last message.
    sent: usize,
    settled: usize,
    /// How many pieces the system prompt and the task take.
    opening: usize,
    /// Whether the last marker of the recording so far asks for the longer lifetime.
    is_marker_extended: bool,
}

impl<'a> Growth<'a> {
    fn new(engine: &'a Engine, drops_reasoning: bool) -> Growth<'a> {
        let (pieces, opening) = engine.uncompacted();
        let is_marker_extended = engine.preamble.markers.last() == Some(&true);
        let prompt = Prompt::new(&engine.preamble);
        Growth {
            settings: &engine.settings,
            pieces,
            drops_reasoning,
            prompt,
            sent: 0,
            settled: 0,
            opening,
            is_marker_extended,
        }
    }

    /// The request that sends the first `entries` of the history.
    fn request(&mut self, entries: usize) -> &mut Prompt {
        let (pieces, previous) = (&mut self.pieces, self.sent);
        // A note that stands before the reply was part of the request.
        let is_sent = |piece: &&Piece| piece.at < entries + usize::from(piece.entry().is_none());
        self.sent += pieces[previous..].iter().take_while(is_sent).count();
        let mut kept = previous;
        let user = (previous..self.sent).rfind(|&piece| pieces[piece].role == Role::User);
        if let Some(user) = user.filter(|_| self.drops_reasoning) {
            kept = std::mem::replace(&mut self.settled, user);
            pieces[kept..user].iter_mut().for_each(|piece| piece.tokens -= std::mem::take(&mut piece.reasoning_tokens));
        }
        self.prompt.keep(kept);
        self.prompt.extend(&pieces[kept..self.sent]);
        self.mark(previous);
        &mut self.prompt
    }

    /// As the engine does: the opening, the end and, if that is too far on to find it, the `previous` end.
    fn mark(&mut self, previous: usize) {
        let (settings, prompt) = (self.settings, &mut self.prompt);
        let new_entries = self.pieces[previous..self.sent].iter().filter_map(Piece::entry);
        if let Some(marker) = new_entries.flat_map(|entry| &entry.markers).last() {
            self.is_marker_extended = marker.extended;
        }
        prompt.has_extended_cache =
            settings.extended_cache.unwrap_or(self.is_marker_extended && settings.markers.is_some());
        let Some(style) = settings.markers else { return };
        let new_positions: u32 = prompt.blocks[previous + 1..].iter().map(|block| block.positions).sum();
        let is_far = style == MarkerStyle::CacheControl && new_positions >= LOOK_BACK;
        prompt
            .placed_markers
            .extend([self.opening.min(self.sent), self.sent].into_iter().chain(is_far.then_some(previous)));
    }
}
