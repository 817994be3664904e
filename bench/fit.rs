//! Fits the weights in `src/compact/working_set/worth.rs` on a folder of transcripts, and reports how much of
//! the later need they catch on transcripts that they were not fitted to.
//!
//!     cargo run --example fit -- FOLDER [FOLD]
//!
//! With a FOLD from 0 to 3, every fourth file from that one on is left out, for checking the whole policy on those.

use context_compactor::base::json::Node;
use context_compactor::base::text::has_line_numbers;
use context_compactor::base::text::names::names;
use context_compactor::compact::working_set::gather::{Scope, gather};
use context_compactor::compact::working_set::pool::{Kind, Pool, bare};
use context_compactor::compact::working_set::worth::{Model, Signs, chance, chunk_signs, name_signs};
use context_compactor::engine::Engine;
use context_compactor::history::Transcript;
use context_compactor::history::action::Use;
use context_compactor::settings::Settings;
use context_compactor::sort::Structure;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

const TURNS_BETWEEN_SAMPLES: usize = 5;
const TURNS_AHEAD: usize = 30;
const FOLDS: usize = 4;

struct Sample {
    signs: Signs,
    /// The share of some later step's needs that it would have met.
    credit: f32,
    tokens: f32,
}

/// For each action from `start` on, the lines and the names that it quotes and that nothing since `start` has shown.
fn needs(transcript: &Transcript, start: usize, end: usize) -> Vec<[Vec<&str>; 2]> {
    let (mut shown, mut steps) = (FxHashSet::default(), Vec::new());
    for (id, part) in transcript.parts(start..end) {
        let text = part.plain();
        if transcript.is_action(id) {
            let action = part.action();
            let lines = action.sections.iter().flat_map(|section| {
                let shortest = if section.role == Use::Replaced { 16 } else { 30 };
                text[section.range.clone()]
                    .lines()
                    .map(|line| bare(line, false))
                    .filter(move |line| line.len() >= shortest)
            });
            let named = action.sections.iter().map(|section| &text[section.range.clone()]);
            let named = named.chain(action.files.iter().map(|touch| &*touch.path)).flat_map(names);
            steps.push([
                lines.filter(|line| shown.insert(*line)).collect(),
                named.filter(|name| shown.insert(*name)).collect(),
            ]);
        }
        let is_numbered = has_line_numbers(text);
        shown.extend(text.lines().map(|line| bare(line, is_numbered)).chain(names(text)));
    }
    steps
}

