//! Places cache markers, within the provider's allowance and around the caller's own.

use super::{Continuity, Layout, Origin, Piece};
use crate::base::order;
use crate::formats::Mark;
use crate::formats::MarkerStyle;
use crate::history::patch::Op;
use crate::history::{Kind, Marker, Part, Role};
use crate::settings::Settings;
use serde_json::{Value, json};

/// A marker finds an entry within 20 blocks, its own included.
const LOOK_BACK: usize = 19;
/// How far back from the wanted place a marker may go when that message cannot take one.
const REACH: usize = 6;
const REMEMBERED: usize = 12;

/// What bears on the markers of a request, beside its messages.
pub struct Marking<'a> {
    pub settings: &'a Settings,
    /// For each of the caller's markers on the system prompt and the tools, whether it has the longer lifetime.
    pub in_preamble: &'a [bool],
    /// Short fingerprints of the messages that lately got a marker from us.
    pub remembered: &'a [u32],
    /// A result came back as the history, without the state that says which of its markers we placed.
    pub all_are_ours: bool,
}

pub struct Marked {
    pub pieces: Vec<usize>,
    /// For `Sent::marked`.
    pub remembered: Vec<u32>,
    pub extended: bool,
}

fn marker(style: MarkerStyle, extended: bool) -> Value {
    match (style, extended) {
        (MarkerStyle::CacheControl, false) => json!({ "type": "ephemeral" }),
        (MarkerStyle::CacheControl, true) => json!({ "type": "ephemeral", "ttl": "1h" }),
        (MarkerStyle::Breakpoint, false) => json!({ "mode": "explicit" }),
        (MarkerStyle::Breakpoint, true) => json!({ "mode": "explicit", "ttl": "12h" }),
    }
}

fn mark(marking: &Marking, piece: &Piece, style: MarkerStyle, extended: bool) -> Option<Mark> {
    let format = marking.settings.format;
    // A marker may not sit on blank text, and a result may be its message's text.
    let is_text = |part: &Part| part.is_text() || piece.role == Role::Tool && !format.rules().bundled_results;
    let is_blank = |part: &Part| is_text(part) && part.text.trim_start().is_empty();
    let mut mark = match piece.origin {
        Origin::Entry(entry) => (entry.parts.iter().rev().filter(|part| !piece.omits(part.place) && !is_blank(part)))
            .find_map(|part| {
                let edits = piece.edit.as_ref().map_or(&[][..], |edit| &edit.ops);
                (format.mark_output(part, edits, marker(style, extended)))
                    .or_else(|| format.mark(entry.role, &part.kind, part.place, style, marker(style, extended)))
            }),
        Origin::Answer(_) => None,
        _ => format.mark(piece.role, &Kind::Text, format.say(piece.role, "", "").1, style, marker(style, extended)),
    }?;
    if style == MarkerStyle::CacheControl && marking.settings.model.is_on_bedrock() {
        format.mark_for_bedrock(&mut mark.0);
    }
    Some(mark)
}

/// The pieces worth a marker, the most useful first.
fn wanted(layout: &Layout, continuity: &Continuity, style: MarkerStyle, extended: bool) -> Vec<usize> {
    let end_of = |pieces: usize| (layout.body + pieces).checked_sub(1);
    let last = layout.pieces.len().checked_sub(1);
    let record = layout.live_start.checked_sub(1).filter(|&at| matches!(layout.pieces[at].origin, Origin::Record(0)));
    // The provider's own breakpoint at the end has the default lifetime.
    if style == MarkerStyle::Breakpoint {
        return [last.filter(|_| extended), end_of(continuity.opening), record].into_iter().flatten().collect();
    }
    let blocks = |piece: &Piece| piece.entry().map_or(1, |entry| entry.parts.len() + entry.reasoning.len());
    let new_blocks: usize = layout.pieces[layout.body + continuity.shared..].iter().map(blocks).sum();
    let previous_end = end_of(continuity.shared).filter(|_| continuity.shared > 0 && new_blocks >= LOOK_BACK);
    [last, previous_end, end_of(continuity.opening), record].into_iter().flatten().collect()
}

