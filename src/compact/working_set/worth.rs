//! The chance that a chunk or a name is quoted again soon: two small logistic models.
//! `bench/fit.rs` fits the weights on a folder of transcripts, and reports how they do on ones left out.

use super::pool::{Chunk, Kind, Pool, Usage};

pub const CHUNK_SIGNS: usize = 24;
pub const NAME_SIGNS: usize = 18;

#[rustfmt::skip]
const CHUNK_WEIGHTS: [f32; CHUNK_SIGNS] = [-2.57, -6.00, -2.33, -3.60, -5.69, -6.13, -0.31, 0.03, -0.13, -0.90, -0.38, -0.47, 0.94, 0.43, -0.20, 0.69, 0.62, 0.72, 0.46, -0.24, -0.26, 0.01, 0.15, -0.02];
#[rustfmt::skip]
const NAME_WEIGHTS: [f32; NAME_SIGNS] = [-1.91, 0.36, 0.17, -0.33, 0.27, 0.19, -0.65, -0.14, 0.63, -0.03, 0.15, 1.08, -0.85, -0.31, -0.31, -1.45, 0.07, -0.42];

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

pub fn chunk_signs(pool: &Pool, chunk: &Chunk) -> [f32; CHUNK_SIGNS] {
    let source = &pool.sources[chunk.source];
    let is = |kind| flag(source.kind == kind);
    let own = source.age.weight();
    let own_action = own * (is(Kind::Written) + is(Kind::Command));
    let own_talk = own * (is(Kind::Prose) + is(Kind::User));
    let lines = &pool.lines[chunk.lines.clone()];
    let (mut quoted, mut repeats, mut shown_again, mut distinct) = (0f32, 0, 0f32, 0);
    for usage in
        lines.iter().filter_map(|line| line.usage).map(|usage| &pool.line_usage[usage]).filter(|usage| !usage.covered)
    {
        quoted = quoted.max(usage.in_actions - own_action);
        repeats = repeats.max(usage.actions);
        shown_again += log((usage.sources - 1) as f32);
        distinct += 1;
    }
    // A name that is everywhere says little about this chunk.
    let (mut in_use, mut in_talk, mut in_last_turns) = (0.0, 0.0, 0.0);
    for name in pool.mentions[chunk.mentions.clone()].iter().map(|(name, _)| &pool.names[*name]) {
        let rarity = 1.0 / (name.sources as f32).sqrt();
        in_use += (name.in_actions - own_action).min(2.0) * rarity;
        in_talk += (name.in_talk - own_talk).min(2.0) * rarity;
        in_last_turns += flag(name.age.turns < 3) * rarity;
    }
    let file = source.file.map(|file| &pool.files[file]);
    let age = log(source.age.turns as f32);
    [
        is(Kind::Read),
        is(Kind::Output),
        is(Kind::Written),
        is(Kind::Command),
        is(Kind::Prose),
        is(Kind::User),
        age,
        age * flag(file.is_some()),
        log(source.age.requests as f32),
        file.map_or(0.0, |file| log(file.looks)),
        file.map_or(0.0, |file| log(file.edits)),
        file.map_or(0.0, |file| log(file.age.turns as f32)),
        log(quoted),
        log(repeats as f32) * is(Kind::Command),
        log(in_use),
        log(in_talk),
        log(in_last_turns),
        shown_again / distinct.max(1) as f32,
        log(distinct as f32),
        log(source.bytes as f32 / 500.0),
        flag(chunk.is_first),
        flag(source.failed),
        flag(source.outdated),
        log(chunk.mentions.len() as f32),
    ]
}

pub fn name_signs(name: &Usage) -> [f32; NAME_SIGNS] {
    let bytes = name.text.as_bytes();
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    [
        1.0,
        log(name.in_actions * 4.0),
        log(name.in_talk * 4.0),
        log(name.in_outputs * 4.0),
        log(name.actions as f32),
        log(name.sources as f32),
        log(name.age.turns as f32),
        log(name.age.requests as f32),
        flag(name.action_age.is_some()),
        name.action_age.map_or(0.0, |age| log(age.turns as f32)),
        flag(name.kind == Some(Kind::Read)),
        flag(name.kind == Some(Kind::Command)),
        flag(name.kind == Some(Kind::Replaced)),
        log(name.smallest_source as f32 / 500.0),
        log(name.file_heat),
        digits as f32 / bytes.len() as f32,
        flag(bytes.contains(&b'.')),
        log(bytes.len() as f32),
    ]
}

pub fn of_chunk(pool: &Pool, chunk: &Chunk) -> f32 {
    chance(&chunk_signs(pool, chunk), &CHUNK_WEIGHTS)
}

pub fn of_name(name: &Usage) -> f32 {
    chance(&name_signs(name), &NAME_WEIGHTS)
}
