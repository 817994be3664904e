//! The one reading of a history: who spoke, what each call did, how it ended and what took its place.
//!
//! `sort`, the record, the summary prompt, the working set and the metrics all start from a [`Reading`]. It asserts only
//! what the history shows. A guess, such as a tool's name, may keep more or rank it higher, and never removes anything.

mod action;
pub mod files;
mod inputs;
mod intent;
pub mod lifetimes;
mod open_calls;
mod outcome;
pub mod own_calls;
mod patch;
pub mod pins;
mod shell;
mod structure;
mod supersession;
mod voice;

pub use action::{Action, Yield};
pub use inputs::Inputs;
pub use intent::{Effect, Intent, Tool, Touch, is_named};
pub use outcome::Outcome;
pub use structure::{Structure, Unanswered};
pub use voice::{Voice, closes_request, is_typed, voice};

use crate::history::{PartId, Side, Transcript};
use crate::settings::Settings;
use rustc_hash::FxHashMap;
use std::ops::Range;

pub struct Reading<'t> {
    pub transcript: &'t Transcript,
    pub range: Range<usize>,
    /// The first entry of each model call.
    pub turns: Vec<usize>,
    /// In the order of their calls.
    pub actions: Vec<Action<'t>>,
    /// For each call and each result, its place in `actions`.
    places: FxHashMap<PartId, usize>,
}

impl<'t> Reading<'t> {
    pub fn of(transcript: &'t Transcript, range: Range<usize>, settings: &Settings) -> Reading<'t> {
        let structure = Structure::of(transcript, range.clone(), settings.format.rules());
        // Of several results for one call, the last is the final one.
        let results: FxHashMap<PartId, PartId> = structure.pairs.iter().copied().collect();
        let mut actions = Vec::with_capacity(results.len());
        for (id, part) in transcript.parts(range.clone()) {
            if let Some(call) = part.call().filter(|call| call.side != Side::Approval) {
                let rule = settings.tool_rules.get(&call.name).copied();
                let intent = Intent::of_call(&call.name, part.arguments());
                actions.push(Action::new(transcript, id, &call.name, intent, results.get(&id).copied(), rule));
            } else if id.part == 0 && id.entry + 1 < range.end && voice::is_observation(transcript, id.entry + 1) {
                let result = PartId { entry: id.entry + 1, part: 0 };
                actions.push(Action::new(transcript, id, "", Intent::of_reply(&part.text), Some(result), None));
            }
        }
        action::recognize_readers(&mut actions);
        supersession::mark(&mut actions);
        let mut places = FxHashMap::default();
        for (place, action) in actions.iter().enumerate() {
            places.extend([action.call].into_iter().chain(action.result).map(|id| (id, place)));
        }
        Reading { transcript, range, turns: structure.turns, actions, places }
    }

    /// Enough to tell who said what. It has no turns and no actions, which are most of the work.
    pub fn of_speech(transcript: &'t Transcript, range: Range<usize>) -> Reading<'t> {
        Reading { transcript, range, turns: Vec::new(), actions: Vec::new(), places: FxHashMap::default() }
    }

    /// The action that a part is the call or the result of.
    pub fn action(&self, id: PartId) -> Option<&Action<'t>> {
        self.action_place(id).map(|place| &self.actions[place])
    }

    pub fn action_place(&self, id: PartId) -> Option<usize> {
        self.places.get(&id).copied()
    }

    /// How many of the actions were called before this entry.
    pub fn actions_before(&self, entry: usize) -> usize {
        self.actions.partition_point(|action| action.call.entry < entry)
    }

    /// How many turns have started after this entry.
    pub fn turns_since(&self, entry: usize) -> usize {
        self.turns.len() - self.turns.partition_point(|&turn| turn <= entry)
    }
}
