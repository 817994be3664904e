//! Byte-pair merging: join the neighbours that give the lowest token, leftmost first, until none join.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::tables::{NO_MERGE, merged};

const STRETCH: usize = 4096;
/// Four times the longest token.
const OVERLAP: usize = 512;

/// How many tokens a piece has. It must not be empty.
#[inline(never)]
pub fn count_tokens(piece: &[u8]) -> u32 {
    match piece.len() {
        ..=16 => count_by_scanning::<16>(piece),
        17..=64 => count_by_scanning::<64>(piece),
        _ => count_in_stretches(piece, STRETCH, OVERLAP).unwrap_or_else(|| token_ends(piece).len()) as u32,
    }
}

/// Quadratic, but on the stack and nearly free of branches. Each part is known by its first byte's position.
fn count_by_scanning<const CAPACITY: usize>(piece: &[u8]) -> u32 {
    let candidate = |token: u32, part: usize| token << 8 | part as u32;
    let none = candidate(NO_MERGE, 0);
    let mut tokens = [0; CAPACITY];
    let mut candidates = [none; CAPACITY];
    for (token, &byte) in tokens.iter_mut().zip(piece) {
        *token = u32::from(byte);
    }
    for part in 1..piece.len() {
        candidates[part - 1] = candidate(merged(tokens[part - 1], tokens[part]), part - 1);
    }
    let mut parts = u64::MAX >> (64 - piece.len());
    loop {
        let best = candidates.iter().fold(none, |best, &other| best.min(other));
        if best == none {
            return parts.count_ones();
        }
        let (token, part) = (best >> 8, best as usize % CAPACITY);
        let (earlier, later) = (parts & ((1 << part) - 1), parts & (!1 << part));
        let absorbed = later.trailing_zeros() as usize % CAPACITY;
        parts ^= 1 << absorbed;
        tokens[part] = token;
        candidates[absorbed] = none;
        candidates[part] = match later & parts {
            0 => none,
            rest => candidate(merged(token, tokens[rest.trailing_zeros() as usize % CAPACITY]), part),
        };
        if let Some(previous) = earlier.checked_ilog2() {
            let previous = previous as usize % CAPACITY;
            candidates[previous] = candidate(merged(tokens[previous], token), previous);
        }
    }
}

/// Merges a long piece a stretch at a time, which takes linear time and constant memory.
///
/// A sequence of tokens is the piece's own if each two neighbours, merged alone, stay as they are. That holds inside
/// a stretch, and across two that agree on a token they share. If they ever disagree, this gives up.
fn count_in_stretches(piece: &[u8], width: usize, overlap: usize) -> Option<usize> {
    let (mut rest, mut count, mut shared_length) = (piece, 0, None);
    let (mut stretch, mut ends) = (&piece[..0], Vec::new());
    loop {
        let next = &rest[..rest.len().min(width)];
        if next != stretch {
            (stretch, ends) = (next, token_ends(next));
        }
        if shared_length.is_some_and(|length| length != ends[0]) {
            return None;
        }
        if rest.len() <= width {
            return Some(count + ends.len());
        }
        let settled = ends.partition_point(|&end| end < width - overlap);
        let restart = ends[settled.checked_sub(1)?];
        (rest, count, shared_length) = (&rest[restart..], count + settled, Some(ends[settled] - restart));
    }
}

struct Part {
    token: u32,
    /// What it would become with the next part.
    merged: u32,
    /// Both point outside the piece at its ends.
    previous: u32,
    next: u32,
}

/// Where each token of `piece` ends.
fn token_ends(piece: &[u8]) -> Vec<usize> {
    let mut parts: Vec<Part> = (0u32..)
        .zip(piece)
        .map(|(at, &byte)| Part { token: byte.into(), merged: NO_MERGE, previous: at.wrapping_sub(1), next: at + 1 })
        .collect();
    let mut queue: BinaryHeap<_> = (0..piece.len()).filter_map(|at| propose(&mut parts, at)).collect();
    while let Some(Reverse(candidate)) = queue.pop() {
        let (token, at) = ((candidate >> 32) as u32, candidate as u32 as usize);
        if parts[at].merged != token {
            continue;
        }
        let absorbed = parts[at].next as usize;
        let next = parts[absorbed].next;
        parts[absorbed].merged = NO_MERGE;
        (parts[at].token, parts[at].next) = (token, next);
        if let Some(following) = parts.get_mut(next as usize) {
            following.previous = at as u32;
        }
        for changed in [parts[at].previous as usize, at] {
            if let Some(candidate) = propose(&mut parts, changed) {
                queue.push(candidate);
            }
        }
    }
    let end_of = |start: &usize| parts.get(*start).map(|part| part.next as usize);
    std::iter::successors(end_of(&0), end_of).collect()
}

/// Notes what the part at `at` would merge into, and gives that merge's place in the queue.
fn propose(parts: &mut [Part], at: usize) -> Option<Reverse<u64>> {
    let part = parts.get(at)?;
    let token = parts.get(part.next as usize).map_or(NO_MERGE, |next| merged(part.token, next.token));
    parts[at].merged = token;
    (token != NO_MERGE).then_some(Reverse(u64::from(token) << 32 | at as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_that_overlap_too_little_give_up_and_never_miscount() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut counted, mut gave_up) = (0, 0);
        for _ in 0..1000 {
            let piece: Vec<u8> = (0..100).map(|_| b"etaoinsr"[rng.usize(..8)]).collect();
            match count_in_stretches(&piece, 24, rng.usize(..4)) {
                Some(count) => {
                    assert_eq!(count, token_ends(&piece).len());
                    counted += 1;
                }
                None => gave_up += 1,
            }
        }
        assert!(counted > 0 && gave_up > 0, "{counted} counted, {gave_up} gave up");
    }
}
