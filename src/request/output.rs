//! Turns pieces into messages: the caller's own wherever nothing changed.

use super::{Edit, Origin, Piece};
use crate::base::hash::Hash;
use crate::formats::Format;
use crate::history::patch::{Op, Output};
use crate::history::{Entry, Place};
use rustc_hash::FxHashSet;
use serde_json::Value;

/// The items of its message that a piece sends, if they are not simply all of its own.
fn arrangement(entry: &Entry, edit: &Edit) -> Option<Vec<Value>> {
    if edit.added.is_empty() && !edit.results_first && !edit.omitted.iter().any(|place| matches!(place, Place::Item(_)))
    {
        return None;
    }
    let mut indexes: Vec<_> =
        entry.items.clone().filter(|&index| !edit.omitted.contains(&Place::Item(index))).collect();
    if edit.results_first {
        let places: FxHashSet<_> =
            entry.parts.iter().filter(|part| part.result().is_some()).map(|part| part.place).collect();
        let is_result = |index: &usize| places.contains(&Place::Item(*index));
        let (results, rest): (Vec<_>, Vec<_>) = indexes.into_iter().partition(is_result);
        indexes = [results, rest].concat();
    }
    let mut items: Vec<Value> = indexes.into_iter().map(Value::from).collect();
    let results =
        entry.parts.iter().filter(|part| part.result().is_some() && !edit.omitted.contains(&part.place)).count();
    for (already_added, (position, part)) in edit.added.iter().enumerate() {
        items.insert((*position).min(results + already_added).min(items.len()), part.clone());
    }
    Some(items)
}

/// The edits for pieces that all come from one message.
fn edits(format: &'static dyn Format, pieces: &[Piece], is_whole: bool) -> Vec<Op> {
    let (mut ops, mut items, mut is_arranged) = (Vec::new(), Vec::new(), !is_whole);
    for (piece, entry) in pieces.iter().filter_map(|piece| Some((piece, piece.entry()?))) {
        let arranged = piece.edit.as_deref().and_then(|edit| {
            ops.extend(edit.ops.iter().cloned());
            let fields = edit.omitted.iter().filter(|place| matches!(place, Place::Field(_)));
            ops.extend(fields.map(|&place| Op::Delete(format.path(place, &[]))));
            arrangement(entry, edit)
        });
        is_arranged |= arranged.is_some();
        items.extend(arranged.unwrap_or_else(|| entry.items.clone().map(Value::from).collect()));
    }
    ops.extend(is_arranged.then(|| Op::Arrange(format.path(Place::Content, &[]), items)));
    ops
}

/// The messages, and for each piece the position of the one that it went into.
pub fn output(format: &'static dyn Format, pieces: &[Piece]) -> (Vec<Output>, Vec<usize>) {
    let (mut messages, mut positions) = (Vec::new(), Vec::with_capacity(pieces.len()));
    let source = |piece: &Piece| piece.entry().map(|entry| entry.source);
    let mut last_source = None;
    // Messages of ours that came back in the history have ids of this kind too.
    let carried = pieces.iter().filter(|piece| piece.entry().is_some_and(|entry| entry.ours));
    let generation = carried.fold(Hash(0), |all, piece| all.then(piece.fingerprint)).short();
    for (position, group) in pieces.chunk_by(|a, b| source(a).is_some() && source(a) == source(b)).enumerate() {
        positions.extend(group.iter().map(|_| position));
        let piece = &group[0];
        let mut ops = Vec::new();
        let say = |text: &str| {
            format.say(piece.role, text, &format!("ctx-{:x}-{}", piece.fingerprint.short() ^ generation, position))
        };
        let message = match &piece.origin {
            Origin::Entry(entry) => {
                let sent_items: usize = group.iter().filter_map(Piece::entry).map(|entry| entry.items.len()).sum();
                let is_whole = sent_items == entry.message_items;
                if !is_whole || group.iter().any(|piece| piece.edit.is_some()) {
                    ops = edits(format, group, is_whole);
                }
                ops.extend(
                    (last_source.replace(entry.source) == Some(entry.source))
                        .then_some(Op::ExtendId(entry.items.start)),
                );
                match messages.last_mut() {
                    _ if !ops.is_empty() => messages.push(Output::Edited { index: entry.source, ops }),
                    Some(Output::Kept(_, end)) if *end == entry.source => *end += 1,
                    _ => messages.push(Output::Kept(entry.source, entry.source + 1)),
                }
                continue;
            }
            Origin::Record(nth) => {
                let (message, place) = say("");
                ops.push(Op::Record(format.text_path(place), *nth));
                message
            }
            Origin::Said(text) => say(text).0,
            Origin::Answer(message) => message.clone(),
        };
        ops.extend(piece.edit.iter().flat_map(|edit| edit.ops.iter().cloned()));
        messages.push(Output::New { message, ops });
    }
    (messages, positions)
}