/// Takes out the markers of ours that came back with a result, and returns the rest.
fn callers_markers<'a>(marking: &Marking, layout: &mut Layout<'a>, remembered: &[u32]) -> Vec<(usize, &'a Marker)> {
    let mut theirs = Vec::new();
    for (index, piece) in layout.pieces.iter_mut().enumerate() {
        for marker in piece.entry().map_or(&[][..], |entry| &entry.markers) {
            if marking.all_are_ours && index >= layout.body || remembered.contains(&piece.fingerprint.short()) {
                piece.edit().ops.insert(0, Op::Delete(marker.path.clone()));
            } else {
                theirs.push((index, marker));
            }
        }
    }
    theirs
}

pub fn place(marking: &Marking, layout: &mut Layout, continuity: &Continuity) -> Marked {
    let remembered = marking.remembered;
    let Some(style) = marking.settings.markers else {
        return Marked { pieces: Vec::new(), remembered: Vec::new(), extended: false };
    };
    let mut theirs = callers_markers(marking, layout, remembered);
    // Some gateways refuse a breakpoint, so none is sent where it could do no good. Our count may be a fifth low.
    let min_tokens = marking.settings.model.cache.map_or(0, |cache| cache.min_tokens);
    let is_too_short = style == MarkerStyle::Breakpoint && layout.raw < min_tokens / 5 * 4;
    let before = marking.in_preamble;
    let mut used = before.len() + theirs.iter().map(|(_, marker)| marker.weight).sum::<usize>();
    // OpenAI spends one of the four itself.
    let allowed = if style == MarkerStyle::CacheControl { 4 } else { 3 };
    while style == MarkerStyle::CacheControl && used > allowed && !theirs.is_empty() {
        let (index, oldest) = theirs.remove(0);
        layout.pieces[index].edit().ops.insert(0, Op::Delete(oldest.path.clone()));
        used -= oldest.weight;
    }
    // One is left for a request-level `cache_control`, which we cannot see, unless the caller marks by hand.
    let allowed = if used == 0 { 3 } else { allowed };
    let callers_last = theirs.last().map(|(_, marker)| marker.extended).or(before.last().copied());
    let preferred = marking.settings.extended_cache.or(callers_last).unwrap_or(false);
    // Anthropic wants the longer lifetime first.
    let is_extended_at = |index: usize| match style {
        MarkerStyle::Breakpoint => preferred,
        _ if theirs.iter().any(|(at, marker)| *at > index && marker.extended) => true,
        _ => {
            preferred
                && before.iter().all(|&extended| extended)
                && theirs.iter().all(|(at, marker)| *at > index || marker.extended)
        }
    };
    let mut pieces = Vec::new();
    let goals = if is_too_short { Vec::new() } else { wanted(layout, continuity, style, preferred) };
    for goal in goals {
        for index in (goal.saturating_sub(REACH)..=goal).rev() {
            if pieces.contains(&index) || theirs.iter().any(|(at, _)| *at == index) {
                break;
            }
            let Some((ops, weight)) = mark(marking, &layout.pieces[index], style, is_extended_at(index)) else {
                continue;
            };
            if used + weight <= allowed {
                used += weight;
                layout.pieces[index].edit().ops.extend(ops);
                pieces.push(index);
            }
            break;
        }
    }
    order::sort_numbers(&mut pieces);
    let mut fingerprints: Vec<_> = pieces.iter().map(|&index| layout.pieces[index].fingerprint.short()).collect();
    let earlier: Vec<_> =
        remembered.iter().filter(|short| !fingerprints.contains(short)).take(REMEMBERED - pieces.len()).collect();
    fingerprints.extend(earlier);
    let last = layout.pieces.len().saturating_sub(1);
    let extended =
        theirs.last().filter(|(at, _)| *at == last).map_or_else(|| is_extended_at(last), |(_, marker)| marker.extended);
    Marked { pieces, remembered: fingerprints, extended }
}
