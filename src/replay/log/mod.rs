//! Reads the text of a file as a transcript, working out what kind of file it is.

mod bytes;
mod claude_code;
mod codex;
mod draft;
mod json;

pub use bytes::text_of;

use super::recording::{self, Recording};
use crate::base::error::{Code, Error, Result};
use crate::base::json::Node;
use json::{Json, Source};

/// Each takes far more memory than text, and WebAssembly has 4 GiB.
const MAX_VALUES: usize = 10_000_000;

/// The transcript as JSON, in the shape of `Transcript` in `pkg/src/replay-types.ts`. No text makes it panic.
pub fn read(text: &str) -> Result<String> {
    let source = Source::new(text);
    if source.has_more_values_than(MAX_VALUES) {
        return Err(Code::TooLarge.because("The file is past the limit of 10 million JSON values and keys."));
    }
    let values = source.parse().map_err(|(line, problem)| damaged(Some(line), &problem))?;
    let records: Vec<Node> = values.iter().map(Json::node).collect();
    let document = match &records[..] {
        [] => return Err(damaged(None, "The file is empty.")),
        // Some tools turn a log into one array.
        [Node::List(records)] if is_log(records) => from_log(records),
        records if is_log(records) => from_log(records),
        [only] if recording::is_conversation(only) => only.clone(),
        [first, _, ..] if recording::is_conversation(first) => {
            let problem = "The file goes on after a whole conversation. Give one conversation in a file.";
            return Err(damaged(source.line_of(&records[1]).or_else(|| source.line_of_value(1)), problem));
        }
        messages => Node::List(messages.to_vec()),
    };
    let line_of = |culprit: &Node| {
        let is_culprit = |message: &Node| std::ptr::eq(message, culprit);
        let record = document.items().iter().position(is_culprit).filter(|_| records.len() > 1);
        source.line_of(culprit).or_else(|| source.line_of_value(record?))
    };
    let recording =
        Recording::of(&document).map_err(|fault| damaged(fault.culprit.and_then(line_of), &fault.problem))?;
    let mut fields = vec![
        ("format", Node::Text(recording.format.name())),
        ("model", recording.model.map_or(Node::Null, Node::Text)),
        ("system", recording.system.clone()),
        ("tools", recording.tools.clone()),
        ("messages", Node::List(recording.messages.to_vec())),
        ("calls", document.get("calls").clone()),
        ("notes", document.get("notes").clone()),
    ];
    fields.retain(|(_, value)| !value.is_null());
    Ok(json::write(&Node::Map(fields)))
}

fn is_log(records: &[Node]) -> bool {
    records.iter().any(|record| claude_code::is_record(record) || codex::is_record(record))
}

fn from_log<'a>(records: &[Node<'a>]) -> Node<'a> {
    let draft = if records.iter().any(codex::is_record) { codex::read(records) } else { claude_code::read(records) };
    draft.finish()
}

fn damaged(line: Option<usize>, problem: &str) -> Error {
    Code::InvalidHistory.because(line.map_or(problem.into(), |line| format!("Line {line}: {problem}")))
}
