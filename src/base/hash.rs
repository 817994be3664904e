//! Fingerprints. Stored state holds them, so the functions here cannot change without a migration.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Hash(pub u64);

impl Hash {
    pub fn of(bytes: impl AsRef<[u8]>) -> Hash {
        Hash(xxh3_64(bytes.as_ref()))
    }

    /// For tables that last one call. On lines and names it is quicker, since WebAssembly has no 128-bit multiply.
    pub fn passing(text: &str) -> Hash {
        let mix = |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (words, rest) = text.as_bytes().as_chunks();
        let last = match text.as_bytes().last_chunk() {
            Some(last) => u64::from_le_bytes(*last),
            None => rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let hash = mix(words.iter().fold(text.len() as u64, |hash, word| mix(hash, u64::from_le_bytes(*word))), last);
        Hash(hash ^ hash >> 32)
    }

    /// Combines in order.
    pub fn then(self, next: Hash) -> Hash {
        let mixed = (self.0.rotate_left(23) ^ next.0).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Hash(mixed ^ (mixed >> 31))
    }

    /// Undoes `then`, with the inverses of its multipliers.
    pub fn before(self, last: Hash) -> Hash {
        let unshift = |mixed: u64, by: u32| mixed ^ (mixed >> by) ^ (mixed >> (2 * by));
        let mixed = unshift(self.0, 31).wrapping_mul(0x3196_42b2_d24d_8ec3);
        let mixed = unshift(mixed, 27).wrapping_mul(0x96de_1b17_3f11_9089);
        Hash((unshift(mixed, 30).wrapping_sub(0x9e37_79b9_7f4a_7c15) ^ last.0).rotate_right(23))
    }

    pub fn and(self, number: usize) -> Hash {
        self.then(Hash(number as u64))
    }

    /// Combines in any order.
    pub fn sum(hashes: impl IntoIterator<Item = Hash>) -> Hash {
        Hash(hashes.into_iter().fold(0, |sum, hash| sum.wrapping_add(hash.0)))
    }

    pub fn short(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

// As text, because a JavaScript number holds only 53 bits.
impl Serialize for Hash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format!("{:x}", self.0))
    }
}

impl<'de> Deserialize<'de> for Hash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Hash, D::Error> {
        let digits = String::deserialize(deserializer)?;
        u64::from_str_radix(&digits, 16).map(Hash).map_err(|_| de::Error::custom("a fingerprint is damaged"))
    }
}
