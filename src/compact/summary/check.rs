//! Decides whether a reply is a summary, and puts back the names that it dropped.

use super::prompt::is_instruction;
use crate::base::estimate::estimate;
use crate::base::hash::{Hash, Set};
use crate::base::json::Node;
use crate::base::text;
use crate::base::text::names::names;
use crate::formats::usage::Usage;
use crate::history::Counter;

/// Keeps the state small, whatever the tokenizer.
const MOST_BYTES: usize = 9500;
const DROPPED_NAMES: &str = "\nAlso mentioned: ";
const UNFINISHED: &[&str] = &[
    "length",
    "max_",
    "max-",
    "tool",
    "function",
    "content",
    "error",
    "refusal",
    "safety",
    "incomplete",
    "recitation",
    "model_context",
];
const CALL_SYNTAX: &[&str] = &[
    "<tool_call",
    "<tool_use",
    "<function",
    "<invoke",
    "<|tool",
    "<|python_tag",
    "<｜tool",
    "<｜DSML",
    "[TOOL_CALLS]",
    "[TOOL_REQUEST]",
    "```tool_",
    "to=functions.",
];
const TRANSCRIPT_TAGS: &[&str] =
    &["<ctx:original", "<ctx:transcript", "<ctx:user", "<ctx:agent", "<ctx:call", "<ctx:output"];
const REFUSALS: &[&str] = &[
    "i'm sorry",
    "i am sorry",
    "sorry,",
    "i can't",
    "i cannot",
    "i’m sorry",
    "i can’t",
    "as an ai",
    "error:",
    "[object ",
];

/// What a callback gave.
#[derive(Debug, Default)]
pub struct Reply {
    pub text: String,
    /// Why there is no text: a throw, a timeout or a value of another type.
    pub failure: Option<String>,
    pub finish_reason: String,
    /// The callback read `messages`, so its writer may have seen turns beyond those in `prompt`.
    pub saw_messages: bool,
    pub usage: Option<Usage>,
}

impl Reply {
    /// Reads text, `{ text, finishReason, usage }` or `{ failure }`.
    pub fn read(node: &Node) -> Reply {
        let Some(text) = node.text().or(node.get("text").text()) else {
            let failure = node.get("failure").text().map(|failure| text::one_line(failure, 200));
            return Reply {
                failure: failure.or_else(|| Some(format!("returned {}, not text", node.describe()))),
                ..Reply::default()
            };
        };
        let reason = node.get("finishReason");
        // Open models print their reasoning ahead of the answer.
        let answer = match text.trim_start().strip_prefix("<think>") {
            Some(thinking) => thinking.split_once("</think>").map_or("", |(_, answer)| answer),
            None => text,
        };
        Reply {
            text: answer.trim().into(),
            failure: None,
            saw_messages: node.get("sawMessages").is_true(),
            finish_reason: reason.text().unwrap_or(reason.str("unified")).into(),
            usage: Usage::read(node.get("usage")),
        }
    }

    pub(super) fn usable_summary(&self, max_tokens: u32, counter: &Counter) -> Result<String, String> {
        let text = self.text.as_str();
        let has_line = |starts| text.lines().any(|line| text::starts_with_any(line.trim_start(), starts));
        let is_call_json = text.trim_start_matches("```json").trim_start().starts_with(['{', '['])
            && (text.contains("\"tool_calls\"")
                || text.contains("\"name\"")
                    && ["\"arguments\"", "\"input\"", "\"parameters\"", "\"args\""]
                        .iter()
                        .any(|key| text.contains(key)));
        let problem = match () {
            _ if self.failure.is_some() => return Err(self.failure.clone().unwrap_or_default()),
            _ if text::starts_with_any(&self.finish_reason, UNFINISHED) => {
                return Err(format!("stopped for the reason \"{}\"", text::head(&self.finish_reason, 40)));
            }
            _ if !text.chars().any(char::is_alphanumeric) || ["undefined", "null"].contains(&text) => {
                "returned no text"
            }
            _ if text::json_len(text) > MOST_BYTES || counter.text(text) > max_tokens + max_tokens / 10 => {
                "returned more than it had room for"
            }
            _ if is_call_json || has_line(CALL_SYNTAX) => "returned a tool call",
            _ if has_line(TRANSCRIPT_TAGS) => "copied or continued the transcript",
            _ if text.len() < 300 && text::starts_with_any(text, REFUSALS) => "refused, or returned an error",
            _ if is_looping(text) => "repeated itself",
            _ => return without_echoes(text).ok_or_else(|| "only repeated its prompt".into()),
        };
        Err(problem.into())
    }
}

/// The reply less our own tags and instructions, if it says anything else.
fn without_echoes(text: &str) -> Option<String> {
    let (mut kept, mut has_point) = (String::new(), false);
    for line in text.lines() {
        let (heading, point) = split_heading(line);
        let is_tag = text::starts_with_any(point, &["<ctx:", "</ctx:"]) && point.find('>') == Some(point.len() - 1);
        if !is_tag && !is_instruction(point) {
            has_point |= point.contains(char::is_alphanumeric);
            kept.extend([line, "\n"]);
        } else if let Some(heading) = heading {
            kept.extend([heading, ":\n"]);
        }
    }
    has_point.then(|| kept.trim().into())
}

