//! The chance that a chunk or a name is quoted again soon: two small logistic models.
//! `bench/fit.rs` fits the weights on a folder of transcripts, and reports how they do on ones left out.

use super::pool::{Age, Chunk, File, Kind, Pool, Usage};

pub const CHUNK_SIGNS: usize = 34;
pub const NAME_SIGNS: usize = 19;

#[rustfmt::skip]
const CHUNK_WEIGHTS: [f32; CHUNK_SIGNS] = [-3.09, -4.62, -2.76, -2.24, -1.75, -4.74, -5.24, -0.70, -0.77, 0.23, 0.25, 0.20, -0.81, -0.76, -0.39, -0.04, 0.53, 0.12, -0.26, 1.69, 1.08, 0.71, -0.22, -0.52, -0.12, 0.78, 0.37, 0.98, 0.50, -0.20, -0.58, -0.25, 0.20, -0.04];
#[rustfmt::skip]
const NAME_WEIGHTS: [f32; NAME_SIGNS] = [-1.41, 0.32, 0.10, -0.45, 0.25, 0.36, -0.58, -0.09, 0.80, -0.07, 0.12, 1.07, -0.83, -0.28, -0.32, -1.93, 0.13, -0.50, -0.28];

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

/// How much later actions have quoted a chunk.
fn quoted(pool: &Pool, chunk: &Chunk) -> f32 {
    let source = &pool.sources[chunk.source];
    let own = source.age.weight() * flag(source.kind.is_action());
    let usages = pool.lines[chunk.lines.clone()].iter().filter_map(|line| line.usage);
    usages.map(|usage| pool.line_usage.list[usage].in_actions - own).fold(0.0, f32::max)
}

pub fn chunk_signs(pool: &Pool, index: usize) -> [f32; CHUNK_SIGNS] {
    let chunk = &pool.chunks[index];
    let source = &pool.sources[chunk.source];
    let is = |kind| flag(source.kind == kind);
    let own = source.age.weight();
    let own_action = own * flag(source.kind.is_action());
    let own_talk = own * (is(Kind::Prose) + is(Kind::User));
    let is_call = is(Kind::Command) + is(Kind::Argument);
    let lines = pool.lines[chunk.lines.clone()].iter().filter_map(|line| line.usage);
    let (mut reused, mut repeats, mut shown_again, mut distinct) = (0f32, 0, 0f32, 0);
    for usage in lines.map(|usage| &pool.line_usage.list[usage]).filter(|usage| !usage.covered) {
        reused = reused.max(usage.in_actions - own_action);
        repeats = repeats.max(usage.actions);
        shown_again += log((usage.sources - 1) as f32);
        distinct += 1;
    }
    // A name that is everywhere says little about this chunk.
    let (mut in_use, mut in_talk, mut in_last_turns) = (0.0, 0.0, 0.0);
    for name in pool.mentions[chunk.mentions.clone()].iter().map(|(name, _)| &pool.names.list[*name]) {
        let rarity = 1.0 / (name.sources as f32).sqrt();
        in_use += (name.in_actions - own_action).min(2.0) * rarity;
        in_talk += (name.in_talk - own_talk).min(2.0) * rarity;
        in_last_turns += flag(pool.sources[name.newest].age.turns < 3) * rarity;
    }
    let beside = [index.wrapping_sub(1), index + 1]
        .map(|other| pool.chunks.get(other).filter(|other| other.source == chunk.source));
    let of_file = |sign: fn(&File) -> f32| source.file.map_or(0.0, |file| sign(&pool.files[file]));
    let in_file = flag(source.file.is_some());
    let age = log(source.age.turns as f32);
    [
        is(Kind::Read),
        is(Kind::Output),
        is(Kind::Written),
        is(Kind::Command),
        is(Kind::Argument),
        is(Kind::Prose),
        is(Kind::User),
        flag(chunk.is_path),
        age,
        age * in_file,
        age * is_call,
        log(source.age.requests as f32),
        of_file(|file| log(file.looks)),
        of_file(|file| log(file.edits)),
        of_file(|file| log(file.age.turns as f32)),
        of_file(|file| flag(file.edit_age.is_some())),
        of_file(|file| file.edit_age.map_or(0.0, Age::weight)),
        of_file(|file| log(file.in_talk)),
        log(pool.editing) * in_file,
        log(pool.reach * 10.0) * in_file,
        log(reused) * (1.0 - is_call),
        log(reused) * is_call,
        log(repeats as f32) * is_call,
        log(beside.into_iter().flatten().map(|other| quoted(pool, other)).sum()),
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

pub fn name_signs(pool: &Pool, name: &Usage) -> [f32; NAME_SIGNS] {
    let (bytes, source) = (name.text.as_bytes(), &pool.sources[name.newest]);
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    [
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
        log(pool.editing),
    ]
}

pub fn of_chunk(pool: &Pool, index: usize) -> f32 {
    chance(&chunk_signs(pool, index), &CHUNK_WEIGHTS)
}

pub fn of_name(pool: &Pool, name: &Usage) -> f32 {
    chance(&name_signs(pool, name), &NAME_WEIGHTS)
}
