//! A call together with its result.

use super::intent::{Effect, Intent, Tool, is_named};
use super::outcome::{self, Outcome};
use crate::base::text;
use crate::base::text::prose::prose_share;
use crate::history::{PartId, Transcript};
use crate::settings::ToolRule;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;

/// A result of up to this size is given whole in the list of actions.
pub const BRIEF_BYTES: usize = 160;
/// With this share of sentences, a result may hold what a person or another agent said.
const SOME_PROSE: f32 = 0.3;
const MOSTLY_PROSE: f32 = 0.6;
/// Arguments with this many bytes of sentences are a text in their own right, such as a plan or a letter.
const SHORTEST_PLAN: usize = 120;

/// What kind of thing a result is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Yield {
    /// A few words or none.
    Brief,
    FileText,
    /// The state of a page, with handles on its elements that last only until the next one.
    Snapshot,
    /// Sentences: an answer from the user, instructions, or another agent's findings.
    Report,
    /// What a look-up found.
    Data,
    /// What a command or a search printed.
    Bulk,
}

pub struct Action<'t> {
    pub call: PartId,
    /// Empty for an action that the agent wrote as text.
    pub name: &'t str,
    pub intent: Intent<'t>,
    pub result: Option<PartId>,
    /// The result without its envelope.
    pub output: &'t str,
    /// The result holds media or sealed content, which `output` lacks.
    pub has_attachment: bool,
    pub exit_code: Option<i64>,
    pub outcome: Outcome,
    pub yields: Yield,
    /// The entry of a later call whose result took the place of this one's.
    pub superseded_by: Option<usize>,
    /// How many times this very call has been made, up to here.
    pub times: u32,
    /// The entry of a later call that made it again.
    pub repeated_by: Option<usize>,
    pub rule: Option<ToolRule>,
    prose_share: OnceCell<f32>,
}

impl<'t> Action<'t> {
    pub(super) fn new(
        transcript: &'t Transcript,
        call: PartId,
        name: &'t str,
        intent: Intent<'t>,
        result: Option<PartId>,
        rule: Option<ToolRule>,
    ) -> Action<'t> {
        let opened = result.and_then(|id| transcript.part(id)).map(|part| outcome::open(part, &intent));
        let (output, exit_code, outcome) =
            opened.map_or(("", None, Outcome::Unknown), |opened| (opened.body, opened.exit_code, opened.outcome));
        let mut action = Action {
            call,
            name,
            intent,
            result,
            output,
            has_attachment: result.and_then(|id| transcript.part(id)).is_some_and(|part| part.unseen_tokens > 0),
            exit_code,
            outcome,
            yields: Yield::Brief,
            superseded_by: None,
            times: 1,
            repeated_by: None,
            rule,
            prose_share: OnceCell::new(),
        };
        action.yields = action.read_yield();
        action
    }

    /// How much of the output is sentences.
    pub fn prose_share(&self) -> f32 {
        *self.prose_share.get_or_init(|| prose_share(self.output))
    }

    fn read_yield(&self) -> Yield {
        let has_lines = self.output.trim_end().contains('\n') || text::split_line_number(self.output).is_some();
        let reads = self.intent.touches.iter().any(|touch| matches!(touch.effect, Effect::Reads));
        let was_refused = self.outcome == Outcome::Failed && self.exit_code.is_none();
        let names_one_file = self.intent.tool == Tool::Other && self.intent.touches.len() == 1;
        if reads && has_lines && !was_refused || names_one_file && text::has_line_numbers(self.output) {
            return Yield::FileText;
        }
        let is_change = self.intent.tool == Tool::File && !self.intent.only_looks;
        if self.output.trim().len() <= BRIEF_BYTES || is_change && self.outcome == Outcome::Worked {
            return Yield::Brief;
        }
        if has_element_handles(self.output) {
            return Yield::Snapshot;
        }
        // A person can answer any call, by refusing it with a message.
        let may_be_spoken = was_refused || matches!(self.intent.tool, Tool::Other | Tool::File);
        match self.intent.tool {
            Tool::Other if self.exit_code.is_some() && self.prose_share() < MOSTLY_PROSE => Yield::Bulk,
            _ if may_be_spoken && self.prose_share() >= SOME_PROSE => Yield::Report,
            Tool::Other => Yield::Data,
            _ => Yield::Bulk,
        }
    }

    /// Whether its arguments are a text that the agent means to stand by, such as a plan, a to-do list or a letter.
    pub fn states_plan(&self) -> bool {
        let sentences = self.intent.arguments.iter().filter(|field| prose_share(field.value) >= SOME_PROSE);
        self.intent.tool == Tool::Other && sentences.map(|field| field.value.len()).sum::<usize>() >= SHORTEST_PLAN
    }

    /// Whether its name suggests something that holds for the rest of the work. A guess, which only ranks it higher.
    pub fn sounds_standing(&self) -> bool {
        is_named(self.name, &["plan", "todo", "skill", "ask_", "askuser", "question", "instruct", "complet"])
    }

    /// Whether it may hand work to another agent. A question about a web page does not.
    pub fn may_be_delegation(&self) -> bool {
        self.states_plan() && !self.sounds_standing() && self.intent.arguments.iter().all(|field| field.key != "url")
    }

    /// Whether its output may hold instructions or findings, and so must be shown whole to the summariser.
    pub fn output_matters(&self) -> bool {
        let names_instructions = || {
            let names =
                ["skill", "agents.", "claude.", "rules", "instruct", "plan", "todo", "task", "spec", "contributing"];
            self.intent.touches.iter().any(|touch| is_named(text::tail(touch.path, 60), &names))
        };
        match self.yields {
            _ if self.rule == Some(ToolRule::Drop) || self.superseded_by.is_some() => false,
            Yield::Report => true,
            Yield::FileText => names_instructions() && self.prose_share() >= SOME_PROSE,
            Yield::Bulk => self.intent.tool != Tool::Search && self.prose_share() >= MOSTLY_PROSE,
            Yield::Brief | Yield::Snapshot | Yield::Data => false,
        }
    }

    /// The program that it ran, or else the tool's name without its server's.
    pub fn short_name(&self) -> &'t str {
        let tool = self.name.rsplit("__").next().unwrap_or(self.name);
        if self.intent.program.is_empty() { tool } else { self.intent.program }
    }

    /// The call on one line of about `bytes`.
    pub fn brief(&self, bytes: usize) -> String {
        let name = if self.intent.tool == Tool::Shell { "" } else { text::head(self.name, 60) };
        format!("{name} {}", self.intent.brief(bytes)).trim().into()
    }

    /// How it ended, on one line: what is known of that, then the result or its ends in about `bytes`.
    pub fn gist(&self, bytes: usize) -> String {
        let status = match (self.exit_code, self.outcome) {
            (Some(code), _) => format!("exit code {code}"),
            (None, Outcome::Failed) => "failed".into(),
            _ => String::new(),
        };
        let output = self.output.trim();
        let words = if self.result.is_none() {
            "no result was recorded".into()
        } else if self.rule == Some(ToolRule::Drop) || self.yields == Yield::Snapshot {
            String::new()
        } else if output.is_empty() && self.has_attachment {
            "an image or other content that is not text".into()
        } else if output.len() <= bytes.max(BRIEF_BYTES) {
            text::one_line(output, output.len())
        } else if self.intent.tool == Tool::Shell {
            // A command sums itself up at its end.
            format!("{} {}", text::one_line(output, bytes / 2), text::one_line(text::tail(output, bytes / 2), bytes))
        } else {
            text::one_line(output, bytes)
        };
        match (status.is_empty(), words.is_empty()) {
            (false, false) => format!("{status}: {words}"),
            (true, true) if output.is_empty() => "no output".into(),
            (true, true) => "output left out".into(),
            _ => status + &words,
        }
    }
}

