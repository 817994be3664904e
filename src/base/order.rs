//! Sorting. The standard stable sort is some 5 KB of WebAssembly for each type, so all types share this one.

/// Stable. A key is up to three numbers, the weightiest first.
pub fn sort_by<T, const N: usize>(items: &mut [T], key: impl Fn(&T) -> [usize; N]) {
    const { assert!(N <= 3) };
    let pack = |(item, index): (&T, usize)| {
        key(item).iter().chain([&index]).fold(0, |all, &n| all << 32 | u128::from(n as u32))
    };
    if items.len() > 1 {
        for (index, other) in swaps(items.iter().zip(0..).map(pack).collect()).into_iter().enumerate() {
            items.swap(index, other as usize);
        }
    }
}

/// Given keys that end in their index, what to swap each place with in turn.
#[inline(never)]
fn swaps(mut keys: Vec<u128>) -> Vec<u128> {
    keys.sort_unstable();
    for index in 0..keys.len() {
        let mut from = keys[index] as u32 as usize;
        // What stood at an earlier place has been swapped away from it.
        while from < index {
            from = keys[from] as usize;
        }
        keys[index] = from as u128;
    }
    keys
}

pub fn sort_numbers(numbers: &mut [usize]) {
    sort_by(numbers, |&number| [number]);
}

pub fn sort_pairs(pairs: &mut [(usize, usize)]) {
    sort_by(pairs, |&(first, second)| [first, second]);
}

pub fn wide_key(number: u64) -> [usize; 2] {
    [(number >> 32) as usize, number as u32 as usize]
}

/// A key that gives texts a fixed order, alphabetical in their first eight bytes. Stored fingerprints depend on it.
pub fn text_key(text: &str) -> [usize; 3] {
    let mut start = [0; 8];
    start.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte);
    let [high, low] = wide_key(u64::from_be_bytes(start));
    [high, low, crate::base::hash::Hash::of(text).short() as usize]
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in 0..200 {
            let mut ours: Vec<_> = (0..len).map(|tag| (random.usize(..5), random.usize(..4), tag)).collect();
            let mut standard = ours.clone();
            super::sort_by(&mut ours, |item| [item.0, item.1]);
            standard.sort_by_key(|item| (item.0, item.1));
            assert_eq!(ours, standard);
        }
    }
}
