//! The exact counter against tiktoken-rs.
#![cfg(all(feature = "o200k", not(target_arch = "wasm32")))]

use context_compactor::o200k::count;
use fastrand::Rng;
use tiktoken_rs::o200k_base_singleton as oracle;

/// One or two characters of every kind that the pattern treats differently, in each UTF-8 length.
const EDGE_CASES: &[&str] = &[
    "a",
    "z",
    "the",
    "A",
    "Z",
    "HTTP",
    "é",
    "É",
    "ǅ",
    "ʰ",
    "中",
    "א",
    "𐐀",
    "𐐨",
    "𠀀",
    "\u{301}",
    "\u{93e}",
    "\u{20dd}",
    "0",
    "42",
    "²",
    "Ⅷ",
    "٣",
    "𝟘",
    " ",
    " ",
    "  ",
    "         ",
    "\t",
    "\n",
    "\r",
    "\r\n",
    "\u{b}",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{3000}",
    "\u{200b}",
    "\u{feff}",
    "\u{1c}",
    "\0",
    "\u{7f}",
    "'",
    "'s",
    "'S",
    "'ſ",
    "'t",
    "'Re",
    "'vE",
    "'m",
    "'lL",
    "'l",
    "'D",
    "’s",
    "/",
    ".",
    "`",
    "{",
    "@",
    "[",
    "=",
    "—",
    "😀",
    "\u{fffd}",
    "\u{10ffff}",
    "<|endoftext|>",
    "<|endofprompt|>",
];

#[track_caller]
fn assert_agrees(text: &str) {
    assert_eq!(count(text) as usize, oracle().count_ordinary(text), "{text:?}");
}

#[test]
fn agrees_on_every_pair_of_edge_cases() {
    assert_agrees("");
    for first in EDGE_CASES {
        for second in EDGE_CASES {
            assert_agrees(&format!("{first}{second}"));
        }
    }
}

#[test]
fn agrees_on_random_mixes_of_edge_cases() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..20_000 {
        let palette: Vec<&str> = (0..rng.usize(2..8)).map(|_| EDGE_CASES[rng.usize(..EDGE_CASES.len())]).collect();
        assert_agrees(&(0..rng.usize(3..30)).map(|_| palette[rng.usize(..palette.len())]).collect::<String>());
    }
}

/// Long enough to be split 64 bytes at a time.
#[test]
fn agrees_on_long_mixes_that_are_mostly_ascii() {
    let mut rng = Rng::with_seed(5);
    let ascii: Vec<&str> = EDGE_CASES.iter().copied().filter(|case| case.is_ascii()).collect();
    for _ in 0..10_000 {
        let palette: Vec<&str> = (0..rng.usize(2..12)).map(|_| ascii[rng.usize(..ascii.len())]).collect();
        let mut pick = |_| {
            let cases = if rng.usize(..30) == 0 { EDGE_CASES } else { &palette };
            cases[rng.usize(..cases.len())]
        };
        assert_agrees(&(0..150).map(&mut pick).collect::<String>());
    }
}

#[test]
fn agrees_on_every_script() {
    let mut rng = Rng::with_seed(2);
    let unassigned_planes = 0x34000..0xe0000;
    for block in (0..0xe0200).step_by(64).filter(|block| !unassigned_planes.contains(block)) {
        let mut members: Vec<char> = (block..block + 64).filter_map(char::from_u32).collect();
        rng.shuffle(&mut members);
        let mut text = String::new();
        for member in members {
            text.push(member);
            if rng.usize(..3) == 0 {
                text.push_str(EDGE_CASES[rng.usize(..EDGE_CASES.len())]);
            }
        }
        assert_agrees(&text);
    }
}

#[test]
fn agrees_on_the_whole_vocabulary_alone_and_run_together() {
    let mut tokens: Vec<String> = (0..199_998).filter_map(|rank| oracle().decode(&[rank]).ok()).collect();
    tokens.iter().for_each(|token| assert_agrees(token));
    Rng::with_seed(3).shuffle(&mut tokens);
    tokens.chunks(20).take(3000).for_each(|tokens| assert_agrees(&tokens.concat().replace(' ', "")));
}

#[test]
fn agrees_on_pieces_of_every_length_when_first_seen_and_when_cached() {
    let mut rng = Rng::with_seed(4);
    for alphabet in ["a", " ", "\0", "ab", "etaoin", "=-", " \n", "的一是", "😀🎉"] {
        let alphabet: Vec<char> = alphabet.chars().collect();
        for length in (1..140).chain([1000, 4096, 4097, 12_345]) {
            let piece: String = (0..length).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
            assert_agrees(&format!("{piece}1{piece}"));
        }
    }
}

/// Quadratic merging would not finish.
#[test]
fn counts_a_million_identical_characters() {
    for unit in ["a", "=", "7", " ", "中"] {
        // A run of this length is a whole number of each character's longest token, so copies of it add up.
        let sample = unit.repeat(384 * 7);
        assert_eq!(count(&sample.repeat(373)) as usize, oracle().count_ordinary(&sample) * 373, "{unit:?}");
    }
}