/// A tool whose name says nothing is shown to read files once an edit quotes what it gave for the same path.
#[inline(never)]
pub(super) fn recognize_readers(actions: &mut [Action]) {
    let may_read = |action: &Action| {
        action.intent.tool == Tool::Other && action.intent.touches.len() == 1 && action.output.contains('\n')
    };
    let (mut latest, mut readers) = (FxHashMap::default(), FxHashSet::default());
    for action in actions.iter() {
        for touch in &action.intent.touches {
            if may_read(action) {
                latest.insert(touch.path, action);
            } else if let (Effect::Edits(hunks), Some(earlier)) = (&touch.effect, latest.remove(touch.path)) {
                let mut quoted = hunks
                    .iter()
                    .flat_map(|hunk| &hunk.old)
                    .filter(|line| line.trim().len() >= text::DISTINCT_LINE)
                    .take(4);
                readers.extend(
                    quoted
                        .any(|line| earlier.output.lines().any(|shown| shown.trim() == line.trim()))
                        .then_some(earlier.name),
                );
            }
        }
    }
    for action in actions.iter_mut().filter(|action| may_read(action) && readers.contains(action.name)) {
        (action.intent.tool, action.intent.only_looks, action.intent.touches[0].effect) =
            (Tool::File, true, Effect::Reads);
        action.yields = action.read_yield();
    }
}

/// Whether line after line has a handle such as `[ref=e12]`, `uid=3_7`, `[ref_4]` or a leading `[12]<`.
fn has_element_handles(output: &str) -> bool {
    const FEWEST: usize = 4;
    let is_handled = |line: &&str| {
        let numbered = line.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']'));
        numbered.is_some_and(|(number, rest)| number.parse::<u32>().is_ok() && rest.starts_with('<'))
            || ["[ref=", "[ref_", "uid="].iter().any(|handle| text::contains(line, handle))
    };
    let start = text::head(output, 4000);
    // Most outputs have none, which one search of the whole shows sooner than one of each line.
    ["[ref", "uid=", "]<"].iter().any(|sign| text::contains(start, sign))
        && start.lines().filter(is_handled).count() >= FEWEST
}
