//! Facts, which every request holds word for word for as long as the turns that they followed stand.

use super::Anchor;
use crate::base::hash::Hash;
use crate::history::{Transcript, markup};
use crate::reading::own_calls::OwnCall;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

const MOST_FORGOTTEN: usize = 64;
/// A fact's turns in the originals, and in the history that it was made in.
const MOST_ORIGINS: usize = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    pub list: Vec<Fact>,
    pub next_id: u32,
    /// Short fingerprints of those that the caller removed, which the history must not bring back.
    forgotten: Vec<u32>,
    /// Places in `list`, by the fingerprint of the text. It is filled when first needed.
    #[serde(skip)]
    places: FxHashMap<Hash, usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fact {
    pub id: u32,
    pub text: String,
    /// The turns that it followed. Unset until it has been in a request, whatever history that is given.
    pub anchor: Option<Anchor>,
    /// Where results come back as the history: the same turns among the originals, and in the history that it was made in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub origins: Vec<Anchor>,
    /// The entry that its note stands before, until a record takes it in.
    pub before: Option<usize>,
    /// The agent's tool made it.
    #[serde(default)]
    pub is_agents: bool,
}

impl Fact {
    /// For when a result of ours has taken the place of the turns that it followed. The caller may yet return to those.
    pub(super) fn tie_to_result(&mut self, result: Anchor) {
        let followed = self.anchor.replace(result);
        self.origins.extend(followed.filter(|_| self.origins.len() < MOST_ORIGINS));
    }
}

fn mark(item: &str) -> u32 {
    Hash::of(item).short()
}

impl Facts {
    pub(super) fn of(list: Vec<Fact>, next_id: u32) -> Facts {
        Facts { list, next_id, ..Facts::default() }
    }

    fn place(&mut self, text: &str) -> Option<usize> {
        if self.places.len() != self.list.len() {
            self.places = self.list.iter().enumerate().map(|(place, fact)| (Hash::of(&fact.text), place)).collect();
        }
        self.places.get(&Hash::of(text)).copied()
    }

    /// One from the agent comes with an `anchor`, and holds only on that branch.
    pub fn add(&mut self, text: &str, anchor: Option<Anchor>) {
        let mark = mark(&markup::fact_item(text));
        self.forgotten.retain(|&forgotten| forgotten != mark);
        match self.place(text) {
            // Asked for again, it is owed to the next request again.
            Some(place) if anchor.is_none() => {
                let fact = &mut self.list[place];
                (fact.anchor, fact.origins, fact.is_agents) = (None, Vec::new(), false);
            }
            Some(_) => {}
            None => {
                self.places.insert(Hash::of(text), self.list.len());
                self.list.push(Fact {
                    id: self.next_id,
                    text: text.into(),
                    anchor,
                    origins: Vec::new(),
                    before: None,
                    is_agents: anchor.is_some(),
                });
                self.next_id += 1;
            }
        }
    }

    /// Whether there was such a fact.
    pub fn forget(&mut self, text: &str) -> bool {
        let is_known = self.place(text).is_some();
        if is_known {
            self.retain(|fact| fact.text != text);
            self.forgotten.drain(..self.forgotten.len().saturating_sub(MOST_FORGOTTEN - 1));
            self.forgotten.push(mark(&markup::fact_item(text)));
        }
        is_known
    }

    /// `item` is a fact as a record states it.
    pub fn was_forgotten(&self, item: &str) -> bool {
        self.forgotten.contains(&mark(item))
    }

    pub fn retain(&mut self, keeps: impl Fn(&Fact) -> bool) {
        self.list.retain(keeps);
        self.places.clear();
    }

    /// A fact from the agent's tool lasts as long as its call is in the history. Returns false for one that is not yet known.
    pub fn tie_to_call(&mut self, call: &OwnCall, transcript: &Transcript) -> bool {
        let Some(place) = call.fact.and_then(|text| self.place(text)) else { return false };
        let (fact, anchor) = (&mut self.list[place], Anchor::at(transcript, call.entry + 1));
        // One that was made just now is tied to the turns before its call. One that an earlier call made stays with that.
        if fact.is_agents && fact.before.is_none()
            || fact.anchor.is_some() && !fact.anchor.is_some_and(|anchor| anchor.holds(transcript))
        {
            fact.anchor = Some(anchor);
        }
        true
    }
}
