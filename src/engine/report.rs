//! What a step hands back.

use super::removals::{self, Run};
use crate::formats::Format;
use crate::history::Reference;
use crate::history::Role;
use crate::history::patch::{Op, Output};
use crate::reading::{Inputs, is_typed};
use crate::request::Layout;
use crate::request::Record;
use crate::select::summary;
use crate::state::Cause;
use crate::state::Checkpoint;
use crate::state::{State, Topic};
use serde::Serialize;

#[derive(Serialize)]
#[serde(tag = "step", rename_all = "lowercase")]
pub enum Step {
    Classify {
        prompt: String,
    },
    Summarize(Ask),
    /// For the summary that is being prepared in the background.
    Wait,
    Done(Box<Done>),
}

/// A compaction that has been decided on, and the size of the request without it.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Due {
    pub cause: Cause,
    pub tokens_before: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ask {
    pub prompt: String,
    pub max_tokens: u32,
    pub messages: Vec<Output>,
    /// The texts of the record in `messages`. The prompt counts as one more.
    pub record: Vec<String>,
}

impl Ask {
    /// With `messages` that only hold the prompt, for when the conversation's own prefix cannot serve.
    pub(super) fn alone(format: &'static dyn Format, prompt: String, max_tokens: u32) -> Ask {
        let (message, place) = format.say(Role::User, "", "ctx-summarize");
        let ops = vec![Op::Record(format.text_path(place), 0)];
        Ask { prompt, max_tokens, messages: vec![Output::New { message, ops }], record: Vec::new() }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Done {
    pub messages: Vec<Output>,
    pub compacted: bool,
    pub cause: Cause,
    pub reason: String,
    pub tokens: u32,
    pub tokens_before: u32,
    pub max_tokens: u32,
    pub threshold: u32,
    pub recalled: Vec<Recalled>,
    pub markers: Vec<usize>,
    pub warnings: Vec<String>,
    /// Only if it differs from the last one given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown: Option<Shown>,
    /// A summary to get ready in the background.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prepare: Option<Ask>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Removal {
    /// The record stands in for it.
    Condensed,
    /// Only its ends are sent.
    Shortened,
    /// The provider would have rejected some of it.
    Mended,
}

#[derive(Clone, Serialize)]
pub struct Removed {
    pub r#ref: Reference,
    pub index: usize,
    pub how: Removal,
    #[serde(skip)]
    pub entry: usize,
}

/// A condensed message that was brought back.
#[derive(Clone, Serialize)]
pub struct Recalled {
    pub r#ref: Reference,
    pub index: usize,
}

impl Recalled {
    /// Those for the user's newest message.
    pub(super) fn all(inputs: &Inputs, checkpoint: &Checkpoint) -> Vec<Recalled> {
        let transcript = inputs.transcript;
        let is_for_newest = |since: usize| !(since..transcript.len()).rev().any(|entry| is_typed(transcript, entry));
        let notes = checkpoint.reminders.iter().rev().take_while(|note| is_for_newest(note.anchor.len));
        let said = notes.flat_map(|note| note.body.items(&|topic| topic == Topic::Said));
        let mut recalled: Vec<_> = said
            .filter(|item| item.entry < transcript.len())
            .map(|item| Recalled { r#ref: inputs.reference(item.entry), index: transcript.source(item.entry) })
            .collect();
        recalled.dedup_by_key(|recalled| recalled.index);
        recalled
    }
}

/// The parts of a report that seldom change.
#[derive(Clone, Serialize)]
pub struct Shown {
    pub removed: Vec<Removed>,
    /// In place of `removed`, for a caller that lists them itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Run>,
    pub record: RecordReport,
}

/// What stands in for the turns that left the prompt.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RecordReport {
    /// The record as the model reads it. Empty before the first compaction.
    pub text: String,
    /// The notes that have since brought condensed text back.
    pub reminders: Vec<String>,
    /// The summary in it, if there is one.
    pub summary: String,
    /// Files that the condensed turns read.
    pub files_examined: Vec<String>,
    /// Files that they changed.
    pub files_changed: Vec<String>,
    /// Their actions, each with its result.
    pub commands: Vec<String>,
    /// The remembered facts.
    pub facts: Vec<String>,
    /// The decisions that the summary lists.
    pub decisions: Vec<String>,
    /// The next steps that it lists.
    pub plan: Vec<String>,
}

impl Shown {
    pub(super) fn of(
        inputs: &Inputs,
        state: &State,
        layout: &Layout,
        checkpoint: Option<(&Checkpoint, &Record)>,
        lists_removed: bool,
    ) -> Shown {
        let mut record = RecordReport {
            facts: state.facts.list.iter().map(|fact| fact.text.clone()).collect(),
            ..RecordReport::default()
        };
        if let Some((checkpoint, written)) = checkpoint {
            let summary = Record::summary(state, checkpoint).map_or("", |(_, text)| text);
            let points =
                |headings: &[&str]| summary::section(summary, headings).into_iter().map(String::from).collect();
            let mut texts = written.strings();
            let [files_examined, files_changed, commands] =
                checkpoint.body.lists([Topic::Examined, Topic::Changed, Topic::Action], inputs.transcript);
            record = RecordReport {
                text: texts.remove(0),
                reminders: texts,
                summary: summary.into(),
                files_examined,
                files_changed,
                commands,
                decisions: points(&["decisions"]),
                plan: points(&["plan", "next steps", "remaining", "what is left"]),
                ..record
            };
        }
        let runs = removals::runs(inputs, layout);
        if lists_removed {
            Shown { removed: removals::list(inputs, &runs), runs: Vec::new(), record }
        } else {
            Shown { removed: Vec::new(), runs, record }
        }
    }
}
