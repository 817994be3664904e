//! How true and how whole the files in a record are, on a folder of transcripts.
//!
//!     cargo run --release --example agreement -- FOLDER [--misses]
//!
//! Whenever an agent reads a file again, the lines that we held as current, with no caution, are compared with what it got.

use context_compactor::base::json::Node;
use context_compactor::engine::{Engine, Step};
use context_compactor::reading::files::{Doubt, File, Files, Line, Stretch};

use context_compactor::reading::{Reading, Voice, Yield, voice};
use context_compactor::settings::{Counting, Options, Request, Settings};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

#[derive(Default)]
struct Figures {
    compared: usize,
    wrong: usize,
    /// The same, for lines that the agent saw since the user last spoke. In between, a user may edit files unseen.
    compared_in_turn: usize,
    wrong_in_turn: usize,
    files_shown: usize,
    pieces: usize,
}

fn engine(file: &Value) -> Engine {
    let options = json!({ "format": file["format"], "model": "claude-sonnet-4-6", "maxTokens": 100_000 });
    Engine::new(Settings::new(&Options::from_json(options).unwrap(), Counting::Estimated).unwrap(), None, None).unwrap()
}

/// The lines that we held and that a read should have shown, each with whether it did.
fn compare<'f, 't>(held: &'f File<'t>, read: &Stretch) -> Vec<(&'f Line<'t>, bool)> {
    let got: FxHashSet<_> = read.lines.iter().map(|line| line.text.trim_end()).collect();
    let is_whole = read.first == Some(1) && read.is_last;
    let covers = |number: Option<u32>| {
        is_whole
            || number
                .zip(read.first)
                .is_some_and(|(number, first)| (first..first + read.lines.len() as u32).contains(&number))
    };
    let lines = held.text.stretches.iter().flat_map(|stretch| {
        (0..).zip(&stretch.lines).map(|(nth, line)| (stretch.first.map(|first| first + nth), line))
    });
    lines
        .filter(|(number, line)| covers(*number) && !line.text.trim_end().is_empty())
        .map(|(_, line)| (line, got.contains(line.text.trim_end())))
        .collect()
}

fn add_agreement(name: &str, file: &Value, figures: &mut Figures, prints_misses: bool) {
    let mut engine = engine(file);
    engine.read(0, file["messages"].as_array().unwrap().iter().map(Node::from)).unwrap();
    let (transcript, settings) = (&engine.transcript, &engine.settings);
    let reading = Reading::of(transcript, 0..transcript.len(), settings);
    for action in reading.actions.iter().filter(|action| action.yields == Yield::FileText) {
        let Some(result) = action.result else { continue };
        let user_spoke = (0..action.call.entry).rfind(|&entry| voice(transcript, entry) == Voice::User);
        let before = Files::replay(&reading, action.call.entry, None);
        let step = Reading::of(transcript, action.call.entry..result.entry + 1, settings);
        let Some(alone) = step.action(action.call) else { continue };
        let fresh = Files::replay(&step, result.entry + 1, None);
        for touch in &alone.intent.touches {
            let (Some(held), Some(got)) = (before.find(action, touch), fresh.find(alone, touch)) else { continue };
            let (held, got) = (&before.list[held], &fresh.list[got]);
            if held.doubts.iter().any(|doubt| !matches!(doubt, Doubt::Assumed(_))) || !got.changes.is_empty() {
                continue;
            }
            let own = got
                .text
                .stretches
                .iter()
                .filter(|stretch| stretch.lines.first().is_some_and(|line| line.source == result));
            let lines: Vec<_> = own.flat_map(|read| compare(held, read)).collect();
            let wrong: Vec<_> = lines.iter().filter(|(_, agrees)| !agrees).collect();
            (figures.compared, figures.wrong) = (figures.compared + lines.len(), figures.wrong + wrong.len());
            let is_in_turn = |(line, _): &&(&Line, bool)| Some(line.source.entry) > user_spoke;
            figures.compared_in_turn += lines.iter().filter(is_in_turn).count();
            figures.wrong_in_turn += wrong.iter().copied().filter(is_in_turn).count();
            if let (Some((line, _)), true) = (wrong.first(), prints_misses) {
                println!(
                    "{} of {} {name} {} {}: {:.60}",
                    wrong.len(),
                    lines.len(),
                    action.call.entry,
                    action.brief(120),
                    line.text
                );
            }
        }
    }
}

/// Replays the run with no summariser, and counts the stretches of text in each file of each new record.
fn add_pieces(file: &Value, figures: &mut Figures) {
    let (mut engine, messages) = (engine(file), file["messages"].as_array().unwrap());
    for call in file["calls"].as_array().into_iter().flatten() {
        let (known, upto) = (engine.transcript.messages(), call["upTo"].as_u64().unwrap() as usize);
        engine.read(known.min(upto), messages[known.min(upto)..upto].iter().map(Node::from)).unwrap();
        engine.begin(Request { now: call["at"].as_f64().unwrap_or(0.0), ..Request::default() });
        if !matches!(engine.step(), Ok(Step::Done(done)) if done.compacted) {
            continue;
        }
        for block in engine.record_texts().iter().take(1).flat_map(|record| record.split("\n<ctx:file ").skip(1)) {
            let lines: Vec<_> = block.lines().skip(1).take_while(|line| *line != "</ctx:file>").collect();
            let pieces = lines.split(|line| line.starts_with("<ctx:")).filter(|piece| !piece.is_empty()).count();
            (figures.files_shown, figures.pieces) =
                (figures.files_shown + usize::from(pieces > 0), figures.pieces + pieces);
        }
    }
}

fn main() {
    let folder = std::env::args().nth(1).expect("give a folder of transcripts");
    let mut figures = Figures::default();
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "json")) {
        let file: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        add_agreement(
            &path.file_stem().unwrap().to_string_lossy(),
            &file,
            &mut figures,
            std::env::args().any(|flag| flag == "--misses"),
        );
        add_pieces(&file, &mut figures);
    }
    let Figures { compared, wrong, compared_in_turn, wrong_in_turn, files_shown, pieces } = figures;
    let agreeing =
        |wrong: usize, of: usize| format!("{:.2}% of {of} lines agree", 100.0 - 100.0 * wrong as f64 / of as f64);
    println!("{}", agreeing(wrong, compared));
    println!("{} where the user has not spoken in between", agreeing(wrong_in_turn, compared_in_turn));
    println!("{:.2} pieces for each of {files_shown} files shown", pieces as f64 / files_shown as f64);
}
