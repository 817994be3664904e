//! Shortens what is too large for the newest turn to fit: the head and the tail stay, the rest goes by reference.

use super::Limits;
use crate::base::hash::Hash;
use crate::base::order;
use crate::base::text;
use crate::formats::tools::RECALL;
use crate::history::total;
use crate::history::{Part, PartId};
use crate::reading::Inputs;
use crate::request::Piece;
use crate::state::{Anchor, Checkpoint, Clip};

/// About what the words that mark a cut take. A part is not cut to save less.
const MARK_TOKENS: u32 = 36;

pub struct Shortened {
    pub text: String,
    pub tokens: u32,
}

/// Pinned text stays word for word, and a call keeps its arguments, or the model would copy the cut.
fn can_shorten(inputs: &Inputs, id: PartId, part: &Part) -> bool {
    let entry = &inputs.transcript.entries[id.entry];
    let is_pinned =
        id.entry < inputs.opening.end || inputs.opening.task == Some(id.entry) || inputs.is_pinned(id.entry);
    !is_pinned && !entry.ours && inputs.settings.format.replace(entry.role, part, "").is_some()
}

fn has_media(part: &Part) -> bool {
    part.unseen_tokens > 0
}

fn with_kept_bytes(inputs: &Inputs, entry: usize, part: &Part, kept: usize) -> String {
    let reference = inputs.reference(entry);
    let how = if inputs.preamble.offered.recall { format!("; {RECALL} returns them") } else { String::new() };
    let media = if has_media(part) {
        format!("[Media in {reference} was left out for size: {}.]", text::head(&part.label, 60))
    } else {
        String::new()
    };
    if kept >= part.text.len() {
        return [part.text.as_str(), if part.text.is_empty() { "" } else { "\n" }, &media].concat();
    }
    let (head, tail) = (text::head(&part.text, kept / 3 * 2), text::tail(&part.text, kept / 3));
    let missing = text::grouped((part.text.len() - head.len() - tail.len()) as u64);
    format!("{head}\n[… {missing} bytes of {reference} are left out here for size{how} …]{media}\n{tail}")
}

fn shorten(inputs: &Inputs, entry: usize, part: &Part, cap: u32) -> Shortened {
    let memo = &part.memo().shortened;
    if let Some((_, kept, tokens)) = memo.get().filter(|(known, ..)| *known == cap) {
        return Shortened { text: with_kept_bytes(inputs, entry, part, kept), tokens };
    }
    let (mut kept, mut tokens) = (part.text.len(), inputs.counter.text_of(part));
    // The ends may be denser than the whole.
    while kept > 0 && tokens > cap + MARK_TOKENS {
        kept = (kept as f64 * f64::from(cap) / f64::from(tokens) * 0.97) as usize;
        tokens = inputs.counter.text(text::head(&part.text, kept / 3 * 2))
            + inputs.counter.text(text::tail(&part.text, kept / 3));
    }
    memo.set(Some((cap, kept, tokens + 2 * MARK_TOKENS)));
    Shortened { text: with_kept_bytes(inputs, entry, part, kept), tokens: tokens + 2 * MARK_TOKENS }
}

/// For what stays only because it shares a step with a pinned message, when there is no room for all of it.
pub const BESIDE_PINS: &[Clip] =
    &[Clip { from: 0, anchor: Anchor { len: usize::MAX, chain: Hash(0) }, cap: 64, media_before: (usize::MAX, 0) }];

/// The clips that bear on an entry. Before the record, those of the turn that it once was no longer do.
pub fn in_force<'c>(checkpoint: Option<&Checkpoint>, clips: &'c [Clip], entry: usize) -> &'c [Clip] {
    match checkpoint.filter(|checkpoint| entry < checkpoint.upto) {
        Some(checkpoint) if checkpoint.shortens_kept => BESIDE_PINS,
        Some(_) => &[],
        None => clips,
    }
}

/// Edits the piece for an entry that a clip covers, and returns its new parts by index.
pub fn apply(inputs: &Inputs, clips: &[Clip], entry: usize, piece: &mut Piece) -> Vec<(usize, Shortened)> {
    let Some(clip) = clips.iter().rfind(|clip| (clip.from..clip.anchor.len).contains(&entry)) else {
        return Vec::new();
    };
    let mut shortened = Vec::new();
    for (id, part) in inputs.transcript.parts(entry..entry + 1) {
        let loses_media = has_media(part) && (id.entry, id.part) < clip.media_before;
        let is_long = inputs.counter.text_of(part) > clip.cap.saturating_add(2 * MARK_TOKENS);
        if (loses_media || is_long) && can_shorten(inputs, id, part) {
            let short = shorten(inputs, entry, part, clip.cap);
            let ops = inputs.settings.format.replace(piece.role, part, &short.text);
            piece.edit().ops.extend(ops.unwrap_or_default());
            shortened.push((id.part, short));
        }
    }
    shortened
}

/// A clip that brings the entries from `from` on to about half of `available`, if any can bring them within it.
pub fn plan(inputs: &Inputs, limits: Limits, from: usize, available: u32) -> Option<Clip> {
    let (transcript, counter) = (inputs.transcript, inputs.counter);
    let range = from..transcript.len();
    let (soft, firm): (Vec<_>, Vec<_>) =
        transcript.parts(range.clone()).partition(|(id, part)| can_shorten(inputs, *id, part));
    let framing =
        transcript.entries.range(range).map(|entry| crate::history::MESSAGE_OVERHEAD + counter.parts(&entry.reasoning));
    let media_weight = |part: &Part| limits.weigh(part.unseen_tokens, part.unseen_bytes, part.images);
    let least = |(_, part): &(PartId, &Part)| {
        if has_media(part) { 2 * MARK_TOKENS } else { counter.text_of(part).min(2 * MARK_TOKENS) }
    };
    let firm = total(
        framing
            .chain(firm.iter().map(|(_, part)| counter.part(part).max(media_weight(part))))
            .chain(soft.iter().map(least)),
    );
    let budget = available.checked_sub(firm).filter(|_| !soft.is_empty())? / 2;

    let mut sizes: Vec<_> = soft.iter().map(|(_, part)| counter.text_of(part)).collect();
    let media_budget = budget - total(sizes.iter().copied()).min(budget / 2);
    let (mut media, mut media_before) = (0u32, (0, 0));
    for (id, part) in soft.iter().rev().filter(|(_, part)| has_media(part)) {
        if media.saturating_add(media_weight(part)) > media_budget {
            media_before = (id.entry, id.part + 1);
            break;
        }
        media += media_weight(part);
    }
    // Small parts stay whole, and the large ones share what is left.
    order::sort_by(&mut sizes, |&size| [size as usize]);
    let (mut left, mut cap) = (budget - media, u32::MAX / 2);
    for (index, &size) in sizes.iter().enumerate() {
        let share = left / (sizes.len() - index) as u32;
        if size > share {
            cap = share;
            break;
        }
        left -= size;
    }
    Some(Clip { from, anchor: Anchor::at(transcript, transcript.len()), cap, media_before })
}
