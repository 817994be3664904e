//! Fits the working set's weights on a folder of transcripts, and prints `src/select/working_set/weights.rs`.
//! It also reports how much of the later need they catch in repositories that they were not fitted to.
//!
//!     cargo run --release --example fit -- FOLDER [FOLD] > weights.rs
//!
//! With a FOLD from 0 to 3, a quarter of the repositories is left out and listed, for checking the whole policy on those.

use context_compactor::base::json::Node;
use context_compactor::base::text::names::names;
use context_compactor::engine::Engine;
use context_compactor::reading::files::Files;
use context_compactor::reading::{Effect, Reading};
use context_compactor::select::working_set::pool::Pool;
use context_compactor::select::working_set::signs::Reader;
use context_compactor::select::working_set::usage::bare;
use context_compactor::select::working_set::{Scope, weights};
use context_compactor::settings::{Counting, Options, Settings};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

const TURNS_BETWEEN_SAMPLES: usize = 8;
const TURNS_AHEAD: usize = 30;
const FOLDS: usize = 4;
/// Of the samples that earn nothing, one in this many is kept, and counts for the rest.
const THINNING: usize = 8;
const MODELS: [(&str, &str); 3] = [("FILE", "FileSigns"), ("TEXT", "TextSigns"), ("NAME", "NameSigns")];

struct Sample {
    signs: Vec<f32>,
    /// The share of some later step's needs that it would have met.
    credit: f32,
    tokens: f32,
    stands_for: f32,
}

/// What one step quotes that nothing since the sample has shown.
struct Needs<'t> {
    lines: Vec<&'t str>,
    names: Vec<&'t str>,
}

fn needs<'t>(ahead: &Reading<'t>) -> Vec<Needs<'t>> {
    let (mut shown, mut steps) = (FxHashSet::default(), Vec::new());
    for (id, part) in ahead.transcript.parts(ahead.range.clone()) {
        if let Some(action) = ahead.action(id).filter(|action| action.call == id) {
            let intent = &action.intent;
            let hunks = intent
                .touches
                .iter()
                .flat_map(|touch| if let Effect::Edits(hunks) = &touch.effect { &hunks[..] } else { &[] });
            let anchors = hunks.flat_map(|hunk| &hunk.old).map(|line| bare(line)).filter(|line| line.len() >= 14);
            let texts = intent.arguments.iter().map(|field| field.value).chain([intent.command]);
            let long_lines = texts
                .clone()
                .filter(|text| text.trim().contains('\n'))
                .flat_map(str::lines)
                .map(bare)
                .filter(|line| line.len() >= 30);
            let lines: Vec<_> = anchors.clone().chain(long_lines).filter(|line| shown.insert(*line)).collect();
            // A name in an edit's anchor comes with its line.
            shown.extend(anchors.flat_map(names));
            steps.push(Needs { lines, names: texts.flat_map(names).filter(|name| shown.insert(*name)).collect() });
        }
        shown.extend(part.plain().lines().map(bare).chain(names(part.plain())));
    }
    steps
}

/// What each text that is on offer would earn, if every step were worth one.
fn credits<'t>(
    steps: impl Iterator<Item = &'t Vec<&'t str>>,
    mut is_offered: impl FnMut(&str) -> bool,
) -> FxHashMap<&'t str, f32> {
    let mut credits = FxHashMap::default();
    for step in steps {
        let needed: Vec<_> = step.iter().filter(|text| is_offered(text)).collect();
        credits.extend(needed.iter().map(|text| (**text, 1.0 / needed.len() as f32)));
    }
    credits
}

