//! Works out the format of messages by letting each format read them, so that none is described twice.

use super::log::SUPPORTED;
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
    /// Messages in which it found something that it knows.
    understood: usize,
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
        let mut is_understood = false;
        for entry in reader.finish() {
            let is_empty = entry.parts.is_empty() && entry.reasoning.is_empty();
            let opaque = entry.parts.iter().filter(|part| matches!(part.kind, Kind::Opaque));
            reading.puzzles += usize::from(is_empty) + opaque.count();
            is_understood |= !entry.reasoning.is_empty() || entry.has(|part| !matches!(part.kind, Kind::Opaque));
        }
        reading.understood += usize::from(is_understood);
    }
    reading
}

/// The first of `candidates` that reads the messages best, if it accepts them all.
pub fn format<'n, 'a>(
    messages: &'n [Node<'a>],
    candidates: &[&'static dyn Format],
) -> Result<&'static dyn Format, Fault<'n, 'a>> {
    let misfit = |reading: &Reading| (reading.refused, reading.puzzles);
    let mut best: Option<(&'static dyn Format, Reading)> = None;
    for &format in candidates {
        let reading = read(messages, format, best.as_ref().map_or(usize::MAX, |(_, best)| best.refused));
        // Formats pass unknown items through, so one may accept an unknown agent's log and make nothing of it.
        let least_understood = if candidates.len() == 1 { 1 } else { messages.len().div_ceil(2).max(1) };
        if reading.understood >= least_understood
            && best.as_ref().is_none_or(|(_, best)| misfit(&reading) < misfit(best))
        {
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
            let problem = match candidates {
                [stated] => format!("These are not messages in the format \"{}\".", stated.name()),
                _ => format!("These are not messages in a known format. {SUPPORTED}"),
            };
            Err(Fault { problem, culprit: if candidates.len() == 1 { messages.first() } else { None } })
        }
    }
}
