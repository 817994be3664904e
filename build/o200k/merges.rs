//! Turns the vocabulary into a table of merges.
//!
//! tiktoken joins any two neighbours whose bytes spell a token. Those two are always the ones that are left when the
//! token's own bytes are merged, so one pair for each token is enough, and the counter needs no token's text.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::layout::{BUCKETS, PairKey, SLOT_BYTES, SLOTS, TOKEN_BITS};

const ORDINARY_TOKENS: u32 = 199_998;

/// A token is its rank, except that a single byte is its own value.
pub struct Merge {
    left: u32,
    right: u32,
    merged: u32,
}

pub fn from_vocabulary() -> Vec<Merge> {
    let tokenizer = tiktoken_rs::o200k_base().expect("tiktoken-rs holds the vocabulary");
    let spellings: Vec<Vec<u8>> =
        (0..ORDINARY_TOKENS).map(|rank| tokenizer.decode_bytes(&[rank]).expect("ranks have no gaps")).collect();
    assert!(spellings[..256].iter().all(|spelling| spelling.len() == 1), "the first ranks are the single bytes");
    let longer = || spellings.iter().map(Vec::as_slice).zip(0..).skip(256);
    let ranks: HashMap<&[u8], u32> = longer().collect();
    let token = |spelling: &[u8]| if let [byte] = spelling { u32::from(*byte) } else { ranks[spelling] };
    longer()
        .map(|(spelling, merged)| {
            let (left, right) = spelling.split_at(last_boundary(spelling, &ranks));
            Merge { left: token(left), right: token(right), merged }
        })
        .collect()
}

/// Merges `spelling` until two parts are left, and says where they meet.
fn last_boundary(spelling: &[u8], ranks: &HashMap<&[u8], u32>) -> usize {
    let rank_at =
        |bounds: &[usize], part: usize| *ranks.get(&spelling[bounds[part]..bounds[part + 2]]).unwrap_or(&u32::MAX);
    let mut bounds: Vec<usize> = (0..=spelling.len()).collect();
    let mut pair_ranks: Vec<u32> = (0..spelling.len() - 1).map(|part| rank_at(&bounds, part)).collect();
    while pair_ranks.len() > 1 {
        let part = (0..pair_ranks.len()).min_by_key(|&part| pair_ranks[part]).expect("not empty");
        // tiktoken looks a whole piece up before it merges. That is only a shortcut while this holds.
        assert!(pair_ranks.remove(part) != u32::MAX, "merging cannot reach the token {spelling:?}");
        bounds.remove(part + 1);
        for changed in part.saturating_sub(1)..pair_ranks.len().min(part + 1) {
            pair_ranks[changed] = rank_at(&bounds, changed);
        }
    }
    bounds[1]
}

/// For each bucket a pilot that sends its pairs to free slots, and the slots.
pub fn perfect_hash(merges: &[Merge]) -> (Vec<u8>, Vec<u8>) {
    let mut buckets = vec![Vec::new(); BUCKETS];
    for merge in merges {
        let key = PairKey::new(merge.left, merge.right);
        buckets[key.bucket()].push((key, merge.merged));
    }
    let mut fullest_first: Vec<usize> = (0..BUCKETS).collect();
    fullest_first.sort_by_key(|&bucket| Reverse(buckets[bucket].len()));

    let mut pilots = vec![0; BUCKETS];
    let mut slots = vec![0u64; SLOTS];
    for bucket in fullest_first {
        let pairs = &buckets[bucket];
        let fits = |&pilot: &u8| {
            pairs.iter().enumerate().all(|(placed, (key, _))| {
                let slot = key.slot(pilot);
                slots[slot] == 0 && pairs[..placed].iter().all(|(other, _)| other.slot(pilot) != slot)
            })
        };
        pilots[bucket] = (0..=u8::MAX).find(fits).expect("some pilot fits; if not, change the multipliers of PairKey");
        for (key, merged) in pairs {
            slots[key.slot(pilots[bucket])] = u64::from(key.check) << TOKEN_BITS | u64::from(*merged);
        }
    }
    let mut bytes: Vec<u8> = slots.iter().flat_map(|slot| slot.to_le_bytes().into_iter().take(SLOT_BYTES)).collect();
    // The last slot is read as eight bytes too.
    bytes.extend([0; 8 - SLOT_BYTES]);
    (pilots, bytes)
}
