//! The chance that a chunk or a name is quoted again soon: three small logistic models.
//! `bench/fit.rs` fits the weights on a folder of transcripts, and reports how they do on ones left out.

use super::pool::{Chunk, File, Kind, LAST_TURNS, Pool, Usage};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Model {
    /// A chunk of a file, read or written.
    File,
    /// A chunk of anything else.
    Other,
    Name,
}

pub type Signs = [f32; 18];

#[rustfmt::skip]
const WEIGHTS: [Signs; 3] = [
    [0.45, 0.80, -0.33, -0.38, 0.67, -3.00, -2.47, -0.31, -0.24, -0.32, 0.36, -0.51, 0.70, 0.00, 0.00, 0.00, 0.00, 0.00],
    [0.63, 0.12, -0.26, 0.25, 0.40, -3.59, -1.22, -1.37, -4.03, -1.05, 1.80, 0.37, 0.43, -0.24, 0.00, 0.00, 0.00, 0.00],
    [-1.32, 0.55, 0.07, -0.39, 0.12, 0.31, -0.65, -0.08, -0.34, 0.12, 0.21, 1.39, -0.70, -0.37, -0.24, -2.04, 0.14, -0.51],
];

fn signs(shared: &[f32], own: &[f32]) -> Signs {
    let mut signs = Signs::default();
    signs.iter_mut().zip(shared.iter().chain(own)).for_each(|(sign, value)| *sign = *value);
    signs
}

/// A fast `ln(1 + x)`, the same on every host.
fn log(x: f32) -> f32 {
    let bits = (1.0 + x.max(0.0)).to_bits();
    let fraction = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000) - 1.0;
    ((bits >> 23) as f32 - 127.0 + fraction + 0.346 * fraction * (1.0 - fraction)) * std::f32::consts::LN_2
}

fn flag(is_set: bool) -> f32 {
    f32::from(u8::from(is_set))
}

pub fn chance(signs: &[f32], weights: &[f32]) -> f32 {
    1.0 / (1.0 + (-signs.iter().zip(weights).map(|(sign, weight)| sign * weight).sum::<f32>()).exp())
}

/// The model for a chunk, and its signs. Each model leaves the signs that it has no use for at zero.
pub fn chunk_signs(pool: &Pool, chunk: &Chunk) -> (Model, Signs) {
    let source = &pool.sources[chunk.source];
    let is = |kind| flag(source.kind == kind);
    let own_action = source.age.weight() * flag(source.kind.is_action());
    let lines = pool.lines[chunk.lines.clone()].iter().filter_map(|line| line.usage);
    let (mut quoted, mut shown_again, mut distinct) = (0f32, 0f32, 0);
    for usage in lines.map(|usage| &pool.line_usage.list[usage]).filter(|usage| !usage.covered) {
        quoted = quoted.max(usage.in_actions - own_action);
        shown_again += log((usage.sources - 1) as f32);
        distinct += 1;
    }
    // A name that is everywhere says little about this chunk.
    let mut in_last_turns = 0.0;
    for name in pool.mentions[chunk.mentions.clone()].iter().map(|(name, _)| &pool.names.list[*name]) {
        let rarity = 1.0 / (name.sources as f32).sqrt();
        in_last_turns += flag(pool.sources[name.newest].age.turns < LAST_TURNS) * rarity;
    }
    // Few recorded runs look things up, so an answer is ranked as a file that was read once. Its lines may be long.
    let answer = (source.kind == Kind::Answer).then(|| File::read_once(source.age));
    if answer.is_some() {
        distinct = distinct.max(pool.lines[chunk.lines.clone()].iter().map(|line| line.bytes).sum::<usize>() / 50);
    }
    let shared = [
        shown_again / distinct.max(1) as f32,
        log(distinct as f32),
        log(source.bytes as f32 / 500.0),
        log(source.age.requests as f32),
        log(in_last_turns),
    ];
    let Some(file) = source.file.or(source.about).map(|file| &pool.files[file]).or(answer.as_ref()) else {
        let is_call = is(Kind::Command) + is(Kind::Argument);
        let own = [
            is(Kind::Output),
            is(Kind::Command),
            is(Kind::Argument),
            is(Kind::Prose) + is(Kind::User),
            log(source.age.turns as f32),
            log(quoted) * (1.0 - is_call),
            shared[0] * is_call,
            flag(chunk.is_path),
            flag(chunk.mentions.is_empty()),
        ];
        return (Model::Other, signs(&shared, &own));
    };
    let own = [
        1.0 - is(Kind::Written),
        is(Kind::Written),
        log(if answer.is_some() { source.age.turns } else { source.age.reads } as f32),
        log(file.age.turns as f32),
        log(file.looks),
        log(file.in_talk),
        log(pool.reading),
        flag(source.failed),
    ];
    (Model::File, signs(&shared, &own))
}

pub fn name_signs(pool: &Pool, name: &Usage) -> (Model, Signs) {
    let (bytes, source) = (name.text.as_bytes(), &pool.sources[name.newest]);
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    let own = [
        1.0,
        log(name.in_actions * 4.0),
        log(name.in_talk * 4.0),
        log(name.in_outputs * 4.0),
        log(name.actions as f32),
        log(name.sources as f32),
        log(source.age.turns as f32),
        log(source.age.requests as f32),
        flag(name.actions > 0),
        log(name.action_turns as f32),
        flag(source.kind == Kind::Read),
        flag(matches!(source.kind, Kind::Command | Kind::Argument)),
        flag(source.kind == Kind::Replaced),
        log(name.smallest_source as f32 / 500.0),
        source.file.map_or(0.0, |file| log(pool.files[file].looks + pool.files[file].edits)),
        digits as f32 / bytes.len() as f32,
        flag(bytes.contains(&b'.')),
        log(bytes.len() as f32),
    ];
    (Model::Name, own)
}

pub fn of((model, signs): (Model, Signs)) -> f32 {
    chance(&signs, &WEIGHTS[model as usize])
}