/// What each line and each name that the prompt lacks would earn, if every step were worth one.
fn credits<'t>(pool: &Pool<'t>, steps: &[[Vec<&'t str>; 2]]) -> [FxHashMap<&'t str, f32>; 2] {
    [(0, &pool.line_usage.list), (1, &pool.names.list)].map(|(kind, known)| {
        let missing: FxHashSet<_> = known.iter().filter(|usage| !usage.covered).map(|usage| usage.text).collect();
        let mut credits = FxHashMap::default();
        for step in steps {
            let needed: Vec<_> = step[kind].iter().filter(|text| missing.contains(*text)).collect();
            credits.extend(needed.iter().map(|text| (**text, 1.0 / needed.len() as f32)));
        }
        credits
    })
}

fn samples(file: &Value) -> [Vec<Sample>; 3] {
    let settings = Settings::read(&Node::from(&json!({ "format": file["format"], "maxTokens": 100_000 }))).unwrap();
    let mut engine = Engine::new(settings, None, None).unwrap();
    engine.read(0, file["messages"].as_array().unwrap().iter().map(Node::from)).unwrap();
    let (transcript, opening) = (&engine.transcript, 0..engine.scene().opening.end);
    let turns = Structure::of(transcript, 0..transcript.len(), engine.settings.format.rules()).turns;
    let mut found = <[Vec<Sample>; 3]>::default();
    let mut add =
        |(model, signs): (Model, Signs), credit, tokens| found[model as usize].push(Sample { signs, credit, tokens });
    for turn in (8..turns.len().saturating_sub(TURNS_AHEAD / 4)).step_by(TURNS_BETWEEN_SAMPLES) {
        let mut pool = gather(
            transcript,
            &Scope {
                cut: turns[turn - 3],
                end: turns[turn],
                kept: std::slice::from_ref(&opening),
                earlier: &[],
                files: &[],
            },
        );
        let horizon = turns.get(turn + TURNS_AHEAD).copied().unwrap_or(transcript.len());
        let [for_lines, for_names] = credits(&pool, &needs(transcript, turns[turn], horizon));
        let signs: Vec<_> = pool.chunks.iter().map(|chunk| chunk_signs(&pool, chunk)).collect();
        for name in pool.names.list.iter().filter(|name| !name.covered) {
            let credit = for_names.get(name.text).copied().unwrap_or(0.0);
            add(name_signs(&pool, name), credit, name.text.len() as f32 / 3.6 + 1.0);
        }
        for (index, chunk) in pool.chunks.clone().iter().enumerate() {
            let lines = pool.lines[chunk.lines.clone()].iter().filter_map(|line| line.usage);
            let lines = lines.map(|usage| &pool.line_usage.list[usage]).filter(|usage| !usage.covered);
            let credit: f32 = lines.filter_map(|usage| for_lines.get(usage.text)).sum();
            let (bytes, novelty) = pool.novelty(chunk);
            // Only the newest copy of a text counts, as only one would be kept.
            if novelty > 0.4 && pool.sources[chunk.source].kind != Kind::Answer {
                pool.cover_chunk(chunk, pool.excerpt(index).0);
                add(signs[index], credit.min(1.0), bytes as f32 / 3.6 + 10.0);
            }
        }
    }
    found
}

/// Ridge logistic regression by Newton's method. A long transcript counts for the square root of its length.
fn fit(transcripts: &[&Vec<Sample>]) -> Vec<f32> {
    const RIDGE: f64 = 2.0;
    let size = transcripts.iter().find_map(|samples| samples.first()).unwrap().signs.len();
    let mut weights = vec![0f32; size];
    for _ in 0..14 {
        let mut rows = vec![vec![0f64; size + 1]; size];
        for samples in transcripts {
            let share = (20_000.0 / samples.len() as f64).sqrt().min(1.0);
            for sample in samples.iter() {
                let chance = f64::from(chance(&sample.signs, &weights));
                for (row, &sign) in rows.iter_mut().zip(&sample.signs).filter(|(_, sign)| **sign != 0.0) {
                    let curve = share * f64::from(sign) * chance * (1.0 - chance);
                    row.iter_mut().zip(&sample.signs).for_each(|(cell, &other)| *cell += curve * f64::from(other));
                    row[size] += share * f64::from(sign) * (f64::from(sample.credit) - chance);
                }
            }
        }
        for (index, row) in rows.iter_mut().enumerate() {
            row[index] += RIDGE;
            row[size] -= RIDGE * f64::from(weights[index]);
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

/// The share of all credit in the best-ranked tenth of the tokens.
fn caught(mut ranked: Vec<(f32, &Sample)>) -> f32 {
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut left = ranked.iter().map(|(_, sample)| f64::from(sample.tokens)).sum::<f64>() / 10.0;
    let best = ranked.iter().take_while(|(_, sample)| {
        left -= f64::from(sample.tokens);
        left > 0.0
    });
    best.map(|(_, sample)| sample.credit).sum::<f32>() / ranked.iter().map(|(_, sample)| sample.credit).sum::<f32>()
}

fn main() {
    let folder = std::env::args().nth(1).expect("give a folder of transcripts");
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    let left_out = std::env::args().nth(2).map(|fold| fold.parse().expect("the fold is a number"));
    let paths: Vec<_> =
        paths.iter().enumerate().filter(|(index, _)| Some(index % FOLDS) != left_out).map(|(_, path)| path).collect();
    let all: Vec<_> =
        paths.iter().map(|path| samples(&serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap())).collect();
    for model in [Model::File, Model::Other, Model::Name] {
        let in_folds = |test: &dyn Fn(usize) -> bool| -> Vec<_> {
            all.iter()
                .enumerate()
                .filter(|(index, _)| test(index % FOLDS))
                .map(|(_, samples)| &samples[model as usize])
                .collect()
        };
        let rank = |test: &dyn Fn(usize) -> bool, weights: &[f32]| -> Vec<_> {
            in_folds(test)
                .into_iter()
                .flatten()
                .map(|sample| (chance(&sample.signs, weights) / sample.tokens, sample))
                .collect()
        };
        let weights = fit(&in_folds(&|_| true));
        let held_out =
            (0..FOLDS).flat_map(|fold| rank(&|other| other == fold, &fit(&in_folds(&|other| other != fold))));
        println!("{model:?}: {weights:.2?}");
        println!(
            "  a tenth of the tokens catches {:.3} fitted, {:.3} held out",
            caught(rank(&|_| true, &weights)),
            caught(held_out.collect())
        );
    }
}
