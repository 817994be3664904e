//! One message of a request, or one step of a message.

use super::{Record, clip};
use crate::base::hash::Hash;
use crate::history::patch::Op;
use crate::history::{Entry, Images, Kind, Part, Place, Role, Size};
use crate::history::{MESSAGE_OVERHEAD, total};
use crate::reading::Inputs;
use rustc_hash::FxHashSet;
use serde_json::Value;

#[derive(Clone)]
pub enum Origin<'a> {
    Entry(&'a Entry),
    /// The record, at 0, or one of its reminders.
    Record(usize),
    /// A note of ours.
    Said(String),
    /// Stands in for results that never came.
    Answer(Value),
}

#[derive(Clone, Default)]
pub struct Edit {
    pub ops: Vec<Op>,
    pub omitted: FxHashSet<Place>,
    /// New parts, each with its position.
    pub added: Vec<(usize, Value)>,
    pub results_first: bool,
}

#[derive(Clone)]
pub struct Piece<'a> {
    pub origin: Origin<'a>,
    /// The entry that it is, or that it stands before.
    pub at: usize,
    pub role: Role,
    pub tokens: u32,
    /// Of those, the reasoning.
    pub reasoning_tokens: u32,
    pub bytes: usize,
    pub images: Images,
    /// The fingerprint of the message as it is sent, edits included. It finds the message again if it comes back as history.
    pub fingerprint: Hash,
    pub edit: Option<Box<Edit>>,
}

pub fn is_by_claude(reasoning: &Part) -> bool {
    matches!(reasoning.kind, Kind::Reasoning { by_claude: true })
}

impl<'a> Piece<'a> {
    pub fn of(inputs: &Inputs, entry: &'a Entry, at: usize) -> Piece<'a> {
        let Size { tokens, reasoning_tokens, bytes, images } = inputs.counter.size(entry);
        let edit = entry.flaw.as_ref().map(|flaw| {
            let (ops, omitted) = (flaw.ops.clone(), flaw.omitted.iter().copied().collect());
            Box::new(Edit { ops, omitted, added: Vec::new(), results_first: flaw.results_first })
        });
        Piece {
            origin: Origin::Entry(entry),
            at,
            role: entry.role,
            tokens,
            reasoning_tokens,
            bytes,
            images,
            fingerprint: entry.fingerprint,
            edit,
        }
    }

    pub fn new(origin: Origin<'a>, at: usize, role: Role, tokens: u32, fingerprint: Hash) -> Piece<'a> {
        Piece {
            origin,
            at,
            role,
            tokens,
            reasoning_tokens: 0,
            bytes: tokens as usize * 4,
            images: Images::default(),
            fingerprint,
            edit: None,
        }
    }

    pub fn written(record: &Record, nth: usize, at: usize) -> Piece<'a> {
        Piece::new(Origin::Record(nth), at, Role::User, record.texts[nth].tokens, record.texts[nth].fingerprint)
    }

    pub fn said(inputs: &Inputs, role: Role, text: String, at: usize) -> Piece<'a> {
        let (tokens, fingerprint) = (inputs.counter.text(&text) + MESSAGE_OVERHEAD, role.fingerprint_of_text(&text));
        Piece::new(Origin::Said(text), at, role, tokens, fingerprint)
    }

    pub fn entry(&self) -> Option<&'a Entry> {
        if let Origin::Entry(entry) = self.origin { Some(entry) } else { None }
    }

    pub fn edit(&mut self) -> &mut Edit {
        self.edit.get_or_insert_default()
    }

    pub fn omits(&self, place: Place) -> bool {
        self.edit.as_ref().is_some_and(|edit| edit.omitted.contains(&place))
    }

    pub fn has_claude_reasoning(&self) -> bool {
        self.entry()
            .is_some_and(|entry| entry.reasoning.iter().any(|part| is_by_claude(part) && !self.omits(part.place)))
    }

    /// Whether nothing of it is left to send.
    pub fn is_empty(&self) -> bool {
        let (Some(entry), Some(edit)) = (self.entry(), &self.edit) else { return false };
        let is_hollow = || entry.parts.iter().chain(&entry.reasoning).all(|part| self.omits(part.place));
        self.omits(Place::Message) || !edit.omitted.is_empty() && edit.added.is_empty() && is_hollow()
    }

    pub fn strip_claude_reasoning(&mut self, inputs: &Inputs, entry: &Entry) {
        for part in entry.reasoning.iter().filter(|part| is_by_claude(part)) {
            let tokens = inputs.counter.part(part);
            self.tokens = self.tokens.saturating_sub(tokens);
            self.reasoning_tokens = self.reasoning_tokens.saturating_sub(tokens);
            self.bytes = self.bytes.saturating_sub(part.bytes());
            self.edit().omitted.insert(part.place);
        }
        if entry.reasoning.iter().any(is_by_claude) {
            self.edit().ops.extend(inputs.settings.format.strip_reasoning(entry));
        }
    }

    /// Works the size and the fingerprint out again, after parts were omitted, shortened or added.
    pub fn remeasure(
        &mut self,
        inputs: &Inputs,
        entry: &Entry,
        shortened: &[(usize, clip::Shortened)],
        added: &[(Hash, u32)],
    ) {
        let mut shortened = shortened.iter().peekable();
        let (mut measures, mut bytes) = (added.to_vec(), 0usize);
        self.images = Images::default();
        for (index, part) in entry.parts.iter().enumerate() {
            let (measure, size) = match shortened.next_if(|(at, _)| *at == index) {
                _ if self.omits(part.place) => continue,
                Some((_, short)) => (
                    (part.fingerprint_as(&inputs.settings.format.as_sent(part, &short.text)), short.tokens),
                    short.text.len(),
                ),
                None => {
                    self.images = self.images + part.images;
                    ((part.fingerprint(), inputs.counter.part(part)), part.bytes())
                }
            };
            measures.push(measure);
            bytes = bytes.saturating_add(size);
        }
        self.tokens = MESSAGE_OVERHEAD + self.reasoning_tokens + total(measures.iter().map(|(_, tokens)| *tokens));
        self.fingerprint = entry.role.fingerprint(measures.iter().map(|(fingerprint, _)| *fingerprint));
        self.bytes = bytes.saturating_add(self.reasoning_tokens as usize * 8);
    }
}
