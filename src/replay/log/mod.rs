//! Reads the text of a file as transcripts, working out what kind of file it is.
//!
//! Each agent has a reader, which turns its log into a `Draft`: the messages that it sent, and a `Call` for each request.

mod build;
mod bytes;
mod call;
mod claude_code;
mod cline;
mod codex;
mod copilot;
mod draft;
mod exports;
mod gemini_cli;
mod json;
mod opencode;
mod openhands;
mod pi;
mod swe_agent;
mod tree;

pub use bytes::text_of;

use super::recording::{self, Fault, Recording};
use crate::base::error::{Code, Error, Result};
use crate::base::json::Node;
use build::{list, object, optional};
use draft::Draft;
use json::{Json, Source};

/// For the message about any other file.
pub const SUPPORTED: &str = "Replay reads messages and request bodies of OpenAI Chat and Responses, Anthropic, Gemini \
                             and the AI SDK; logs of Claude Code, Codex, pi, opencode, Gemini CLI, Copilot CLI, Cline, \
                             OpenHands, SWE-agent and mini-swe-agent; and ChatGPT and ShareGPT exports.";
const LONGEST_NOTE: &str = "The file holds several conversations. This is the longest.";
/// Each takes far more memory than text, and WebAssembly has 4 GiB.
const MAX_VALUES: usize = 10_000_000;

/// Which to read, of a file that holds several conversations.
#[derive(Clone, Copy, PartialEq)]
pub enum Conversations {
    All,
    Longest,
}

/// A JSON array of at least one `Transcript`, as in `pkg/src/replay-types.ts`. No text makes it panic.
pub fn read(text: &str, wanted: Conversations) -> Result<String> {
    let source = Source::new(text);
    if source.has_more_values_than(MAX_VALUES) {
        return Err(Code::TooLarge.because("The file is past the limit of 10 million JSON values and keys."));
    }
    let values = source.parse().map_err(|(line, problem)| damaged(Some(line), &problem))?;
    let records: Vec<Node> = values.iter().map(Json::node).collect();
    let documents = match (drafts(&records), &records[..]) {
        (Some(drafts), _) => chosen(drafts, wanted).into_iter().map(Draft::finish).collect(),
        (None, []) => return Err(damaged(None, "The file is empty.")),
        (None, [only]) if recording::is_conversation(only) => vec![only.clone()],
        (None, [first, second, ..]) if recording::is_conversation(first) => {
            let problem = "The file goes on after a whole conversation. Give one conversation in a file.";
            return Err(damaged(source.line_of(second).or_else(|| source.line_of_value(1)), problem));
        }
        (None, messages) => vec![list(messages.to_vec())],
    };
    let transcripts = documents.iter().map(|document| {
        let line_of = |culprit: &Node| {
            let place = document.items().iter().position(|message| std::ptr::addr_eq(message, culprit));
            source.line_of(culprit).or_else(|| if records.len() > 1 { source.line_of_value(place?) } else { None })
        };
        transcript(document).map_err(|fault| damaged(fault.culprit.and_then(line_of), &fault.problem))
    });
    Ok(json::write(&list(transcripts.collect::<Result<Vec<_>>>()?)))
}

/// Unset if the file is neither an agent's log nor an export.
fn drafts<'a>(values: &[Node<'a>]) -> Option<Vec<Draft<'a>>> {
    // A log may have been turned into one array.
    let records = if let [array @ Node::List(_)] = values { array.items() } else { values };
    let first = records.first()?;
    let messages = if records.len() == 1 && first.has("messages") { first.get("messages").items() } else { records };
    let each = |read: fn(&Node<'a>) -> Draft<'a>| records.iter().map(read).collect();
    Some(if records.iter().any(codex::is_record) {
        vec![codex::read(records)]
    } else if records.iter().any(claude_code::is_record) {
        vec![claude_code::read(records)]
    } else if pi::is_log(records) {
        vec![pi::read(records)]
    } else if copilot::is_log(records) {
        vec![copilot::read(records)]
    } else if gemini_cli::is_log(records) {
        vec![gemini_cli::read(records)]
    } else if openhands::is_log(records) {
        vec![openhands::read(records)]
    } else if records.iter().any(openhands::holds_events) {
        each(|run| openhands::read(std::slice::from_ref(run)))
    } else if opencode::is_log(first) {
        each(opencode::read)
    } else if swe_agent::is_log(first) {
        each(swe_agent::read)
    } else if records.iter().any(exports::is_chatgpt) {
        each(exports::read_chatgpt)
    } else if records.iter().any(exports::is_sharegpt) {
        each(exports::read_sharegpt)
    } else if exports::is_item_list(first) {
        each(exports::read_item_list)
    } else if first.has("format") {
        // A transcript of ours says all that there is to know.
        return None;
    } else if swe_agent::is_mini_log(first, messages) {
        vec![swe_agent::read_mini(first, messages)]
    } else if cline::is_log(messages) {
        vec![cline::read(first, messages)]
    } else {
        return None;
    })
}

/// Conversations that never got a reply are passed over, unless there is no other.
fn chosen(mut drafts: Vec<Draft>, wanted: Conversations) -> Vec<Draft> {
    if drafts.iter().any(|draft| !draft.calls.is_empty()) {
        drafts.retain(|draft| !draft.calls.is_empty());
    }
    if wanted == Conversations::Longest && drafts.len() > 1 {
        drafts.sort_by_key(|draft| std::cmp::Reverse(draft.messages.len()));
        drafts.truncate(1);
        drafts[0].note(LONGEST_NOTE);
    }
    drafts
}

fn transcript<'n, 'a>(document: &'n Node<'a>) -> std::result::Result<Node<'a>, Fault<'n, 'a>> {
    let recording = Recording::of(document)?;
    Ok(object([
        ("format", Node::Text(recording.format.name())),
        ("title", optional(document.get("title").text())),
        ("model", optional(recording.model)),
        ("system", recording.system.clone()),
        ("tools", recording.tools.clone()),
        ("messages", list(recording.messages.to_vec())),
        ("calls", document.get("calls").clone()),
        ("notes", document.get("notes").clone()),
    ]))
}

fn damaged(line: Option<usize>, problem: &str) -> Error {
    Code::InvalidHistory.because(line.map_or(problem.into(), |line| format!("Line {line}: {problem}")))
}
