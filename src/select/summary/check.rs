//! Decides whether a reply is a summary of the conversation.

use super::Reply;
use super::prompt::is_instruction;
use crate::base::hash::Hash;
use crate::base::text::{self, names::names, prose::word_keys};
use crate::history::{Counter, markup};
use rustc_hash::FxHashSet;

/// Keeps the state small, whatever the tokenizer.
const MOST_BYTES: usize = 9500;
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
    &["<ctx:original", "<ctx:transcript", "<ctx:user", "<ctx:assistant", "<ctx:call", "<ctx:tool"];

/// The summary in a reply, or what is wrong with it. `sources` are the texts that it should be a summary of.
pub fn usable_summary(reply: &Reply, sources: &[&str], max_tokens: u32, counter: &Counter) -> Result<String, String> {
    let text = reply.text.as_str();
    if let Some(failure) = &reply.failure {
        return Err(failure.clone());
    }
    if text::starts_with_any(&reply.finish_reason, UNFINISHED) {
        return Err(format!("stopped for the reason \"{}\"", text::head(&reply.finish_reason, 40)));
    }
    let has_line = |starts| text.lines().any(|line| text::starts_with_any(line.trim_start(), starts));
    let problem = if !text.chars().any(char::is_alphanumeric) || ["undefined", "null"].contains(&text) {
        "returned no text"
    } else if text::json_len(text) > MOST_BYTES || counter.text(text) > max_tokens + max_tokens / 10 {
        "returned more than it had room for"
    } else if is_call_json(text) || has_line(CALL_SYNTAX) {
        "returned a tool call"
    } else if has_line(TRANSCRIPT_TAGS) {
        "copied or continued the transcript"
    } else if is_looping(text) {
        "repeated itself"
    } else {
        match without_echoes(text) {
            None => "only repeated its prompt",
            Some(summary) if has_asked_form(&summary) || shares_enough(&summary, sources) => return Ok(summary),
            Some(_) => "returned something that has too little in common with the conversation to be its summary",
        }
    };
    Err(problem.into())
}

fn is_call_json(text: &str) -> bool {
    let has_arguments =
        ["\"arguments\"", "\"input\"", "\"parameters\"", "\"args\""].iter().any(|key| text.contains(key));
    text.trim_start_matches("```json").trim_start().starts_with(['{', '['])
        && (text.contains("\"tool_calls\"") || text.contains("\"name\"") && has_arguments)
}

/// A writer that used our headings has taken the job on, whatever language it wrote in. An error may pass for one of them.
fn has_asked_form(summary: &str) -> bool {
    summary.lines().filter_map(|line| split_heading(line).0).any(|heading| !heading.eq_ignore_ascii_case("errors"))
}

