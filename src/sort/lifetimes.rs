//! Sorts messages into the four lifetimes, each with a reason.

use super::Structure;
use super::pins::{self, Opening};
use crate::base::hash::{Hash, Index};
use crate::base::text::rules::Cues;
use crate::history::Counter;
use crate::history::action::{How, file_name};
use crate::history::{Entry, Part, PartId, Role, Transcript};
use crate::settings::Settings;
use serde::Serialize;

/// From the shortest lifetime to the longest.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Drop,
    Summarize,
    Recent,
    Pinned,
}

#[derive(Debug, Serialize)]
pub struct Sorted {
    pub index: usize,
    pub category: Category,
    pub reason: String,
    pub tokens: u32,
}

/// The last message to do each thing.
#[derive(Default)]
struct Latest<'t> {
    action: Index,
    /// By file name, an index into `changes`.
    change: Index,
    changes: Vec<(&'t str, usize, How)>,
    mention: Index,
}

fn same_action(part: &Part) -> Hash {
    part.action()
        .command()
        .map_or(part.content, |command| Hash::of(command).then(Hash::of(part.call().map_or("", |call| &call.name))))
}

impl<'t> Latest<'t> {
    fn of(transcript: &'t Transcript) -> Self {
        let mut latest = Latest::default();
        for (id, part) in transcript.parts(0..transcript.len()).filter(|(id, _)| transcript.is_action(*id)) {
            latest.action.insert(same_action(part), id.entry);
            for touch in &part.action().files {
                latest.mention.insert(Hash::of(file_name(&touch.path)), id.entry);
                if touch.how >= How::Edited {
                    latest.change.insert(Hash::of(file_name(&touch.path)), latest.changes.len());
                    latest.changes.push((&touch.path, id.entry, touch.how));
                }
            }
        }
        latest
    }

    /// Why an action and its output no longer count, if something later took their place.
    fn superseded(&self, transcript: &Transcript, id: PartId, part: &Part) -> Option<String> {
        let message = |entry: usize| transcript.entries[entry].source;
        if let Some(&again) = self.action.get(&same_action(part)).filter(|&&again| again > id.entry) {
            return Some(format!("superseded: message {} makes the same call", message(again)));
        }
        part.action().files.iter().filter(|touch| touch.how >= How::Read).find_map(|touch| {
            let (path, entry, how) = self.changes[*self.change.get(&Hash::of(file_name(&touch.path)))?];
            let replaces = touch.how == How::Read || how >= How::Overwritten;
            (entry > id.entry && replaces && crate::history::action::same_file(path, &touch.path))
                .then(|| format!("superseded: message {} changes {}", message(entry), touch.path))
        })
    }

    fn output_reason(&self, transcript: &Transcript, id: PartId, output: &Part) -> String {
        let action = transcript.action_of(id).and_then(|id| Some((id, transcript.part(id)?)));
        if let Some(reason) = action.and_then(|(id, part)| self.superseded(transcript, id, part)) {
            return reason;
        }
        let never_again = |(id, part): (PartId, &Part)| {
            part.action()
                .file_read()
                .is_some_and(|path| self.mention.get(&Hash::of(file_name(path))) == Some(&id.entry))
        };
        let reason = match () {
            _ if output.result().is_some_and(|link| link.failed) => "a failed attempt that the agent has moved on from",
            _ if output.text.trim().is_empty() && output.unseen_tokens == 0 => {
                "a call that led nowhere: its output is empty"
            }
            _ if action.is_some_and(never_again) => "a read that led nowhere: no later call names the file",
            _ => "tool output that the agent has acted on",
        };
        reason.into()
    }
}

fn sort_old_entry(transcript: &Transcript, latest: &Latest, cues: &Cues, index: usize) -> (Category, String) {
    let entry = &transcript.entries[index];
    let mut parts = transcript.parts(index..index + 1);
    let next_speaker = || transcript.entries[index + 1..].iter().find(|next| next.role != Role::System);
    let summarize = |reason: &str| (Category::Summarize, reason.to_owned());
    match entry.role {
        _ if entry.ours => summarize("an earlier record, which the next one replaces"),
        Role::User if entry.is_typed() && cues.rules(entry.first_text()).next().is_some() => {
            summarize("the user's words, with what reads like a rule: quoted longest")
        }
        Role::User if entry.is_typed() => summarize("the user's words: quoted for as long as there is room"),
        Role::Assistant if entry.has_text() && !entry.has_calls() && next_speaker().is_some_and(Entry::is_typed) => {
            summarize("the reply that finished a sub-task")
        }
        Role::Assistant if entry.has_text() => summarize("the agent's conclusions and decisions"),
        Role::Assistant if entry.has_calls() => {
            let superseded =
                parts.find_map(|(id, part)| part.call().and_then(|_| latest.superseded(transcript, id, part)));
            (Category::Drop, superseded.unwrap_or("a call that has been answered".into()))
        }
        _ => match parts.filter(|(id, _)| transcript.is_output(*id)).max_by_key(|(_, part)| part.text.len()) {
            Some((id, output)) => (Category::Drop, latest.output_reason(transcript, id, output)),
            None => (Category::Drop, "reasoning or provider data for a turn that is over".into()),
        },
    }
}

pub fn sort(transcript: &Transcript, settings: &Settings, counter: &Counter, pinned_messages: &[usize]) -> Vec<Sorted> {
    let rules = settings.format.rules();
    let opening = Opening::of(transcript);
    let recent = Structure::of(transcript, 0..transcript.len(), rules).recent(transcript, settings.kept_turns());
    let held = pins::stretches(
        transcript,
        &mut pins::held(transcript, pinned_messages),
        transcript.len(),
        rules.replies_span_messages,
    );
    let (latest, cues) = (Latest::of(transcript), Cues::default());
    let pinned = |reason: &str| (Category::Pinned, reason.to_owned());
    let body = transcript.entries.iter().enumerate().map(|(index, entry)| {
        let is_held = pins::covers(&held, index);
        let lifetime = match entry.role {
            Role::System => pinned("a standing instruction"),
            _ if index < opening.end || opening.task == Some(index) => pinned("the original task"),
            _ if is_held => pinned("pinned by the caller, or needed by the provider"),
            _ if index >= recent => (Category::Recent, format!("within the last {} turns", settings.kept_turns())),
            _ => sort_old_entry(transcript, &latest, &cues, index),
        };
        (entry, lifetime)
    });
    let mut sorted: Vec<Sorted> = Vec::new();
    for (entry, (category, reason)) in
        transcript.system.iter().map(|entry| (entry, pinned("the system prompt"))).chain(body)
    {
        let tokens = counter.entry(entry) + counter.parts(&entry.reasoning);
        match sorted.last_mut().filter(|last| last.index == entry.source) {
            // A message of several steps lives as long as its longest-lived one.
            Some(last) => {
                last.tokens = last.tokens.saturating_add(tokens);
                if category >= last.category {
                    (last.category, last.reason) = (category, reason);
                }
            }
            None => sorted.push(Sorted { index: entry.source, category, reason, tokens }),
        }
    }
    sorted
}