fn samples(file: &Value) -> [Vec<Sample>; 3] {
    let options = Options::from_json(json!({ "format": file["format"], "maxTokens": 100_000 })).unwrap();
    let mut engine = Engine::new(Settings::new(&options, Counting::Estimated).unwrap(), None, None).unwrap();
    engine.read(0, file["messages"].as_array().unwrap().iter().map(Node::from)).unwrap();
    let (transcript, settings, opening) = (&engine.transcript, &engine.settings, 0..engine.inputs().opening.end);
    let turns = Reading::of(transcript, 0..transcript.len(), settings).turns;
    let (mut found, mut random) = (<[Vec<Sample>; 3]>::default(), fastrand::Rng::with_seed(1));
    let mut add = |model: usize, signs: &dyn Fn() -> Vec<(&'static str, f32)>, credit: f32, bytes: usize| {
        if credit > 0.0 || random.usize(..THINNING) == 0 {
            let (signs, stands_for) = (
                signs().into_iter().map(|(_, value)| value).collect(),
                if credit > 0.0 { 1.0 } else { THINNING as f32 },
            );
            found[model].push(Sample { signs, credit: credit.min(1.0), tokens: bytes as f32 / 3.6 + 1.0, stands_for });
        }
    };
    for turn in (8..turns.len().saturating_sub(TURNS_AHEAD / 4)).step_by(TURNS_BETWEEN_SAMPLES) {
        let (cut, end) = (turns[turn - 3], turns[turn]);
        let reading = Reading::of(transcript, 0..end, settings);
        let files = Files::replay(&reading, cut, None);
        let scope = Scope { cut, kept: std::slice::from_ref(&opening), quoted: &[], in_prompt: "", only_files: None };
        let mut pool = Pool::gather(&reading, &files, &scope);
        let steps = needs(&Reading::of(
            transcript,
            end..turns.get(turn + TURNS_AHEAD).copied().unwrap_or(transcript.len()),
            settings,
        ));
        let mut for_lines = credits(steps.iter().map(|step| &step.lines), |line| {
            pool.usage.line(line).is_offered && !pool.usage.line(line).is_in_prompt
        });
        let for_names = credits(steps.iter().map(|step| &step.names), |name| {
            pool.usage.name(name).is_some_and(|name| name.home.is_some() && !name.is_in_prompt)
        });
        let reader = Reader::new(&pool, &reading, &files);
        for source in &pool.sources {
            let of_file = source.file.map(|file| reader.of_file(source, file));
            for (nth, chunk) in pool.chunks[source.chunks.clone()]
                .iter()
                .enumerate()
                .filter(|(_, chunk)| chunk.new * 2 > chunk.distinct)
            {
                // Only the first copy of a line earns, as only one would be kept.
                let credit =
                    pool.rows[chunk.rows.clone()].iter().filter_map(|row| for_lines.remove(bare(row.text))).sum();
                match &of_file {
                    Some(signs) => add(0, &|| signs[nth].named(), credit, chunk.bytes),
                    None => add(1, &|| reader.of_text(source, chunk).named(), credit, chunk.bytes),
                }
            }
        }
        for (name, home) in
            pool.usage.names.iter().filter(|name| !name.is_in_prompt).filter_map(|name| Some((name, name.home?.chunk)))
        {
            add(
                2,
                &|| reader.of_name(name, &pool.chunks[home]).named(),
                for_names.get(name.text).copied().unwrap_or(0.0),
                name.text.len(),
            );
        }
    }
    found
}

fn chance(sample: &Sample, weights: &[f32]) -> f32 {
    1.0 / (1.0 + (-sample.signs.iter().zip(weights).map(|(sign, weight)| sign * weight).sum::<f32>()).exp())
}

