//! Works out the format of messages by letting each format read them, so that none is described twice.

use super::recording::Fault;
use crate::base::json::Node;
use crate::base::models::{Model, Vendor};
use crate::formats::Format;
use crate::formats::Reader;
use crate::history::Kind;

/// How well a format understood the messages.
#[derive(Default)]
struct Reading {
    refused: usize,
    first_refusal: Option<(usize, String)>,
    /// Messages in which it found nothing that it knows, and parts that it could only pass through.
    puzzles: usize,
    has_text: bool,
}

fn read(messages: &[Node], format: &dyn Format, most_refused: usize) -> Reading {
    let (model, mut reading) = (Model::named("", Vendor::Other), Reading::default());
    for (index, message) in messages.iter().enumerate() {
        if reading.refused > most_refused {
            break;
        }
        let mut reader = Reader::new(&model, index);
        let read = match message {
            Node::Map(_) => format.read(message, &mut reader),
            other => Err(format!("is {}, not a message", other.describe())),
        };
        if let Err(problem) = read {
            reading.refused += 1;
            reading.first_refusal.get_or_insert((index, problem));
            continue;
        }
        for entry in reader.finish() {
            let is_empty = entry.parts.is_empty() && entry.reasoning.is_empty();
            let opaque = entry.parts.iter().filter(|part| matches!(part.kind, Kind::Opaque));
            reading.puzzles += usize::from(is_empty) + opaque.count();
            reading.has_text |= entry.has(|part| !matches!(part.kind, Kind::Opaque));
        }
    }
    reading
}

/// The first of `candidates` that reads the messages best, if it accepts them all.
pub fn format<'a>(
    messages: &'a [Node<'a>],
    candidates: &[&'static dyn Format],
) -> Result<&'static dyn Format, Fault<'a>> {
    let misfit = |reading: &Reading| (reading.refused, reading.puzzles);
    let mut best: Option<(&'static dyn Format, Reading)> = None;
    for &format in candidates {
        let reading = read(messages, format, best.as_ref().map_or(usize::MAX, |(_, best)| best.refused));
        if reading.has_text && best.as_ref().is_none_or(|(_, best)| misfit(&reading) < misfit(best)) {
            if misfit(&reading) == (0, 0) {
                return Ok(format);
            }
            best = Some((format, reading));
        }
    }
    match best {
        Some((format, Reading { first_refusal: None, .. })) => Ok(format),
        Some((format, Reading { first_refusal: Some((index, problem)), .. })) => Err(Fault {
            problem: format!("messages[{index}] {problem}. The others are in the format \"{}\".", format.name()),
            culprit: messages.get(index),
        }),
        None if messages.is_empty() => Err(Fault { problem: "There are no messages.".into(), culprit: None }),
        None => {
            let names: Vec<_> = candidates.iter().map(|format| format.name()).collect();
            let problem = format!("These are not messages in a format that was tried: {}.", names.join(", "));
            Err(Fault { problem, culprit: messages.first() })
        }
    }
}
