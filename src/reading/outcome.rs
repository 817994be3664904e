//! How a call ended. Only a flag, an exit code or a result that says so and nothing else settles that.

use super::intent::{Intent, Tool, is_named};
use crate::base::text;
use crate::history::{Part, Readable};

/// An envelope's header, and the notices after its body, are no longer than this.
const ENVELOPE_LINES: usize = 6;
/// A larger JSON result is data, whatever its fields are called.
const LARGEST_STATUS: usize = 4000;

/// A plain acknowledgement has one of these words, and no word that is in neither list.
const DONE: &[&str] = &[
    "success",
    "successfully",
    "succeeded",
    "ok",
    "done",
    "applied",
    "updated",
    "edited",
    "written",
    "wrote",
    "created",
    "saved",
    "replaced",
    "modified",
    "deleted",
    "removed",
    "patched",
    "remembered",
];
const FILLER: &[&str] = &[
    "the",
    "file",
    "files",
    "has",
    "have",
    "been",
    "was",
    "were",
    "edit",
    "edits",
    "patch",
    "text",
    "in",
    "to",
    "at",
    "and",
    "new",
    "bytes",
    "lines",
    "block",
    "blocks",
    "occurrence",
    "occurrences",
    "following",
    "changes",
    "overwrote",
];
/// Any of these near the start makes a result unclear, however it begins.
const DOUBTS: &[&str] =
    &["not ", "n't ", "fail", "error", "revert", "rolled", "reject", "denied", "declin", "but ", "dry run", "pending"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Worked,
    Failed,
    Unknown,
}

/// A result without the envelope that a harness put around it.
pub struct Opened<'t> {
    pub body: &'t str,
    pub exit_code: Option<i64>,
    pub outcome: Outcome,
}

pub fn open<'t>(result: &'t Part, intent: &Intent) -> Opened<'t> {
    let is_json_file =
        intent.touches.iter().any(|touch| [".json", ".jsonl", ".ipynb"].iter().any(|end| touch.path.ends_with(end)));
    let (mut body, mut exit_code, mut verdict) = (result.plain(), None, None);
    if !intent.prints.is_empty()
        && (is_json_file || result.text.contains('\n'))
        && !result.text.starts_with("{\"output\"")
    {
        // What was printed may itself be JSON.
        body = &result.text;
    } else if let Some(unpacked) = result.unpacked() {
        (exit_code, verdict) = read_status(unpacked);
        body = main_text(unpacked, exit_code.is_some()).unwrap_or(body);
    } else if body.starts_with('{') && body.len() <= LARGEST_STATUS {
        (exit_code, verdict) = Readable::parse(body).map_or((None, None), |fields| read_status(&fields));
    }
    if exit_code.is_some() {
        // The JSON was the envelope, so whatever looks like another is what the command printed.
    } else if intent.tool != Tool::Other && !(intent.tool == Tool::File && intent.only_looks) {
        (body, exit_code) = strip_envelope(body, intent.command);
    } else if intent.tool == Tool::Other && body.lines().take(ENVELOPE_LINES).any(|line| line == "Output:") {
        // A tool that waits for a command answers in the same envelope.
        if let (inner, code @ Some(_)) = strip_envelope(body, "") {
            (body, exit_code) = (inner, code);
        }
    }
    let outcome = match (exit_code, verdict) {
        _ if result.result().is_some_and(|link| link.failed) => Outcome::Failed,
        (Some(1.. | ..0), _) | (_, Some(false)) => Outcome::Failed,
        (Some(0), _) | (_, Some(true)) => Outcome::Worked,
        _ if intent.tool != Tool::Shell && !intent.only_looks && is_acknowledgement(body) => Outcome::Worked,
        _ => Outcome::Unknown,
    };
    Opened { body, exit_code, outcome }
}

/// The exit code in a JSON result, and whether its own top fields say that the call worked.
fn read_status(result: &Readable) -> (Option<i64>, Option<bool>) {
    let (mut exit_code, mut verdict, mut did_nothing) = (None, None, false);
    for field in result.fields().take(64).filter(|field| field.depth <= 2) {
        match (field.key, field.value, field.depth) {
            ("exit_code" | "exitCode" | "returncode", code, _) => exit_code = code.parse().ok(),
            ("error" | "isError" | "is_error", "" | "null" | "false" | "0", _) => {}
            ("error" | "isError" | "is_error", _, 1) | ("success" | "ok", "false", 1) => verdict = Some(false),
            ("success" | "ok", "true", 1) => verdict = verdict.or(Some(true)),
            (key, "false" | "0", _) => {
                did_nothing |= is_named(key, &["chang", "appl", "modif", "updat", "writ", "replac"])
            }
            (key, "true", _) => did_nothing |= is_named(key, &["dry", "pending", "preview", "skip", "cancel"]),
            _ => {}
        }
    }
    (exit_code, if did_nothing && verdict == Some(true) { None } else { verdict })
}