/// Ridge logistic regression by Newton's method. A long transcript counts for the square root of its length.
fn fit(transcripts: &[&Vec<Sample>], size: usize) -> Vec<f32> {
    const RIDGE: f64 = 3.0;
    const FULL_WEIGHT_SAMPLES: f64 = 10_000.0;
    let mut weights = vec![0f32; size];
    for _ in 0..14 {
        let mut rows = vec![vec![0f64; size + 1]; size];
        for samples in transcripts {
            let share = (FULL_WEIGHT_SAMPLES / samples.len() as f64).sqrt().min(1.0);
            for sample in samples.iter() {
                let (chance, share) = (f64::from(chance(sample, &weights)), share * f64::from(sample.stands_for));
                for (row, &sign) in rows.iter_mut().zip(&sample.signs).filter(|(_, sign)| **sign != 0.0) {
                    let curve = share * f64::from(sign) * chance * (1.0 - chance);
                    row.iter_mut().zip(&sample.signs).for_each(|(cell, &other)| *cell += curve * f64::from(other));
                    row[size] += share * f64::from(sign) * (f64::from(sample.credit) - chance);
                }
            }
        }
        for (index, row) in rows.iter_mut().enumerate() {
            // The first sign is the bias, which is free.
            let ridge = if index == 0 { 0.01 } else { RIDGE };
            row[index] += ridge;
            row[size] -= ridge * f64::from(weights[index]);
        }
        for pivot in 0..size {
            let lead = rows[pivot].clone();
            for (_, row) in rows.iter_mut().enumerate().filter(|(index, _)| *index != pivot) {
                let factor = row[pivot] / lead[pivot];
                row.iter_mut().zip(&lead).for_each(|(cell, lead)| *cell -= factor * lead);
            }
        }
        weights
            .iter_mut()
            .enumerate()
            .for_each(|(index, weight)| *weight += (rows[index][size] / rows[index][index]) as f32);
    }
    weights
}

/// The share of all credit in the best-ranked fifth of the tokens.
fn caught(mut ranked: Vec<(f32, &Sample)>) -> f32 {
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let size = |sample: &Sample| f64::from(sample.tokens * sample.stands_for);
    let mut left = ranked.iter().map(|(_, sample)| size(sample)).sum::<f64>() / 5.0;
    let best = ranked.iter().take_while(|(_, sample)| {
        left -= size(sample);
        left > 0.0
    });
    best.map(|(_, sample)| sample.credit).sum::<f32>() / ranked.iter().map(|(_, sample)| sample.credit).sum::<f32>()
}

/// Each transcript's samples, with the fold of its repository.
fn load(folder: &str, left_out: Option<usize>) -> Vec<(usize, [Vec<Sample>; 3])> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    let (mut repositories, mut all) = (Vec::new(), Vec::new());
    for path in paths {
        let file: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let repository = file["source"]["repo"].as_str().map_or_else(|| path.display().to_string(), String::from);
        let place = repositories.iter().position(|known| *known == repository).unwrap_or(repositories.len());
        repositories.extend((place == repositories.len()).then_some(repository));
        if left_out == Some(place % FOLDS) {
            eprintln!("left out: {}", path.file_stem().unwrap().display());
        } else {
            all.push((place % FOLDS, samples(&file)));
        }
    }
    all
}

fn main() {
    let folder = std::env::args().nth(1).expect("give a folder of transcripts");
    let left_out = std::env::args().nth(2).map(|fold| fold.parse().expect("the fold is a number"));
    let all = load(&folder, left_out);
    println!("//! Written by `bench/fit.rs`, from the recorded runs that `docs/benchmarks.md` describes.\n");
    println!("use super::signs::{{FileSigns, NameSigns, TextSigns}};");
    for (model, signs) in [weights::FILE.named(), weights::TEXT.named(), weights::NAME.named()].iter().enumerate() {
        let in_folds = |test: &dyn Fn(usize) -> bool| -> Vec<_> {
            all.iter().filter(|(fold, _)| test(*fold)).map(|(_, samples)| &samples[model]).collect()
        };
        let rank = |test: &dyn Fn(usize) -> bool, weights: &[f32]| -> Vec<_> {
            in_folds(test)
                .into_iter()
                .flatten()
                .map(|sample| (chance(sample, weights) / sample.tokens, sample))
                .collect()
        };
        let (weights, (constant, kind)) = (fit(&in_folds(&|_| true), signs.len()), MODELS[model]);
        println!("\npub const {constant}: {kind} = {kind} {{");
        signs.iter().zip(&weights).for_each(|((name, _), weight)| println!("    {name}: {weight:.2},"));
        println!("}};");
        if left_out.is_none() {
            let held_out = (0..FOLDS)
                .flat_map(|fold| rank(&|other| other == fold, &fit(&in_folds(&|other| other != fold), signs.len())));
            let (fitted, held_out) = (caught(rank(&|_| true, &weights)), caught(held_out.collect()));
            eprintln!("{kind}: a fifth of the tokens catches {fitted:.3} fitted, {held_out:.3} held out");
        }
    }
}