/// Small models fall into saying one line or sentence over and over.
fn is_looping(text: &str) -> bool {
    // A loop has a way in or is cut off. One whole sentence repeated is a stand-in of a given size, as in a replay.
    let is_filler = text.split_once(". ").is_some_and(|(first, _)| {
        text.split(". ").all(|sentence| sentence.trim_end_matches('.') == first) && !first.contains('\n')
    });
    let lines: Vec<_> = text
        .split(['\n', '。'])
        .flat_map(|line| line.split(". "))
        .map(|line| line.trim_start_matches(|c: char| !c.is_alphabetic()))
        .filter(|line| line.len() > 12)
        .collect();
    !is_filler && lines.len() >= 8 && lines.iter().map(Hash::of).collect::<Set>().len() * 3 <= lines.len()
}

/// Adds, within `budget` tokens, the names that the agent used or the last summary held. The newest come first.
pub(super) fn with_dropped_names(summary: &str, [prose, earlier]: [&str; 2], budget: u32) -> String {
    let mut known: Set = names(summary).map(Hash::of).collect();
    let candidates = names(prose).collect::<Vec<_>>().into_iter().rev().chain(names(earlier));
    let (mut completed, mut left) = (String::from(summary), budget);
    for name in candidates.filter(|name| known.add(Hash::of(name))) {
        let Some(rest) = left.checked_sub(estimate(name) + 1).filter(|_| completed.len() < summary.len() + 1200) else {
            break;
        };
        completed.extend([if left == budget { DROPPED_NAMES } else { ", " }, name]);
        left = rest;
    }
    completed
}

/// A line's heading, if it has one, and the rest, however the model marked them up.
fn split_heading<'s>(line: &'s str) -> (Option<&'s str>, &'s str) {
    const HEADINGS: [&str; 10] = [
        "goal",
        "constraints",
        "decisions",
        "files",
        "errors",
        "plan",
        "next steps",
        "remaining",
        "what is left",
        "also mentioned",
    ];
    let plain = |text: &'s str| text.trim_start_matches(|c: char| "#*-•_ \t".contains(c)).trim_end();
    let (name, rest) = line.split_once(':').unwrap_or((line, ""));
    let name = plain(name).trim_end_matches(['*', '_', ' ']);
    let is_heading = HEADINGS.iter().any(|heading| name.eq_ignore_ascii_case(heading));
    (is_heading.then_some(name), plain(if is_heading { rest } else { line }))
}

/// The points under a heading of a summary.
pub fn section<'s>(summary: &'s str, wanted: &[&str]) -> Vec<&'s str> {
    let (mut points, mut is_wanted) = (Vec::new(), false);
    for (heading, point) in summary.lines().map(split_heading) {
        if let Some(name) = heading {
            is_wanted = wanted.iter().any(|heading| name.eq_ignore_ascii_case(heading));
        }
        points.extend((is_wanted && !point.is_empty()).then_some(point));
    }
    points
}

#[cfg(test)]
mod tests {
    use super::super::prompt;
    use super::*;

    fn usable(reply: &str) -> Result<String, String> {
        Reply::read(&Node::Text(reply)).usable_summary(2000, &Counter::new(None))
    }

    #[test]
    fn plain_summaries_are_taken_as_they_are() {
        let modules = (0..20).map(|nth| format!("app.authentication.view{nth}")).collect::<Vec<_>>().join(", ");
        for reply in [
            "Summary of earlier work.",
            "Work so far involved: parse_args, cli_main.rs.\n    let total = rows.len();\n<div>",
            "## Goal\nShip.\n\n**Plan:** what is left is the release",
            "The agent mended the <ctx:call> parser.",
            "修复了解析器。",
            &modules,
            "This stands in for a summary. ".repeat(20).trim(),
        ] {
            assert_eq!(usable(reply).as_deref(), Ok(reply));
        }
    }

    #[test]
    fn echoes_and_loops_are_refused() {
        let asked = prompt::write("", "", "", 300);
        for (reply, problem) in [
            (asked.as_str(), "prompt"),
            (&asked[..200], "prompt"),
            (&prompt::own_model_instruction(300), "prompt"),
            ("**Goal:** what the user wants now.\n- Plan: what is left to do, in order.", "prompt"),
            ("## Goal\n-\n## Decisions\n-\n## Plan", "prompt"),
            ("<ctx:original_task>\nMend the ledger.\n</ctx:original_task>", "transcript"),
            ("Here it is.\n<ctx:agent>\nI will read the file next.\n</ctx:agent>", "transcript"),
            (&format!("In short: {}", "The user wants a new ledger. ".repeat(12)), "itself"),
            (&"The user wants a ledger. It must add up. ".repeat(9), "itself"),
            (&"用户想要一个新的账本。".repeat(12), "itself"),
        ] {
            assert!(usable(reply).is_err_and(|given| given.contains(problem)), "{reply}");
        }
    }

    #[test]
    fn echoes_around_a_summary_are_left_out() {
        let reply = "<ctx:summary>\nPlan: what is left to do, in order.\n- Add tests\n</ctx:summary>";
        assert_eq!(usable(reply).unwrap(), "Plan:\n- Add tests");
    }

    #[test]
    fn dropped_names_come_back() {
        let completed =
            with_dropped_names("Fixed parse_args.", ["parse_args broke in cli_main.rs", "Order ZX81QT is open."], 50);
        assert_eq!(completed, "Fixed parse_args.\nAlso mentioned: cli_main.rs, ZX81QT");
    }

    #[test]
    fn sections_are_found_under_any_markup() {
        let summary = "## Goal\nShip.\n**Decisions:**\n- Use SQLite: it is enough\n* No ORM\nPlan: add tests\nAlso mentioned: a_b";
        assert_eq!(section(summary, &["decisions"]), ["Use SQLite: it is enough", "No ORM"]);
        assert_eq!(section(summary, &["plan"]), ["add tests"]);
    }
}
