//! Edits to a message, which `pkg/src/assemble.ts` applies to a copy. All else in it stays the caller's own.

use crate::history::Place;
use serde::{Serialize, Serializer};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Step {
    Key(&'static str),
    Item(usize),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub fn to(parts_key: &'static str, place: Place, below: &[&'static str]) -> Path {
        let mut steps = match place {
            Place::Content => vec![Step::Key(parts_key)],
            Place::Item(index) => vec![Step::Key(parts_key), Step::Item(index)],
            Place::Field(key) => vec![Step::Key(key)],
            Place::Message => Vec::new(),
        };
        steps.extend(below.iter().map(|key| Step::Key(key)));
        Path(steps)
    }

    pub fn key(mut self, key: &'static str) -> Path {
        self.0.push(Step::Key(key));
        self
    }

    pub fn item(mut self, index: usize) -> Path {
        self.0.push(Step::Item(index));
        self
    }
}

#[derive(Clone, Debug)]
pub enum Op {
    Set(Path, Value),
    Delete(Path),
    /// Turns string content into one part of this type.
    Wrap(&'static str),
    /// Rebuilds a list. A number stands for the item that had that index; anything else is new.
    Arrange(Path, Vec<Value>),
    /// Adds to the message's id, for the later pieces of a message that is split.
    ExtendId(usize),
    /// Sets one of the record's texts, which cross the boundary only when they change.
    Record(Path, usize),
}

impl Op {
    pub fn set(path: Path, value: impl Into<Value>) -> Op {
        Op::Set(path, value.into())
    }
}

impl Serialize for Op {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Op::Set(path, value) => ("set", path, value).serialize(serializer),
            Op::Delete(path) => ("delete", path).serialize(serializer),
            Op::Wrap(kind) => ("wrap", ["content"], kind).serialize(serializer),
            Op::Arrange(path, items) => ("arrange", path, items).serialize(serializer),
            Op::ExtendId(number) => ("extend", ["id"], number).serialize(serializer),
            Op::Record(path, nth) => ("record", path, nth).serialize(serializer),
        }
    }
}

/// A stretch of the request's messages.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Output {
    /// The caller's own messages, from one index up to another.
    Kept(usize, usize),
    Edited {
        index: usize,
        ops: Vec<Op>,
    },
    New {
        message: Value,
        ops: Vec<Op>,
    },
}