/// A refusal or an error is a few sentences, in words that any text of its language may have. So a reply must take a
/// good share of its words from its source, and more of them than chance would give. The more words the source has,
/// the more that is.
fn shares_enough(summary: &str, sources: &[&str]) -> bool {
    const LEAST_SHARE: f32 = 0.3;
    /// One in so many of the source's words is enough, within these bounds.
    const ONE_IN: usize = 20;
    const FEWEST_WORDS: usize = 6;
    const MOST_WORDS: usize = 40;
    /// An identifier, a path or an id counts for this many words. The first counts for half, since a refusal may cite one.
    const NAME_WORDS: usize = 8;
    const SHORTEST_WORD: usize = 4;
    let (mut own, mut known) = (FxHashSet::default(), FxHashSet::default());
    word_keys(summary, SHORTEST_WORD, |word| _ = own.insert(word));
    for item in sources.iter().flat_map(|source| markup::labelled_items(source)) {
        let said = if item.starts_with("<ctx:") { item.split_once('>').map_or(item, |(_, said)| said) } else { item };
        word_keys(said, SHORTEST_WORD, |word| _ = known.insert(word));
    }
    let shared = own.iter().filter(|word| known.contains(word)).count();
    let share = shared as f32 / own.len().max(1) as f32;
    let own_names: FxHashSet<_> = names(summary).take(MOST_WORDS).collect();
    let shared_names =
        own_names.iter().filter(|name| sources.iter().any(|source| text::contains(source, name))).count();
    let enough = (known.len() / ONE_IN).clamp(FEWEST_WORDS, MOST_WORDS);
    // Of a source with few words, a few words may be the whole gist.
    let is_gist = enough == FEWEST_WORDS && shared >= 2 && share > 2.0 * LEAST_SHARE;
    // A summary in another language shares little but names.
    let is_about_it = share >= LEAST_SHARE || shared_names > 1;
    is_gist || is_about_it && shared + (NAME_WORDS * shared_names).saturating_sub(NAME_WORDS / 2) >= enough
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

/// Small models fall into saying one line, sentence or phrase over and over.
fn is_looping(text: &str) -> bool {
    let lines: Vec<_> = text
        .split(['\n', '。', '，'])
        .flat_map(|line| line.split(". "))
        .map(|line| line.trim_start_matches(|c: char| !c.is_alphabetic()))
        .filter(|line| line.len() > 12)
        .collect();
    let words: Vec<_> = text.split_whitespace().map(Hash::passing).collect();
    let phrases: FxHashSet<_> = words.windows(3).map(|three| three[0].then(three[1]).then(three[2])).collect();
    lines.len() >= 6 && lines.iter().collect::<FxHashSet<_>>().len() * 3 <= lines.len()
        || words.len() >= 40 && phrases.len() * 5 <= words.len()
}

/// A line's heading, if it has one, and the rest, however the model marked them up.
fn split_heading<'s>(line: &'s str) -> (Option<&'s str>, &'s str) {
    const HEADINGS: [&str; 12] = [
        "goal",
        "constraints",
        "facts",
        "decisions",
        "done",
        "files",
        "errors",
        "promises",
        "plan",
        "next steps",
        "remaining",
        "what is left",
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
    use super::super::prompt::Brief;
    use super::*;

    const SOURCE: &str = "<ctx:user> The ledger must balance before Friday. 账本必须平衡。\n\
        <ctx:assistant> I found that parse_rows drops the last ledger entry, and with this change the totals balance.";

    fn usable(text: &str) -> Result<String, String> {
        usable_summary(&Reply::read(&crate::base::json::Node::Text(text)), &[SOURCE], 2000, &Counter::new(None))
    }

    #[test]
    fn summaries_are_taken_as_they_are() {
        for reply in [
            "## Goal\nShip.\n\n**Plan:** what is left is the release",
            "Mended parse_rows.",
            "The ledger totals balance now.",
            "账本必须平衡",
        ] {
            assert_eq!(usable(reply).as_deref(), Ok(reply));
        }
    }

    #[test]
    fn what_is_no_summary_is_refused_in_any_language() {
        let brief = Brief { max_tokens: 300, ..Brief::default() };
        let asked = brief.write("", "");
        for (reply, problem) in [
            (asked.as_str(), "prompt"),
            (&asked[..200], "prompt"),
            (&brief.for_own_model(), "prompt"),
            ("## Goal\n-\n## Decisions\n-\n## Plan", "prompt"),
            ("Here it is.\n<ctx:assistant> I will read the file next.", "transcript"),
            (&"The ledger must balance before Friday. ".repeat(12), "itself"),
            (&"用户想要一个新的账本。".repeat(12), "itself"),
            ("I would rather not help with this.", "in common"),
            ("Dabei kann ich leider nicht helfen.", "in common"),
            ("申し訳ありませんが、お手伝いできません。", "in common"),
            ("Errors: gateway timeout", "in common"),
        ] {
            assert!(usable(reply).is_err_and(|given| given.contains(problem)), "{reply}");
        }
    }

    #[test]
    fn echoes_and_reasoning_around_a_summary_are_left_out() {
        let reply =
            "Let me think.</think><ctx:summary>\nPlan: what is left to do, in order.\n- Add tests\n</ctx:summary>";
        assert_eq!(usable(reply).unwrap(), "Plan:\n- Add tests");
    }

    #[test]
    fn sections_are_found_under_any_markup() {
        let summary = "## Goal\nShip.\n**Decisions:**\n- Use SQLite: it is enough\n* No ORM\nPlan: add tests";
        assert_eq!(section(summary, &["decisions"]), ["Use SQLite: it is enough", "No ORM"]);
        assert_eq!(section(summary, &["plan"]), ["add tests"]);
    }
}