/// The one text that a JSON result wraps.
fn main_text(result: &Readable, is_of_command: bool) -> Option<&str> {
    let is_output = |key: &str| matches!(key, "" | "output" | "stdout" | "content" | "text" | "result");
    // A command's exit code or time may be longer than what it printed.
    let texts = result.fields().filter(|field| {
        !is_of_command || is_output(field.key) || !field.value.bytes().all(|byte| b"0123456789.-".contains(&byte))
    });
    let longest = texts.max_by_key(|field| field.value.len())?;
    (is_output(longest.key) && longest.depth <= 1 && result.text.len() - longest.value.len() < 80)
        .then_some(longest.value)
}

/// The figure in a line such as `Exit code: 2`, `Process exited with code 0` or `<returncode>1</returncode>`.
fn exit_code_in(line: &str) -> Option<i64> {
    let line = text::head(line, 60);
    // Most lines have none of the words, and this is far quicker than looking for them.
    let starts_word = |at: usize| text::starts_with_any(&line[at..], &["xit", "<ret"]);
    if !memchr::memchr3_iter(b'x', b'X', b'<', line.as_bytes()).any(starts_word) {
        return None;
    }
    let line = line.to_ascii_lowercase();
    let (before, after) = ["exit code", "exited with code", "exit status", "<returncode>"]
        .iter()
        .find_map(|words| text::split_once(&line, words))?;
    let digits = after.trim_start_matches([':', ' ']).trim_end_matches(|letter: char| !letter.is_ascii_digit());
    if before.split_whitespace().count() <= 3 { digits.parse().ok() } else { None }
}

fn strip_envelope<'t>(output: &'t str, command: &str) -> (&'t str, Option<i64>) {
    let (mut body, mut exit_code, mut length) = (output, None, 0);
    for (nth, line) in output.split_inclusive('\n').take(ENVELOPE_LINES).enumerate() {
        length += line.len();
        let code = exit_code_in(line);
        exit_code = exit_code.or(code);
        if matches!(line.trim_end(), "Output:" | "<output>") {
            body = &output[length..];
            break;
        }
        if nth == 0 && (code.is_some() || !command.is_empty() && line.trim_end() == command) {
            body = &output[length..];
        }
    }
    // Only a header's code counts, not one that the output happens to mention.
    if body.len() == output.len() {
        exit_code = None;
    }
    let (rest, last) = body.trim_end().split_at(body.trim_end().rfind('\n').map_or(0, |at| at + 1));
    match exit_code_in(last) {
        Some(code) if exit_code.is_none() => (rest, Some(code)),
        _ if last == "</output>" => (rest, exit_code),
        _ => (body, exit_code),
    }
}

pub fn raises_doubt(result: &str) -> bool {
    let start = text::head(result, 300).lines().take_while(|line| text::split_line_number(line).is_none());
    let words = start.flat_map(str::split_whitespace).filter(|word| !word.contains(['/', '\\']));
    let start = words.fold(String::new(), |all, word| all + word + " ").to_ascii_lowercase();
    DOUBTS.iter().any(|doubt| text::contains(&start, doubt))
}

/// Any word that we do not know makes it something else, which is then shown to the model as it is.
fn is_acknowledgement(result: &str) -> bool {
    let first_line = text::head(result.trim_start(), 600).lines().next().unwrap_or("");
    let sentence = first_line.split(". ").next().unwrap_or("").split('(').next().unwrap_or("");
    let mut says_done = false;
    for word in sentence
        .split_whitespace()
        .map(|word| word.trim_matches(|letter: char| letter.is_ascii_punctuation() && letter != '/'))
    {
        let is_in = |list: &[&str]| list.iter().any(|known| known.eq_ignore_ascii_case(word));
        let is_path_or_count = word.contains(['/', '\\', '.']) || word.parse::<u64>().is_ok_and(|count| count > 0);
        says_done |= is_in(DONE);
        if !(word.is_empty() || is_path_or_count || is_in(DONE) || is_in(FILLER)) {
            return false;
        }
    }
    says_done && !raises_doubt(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_acknowledgement_is_one() {
        for result in
            ["Edited.", "The file /a/b.go has been updated successfully.", "Successfully wrote 31 bytes to a.ts"]
        {
            assert!(is_acknowledgement(result), "{result}");
        }
        for result in
            ["Nothing was updated.", "Updated 0 files", "Edit applied. It was then rolled back.", "Datei gesperrt", ""]
        {
            assert!(!is_acknowledgement(result), "{result}");
        }
    }

    #[test]
    fn envelopes_come_off_and_give_their_code() {
        assert_eq!(strip_envelope("Wall time: 1 s\nProcess exited with code 3\nOutput:\nno\n", ""), ("no\n", Some(3)));
        assert_eq!(strip_envelope("<returncode>0</returncode>\n<output>\nyes\n</output>", ""), ("yes\n", Some(0)));
        assert_eq!(strip_envelope("a\nExit code 2\nb", ""), ("a\nExit code 2\nb", None));
    }
}
